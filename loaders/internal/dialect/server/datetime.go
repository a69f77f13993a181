package server

import (
	"context"
	"strings"
	"time"

	"toolctl/definitions"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/internal/database"
	"toolctl/validation"
)

// formatDatetime returns how digits read: those of a column with a zone are UTC.
func (t Type) formatDatetime(digits time.Time) string {
	if t.ReadsAsUTC() {
		return digits.Format(time.RFC3339Nano)
	}
	return digits.Format(compare.LocalLayout)
}

// ReadsAsUTC reports whether a date-time's text ends in Z.
func (t Type) ReadsAsUTC() bool { return t.Zoned || t.InUTC }

// Normalize is Codec.Normalize, for a value or each item of a list. It leaves alone what is no date-time.
func (t Type) Normalize(ctx context.Context, zone *Zone, field string, value any) (_ any, err error) {
	if items, isList := value.([]any); isList {
		normalized := make([]any, len(items))
		for i := 0; i < len(items) && err == nil; i++ {
			normalized[i], err = t.Normalize(ctx, zone, field, items[i])
		}
		return normalized, err
	}
	text, _ := value.(string)
	moment, hasOffset, ok := compare.ParseDatetime(text)
	switch {
	case !ok || t.As != definitions.TypeDatetime:
		return value, nil
	case t.Zoned && !hasOffset:
		moment, err = zone.onlyInstant(ctx, field, moment, len(text) == len(time.DateOnly))
	case !t.Zoned && hasOffset:
		moment, err = zone.Local(ctx, moment)
		moment = withoutOffset(moment)
	}
	if err == errOutsideZoneRules && hasOffset {
		return nil, validation.Violate(field, "%v Give the time in %s, with no offset.", err, zone.Name)
	} else if err == errOutsideZoneRules {
		return nil, validation.Violate(field, "%v End the time with Z or an offset such as +02:00.", err)
	}
	return t.formatDatetime(moment.UTC()), err
}

// onlyInstant refuses digits that the zone's clocks show twice or never. A whole day starts at its first instant.
func (z *Zone) onlyInstant(ctx context.Context, field string, digits time.Time, wholeDay bool) (time.Time, error) {
	switch instants, err := z.Instants(ctx, digits); {
	case err != nil:
		return digits, err
	case len(instants) == 1, len(instants) == 2 && wholeDay:
		return instants[0], nil
	case len(instants) == 2:
		return digits, validation.Violate(field, "This time comes twice in %s, as the clocks go back. Give %s or %s.",
			z.Name, instants[0].Format(time.RFC3339Nano), instants[1].Format(time.RFC3339Nano))
	}
	instant, err := z.beforeChange(ctx, digits)
	if err == nil && !wholeDay {
		err = validation.Violate(field, "This time does not exist in %s, as the clocks go forward. Give another, or one with an offset, such as %s.",
			z.Name, instant.Format(time.RFC3339Nano))
	}
	return instant, err
}

// beforeChange gives digits the offset that the zone had a day earlier.
func (z *Zone) beforeChange(ctx context.Context, digits time.Time) (time.Time, error) {
	offset, err := z.offsetAt(ctx, digits.Unix()-secondsPerDay)
	return digits.Add(-time.Duration(offset) * time.Second).In(time.FixedZone("", offset)), err
}

// WithOffset makes the decoder of a column with no zone add the zone's offset, for an output that must have one.
func (z *Zone) WithOffset(ctx context.Context, decode database.Decoder) database.Decoder {
	return z.convertLocal(decode, func(digits time.Time) (time.Time, bool) {
		instants, err := z.Instants(ctx, digits)
		if len(instants) > 0 {
			digits = instants[0]
		} else if err == nil {
			digits, err = z.beforeChange(ctx, digits)
		}
		_, offset := digits.Zone()
		if offset%60 != 0 { // as before 1900, which RFC 3339 cannot write
			digits = digits.UTC()
		}
		return digits, err == nil
	})
}

// AsUTC makes the decoder of instants that come as local digits read them as UTC. Digits that the clocks show twice
// stay as they are, since either reading could be wrong.
func (z *Zone) AsUTC(ctx context.Context, decode database.Decoder) database.Decoder {
	return z.convertLocal(decode, func(digits time.Time) (time.Time, bool) {
		instants, _ := z.Instants(ctx, digits) // with an error, the digits stay too
		if len(instants) != 1 {
			return digits, false
		}
		return instants[0].UTC(), true
	})
}

func (*Zone) convertLocal(decode database.Decoder, convert func(digits time.Time) (time.Time, bool)) database.Decoder {
	return func(stored any) any {
		value := decode(stored)
		text, _ := value.(string)
		digits, hasOffset, ok := compare.ParseDatetime(text)
		if !ok || hasOffset || !strings.Contains(text, "T") {
			return value
		}
		if instant, ok := convert(digits); ok {
			return instant.Format(time.RFC3339Nano)
		}
		return value
	}
}
