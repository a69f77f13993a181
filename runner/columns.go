package runner

import (
	"context"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/source"
	"toolctl/runner/internal/entities"
	"toolctl/validation"
)

// Columns are what the headers of a table can name, where each of its rows is to be a call of one tool.
type Columns struct {
	known   []column // of two that fit a header equally well, the first wins
	key     []string // the fields that can stand in for entity_id
	takesID bool     // the tool is a built-in one that needs an entity_id, and the request has none
	creates bool
	sets    bool // it writes the fields that it is given
}

type column struct {
	name    string
	path    validation.Path // empty for a column that is ignored
	open    bool            // it has members that are not declared
	isField bool
}

// Columns returns the tool's inputs and, for a built-in tool, the fields of the type that the request names. The error
// is that of Run.
func (t *Tool) Columns(ctx context.Context, request Request) (*Columns, error) {
	c, columns := t.newCall(request), &Columns{}
	err := c.admit()
	if err == nil && c.tool.IsEntityTool() {
		err = c.timed(ctx, func(ctx context.Context) error { return columns.addEntity(ctx, c) })
	}
	if err != nil {
		return nil, c.classify(ctx, err)
	}
	for _, input := range t.Inputs {
		if input.Name != "fields" || !slices.ContainsFunc(columns.known, func(known column) bool { return known.name == input.Name }) {
			columns.add("", nil, input)
		}
	}
	return columns, nil
}

func (cs *Columns) addEntity(ctx context.Context, c *call) error {
	inputs := c.tool.Inputs
	hasID := inputs.Get("entity_id") != nil
	cs.creates, cs.takesID = c.tool.Permission.Verb == entities.Create, hasID && c.given["entity_id"] == nil
	cs.sets = inputs.AsMap().Member("fields").Type == definitions.TypeMap
	id, bundle := column{name: "_id"}, column{name: "_bundle"}
	if hasID {
		id.path = validation.Path{"entity_id"}
	}
	if cs.creates {
		bundle.path = validation.Path{"bundle"}
	}
	if hasID || cs.creates {
		cs.known = append(cs.known, id, bundle)
	}
	input, typeID, verb := c.tool.Permission.Subject(c.given)
	if typeID == "" || !cs.sets && (!hasID || len(inputs) > 2) { // each row may name its type
		return nil
	}
	entityType, err := c.access.Open(input, typeID, verb)
	if err != nil {
		return err
	}
	fields, err := entityType.Repository.Fields(ctx, "")
	cs.key = fields.CompositeKey
	if fields.Key != "" {
		cs.key = []string{fields.Key}
	}
	for _, prefix := range []string{"", "fields."} {
		first := len(cs.known)
		for _, field := range fields.Values {
			cs.add(prefix, validation.Path{"fields"}, field)
		}
		for i := first; i < len(cs.known); i++ {
			cs.known[i].isField = prefix == ""
		}
	}
	cs.known = append(cs.known, column{name: "fields", path: validation.Path{"fields"}, open: fields.Open})
	return err
}

func (cs *Columns) add(prefix string, parent validation.Path, v *definitions.Value) {
	if v.Locked {
		return
	}
	path, open := parent.With(v.Name), v.Properties == nil && (v.Type == definitions.TypeMap || v.Type == definitions.TypeAny)
	cs.known = append(cs.known, column{name: prefix + v.Name, path: path, open: open})
	for _, member := range v.Properties {
		cs.add(prefix+v.Name+".", path, member)
	}
}

// Names returns the names to offer for a header that has none of them.
func (cs *Columns) Names() (names []string) {
	for _, known := range cs.known {
		if !slices.Contains(names, known.name) && known.path != nil && known.name != "_bundle" { // few types have bundles
			names = append(names, known.name)
		}
	}
	return names
}

// Find returns the input that a header names, which is empty if it is to be ignored. Case and outer spaces do not
// count, and a space is the same as _, unless that leaves a choice. A field comes before an input.
func (cs *Columns) Find(header string) (path validation.Path, found bool) {
	for end := len(header); end > 0; end = strings.LastIndexByte(header[:end], '.') {
		known := cs.match(header[:end])
		switch members := strings.Split(strings.TrimSpace(header[end:]), ".")[1:]; {
		case known == nil:
		case len(members) == 0:
			return known.path, true
		case known.open && !slices.Contains(members, ""):
			return slices.Concat(known.path, members), true
		}
	}
	return nil, false
}

// FindInput is Find for the path of an input, which comes before a field of that name.
func (cs *Columns) FindInput(name string) (path validation.Path, found bool) {
	if i := slices.IndexFunc(cs.known, func(known column) bool { return known.name == name && !known.isField }); i >= 0 {
		return cs.known[i].path, true
	}
	return cs.Find(name)
}

func (cs *Columns) match(name string) *column {
	trimmed := strings.TrimSpace(name)
	for _, exact := range []string{name, trimmed} {
		if i := slices.IndexFunc(cs.known, func(known column) bool { return known.name == exact }); i >= 0 {
			return &cs.known[i]
		}
	}
	var first *column
	for i, known := range cs.known {
		switch {
		case !strings.EqualFold(strings.ReplaceAll(known.name, " ", "_"), strings.ReplaceAll(trimmed, " ", "_")):
		case first == nil:
			first = &cs.known[i]
		case first.isField == known.isField:
			return nil
		}
	}
	return first
}

// Reader returns the function that turns a row into the arguments of its call. A row has a cell for each path, whose
// own Path is not read. The error is a *Refusal, if no column says which entity a row is for.
func (cs *Columns) Reader(paths []validation.Path) (func(arguments []validation.Argument, row []validation.Cell) []validation.Argument, error) {
	find := func(path ...string) int {
		return slices.IndexFunc(paths, func(other validation.Path) bool { return slices.Equal(other, path) })
	}
	var key []int
	if cs.takesID && find("entity_id") < 0 {
		for _, field := range cs.key {
			key = append(key, find("fields", field))
		}
		if key == nil {
			return nil, Refuse(InvalidOption, "No column says which entity a row is for. Add one named _id.")
		} else if slices.Contains(key, -1) {
			return nil, Refuse(InvalidOption, "No column says which entity a row is for. Add _id, or %s.", strings.Join(cs.key, " and "))
		}
	}
	ignoresFields := !cs.sets && slices.ContainsFunc(cs.known, func(known column) bool { return known.isField })
	return func(arguments []validation.Argument, row []validation.Cell) []validation.Argument {
		for i, cell := range row {
			cell.Path = paths[i]
			if ignored := cell.Path == nil || cell.Null && cs.creates || ignoresFields && cell.Path[0] == "fields"; !ignored {
				arguments = append(arguments, cell)
			}
		}
		if key != nil {
			arguments = append(arguments, idCell(row, key))
		}
		return arguments
	}, nil
}

func idCell(row []validation.Cell, key []int) validation.Cell {
	values := make([]any, len(key))
	for i, position := range key {
		if !row[position].Null {
			values[i] = row[position].Text
		}
	}
	id := source.FormatID(values)
	return validation.Cell{Path: validation.Path{"entity_id"}, Text: id, Null: id == ""}
}
