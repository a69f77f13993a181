package columns

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"toolctl/definitions"
	"toolctl/loaders/source"
	"toolctl/runner/internal/cells"
	"toolctl/runner/internal/revision"
	"toolctl/runner/internal/toolbelt"
	"toolctl/validation"
)

// Reader turns the rows under one header into arguments. It is safe for concurrent use.
type Reader struct {
	*Columns
	format  cells.Format
	columns []column // in the file's order; one that is skipped has no path

	id, revision int   // the positions of those columns, or -1
	key          []int // those that stand in for _id
}

// Format says how a file writes what could be read in two ways.
type Format = cells.Format

// DateOrder is "dmy" or "mdy".
type DateOrder = cells.DateOrder

// CellError is a cell that cannot be read.
type CellError struct {
	Column int    // from 0
	Text   string // as it was typed, or "" if it may be a secret, as a column that is skipped may
	cells.Fault
}

func (e *CellError) Error() string {
	return fmt.Sprintf("cell %d has a value %s", e.Column+1, e.Reason)
}

// Reader takes the path of each column, or nil for one to skip. It fails if none says which entity a row is for.
func (cs *Columns) Reader(paths []validation.Path, format cells.Format) (*Reader, error) {
	find := func(path ...string) int {
		return slices.IndexFunc(paths, func(other validation.Path) bool { return slices.Equal(other, path) })
	}
	r := &Reader{Columns: cs, format: format, id: max(find(toolbelt.IDInput), find(idPath)), revision: find(revisionPath)}
	for _, path := range paths {
		c := column{path: path}
		if i := slices.IndexFunc(cs.known, func(known column) bool { return slices.Equal(known.path, path) }); i >= 0 {
			c.as = cs.known[i].as
		}
		c.isField = len(path) == 2 && path[0] == toolbelt.FieldsInput
		r.columns = append(r.columns, c)
	}
	if !cs.takesID || r.id >= 0 {
		return r, nil
	}
	for _, field := range cs.key {
		r.key = append(r.key, find(toolbelt.FieldsInput, field))
	}
	switch hasKey := r.key != nil && !slices.Contains(r.key, -1); {
	case hasKey:
	case r.revision >= 0:
		r.key = nil
	case r.key == nil:
		return nil, errors.New("No column says which entity a row is for. Add one named _id.")
	default:
		return nil, fmt.Errorf("No column says which entity a row is for. Add _id, or %s.", strings.Join(cs.key, " and "))
	}
	return r, nil
}

// Arguments returns those of a row, which has a cell for each column. It changes the cells. The error is a *CellError.
func (r *Reader) Arguments(row []validation.Cell) ([]validation.Argument, error) {
	exported, failure := r.readRevision(row)
	if failure != nil {
		return nil, failure
	}
	arguments := make([]validation.Argument, 0, len(row)+2)
	isCopy := (r.creates || r.upserts) && r.id >= 0 && row[r.id].Text != ""
	for i, c := range r.columns {
		wasEmpty := row[i].Null
		row[i].Blank = wasEmpty
		unedited, fault := r.read(&row[i], c, exported.Revision, r.revision >= 0 && row[r.revision].Quoted)
		switch {
		case fault != nil && (fault.Flag != "" || r.isInput(c)):
			return nil, r.blame(row, i, *fault)
		case !r.isInput(c), wasEmpty && r.creates && (!isCopy || !c.isField), wasEmpty && r.upserts && c.path[0] != toolbelt.FieldsInput:
		case unedited:
			exported.Unedited = append(exported.Unedited, row[i])
		default:
			arguments = append(arguments, row[i])
		}
	}
	id, failure := r.entityID(row, exported.Revision)
	if failure != nil {
		return nil, failure
	}
	if id != nil {
		arguments = append(arguments, *id)
	}
	if r.sets && (isCopy || exported.Revision.ID != "") {
		arguments = append(arguments, exported)
	}
	return arguments, nil
}

// HasRevisions reports whether the rows' column _rev is read.
func (r *Reader) HasRevisions() bool { return r.revision >= 0 }

// FindAmbiguous returns the first cell of a row whose fault has a Flag, or nil. It changes the cells.
func (r *Reader) FindAmbiguous(row []validation.Cell) *CellError {
	exported, _ := r.readRevision(row)
	for i, c := range r.columns {
		if _, fault := r.read(&row[i], c, exported.Revision, false); fault != nil && fault.Flag != "" {
			return r.blame(row, i, *fault)
		}
	}
	return nil
}

