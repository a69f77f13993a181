package source

import (
	"errors"
	"fmt"
	"strings"
)

// Messages are whole sentences for users, and never hold a password or token. A write that returns an error
// has changed nothing, unless the error is an *OutcomeUnknown or a *NotRolledBack.

// Sentinel is the type of an error that is a constant.
type Sentinel string

func (e Sentinel) Error() string { return string(e) }

// ErrNotFound means that no entity has the ID.
const ErrNotFound Sentinel = "The entity does not exist."

// ErrNoKey means that a type's entities have no IDs, so none can be loaded or written.
const ErrNoKey Sentinel = "Its table has no key, so its rows can only be listed. To load or write them, set id_field in the type's file to the columns that tell them apart."

// Unavailable means that the source could not be used at all, so nothing was done.
type Unavailable struct {
	Message string
}

func (e *Unavailable) Error() string { return e.Message }

// Denied means that the source's own access rules forbid the request.
type Denied struct {
	Message string
}

func (e *Denied) Error() string { return e.Message }

// Rejected means that the source refused the values given and changed nothing. Other values may work.
type Rejected struct {
	Problems []Problem
	// MissingParent is set if the row refers to one of its own table that is not there. It has the fields that this would hold.
	MissingParent map[string]any
}

// Problem is one reason for a rejection.
type Problem struct {
	Field   string // "" where the source names none
	Message string
}

func (e *Rejected) Error() string {
	sentences := make([]string, len(e.Problems))
	for i, problem := range e.Problems {
		sentences[i] = problem.Message
		if problem.Field != "" {
			sentences[i] = fmt.Sprintf("Field %s: %s", problem.Field, problem.Message)
		}
	}
	return strings.Join(sentences, " ")
}

// Stale means that fields changed at the source after the entity was loaded.
type Stale struct {
	Fields []string
}

func (e *Stale) Error() string {
	return fmt.Sprintf("The entity has changed since it was loaded (%s). Load it again and repeat the change.",
		strings.Join(e.Fields, ", "))
}

// OutcomeUnknown means that a write may or may not have been made, as when the connection is lost at the commit.
type OutcomeUnknown struct {
	Cause error
}

func (e *OutcomeUnknown) Unwrap() error { return e.Cause }
func (e *OutcomeUnknown) Error() string {
	return e.Cause.Error() + " The outcome is unknown: check whether the change was made before you repeat it."
}

// NotRolledBack means that a write failed where no transaction could take it back.
type NotRolledBack struct {
	Cause error
}

func (e *NotRolledBack) Unwrap() error { return e.Cause }
func (e *NotRolledBack) Error() string {
	return e.Cause.Error() + " It could not be rolled back, so what it changed may remain."
}

// MayHaveWritten reports whether a write or a transaction that failed with err may have left changes behind.
func MayHaveWritten(err error) bool {
	return errors.As(err, new(*OutcomeUnknown)) || errors.As(err, new(*NotRolledBack))
}

// NotAtomic means that a write cannot be part of a transaction that must be kept or undone whole. It was not made.
type NotAtomic struct {
	Reason string // the end of a sentence
}

func (e *NotAtomic) Error() string {
	return "This cannot be part of one transaction: " + e.Reason + "."
}

// Conflict means that the database ended the work to let another transaction through, as in a deadlock. The same
// call may succeed if it is made again.
type Conflict struct {
	Message string
}

func (e *Conflict) Error() string { return e.Message }

// LockTimeout means that a statement gave up waiting for a lock that another transaction holds.
type LockTimeout struct {
	Message string
}

func (e *LockTimeout) Error() string { return e.Message }

// ServerTimeout means that the server has ended a session, as its transaction took too long.
type ServerTimeout struct {
	Message string
}

func (e *ServerTimeout) Error() string { return e.Message }

// NoPreview means that a transaction has done what no count of rows would show. It can still be rolled back.
type NoPreview struct {
	Reason string // the end of a sentence
}

func (e *NoPreview) Error() string { return "A preview cannot show this: " + e.Reason + "." }

// Irreversible means that a write cannot be taken back exactly.
type Irreversible struct {
	Run    int64  // the one that made it
	Reason string // the end of a sentence
	// SchemaChanged says that the reason will hold until a table is altered again.
	SchemaChanged bool
}

func (e *Irreversible) Error() string {
	return fmt.Sprintf("Run %d cannot be undone: %s.", e.Run, e.Reason)
}
