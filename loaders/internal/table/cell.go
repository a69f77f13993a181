package table

import (
	"context"
	"encoding/base64"
	"encoding/hex"
	"maps"
	"strings"
	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

// ReadCell implements source.CellReader.
func (r *repository) ReadCell(field, text string) (any, bool) {
	switch c := r.mapping.Load().column(field); {
	case c == nil, c.Generated && !c.AutoIncrement:
		return nil, false
	case c.JSON:
		return jsonvalue.Native(text), text == "null" || text == ""
	case c.Binary:
		digits, isHex := strings.CutPrefix(text, `\x`)
		if !isHex {
			return nil, false
		}
		bytes, err := hex.DecodeString(digits)
		return base64.StdEncoding.EncodeToString(bytes), err == nil
	default:
		return jsonvalue.Native(text), c.IsNative(text)
	}
}

// Holds implements source.CellReader.
func (r *repository) Holds(ctx context.Context, field string, value, stored any) (holds bool, err error) {
	err = r.db.Read(ctx, r.mapped(ctx, func(conn *database.Conn, m *mapping) error {
		values, err := m.normalize(ctx, conn, map[string]any{field: value})
		holds = m.column(field) != nil && jsonvalue.Equal(m.column(field).readsAs(values[field]), stored)
		return err
	}))
	return holds, err
}

// readsAs takes a value that has been normalized.
func (c *column) readsAs(value any) any {
	if native, isNative := value.(jsonvalue.Native); isNative && c.JSON {
		return nil
	} else if isNative {
		return c.Decode(string(native))
	}
	return value
}

// dropUnchanged takes out the values that the row holds already, though they were given in another form.
func (w *rowWrite) dropUnchanged() {
	maps.DeleteFunc(w.values, func(name string, value any) bool {
		c := w.column(name)
		if native, isNative := value.(jsonvalue.Native); isNative && c.JSON && (native != "") != w.before.HoldsJSONNull(name) {
			return false
		}
		return c != nil && jsonvalue.Equal(c.readsAs(value), w.before.Fields[name])
	})
}

// encode returns the expression that stores a field's value. Before is the entity that the write changes, or nil.
func (c *column) encode(ctx context.Context, b *database.Builder, value any, write source.Write, before *definitions.Entity) (string, error) {
	if value == jsonvalue.Native("") {
		value = nil
	}
	return c.Encode(ctx, b, c.inKeyOrder(value, write, before))
}
