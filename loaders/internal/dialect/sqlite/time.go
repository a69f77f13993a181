package sqlite

import (
	"math"
	"strings"
	"time"
)

// timeForm writes an instant in one of the ways that SQLite tables hold them.
type timeForm func(time.Time) any

const (
	julianYear1        = 1721425.5
	julianYear10000    = 5373484.5
	julianUnixEpoch    = 2440587.5
	millisecondsPerDay = 24 * 60 * 60 * 1000
	// As seconds this is past the year 5000, and as milliseconds it is in 1973.
	minMilliseconds = 1e11
	maxMilliseconds = 1e14
)

// storedTime reads text, a Julian day or Unix time, and says which form it had.
func storedTime(stored any) (time.Time, timeForm, bool) {
	switch stored := stored.(type) {
	case string:
		return textTime(stored)
	case int64:
		return numberTime(float64(stored))
	case float64:
		return numberTime(stored)
	}
	return time.Time{}, nil, false
}

func numberTime(number float64) (time.Time, timeForm, bool) {
	at := func(milliseconds float64) time.Time { return time.UnixMilli(int64(math.Round(milliseconds))).UTC() }
	switch {
	case number >= julianYear1 && number < julianYear10000:
		return at((number - julianUnixEpoch) * millisecondsPerDay),
			func(t time.Time) any { return float64(t.UnixMilli())/millisecondsPerDay + julianUnixEpoch }, true
	case math.Abs(number) < minMilliseconds:
		// The column's affinity turns whole seconds into an integer.
		instant := at(number * 1000)
		return instant, func(t time.Time) any { return float64(t.UnixMilli()) / 1000 }, instant.Year() > 0
	}
	instant := at(number)
	return instant, func(t time.Time) any { return t.UnixMilli() }, math.Abs(number) < maxMilliseconds && instant.Year() > 0
}

// timeBound returns a stored value that lies below, or above, all that read as the time in text. It takes the least
// and greatest values of the column to tell its form, and sets no limit unless they agree.
func timeBound(least, greatest any, text string, lower bool) any {
	const zoneMargin = 2 // days, as a stored time may be in any zone
	var unlimited any = []byte{0xff}
	days := zoneMargin
	if lower {
		unlimited, days = math.Inf(-1), -zoneMargin
	}
	instant, _, ok := textTime(strings.ToUpper(text))
	_, leastForm, leastOK := storedTime(least)
	_, greatestForm, greatestOK := storedTime(greatest)
	instant = instant.UTC().AddDate(0, 0, days)
	if !ok || !leastOK || !greatestOK || instant.Year() < 1 || instant.Year() > 9999 {
		return unlimited
	}
	if _, allText := least.(string); allText {
		return instant.Format(time.DateOnly)
	}
	if bound := leastForm(instant); bound == greatestForm(instant) {
		return bound
	}
	return unlimited
}

func textTime(text string) (time.Time, timeForm, bool) {
	if len(text) <= len(time.DateOnly) {
		day, err := time.Parse(time.DateOnly, text)
		return day, dateForm, err == nil
	}
	separator := " "
	if text[len(time.DateOnly)] == 'T' {
		separator = "T"
	}
	_, afterPoint, _ := strings.Cut(text, ".")
	digits := len(afterPoint) - len(strings.TrimLeft(afterPoint, "0123456789"))
	for _, clock := range [...]string{time.TimeOnly, "15:04"} {
		for _, zone := range [...]string{"", "-07:00", "Z07:00", "-0700", "-07", " -07:00", " -0700", " -0700 MST"} {
			if instant, err := time.Parse(time.DateOnly+separator+clock+zone, text); err == nil {
				return instant, textForm(separator, digits, zone), true
			}
		}
	}
	return time.Time{}, nil, false
}

// textForm writes UTC with so many digits after the second, or more if the instant needs them.
func textForm(separator string, digits int, zone string) timeForm {
	return func(t time.Time) any {
		fraction := ".999999999"
		if digits > 0 && t.Truncate(time.Duration(math.Pow10(9-digits))).Equal(t) {
			fraction = "." + strings.Repeat("0", digits)
		}
		return t.UTC().Format(time.DateOnly + separator + time.TimeOnly + fraction + zone)
	}
}

func dateForm(t time.Time) any {
	if isMidnight(t.UTC()) {
		return t.UTC().Format(time.DateOnly)
	}
	return textForm(" ", 0, "")(t)
}

func isMidnight(t time.Time) bool {
	hour, minute, second := t.Clock()
	return hour+minute+second+t.Nanosecond() == 0
}
