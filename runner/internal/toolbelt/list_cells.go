package toolbelt

import (
	"context"
	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/revision"
)

// cellFormatter writes the fields that may hold any JSON value as text that reads back as that value.
type cellFormatter struct {
	checkerOf func(bundle string) (*entities.FieldChecker, error)

	bundle  string // that of the last entity
	checker *entities.FieldChecker
	hasAny  bool
}

func (c *call) newCellFormatter(ctx context.Context, checker *entities.FieldChecker) *cellFormatter {
	return &cellFormatter{checkerOf: func(bundle string) (*entities.FieldChecker, error) {
		if c.entityType.InStore() { // whose bundles may give one name several types
			return c.entityType.Checker(ctx, bundle, entities.Partial)
		}
		return checker, nil
	}}
}

// format changes the values of these fields. With forRevision, a map, a list or the null of JSON becomes a revision.JSONCell.
func (f *cellFormatter) format(values []any, fields []string, entity *definitions.Entity, forRevision bool) (err error) {
	if f.checker == nil || f.bundle != entity.Bundle {
		if f.checker, err = f.checkerOf(entity.Bundle); err != nil {
			return err
		}
		f.bundle, f.hasAny = entity.Bundle, f.checker.Values.Contains(func(v *definitions.Value) bool { return v.Type == definitions.TypeAny })
	}
	for i, name := range fields {
		var cell revision.JSONCell
		switch value := values[i].(type) {
		case nil:
			if entity.HoldsJSONNull(name) {
				cell.Printed = "null"
			}
		case jsonvalue.Object, map[string]any, []any: // which may be in their stored order
			cell = revision.JSONCell{Text: new(jsonvalue.Encode(entity.Fields[name])), Printed: jsonvalue.Encode(value)}
		case string:
			if f.hasAny {
				values[i] = cellOf(f.checker, name, value).Text
			}
		}
		if cell.Printed != "" && forRevision {
			values[i] = cell
		} else if cell.Printed != "" {
			values[i] = cell.Printed
		}
	}
	return nil
}
