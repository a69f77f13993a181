package database

import (
	"fmt"
	"strings"

	"toolctl/loaders/source"
)

// The errors that callers act on.
const (
	ErrLocked          source.Sentinel = "The database is locked."
	ErrLockTimeout     source.Sentinel = "The server has given up waiting for a lock."
	ErrNotCreated      source.Sentinel = "The database has not been made yet."
	ErrNeedsAutocommit source.Sentinel = "The statement cannot run within a transaction. Run it as a tool of its own."
	errCancelled       source.Sentinel = "The statement was cancelled."
)

// Broken is an error after which a connection cannot be used, or believed about what it committed.
type Broken string

func (e Broken) Error() string { return string(e) }

// Rule is a kind of constraint that a database enforces.
type Rule int

// The rules. Any other is 0.
const (
	Unique Rule = iota + 1
	ForeignKey
	NotNull
	Check
	WrongType
	TooLong
	OutOfRange
	Charset
)

// Violation is a write that the database refused.
type Violation struct {
	Rule      Rule
	Columns   []string // as column or table.column, where the database names them
	Index     string   // as index or table.index, where it names that instead
	Parameter int      // the bound value at fault, counting from 1, where it names that
	Referrer  string   // for a foreign key that still refers to the row, its table
	Detail    string   // a check's name or condition, or a trigger's message
}

func (v *Violation) Error() string { return "The database refused the change." }

// Unavailable returns a *source.Unavailable.
func Unavailable(format string, args ...any) error {
	return &source.Unavailable{Message: fmt.Sprintf(format, args...)}
}

// Reject returns the refusal of one field's value or, for "", of the whole change.
func Reject(field, message string) error {
	return &source.Rejected{Problems: []source.Problem{{Field: field, Message: message}}}
}

// NotBase64 is the message for a value that a binary column cannot take.
const NotBase64 = "The value is not base64. This column holds binary data, so encode it first."

// Sentence ends a database's words with one full stop.
func Sentence(words string) string { return strings.TrimSuffix(words, ".") + "." }

// Skipped is the error for a write that the database accepted and did not carry out.
func Skipped(action source.Action, table string) error {
	return Reject("", fmt.Sprintf("The database skipped the %s without an error. Check the triggers and row-level policies on '%s'.", action, table))
}

// Conflict is the error for a deadlock or a serialization failure, of which the database says message.
func Conflict(title, message string) error {
	return &source.Conflict{Message: "Another transaction was changing the same data in " + title + ", which reports: " + Sentence(message) + " Run it again."}
}

// ChangedSince is the error for a write that cannot be reversed, because these fields were edited after it.
func ChangedSince(fields []string) error {
	return Reject("", "It has changed since ("+strings.Join(fields, ", ")+").")
}

// DeletedSince is likewise for an entity that is gone.
func DeletedSince() error { return Reject("", "It has been deleted since.") }

// IDInUse is likewise for a delete whose ID another entity has taken.
func IDInUse() error { return Reject("", "Its ID is in use again.") }
