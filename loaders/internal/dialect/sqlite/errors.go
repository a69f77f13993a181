package sqlite

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"toolctl/loaders/internal/database"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// resultCodes returns SQLite's primary and extended codes for err, or zeros.
func resultCodes(err error) (primary, extended int) {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() & 0xff, failure.Code()
	}
	return 0, 0
}

// errorText drops the category that the driver puts before SQLite's message, and the code after it.
func errorText(err error) string {
	return regexp.MustCompile(`^(constraint failed|SQL logic error): | \(\d+\)$`).ReplaceAllString(err.Error(), "")
}

func (*dialect) Message(err error) string {
	switch primary, _ := resultCodes(err); primary {
	case codes.SQLITE_ERROR, codes.SQLITE_CONSTRAINT, codes.SQLITE_MISMATCH, codes.SQLITE_READONLY, codes.SQLITE_TOOBIG:
		return errorText(err)
	}
	return ""
}

func (d *dialect) Explain(err error) error {
	primary, extended := resultCodes(err)
	message := errorText(err)
	switch primary {
	case codes.SQLITE_BUSY, codes.SQLITE_PROTOCOL:
		return database.ErrLocked
	case codes.SQLITE_INTERRUPT:
		return err
	case codes.SQLITE_CONSTRAINT:
		return violation(extended, message)
	case codes.SQLITE_MISMATCH:
		return &database.Violation{Rule: database.WrongType}
	case codes.SQLITE_NOTADB:
		return database.Unavailable("Cannot use %s: the file is damaged, or is not a SQLite database. Restore it from a backup, or correct %s.",
			d.Title(), d.config.Setting)
	case codes.SQLITE_CORRUPT:
		return database.Unavailable("Cannot use %s: the file is damaged. Restore it from a backup.", d.Title())
	case codes.SQLITE_FULL:
		return database.Unavailable("Cannot write to %s: the disk is full. Free some space and try again.", d.Title())
	case codes.SQLITE_READONLY, codes.SQLITE_PERM:
		return database.Unavailable("Cannot use %s: the file or its folder is read-only. Make both writable, or change %s.", d.Title(), d.config.Setting)
	case codes.SQLITE_CANTOPEN:
		return database.Unavailable("Cannot open %s. Check that the file is readable, that its folder is not read-only, and that the disk is not full.", d.Title())
	case codes.SQLITE_ERROR, codes.SQLITE_TOOBIG:
		return database.Unavailable("Cannot use %s: SQLite reports %q. Correct that in the database.", d.Title(), message)
	}
	if extended == codes.SQLITE_IOERR_SHMSIZE || extended == codes.SQLITE_IOERR_SHMOPEN {
		return database.Unavailable("Cannot use %s: its working files cannot be made, as when the disk is full. Free some space and try again.", d.Title())
	}
	return database.Broken(fmt.Sprintf("Using %s failed: %s. Check that the disk is sound and not full.", d.Title(), message))
}

func violation(extended int, message string) *database.Violation {
	_, subject, _ := strings.Cut(message, "constraint failed: ")
	switch extended {
	case codes.SQLITE_CONSTRAINT_UNIQUE, codes.SQLITE_CONSTRAINT_PRIMARYKEY, codes.SQLITE_CONSTRAINT_ROWID:
		return &database.Violation{Rule: database.Unique, Columns: strings.Split(subject, ", ")}
	case codes.SQLITE_CONSTRAINT_NOTNULL:
		return &database.Violation{Rule: database.NotNull, Columns: []string{subject}}
	case codes.SQLITE_CONSTRAINT_CHECK:
		return &database.Violation{Rule: database.Check, Detail: subject}
	case codes.SQLITE_CONSTRAINT_DATATYPE:
		_, column, _ := strings.Cut(message, " column ")
		return &database.Violation{Rule: database.WrongType, Columns: []string{column}}
	}
	// ON DELETE RESTRICT comes with a trigger's code.
	if message == "FOREIGN KEY constraint failed" {
		return &database.Violation{Rule: database.ForeignKey}
	}
	return &database.Violation{Detail: message}
}
