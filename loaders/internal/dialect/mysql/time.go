package mysql

import (
	"context"
	"fmt"
	"strings"
	"time"

	"toolctl/definitions"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/dialect/server"
	"toolctl/validation"
)

// A TIMESTAMP holds an instant, but travels as the digits of the session's zone. In the hour that is repeated when the
// clocks go back, those stand for two instants. So this file reads it as Unix time, and takes care in writing it.

// selectOffsets gives null for a time that the server cannot convert.
func selectOffsets(_ string, times []int64) string {
	columns := make([]string, len(times))
	for i, unix := range times {
		columns[i] = fmt.Sprintf("TIMESTAMPDIFF(SECOND, '1970-01-01', FROM_UNIXTIME(%d)) - %[1]d", unix)
	}
	return "SELECT " + strings.Join(columns, ", ")
}

// fixedOffset reads a zone such as +05:45.
func fixedOffset(zone string) (seconds int, fixed bool) {
	moment, err := time.Parse("-07:00", zone)
	_, seconds = moment.Zone()
	return seconds, err == nil
}

// utcDigits is the text of a TIMESTAMP column as a session in UTC would print it.
func utcDigits(column string) string {
	return fmt.Sprintf("IF(UNIX_TIMESTAMP(%s) > 0, CONCAT(TIMESTAMP '1970-01-01 00:00:00' + INTERVAL UNIX_TIMESTAMP(%[1]s) SECOND), CONCAT(%[1]s))", column)
}

// bindInstant returns the expression that a TIMESTAMP column takes for these digits in UTC. Past the range of such a
// column, it is a date that none can hold. For a repeated hour, the statement runs with the zone's present offset
// in place of the zone, which leaves NOW() as it is.
func (d *dialect) bindInstant(b *database.Builder, digits string) string {
	instant, err := time.Parse(database.DatetimeLayout, digits)
	zone := d.Zone(b.Conn)
	if err != nil || server.IsUTC(zone.Name) {
		return b.Bind(digits)
	}
	if instant.Unix() < 1 {
		return "TIMESTAMP '1000-01-01 00:00:00'"
	}
	b.AddSetting(func(ctx context.Context) (database.Setting, error) {
		if repeated, err := zone.IsRepeated(ctx, instant); !repeated {
			return database.Setting{}, err
		}
		now, err := zone.Local(ctx, time.Now())
		return database.Setting{Set: "SET time_zone = '" + now.Format("-07:00") + "'", Reset: "SET time_zone = @toolctl_time_zone"}, err
	})
	unix := fmt.Sprintf("%d.%09d", instant.Unix(), instant.Nanosecond())
	return "COALESCE(FROM_UNIXTIME(CAST(" + b.Bind(unix) + " AS DECIMAL(20, 6))), TIMESTAMP '9999-01-01 00:00:00')"
}

// bindDatetime returns the expression for a tool's parameter: its instant in the session's zone. It refuses one that a
// TIMESTAMP would take for another.
func (d *dialect) bindDatetime(ctx context.Context, b *database.Builder, name string, instant time.Time) (string, error) {
	zone := d.Zone(b.Conn)
	digits, err := server.Type{As: definitions.TypeDatetime}.Normalize(ctx, zone, name, instant.Format(time.RFC3339Nano))
	if err != nil {
		return "", err
	}
	repeated, err := zone.IsRepeated(ctx, instant)
	if repeated {
		var rows [][]string
		rows, err = b.Conn.QueryTexts(ctx, fmt.Sprintf("SELECT UNIX_TIMESTAMP(FROM_UNIXTIME(%d)) = %[1]d", instant.Unix()))
		if err == nil && rows[0][0] != "1" {
			err = validation.Violate(name, "This time comes twice in %s, as the clocks go back, and MySQL would take it for the other. "+
				"Give one outside that hour, or set the source's `timezone` to an offset such as +00:00.", zone.Name)
		}
	}
	return "CAST(" + b.Bind(strings.Replace(digits.(string), "T", " ", 1)) + " AS DATETIME(6))", err
}
