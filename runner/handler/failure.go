package handler

import (
	"errors"
	"fmt"

	"toolctl/loaders/source"
)

// Category tells a caller whether trying again differently can help.
type Category string

// The categories of errors.
const (
	Input   Category = "input" // other arguments may work
	Access  Category = "access"
	Runtime Category = "runtime"
)

// CategoryOf returns the category of the failure, or else the refusal, that err is or wraps. It is Runtime for
// any other error.
func CategoryOf(err error) Category {
	type refusal interface {
		error
		Category() Category
	}
	if failure, ran := errors.AsType[*Failure](err); ran {
		return failure.Category
	}
	if refused, ok := errors.AsType[refusal](err); ok {
		return refused.Category()
	}
	return Runtime
}

// Kind says how a tool that ran came to fail.
type Kind string

// The kinds of failures.
const (
	ToolFailed    Kind = "tool_failed"
	Timeout       Kind = "timeout"
	InvalidOutput Kind = "invalid_output"
	Interrupted   Kind = "interrupted"
)

// Failure is the error of a tool that ran, and so may have done part of its work.
type Failure struct {
	Kind     Kind
	Category Category
	Message  string
	ExitCode *int    // a program's exit status
	Stdout   *string // what a tool with no outputs printed, when the request gave it no stream
	Cause    error

	RolledBack     bool // the tool has changed nothing
	OutcomeUnknown bool // a write may or may not have been made, so check before repeating it

	Recorded Recorded // set by the runner
}

// Recorded says where a call is in the history. It is zero unless the call was a run of its own.
type Recorded struct {
	Run        string
	Undoable   bool
	WhyNot     string       // why it is not, as the end of a sentence
	Unrecorded []source.Gap // the writes whose rows the history lacks
}

// Fail returns the error by which a tool reports that it failed. As with fmt.Errorf, %w keeps a cause.
func Fail(category Category, format string, args ...any) *Failure {
	cause := fmt.Errorf(format, args...)
	return &Failure{Kind: ToolFailed, Category: category, Message: cause.Error(), Cause: cause}
}

func (f *Failure) Error() string { return f.Message }
func (f *Failure) Unwrap() error { return f.Cause }
