package toolbelt

import (
	"context"
	"toolctl/definitions"
	"toolctl/loaders/source"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/revision"
	"toolctl/validation"
)

// cellWriter makes the rows of an export fit to be read back.
type cellWriter struct {
	form      *entities.Form
	formOf    func(bundle string) (*entities.Form, error)
	bundles   map[string]exportedBundle
	revisions *revision.Builder // nil for none
}

// exportedBundle is the fields of a bundle, and the definition of each that is exported, or nil.
type exportedBundle struct {
	*source.Fields
	columns definitions.Values
}

func (c *call) newCellWriter(ctx context.Context, form *entities.Form, withRevisions bool) *cellWriter {
	w := &cellWriter{form: form, bundles: map[string]exportedBundle{}}
	w.formOf = func(bundle string) (*entities.Form, error) {
		if c.entityType.InStore() { // whose bundles may give one name several types
			return c.entityType.Form(ctx, bundle, entities.Partial)
		}
		return form, nil
	}
	if withRevisions && c.entityType.Writable && !form.NoKey {
		w.revisions = &revision.Builder{}
	}
	return w
}

// finish takes a row that ends with these fields, and appends any revision.
func (w *cellWriter) finish(row []any, fields []string, entity *definitions.Entity) ([]any, error) {
	bundle, known := w.bundles[entity.Bundle]
	if !known {
		form, err := w.formOf(entity.Bundle)
		if err != nil {
			return nil, err
		}
		bundle.Fields = &form.Fields
		for _, name := range fields {
			bundle.columns = append(bundle.columns, form.Values.Get(name))
		}
		w.bundles[entity.Bundle] = bundle
	}
	if w.revisions != nil {
		w.revisions.Start(entity.ID)
	}
	values := row[len(row)-len(fields):]
	for i, name := range fields {
		var cell validation.Cell
		var printed string
		switch value := values[i].(type) {
		case nil, source.Absent:
			if cell.Null = true; entity.HoldsJSONNull(name) {
				printed, values[i] = "null", "null"
			}
		case definitions.Object, []any: // which may be in their stored order
			cell, printed = cellOf(bundle.Fields, bundle.columns[i], entity.Fields[name]), definitions.JSON(value)
		default:
			cell = cellOf(bundle.Fields, bundle.columns[i], value)
			printed = cell.Text
			if text, isText := value.(string); isText && len(text) != len(printed) {
				values[i] = printed
			}
		}
		if w.revisions != nil {
			w.revisions.Add(name, cell, printed)
		}
	}
	switch {
	case w.revisions == nil:
		return row, nil
	case entity.ID == "":
		return append(row, nil), nil
	}
	return append(row, w.revisions.Finish()), nil
}
