package runner

import (
	"fmt"

	"toolctl/runner/handler"
	"toolctl/runner/internal/secrets"
	"toolctl/validation"
)

// ErrorType says why a call was refused.
type ErrorType string

// The reasons for a refusal.
const (
	ToolNotFound         ErrorType = "tool_not_found"
	InvalidOption        ErrorType = "invalid_option"
	UserNotFound         ErrorType = "user_not_found"
	UserBlocked          ErrorType = "user_blocked"
	AccessDenied         ErrorType = "access_denied"
	InvalidInput         ErrorType = "invalid_input"
	InvalidDefinition    ErrorType = "invalid_definition"
	RequirementsUnmet    ErrorType = "requirements_unmet"
	ConfirmationRequired ErrorType = "confirmation_required"
	PreviewUnavailable   ErrorType = "preview_unavailable"
	NotUndoable          ErrorType = "not_undoable"
	ExecutionFailed      ErrorType = "execution_failed"
)

// Refusal is the error of a call that was stopped before the tool ran: nothing was done. A tool that ran and
// failed gives a *handler.Failure instead.
type Refusal struct {
	Type       ErrorType
	Message    string
	Hint       string
	Violations validation.Violations
	Instead    *Instead
	Cause      error
}

// Instead steers a caller that could not pass an entity to a tool that takes a type and an ID.
type Instead struct {
	Tool    string `json:"tool"`
	Command string `json:"command"` // a line for a POSIX shell
}

// Refuse returns a refusal, whose message shows no password of a URL. As with fmt.Errorf, %w keeps a cause.
func Refuse(errorType ErrorType, format string, args ...any) *Refusal {
	cause := fmt.Errorf(format, args...)
	return &Refusal{Type: errorType, Message: secrets.MaskPasswords(cause.Error()), Cause: cause}
}

func (r *Refusal) Error() string { return r.Message }
func (r *Refusal) Unwrap() error { return r.Cause }

// Category says whether a different call could succeed.
func (r *Refusal) Category() handler.Category {
	switch r.Type {
	case ToolNotFound, InvalidOption, InvalidInput, ConfirmationRequired, PreviewUnavailable, NotUndoable:
		return handler.Input
	case UserNotFound, UserBlocked, AccessDenied:
		return handler.Access
	}
	return handler.Runtime
}
