package table

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/internal/database"
)

// wasSkipped reports whether an update that asked for another value changed none of its fields. Counted says that
// the database claims to have updated a row.
func (m *mapping) wasSkipped(fields map[string]any, before, after *definitions.Entity, counted bool) (skipped bool) {
	for name, value := range fields {
		if !jsonvalue.Equal(before.Fields[name], after.Fields[name]) {
			return false
		}
		skipped = skipped || !m.column(name).mayStoreAs(value, after.Fields[name], counted)
	}
	return skipped
}

// mayStoreAs reports whether stored could be the database's own form of value: rounded, trimmed or in another case.
func (c *column) mayStoreAs(value, stored any, counted bool) bool {
	given, held := jsonvalue.AsText(value), jsonvalue.AsText(stored)
	switch _, isNative := value.(jsonvalue.Native); {
	case c.Generated || jsonvalue.Equal(value, stored):
		return true
	case isNative:
		return counted
	case value == nil || stored == nil:
		return false
	case c.Type == definitions.TypeDecimal:
		_, fraction, _ := strings.Cut(held, ".")
		return database.FormatDecimal(given, len(fraction)) == held && (counted || jsonvalue.Equal(json.Number(given), json.Number(held)))
	case c.Type == definitions.TypeFloat:
		a, _ := strconv.ParseFloat(given, 32)
		b, _ := strconv.ParseFloat(held, 32)
		return a == b
	case c.Type == definitions.TypeDatetime:
		a, _, _ := compare.ParseDatetime(given)
		b, _, _ := compare.ParseDatetime(held)
		return a.Equal(b) || counted && a.Sub(b).Abs() < time.Second
	case c.Array, c.Type == definitions.TypeString && c.MaxLength == 0 && c.Native != "enum":
		return counted // such as a time or an interval, which have many forms
	}
	return counted && strings.EqualFold(strings.TrimSpace(given), strings.TrimSpace(held))
}