// isInput is false for the fields of a tool that takes only the key among them.
func (r *Reader) isInput(c column) bool {
	if c.path == nil || c.path[0] == idPath || c.path[0] == revisionPath {
		return false
	}
	return c.path[0] != toolbelt.FieldsInput || r.sets || r.inputs.Get(toolbelt.FieldsInput) != nil
}

// read gives a cell its path and its plain form, unless nobody has edited it. AllQuoted says that the program that
// saved the file quotes even the cells that need no quotes, so that its "" is only an empty cell.
func (r *Reader) read(cell *validation.Cell, c column, exported revision.Revision, allQuoted bool) (unedited bool, _ *cells.Fault) {
	cell.Path = c.path
	if !utf8.ValidString(cell.Text) {
		return false, &cells.Fault{Reason: NotUTF8, Flag: "--encoding"}
	}
	if c.path == nil {
		return false, nil
	}
	field := c.path[len(c.path)-1]
	remembered := c.isField && exported.Remembers(field)
	if remembered && !cell.Null && exported.Printed(field, cell.Text) {
		return true, nil
	}
	if !cell.Quoted {
		if isNull, fault := r.format.IsNull(cell.Text); fault != nil {
			return false, fault
		} else if isNull {
			cell.Text, cell.Null = "", true
			return remembered && exported.Exported(field, *cell), nil
		}
	}
	if cell.Text == "" {
		return remembered && (cell.Null || allQuoted) && exported.PrintedEmpty(field), nil
	}
	if c.isField && slices.Contains(r.json, field) && (cell.Text == "TRUE" || cell.Text == "FALSE") {
		cell.Text = strings.ToLower(cell.Text)
	}
	text, fault := r.format.Read(c.as, cell.Text)
	if fault != nil && fault.Flag != "" {
		return false, fault
	}
	unedited = remembered && exported.Unedited(field, cell.Text, c.as, r.format)
	if fault == nil {
		cell.Text = text
	} else if !unedited {
		return false, fault
	}
	return unedited, nil
}

// NotUTF8 is the Reason for bytes in another encoding.
const NotUTF8 = "which is not UTF-8. Name the file's encoding, as in --encoding=windows-1252, or save it as UTF-8"

func (r *Reader) readRevision(row []validation.Cell) (exported revision.Row, _ *CellError) {
	if r.revision < 0 || row[r.revision].Text == "" {
		return exported, nil
	}
	var ok bool
	if exported.Revision, ok = revision.Parse(row[r.revision].Text); !ok {
		return revision.Row{}, r.blame(row, r.revision, cells.Fault{Reason: "which is not as it was exported. Export the row again, or empty that cell to write the row as it is"})
	}
	return exported, nil
}

// entityID returns the cell for entity_id, or nil if the row has nothing to add. The revision's ID wins, since a
// spreadsheet may have turned the other into that of a different entity.
func (r *Reader) entityID(row []validation.Cell, exported revision.Revision) (*validation.Cell, *CellError) {
	id := r.givenID
	if r.id >= 0 {
		id = row[r.id].Text
	} else if r.key != nil {
		values := make([]any, len(r.key))
		for i, position := range r.key {
			if !row[position].Null {
				values[i] = row[position].Text
			}
		}
		id = source.FormatID(values)
	}
	switch {
	case exported.ID == "" && r.key == nil:
		return nil, nil
	case exported.ID == "":
	case (r.takesID || r.upserts) && r.id < 0 && r.key == nil, exported.IsFor(id, r.idType, r.format), r.key != nil && r.keyIsUnedited(row, exported):
		id = exported.ID
	default:
		return nil, r.blame(row, r.revision, cells.Fault{Reason: "which was exported for the ID " + validation.Brief(exported.ID) + ", not for " + validation.Brief(id) +
			". If the rows were sorted without that column, export them again. To write a copied row as it is, empty that cell"})
	}
	return &validation.Cell{Path: validation.Path{toolbelt.IDInput}, Text: id, Null: id == ""}, nil
}

func (r *Reader) keyIsUnedited(row []validation.Cell, exported revision.Revision) bool {
	return !slices.ContainsFunc(r.key, func(i int) bool {
		return !exported.Unedited(r.columns[i].path[1], row[i].Text, r.columns[i].as, r.format)
	})
}

func (r *Reader) blame(row []validation.Cell, position int, fault cells.Fault) *CellError {
	failure := &CellError{Column: position, Text: row[position].Text, Fault: fault}
	v := r.inputs.AsMap()
	for _, name := range r.columns[position].path {
		v = v.Member(name)
	}
	if v.Contains((*definitions.Value).IsSecret) || position == r.revision || r.columns[position].path == nil {
		failure.Text = ""
	}
	return failure
}
