package compare

import (
	"strings"
	"time"
)

// LocalLayout is how a date-time with no offset reads.
const LocalLayout = "2006-01-02T15:04:05.999999999"

// ParseRFC3339 accepts the lower-case t and z that the RFC allows.
func ParseRFC3339(text string) (time.Time, error) {
	return time.Parse(time.RFC3339, strings.ToUpper(text))
}

// ParseDatetime reads a column's date-time, which may lack its offset, its seconds or its whole time of day. With no
// offset, the digits come back as if they were UTC.
func ParseDatetime(text string) (moment time.Time, hasOffset, ok bool) {
	if instant, err := ParseRFC3339(text); err == nil {
		return instant, true, true
	}
	for _, layout := range [...]string{LocalLayout, "2006-01-02T15:04", time.DateOnly} {
		if digits, err := time.Parse(layout, strings.ToUpper(text)); err == nil {
			return digits, false, true
		}
	}
	return time.Time{}, false, false
}
