// Package columns matches the headers of a table to the inputs of a tool, and turns its rows into arguments.
// It is shared between toolctl's folders, and is no part of the Go API.
package columns

import (
	"context"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/runner/internal/catalog"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/revision"
	"toolctl/runner/internal/toolbelt"
	"toolctl/validation"
)

// Columns are what the headers of a table can name, where each of its rows is to be a call of one tool.
type Columns struct {
	known   []column         // of two that fit a header equally well, the first wins
	key     []string         // the fields that can stand in for entity_id
	takesID bool             // the tool is a built-in one that needs an entity_id, and the request has none
	idType  definitions.Type // that of the key, if it is one field
	givenID string           // the request's
	creates bool
	upserts bool
	sets    bool     // it writes the fields that it is given
	json    []string // the fields that hold JSON
	hidden  []string
	inputs  definitions.Values
}

type column struct {
	name    string
	path    validation.Path // empty for a column that is ignored
	as      definitions.Type
	open    bool // it has members that are not declared
	isField bool
}

// The paths of the columns that give no input by that name.
const idPath, revisionPath = "_id", "_rev"

// New is for package runner, which passes what it returns to Batch.Header. The inputs have their secrets marked.
func New(ctx context.Context, access entities.Access, tool *catalog.Tool, inputs definitions.Values, given map[string]any) (*Columns, error) {
	cs := &Columns{inputs: inputs}
	if tool.IsEntityTool() { // first, since of two names the first wins
		if err := cs.addEntity(ctx, access, tool, given); err != nil {
			return nil, err
		}
	}
	for _, input := range inputs {
		if input.Name != toolbelt.FieldsInput || !slices.ContainsFunc(cs.known, func(known column) bool { return known.name == input.Name }) {
			cs.add("", nil, input)
		}
	}
	var fields []string
	for _, known := range cs.known {
		if known.isField {
			fields = append(fields, known.name)
		}
	}
	revisions := column{name: revision.ColumnName(fields)}
	if cs.takesID || cs.upserts || cs.givenID != "" {
		revisions.path = validation.Path{revisionPath}
	}
	cs.known = append(cs.known, revisions)
	return cs, nil
}

// addEntity adds what a built-in tool takes of an entity: its ID, and the fields of the type that is given.
func (cs *Columns) addEntity(ctx context.Context, access entities.Access, tool *catalog.Tool, given map[string]any) error {
	inputs := tool.Inputs
	hasID := inputs.Get(toolbelt.IDInput) != nil
	cs.creates, cs.upserts = tool.Permission.Verb == entities.Create, tool.ID == toolbelt.UpsertID
	cs.takesID = hasID && !cs.upserts && given[toolbelt.IDInput] == nil
	cs.givenID = jsonvalue.AsText(given[toolbelt.IDInput])
	cs.sets = inputs.AsMap().Member(toolbelt.FieldsInput).Type == definitions.TypeMap
	id, bundle := column{name: "_id"}, column{name: "_bundle"}
	if hasID {
		id.path = validation.Path{toolbelt.IDInput}
	}
	if cs.creates {
		id.path = validation.Path{idPath}
	}
	if cs.creates || cs.upserts {
		bundle.path = validation.Path{toolbelt.BundleInput}
	}
	if hasID || cs.creates {
		cs.known = append(cs.known, id, bundle)
	}
	input, typeID, verb := tool.Permission.Subject(given)
	if typeID == "" || !cs.sets && (!hasID || len(inputs) > 2) { // each row may name its type
		return nil
	}
	entityType, err := access.Open(input, typeID, verb)
	if err != nil {
		return err
	}
	fields, err := entityType.Repository.Fields(ctx, "")
	cs.key, cs.json, cs.hidden = fields.CompositeKey, fields.JSON, entityType.Hidden
	if fields.Key != "" {
		cs.key, cs.idType = []string{fields.Key}, fields.Values.AsMap().Member(fields.Key).Type
	}
	for _, prefix := range []string{"", toolbelt.FieldsInput + "."} {
		first := len(cs.known)
		for _, field := range fields.Values {
			cs.add(prefix, validation.Path{toolbelt.FieldsInput}, field)
		}
		for i := first; i < len(cs.known); i++ {
			cs.known[i].isField = prefix == ""
		}
	}
	cs.known = append(cs.known, column{name: toolbelt.FieldsInput, path: validation.Path{toolbelt.FieldsInput}, open: fields.Open})
	return err
}

func (cs *Columns) add(prefix string, parent validation.Path, v *definitions.Value) {
	if v.Locked {
		return
	}
	path, open := parent.With(v.Name), v.Properties == nil && (v.Type == definitions.TypeMap || v.Type == definitions.TypeAny)
	cs.known = append(cs.known, column{name: prefix + v.Name, path: path, as: v.Type, open: open})
	for _, member := range v.Properties {
		cs.add(prefix+v.Name+".", path, member)
	}
}

// Names returns the names to offer for a header that has none of them.
func (cs *Columns) Names() (names []string) {
	for _, known := range cs.known {
		exportedOnly := known.name == "_bundle" || known.path.String() == idPath || known.path.String() == revisionPath
		isListed := slices.Contains(names, strings.TrimPrefix(known.name, toolbelt.FieldsInput+"."))
		if !isListed && known.path != nil && !exportedOnly {
			names = append(names, known.name)
		}
	}
	return names
}

// IsHidden reports whether a header names a field that the type's file hides.
func (cs *Columns) IsHidden(header string) bool {
	return slices.ContainsFunc(cs.hidden, func(name string) bool { return strings.EqualFold(name, strings.TrimSpace(header)) })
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
