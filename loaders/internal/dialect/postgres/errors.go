package postgres

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/dialect/server"
	"toolctl/loaders/source"
	"toolctl/validation"
)

// serverError returns what the server reported, or a blank report.
func serverError(err error) *pgconn.PgError {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return new(pgconn.PgError)
	}
	if failure.Where != "" { // it comes from a function, which may have printed a whole row
		failure.Message = withoutRows(failure.Message)
	}
	return failure
}

// withoutRows masks each row that a message holds as a record or as JSON. Any column of it may be a hidden one.
func withoutRows(message string) string {
	const field = `(?:[^(),"\s]*|"(?:[^"]|"")*")`
	message = regexp.MustCompile(`\(`+field+`(?:,`+field+`)+\)`).ReplaceAllLiteralString(message, "("+validation.Mask+")")
	return regexp.MustCompile(`(?s)\{\s*".*\}`).ReplaceAllLiteralString(message, "{"+validation.Mask+"}")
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
		return server.UnknownOption
	case "22023": // invalid_parameter_value
		if strings.Contains(serverError(err).Message, `"TimeZone"`) {
			return server.UnknownZone
		}
	case "08P01": // protocol_violation, which PgBouncer gives for all
		if strings.HasPrefix(serverError(err).Message, "unsupported startup parameter") {
			return server.UnknownOption
		}
	}
	// The driver has no value for it. It may have gone on without TLS, and then failed for another reason.
	if strings.HasSuffix(err.Error(), "server refused TLS connection") {
		return server.NoTLS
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
	if failure.Code == "25P04" || failure.Code == "25P03" { // transaction_timeout, idle_in_transaction_session_timeout
		return &source.ServerTimeout{Message: "The transaction took longer than " + d.Title() + " allows, which reports: " + database.Sentence(failure.Message)}
	}
	if failure.SeverityUnlocalized != "ERROR" {
		return d.ConnectionLost()
	}
	switch failure.Code {
	case "23505": // unique_violation
		return &database.Violation{Rule: database.Unique, Columns: keyColumns(failure.Detail)}
	case "23503", "23001": // foreign_key_violation, restrict_violation
		if strings.HasPrefix(failure.Message, "insert or update") {
			failure.TableName = ""
		}
		return &database.Violation{Rule: database.ForeignKey, Columns: keyColumns(failure.Detail), Referrer: failure.TableName}
	case "23502": // not_null_violation
		return &database.Violation{Rule: database.NotNull, Columns: []string{failure.ColumnName}}
	case "23514": // check_violation
		return &database.Violation{Rule: database.Check, Detail: failure.ConstraintName}
	case "22001": // string_data_right_truncation
		return &database.Violation{Rule: database.TooLong}
	case "22003": // numeric_value_out_of_range
		return &database.Violation{Rule: database.OutOfRange, Parameter: parameter(failure)}
	case "P0001": // raise_exception
		return &database.Violation{Detail: failure.Message}
	case "25001", "2D000": // active_sql_transaction, invalid_transaction_termination
		return database.ErrNeedsAutocommit
	case "40001", "40P01": // serialization_failure, deadlock_detected
		return database.Conflict(d.Title(), failure.Message)
	case "55P03": // lock_not_available
		return database.ErrLockTimeout
	case "42501": // insufficient_privilege
		return d.Denied(failure.Message)
	}
	if failure.Routine == "exec_stmt_raise" { // with a code of the function's own
		return &database.Violation{Detail: failure.Message}
	}
	if failure.Routine == "currval_oid" { // see lastNumber
		return &database.Violation{Detail: "a rule or trigger skipped the row"}
	}
	switch failure.Code[:min(2, len(failure.Code))] {
	case "22", "23", "44": // data exception, integrity constraint, view's check option
		return &database.Violation{Detail: failure.Message, Parameter: parameter(failure)}
	}
	return database.Unavailable("Cannot use %s: PostgreSQL reports: %s Nothing was changed.", d.Title(), database.Sentence(failure.Message))
}

// parameter returns the number of the bound value that the server could not read, or 0.
func parameter(failure *pgconn.PgError) (number int) {
	if found := regexp.MustCompile(`portal parameter \$(\d+)`).FindStringSubmatch(failure.Where); found != nil {
		number, _ = strconv.Atoi(found[1])
	}
	return number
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
