package postgres

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"toolctl/loaders/internal/database"
)

// selectOffsets names the zone first, as the connection that asks may not be the one that has it.
func selectOffsets(zone string, times []int64) string {
	columns := []string{"set_config('TimeZone', " + database.SingleQuote(zone) + ", true)"}
	for _, unix := range times {
		columns = append(columns, fmt.Sprintf("extract(timezone FROM to_timestamp(%d))::int", unix))
	}
	return "SELECT " + strings.Join(columns, ", ")
}

// inUTC rewrites the instants in a value's text as a session in UTC would print them, so that the text is the same in
// any zone. Within an array or a range, each stands in quotes.
func (t *columnType) inUTC(text string) string {
	if !t.Zoned && t.base != "range" {
		return text
	}
	parts := strings.Split(text, `"`)
	for i, part := range parts {
		instant := strings.TrimRight(part, `\`) // an array escapes the quotes of its ranges
		parts[i] = instantInUTC(instant) + part[len(instant):]
	}
	return strings.Join(parts, `"`)
}

// instantInUTC returns any other text as it is. It reads the year itself: the first and last days that applications
// use for "never" fall before the year 1, or after 9999, in most zones.
func instantInUTC(text string) string {
	const leapYear, offsetLayout = "2000-", "-07:00:00"
	rest, isBC := strings.CutSuffix(text, " BC")
	digits, rest, _ := strings.Cut(rest, "-")
	year, err := strconv.Atoi(digits)
	offsetLength := len(rest) - strings.LastIndexAny(rest, "+-")
	if err != nil || offsetLength > len(offsetLayout) || strings.HasSuffix(rest, "+00") {
		return text
	}
	local, err := time.Parse(database.DatetimeLayout+offsetLayout[:offsetLength], leapYear+rest)
	if err != nil {
		return text
	}
	if isBC {
		year = 1 - year
	}
	_, offset := local.Zone()
	utc := time.Date(year, local.Month(), local.Day(), local.Hour(), local.Minute(), local.Second()-offset, local.Nanosecond(), time.UTC)
	year, era := utc.Year(), ""
	if year < 1 {
		year, era = 1-year, " BC"
	}
	return fmt.Sprintf("%04d-%s+00%s", year, utc.Format("01-02 15:04:05.999999"), era)
}
