package toolbelt

import (
	"encoding/json"
	"slices"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
	"toolctl/runner/internal/cells"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/revision"
	"toolctl/validation"
)

// This file is what a write does with the cells of a table's row, beyond what it does with pairs.

// fileRow is the cells that each give a field, and what an export remembers of them.
type fileRow struct {
	revision.Row
	isExport bool
	cells    []validation.Cell
	reader   source.CellReader // nil where the source has no forms of its own
}

// GivesOnlyFields reports whether some arguments are cells that each give a whole field.
func GivesOnlyFields(arguments []validation.Argument) bool {
	return len(arguments) > 0 && !slices.ContainsFunc(arguments, func(argument validation.Argument) bool { return !isFieldCell(argument) })
}

func isFieldCell(argument validation.Argument) bool {
	cell, _ := argument.(validation.Cell)
	return len(cell.Path) == 2 && cell.Path[0] == FieldsInput
}

// cellOf returns a field's value as an export writes it. Text is quoted as JSON where it would read as something else.
func cellOf(checker *entities.FieldChecker, name string, value any) validation.Cell {
	text, isText := value.(string)
	if !isText {
		return validation.Cell{Text: jsonvalue.AsText(value), Null: value == nil}
	}
	if field := checker.Values.Get(name); field != nil && field.Type == definitions.TypeAny && !checker.Open && (checker.HoldsJSON(name) || json.Valid([]byte(text))) {
		text = jsonvalue.Encode(text)
	}
	return validation.Cell{Text: text}
}

// readRow finishes the given fields that come from cells. Stored is nil for a new entity.
func (c *call) readRow(f *fieldValues, stored map[string]any) error {
	row := &f.row
	row.cells = make([]validation.Cell, 0, len(c.Arguments))
	for _, argument := range c.Arguments {
		if isFieldCell(argument) {
			row.cells = append(row.cells, argument.(validation.Cell))
		} else if exported, isRow := argument.(revision.Row); isRow {
			row.Row, row.isExport = exported, true
		}
	}
	if row.Revision.ID != "" && !c.Access.MayView(c.entityType.ID) { // or a made-up revision would test a guess
		denied := c.Access.Account.Deny(entities.View.On(c.entityType.ID))
		denied.Hint = "The column _rev compares a row with what is stored. To write the file as it is, add --column _rev=."
		return denied
	}
	for _, cell := range row.Unedited { // which override the command line, as other cells do
		if !c.givesMembers("fields", cell.Path[1]) {
			delete(f.given, cell.Path[1])
		}
	}
	row.reader, _ = c.entityType.Repository.(source.CellReader)
	for _, cell := range row.cells {
		name := cell.Path[1]
		switch value, isNative := row.readNative(f.checker, cell); {
		case isNative && !c.givesMembers("fields", name):
			f.given[name] = value
		case stored == nil && row.isExport && !isCopied(f.checker, cell):
			delete(f.given, name)
		}
	}
	return nil
}

// isCopied reports whether a new entity takes a cell of an export. An empty one may be that of another bundle's field.
func isCopied(checker *entities.FieldChecker, cell validation.Cell) bool {
	name := cell.Path[1]
	return !slices.Contains(checker.Generated, name) && (!cell.Null || !checker.Open && checker.Values.Get(name) != nil && !checker.IsKey(name))
}

// readNative takes an empty cell for the null of SQL only if someone emptied it, as it may hold the null of JSON.
func (r *fileRow) readNative(checker *entities.FieldChecker, cell validation.Cell) (value any, ok bool) {
	name := cell.Path[1]
	emptied := cell.Null && r.Revision.Remembers(name) && checker.Definition.Member(name).Optional
	if r.reader == nil || cell.Text == "" && !emptied {
		return nil, false
	}
	return r.reader.ReadCell(name, cell.Text)
}

// isStored reports whether a cell is how a stored value is exported, or differs only as a spreadsheet's numbers do.
func isStored(checker *entities.FieldChecker, cell validation.Cell, stored map[string]any) bool {
	field := checker.Values.Get(cell.Path[1])
	held := cellOf(checker, cell.Path[1], stored[cell.Path[1]])
	switch {
	case field == nil:
	case cell.Null && !field.Optional: // so an empty cell is a "" whose quotes a spreadsheet has dropped
		return held.Text == ""
	case field.Type == definitions.TypeDecimal:
		_, isNumber := cells.PlainNumber(cell.Text, '.')
		if isNumber && !held.Null && jsonvalue.Equal(json.Number(cell.Text), json.Number(held.Text)) {
			return true
		}
	}
	return cell.Text == held.Text && cell.Null == held.Null
}

// dropStored takes out the values whose cells change nothing. They are then not even checked, as they may not fit their type.
func (f *fieldValues) dropStored(values, stored map[string]any) {
	for _, cell := range f.row.cells {
		emptied := values[cell.Path[1]] == jsonvalue.Native("") // only the source can tell the two nulls apart
		if isStored(f.checker, cell, stored) && !emptied && !slices.Contains(f.merged, cell.Path[1]) {
			delete(values, cell.Path[1])
		}
	}
}
