package mysql

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/go-sql-driver/mysql"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/dialect/server"
)

// serverError returns what the server reported on a connection that it keeps, or a blank report.
func serverError(err error) *mysql.MySQLError {
	const serverShutdown, connectionKilled, idleTooLong = 1053, 1927, 4031
	failure, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok || failure.Number == serverShutdown || failure.Number == connectionKilled || failure.Number == idleTooLong {
		return new(mysql.MySQLError)
	}
	return failure
}

func connectFailure(err error) server.Refusal {
	if errors.Is(err, mysql.ErrNoTLS) {
		return server.NoTLS
	}
	switch serverError(err).Number {
	case 1040, 1203: // CON_COUNT_ERROR, TOO_MANY_USER_CONNECTIONS
		return server.TooManyClients
	case 1045, 1698: // ACCESS_DENIED_ERROR, ACCESS_DENIED_NO_PASSWORD_ERROR
		return server.BadLogin
	case 1044, 1049: // DBACCESS_DENIED_ERROR, BAD_DB_ERROR
		return server.BadDatabase
	case 1298: // UNKNOWN_TIME_ZONE
		return server.UnknownZone
	}
	return server.OtherRefusal
}

func (*dialect) Message(err error) string { return serverError(err).Message }

func (d *dialect) Explain(err error) error {
	if errors.Is(err, mysql.ErrPktTooLarge) {
		return database.Reject("", "The values are larger than the server takes in one statement. Give smaller ones.")
	}
	failure := serverError(err)
	named := func(pattern string) string {
		if found := regexp.MustCompile(pattern).FindStringSubmatch(failure.Message); found != nil {
			return found[1]
		}
		return ""
	}
	// As in: column 'c' at row 1, column `db`.`t`.`c` at row 1, Column 'c' cannot be null, Field 'c' doesn't have.
	column := []string{named("['`]([^'`]*)['`] (?:at row|cannot be null|doesn't have)")}
	switch failure.Number {
	case 0:
		return d.ConnectionLost()
	case 1062, 1586: // DUP_ENTRY, DUP_ENTRY_WITH_KEY_NAME
		return &database.Violation{Rule: database.Unique, Index: named(`for key '(.*)'$`)}
	case 1216, 1452: // NO_REFERENCED_ROW, and with details
		return &database.Violation{Rule: database.ForeignKey, Columns: strings.Split(named("FOREIGN KEY \\(`(.*?)`\\)"), "`, `")}
	case 1217, 1451: // ROW_IS_REFERENCED, and with details
		return &database.Violation{Rule: database.ForeignKey, Referrer: strings.ReplaceAll(named("`\\.`(.*?)`, CONSTRAINT"), "``", "`")}
	case 1048, 1364: // BAD_NULL_ERROR, NO_DEFAULT_FOR_FIELD
		return &database.Violation{Rule: database.NotNull, Columns: column}
	case 3819, 4025: // a CHECK, in MySQL and in MariaDB
		check := named("['`](.*?)['`]")
		return &database.Violation{Rule: database.Check, Detail: check, Columns: []string{check}} // MariaDB names a column's check table.column
	case 1406: // DATA_TOO_LONG
		return &database.Violation{Rule: database.TooLong, Columns: column}
	case 1264: // WARN_DATA_OUT_OF_RANGE
		return &database.Violation{Rule: database.OutOfRange, Columns: column}
	case 1265, 1292, 1366: // WARN_DATA_TRUNCATED, TRUNCATED_WRONG_VALUE, TRUNCATED_WRONG_VALUE_FOR_FIELD
		if strings.HasPrefix(failure.Message, "Incorrect string value") {
			return &database.Violation{Rule: database.Charset, Columns: column}
		}
		return &database.Violation{Rule: database.WrongType, Columns: column}
	case 1369, 1644: // VIEW_CHECK_FAILED, SIGNAL_EXCEPTION
		return &database.Violation{Detail: failure.Message}
	case 1205: // LOCK_WAIT_TIMEOUT
		return database.ErrLockTimeout
	case 1020, 1213: // CHECKREAD, LOCK_DEADLOCK
		return database.Conflict(d.Title(), strings.TrimSuffix(failure.Message, "; try restarting transaction"))
	case 1142, 1143: // TABLEACCESS_DENIED_ERROR, COLUMNACCESS_DENIED_ERROR
		return d.Denied(failure.Message)
	}
	if class := string(failure.SQLState[:2]); class == "22" || class == "23" || class == "45" { // data exception, integrity constraint, SIGNAL
		return &database.Violation{Detail: failure.Message}
	}
	return fmt.Errorf("Using %s failed: %s", d.Title(), database.Sentence(failure.Message))
}
