package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/history"
	"toolctl/loaders/source"
	"toolctl/runner/handler"
	"toolctl/runner/internal/account"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/job"
	"toolctl/runner/internal/secrets"
	"toolctl/runner/internal/twin"
	"toolctl/validation"

	"github.com/dustin/go-humanize"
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
	AlreadyApplied       ErrorType = "already_applied"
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
	case ToolNotFound, InvalidOption, InvalidInput, ConfirmationRequired, PreviewUnavailable, NotUndoable, AlreadyApplied:
		return handler.Input
	case UserNotFound, UserBlocked, AccessDenied:
		return handler.Access
	}
	return handler.Runtime
}

// classify is the one place where an error becomes what a caller sees: a *Refusal if nothing was done, and
// otherwise a *handler.Failure. It keeps the call's secrets out of both.
func (c *call) classify(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if reason := whyNoPreview(err); reason != "" && c.previews() && ctx.Err() == nil {
		return c.noPreview(reason)
	}
	if errors.Is(err, job.ErrResultTooLarge) {
		return handler.Fail(handler.Input, "The result of tool '%s' is larger than the limit of %s. %s", c.tool.ID, humanize.IBytes(uint64(c.resultLimit())),
			cmp.Or(c.tool.Handler.AskForLess, "Give inputs that select less, or use a tool that returns a page at a time."))
	}
	errorType, nothingDone := errorTypeOf(err)
	gaveUp := is[*source.LockTimeout](err) || is[*source.ServerTimeout](err) // the same failure, however far the call had got
	if ctx.Err() != nil || is[*handler.Failure](err) || c.started && !nothingDone || gaveUp {
		return c.failure(ctx, err)
	}
	return c.refusal(errorType, err)
}

// whyNoPreview finds the reason in the error of a preview that was stopped in time, or returns "".
func whyNoPreview(err error) string {
	if source.MayHaveWritten(err) {
		return ""
	}
	if refused, ok := errors.AsType[*source.NotAtomic](err); ok {
		return refused.Reason
	}
	if unseen, ok := errors.AsType[*source.NoPreview](err); ok {
		return unseen.Reason
	}
	return ""
}

func (c *call) noPreview(reason string) *Refusal {
	refusal := Refuse(PreviewUnavailable, "Tool '%s' has no preview: %s.", c.tool.ID, reason)
	refusal.Hint = "Nothing was changed. To check the call without running it, use --dry-run."
	return refusal
}

// errorTypeOf also reports whether an error promises that nothing was done, even by a tool that has started.
func errorTypeOf(err error) (errorType ErrorType, nothingDone bool) {
	refusal, refused := errors.AsType[*Refusal](err)
	unusable, badAccount := errors.AsType[*account.Unusable](err)
	switch {
	case source.MayHaveWritten(err):
		return ExecutionFailed, false
	case refused:
		return refusal.Type, true
	case badAccount && unusable.Blocked:
		return UserBlocked, true
	case badAccount:
		return UserNotFound, true
	case is[*source.Irreversible](err):
		return NotUndoable, true
	case is[*history.PlanTaken](err):
		return AlreadyApplied, true
	case is[history.Missing](err):
		return InvalidOption, true
	case is[validation.Violations](err):
		return InvalidInput, true
	case is[*account.Denied](err), is[*source.Denied](err):
		return AccessDenied, true
	case is[jsonvalue.LimitError](err):
		return InvalidOption, true
	case is[*definitions.Error](err):
		return InvalidDefinition, true
	}
	return ExecutionFailed, is[*source.Unavailable](err) || is[*job.NotStarted](err)
}

// refuse classifies an error that came outside any call.
func refuse(err error) error {
	if err == nil {
		return nil
	}
	errorType, _ := errorTypeOf(err)
	if violations, ok := errors.AsType[validation.Violations](err); ok {
		return &Refusal{Type: errorType, Message: violations[0].Message, Cause: err}
	}
	return Refuse(errorType, "%w", err)
}

