package toolbelt

import (
	"context"
	"strings"
	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/runner/internal/cells"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/revision"
	"toolctl/validation"
)

// checkEdits refuses each edited cell whose field has also changed since the export, to something else.
func (f *fieldValues) checkEdits(ctx context.Context, values, stored map[string]any, locate func(field string) string) error {
	var faults entities.Faults
	for _, cell := range f.row.cells {
		field := cell.Path[1]
		value, isWritten := values[field]
		if !isWritten || !f.row.Revision.Remembers(field) {
			continue
		}
		held := cellOf(f.checker, field, stored[field])
		if f.row.Revision.Exported(field, held) {
			if _, isText := value.(string); isText && revision.HasExponent(cell.Text) && strings.Trim(held.Text, "0123456789") == "" && held.Text != "" {
				faults.Add(validation.Violate(locate(field), "The file has %s, %s.", cell.Text, cells.LostDigits))
			}
			continue
		}
		if f.row.reader != nil {
			holds, err := f.row.reader.Holds(ctx, field, value, stored[field])
			if faults.Add(err); holds || err != nil {
				continue
			}
		}
		faults.Add(validation.Violate(locate(field), "Both the file and %s have changed since the export: the file has %s, and the database has %s. "+
			"Export again to see both, or empty the row's _rev to write the row as it is.", f.entityName, showCell(cell), showCell(held)))
	}
	return faults.Err()
}

func showCell(cell validation.Cell) string {
	const maxLength = 200
	if cell.Null {
		return "null"
	}
	if letters := []rune(cell.Text); len(letters) > maxLength {
		return jsonvalue.Encode(string(letters[:maxLength]) + "…")
	}
	return jsonvalue.Encode(cell.Text)
}

// countLeftAlone counts the cells that nobody edited, and that would change the entity if they were written.
func (f *fieldValues) countLeftAlone(entity *definitions.Entity) (count int) {
	for _, cell := range f.row.Unedited {
		name := cell.Path[1]
		field := f.checker.Definition.Member(name)
		value, _ := validation.AssembleOne(field, []validation.Argument{validation.Cell{Path: cell.Path[1:], Text: cell.Text, Null: cell.Null}})
		if !isStored(f.checker, cell, entity.Fields) && !f.checker.IsUnchanged(name, value, entity.Fields) && !f.checker.IsKey(name) {
			count++
		}
	}
	return count
}
