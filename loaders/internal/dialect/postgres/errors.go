package postgres

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/dialect/server"
	"toolctl/loaders/source"
)

// serverError returns what the server reported, or a blank report.
func serverError(err error) *pgconn.PgError {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure
	}
	return new(pgconn.PgError)
}

func connectFailure(err error) server.Refusal {
	switch serverError(err).Code {
	case "53300": // too_many_connections
		return server.TooManyClients
	case "28P01": // invalid_password
		return server.BadLogin
	case "3D000": // invalid_catalog_name
		return server.BadDatabase
	case "42704", "42602": // undefined_object, invalid_name
		return server.BadOption
	}
	return server.OtherRefusal
}

func (*dialect) Message(err error) string {
	if failure := serverError(err); failure.SeverityUnlocalized == "ERROR" {
		return failure.Message
	}
	return ""
}

func (d *dialect) Explain(err error) error {
	failure := serverError(err)
	if failure.SeverityUnlocalized != "ERROR" {
		return d.ConnectionLost()
	}
	switch failure.Code {
	case "23505": // unique_violation
		return &database.Violation{Rule: database.Unique, Columns: keyColumns(failure.Detail)}
	case "23503", "23001": // foreign_key_violation, restrict_violation
		return &database.Violation{Rule: database.ForeignKey, Columns: keyColumns(failure.Detail)}
	case "23502": // not_null_violation
		return &database.Violation{Rule: database.NotNull, Columns: []string{failure.ColumnName}}
	case "23514": // check_violation
		return &database.Violation{Rule: database.Check, Detail: failure.ConstraintName}
	case "22001": // string_data_right_truncation
		return &database.Violation{Rule: database.TooLong}
	case "P0001": // raise_exception
		return &database.Violation{Detail: failure.Message}
	case "25001", "2D000": // active_sql_transaction, invalid_transaction_termination
		return database.ErrNeedsAutocommit
	case "42501": // insufficient_privilege
		return &source.Denied{Message: fmt.Sprintf("Cannot use %s: %s Grant it in the database.", d.Title(), database.Sentence(failure.Message))}
	}
	switch failure.Code[:min(2, len(failure.Code))] {
	case "22", "23", "44": // data exception, integrity constraint, view's check option
		return &database.Violation{Detail: failure.Message}
	}
	return database.Unavailable("Cannot use %s: PostgreSQL reports: %s Nothing was changed.", d.Title(), database.Sentence(failure.Message))
}

// keyColumns reads a detail such as `Key (a, "B")=(1, 2) already exists`, whose brackets are the same in any language.
func keyColumns(detail string) []string {
	key := regexp.MustCompile(`\((.*?)\)=\(`).FindStringSubmatch(detail)
	if key == nil {
		return nil
	}
	columns := strings.Split(key[1], ", ")
	for i, column := range columns {
		columns[i] = strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(column, `"`), `"`), `""`, `"`)
	}
	return columns
}