// refusal gives an error its documented wording.
func (c *call) refusal(errorType ErrorType, err error) *Refusal {
	refusal, worded := errors.AsType[*Refusal](err)
	violations, invalid := errors.AsType[validation.Violations](err)
	switch {
	case worded:
	case invalid:
		// A handler may have found more than a result lists.
		violations = validation.Violations{}.Add(violations...)
		for i, violation := range violations {
			violations[i].Message = secrets.MaskPasswords(c.mask(violation.Message)) // it may quote an ID or a name
			if entity := twin.EntityOf(c.tool.Inputs, strings.Split(violation.Path, ".")); entity != nil && c.tool.Instead == "" {
				violations[i].Message = "Unknown input. This tool takes '" + entity.Name + "' as an entity; its twin takes a type and an ID."
				violations[i].NeedsEntity = true
			}
		}
		refusal = Refuse(errorType, "Input validation failed for tool '%s': %w", c.tool.ID, violations)
		refusal.Violations = violations
		if slices.ContainsFunc(violations, func(v validation.Violation) bool { return v.NeedsEntity }) {
			refusal.Instead = c.steer(c.given)
		}
	case errorType == AccessDenied:
		refusal = accessDenied("Access denied for tool '"+c.tool.ID+"'", c.access, err)
	case is[history.Missing](err):
		refusal = c.project.missingRun(err)
	case errorType == InvalidOption:
		refusal = Refuse(errorType, "The input is past a limit: %w.", err)
	default:
		refusal = Refuse(errorType, "%w", err)
	}
	return refusal
}

func accessDenied(prefix string, access entities.Access, err error) *Refusal {
	refusal := Refuse(AccessDenied, "%s: %w", prefix, err)
	if denied, lacksPermission := errors.AsType[*account.Denied](err); lacksPermission {
		refusal.Hint = denied.Hint
		if access.Account.Unnamed {
			refusal.Message += " Ran as anonymous (uid 0); pass --uid=<id> to run as a user."
		}
	}
	return refusal
}

// failure says what became of the call's writes, whatever else went wrong.
func (c *call) failure(ctx context.Context, err error) *handler.Failure {
	failure := job.Failed("", err)
	unknown, kept := failure.OutcomeUnknown || is[*source.OutcomeUnknown](err), is[*source.NotRolledBack](err)
	if !is[*handler.Failure](err) && (is[*source.Rejected](err) || is[*source.Stale](err)) {
		failure.Category = handler.Input
	}
	if is[*source.ServerTimeout](err) {
		failure.Kind = handler.Timeout
	}
	if ctx.Err() != nil && failure.Kind != handler.Timeout && failure.Kind != handler.Interrupted {
		err = c.contextFailure(ctx)
		if unknown {
			err = &source.OutcomeUnknown{Cause: err}
		} else if kept {
			err = &source.NotRolledBack{Cause: err}
		}
		failure = job.Failed("", err)
	}
	if c.recorder != nil && unknown {
		c.recorder.Note(history.Summary{}, true)
	} else if c.recorder != nil && kept {
		c.recorder.Note(history.Summary{Irreversible: "a write that failed could not be rolled back, and is not recorded"}, false)
	}
	failure.OutcomeUnknown, failure.RolledBack = unknown, (c.isTransactional() || !c.started && is[*source.LockTimeout](err)) && !unknown && !kept
	failure.Message, failure.Stdout = c.mask(failure.Message), c.log.printed()
	return failure
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// timeLimit is the cause of a context that a call's own timeout ended.
type timeLimit time.Duration

func (l timeLimit) Error() string { return "timed out after " + time.Duration(l).String() }
func (l timeLimit) Unwrap() error { return context.DeadlineExceeded }

// contextFailure returns the failure of a call whose context has ended.
func (c *call) contextFailure(ctx context.Context) *handler.Failure {
	cause := context.Cause(ctx)
	failure := &handler.Failure{Kind: handler.Interrupted, Category: handler.Runtime, Message: "Tool '" + c.tool.ID + "' was interrupted.", Cause: cause}
	if limit, ok := errors.AsType[timeLimit](cause); ok {
		failure.Kind, failure.Message = handler.Timeout, "Tool '"+c.tool.ID+"' "+limit.Error()+"."
	} else if errors.Is(cause, context.DeadlineExceeded) {
		failure.Kind, failure.Message = handler.Timeout, "Tool '"+c.tool.ID+"' timed out."
	}
	return failure
}
