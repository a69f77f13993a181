package plan

import (
	"encoding/json"
	"errors"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
	"toolctl/runner/internal/revision"
	"toolctl/validation"
)

// Arguments are kept as they were given, since what text means depends on the column that it meets. A pair is a string, and
// each of the others an object with one key.
type Arguments []validation.Argument

// storedArgument is any but a pair.
type storedArgument struct {
	Inputs json.RawMessage  `json:"inputs"`
	YAML   string           `json:"yaml"`
	Cells  jsonvalue.Object `json:"cells"`
	Export *struct {
		Revision string           `json:"rev"`
		Unedited jsonvalue.Object `json:"unedited"`
	} `json:"export"`
}

const errArgument = source.Sentinel("an argument is of no known kind")

func anyInputs() *definitions.Value { return definitions.Values{}.AsMap() }

// MarshalJSON puts cells that follow one another in one object.
func (a Arguments) MarshalJSON() ([]byte, error) {
	stored := []any{}
	add := func(kind string, value any) { stored = append(stored, jsonvalue.Object{{Name: kind, Value: value}}) }
	for i := 0; i < len(a); i++ {
		switch argument := a[i].(type) {
		case validation.Pair:
			if argument.JSON {
				argument.Name += ":"
			}
			stored = append(stored, argument.Name+"="+argument.Text)
		case validation.Members:
			add("inputs", map[string]any(argument))
		case validation.Object:
			add("inputs", jsonvalue.ReadKeyOrder(string(argument.Text)).Apply(map[string]any(argument.Members)))
		case validation.Document:
			add("yaml", argument.Flow())
		case revision.Row:
			add("export", jsonvalue.Object{{Name: "rev", Value: argument.Revision.String()}, {Name: "unedited", Value: encodeCells(argument.Unedited)}})
		case validation.Cell:
			cells := leadingCells(a[i:])
			add("cells", encodeCells(cells))
			i += len(cells) - 1
		default:
			return nil, errArgument
		}
	}
	return jsonvalue.Append(nil, stored), nil
}

// leadingCells ends before a second cell for one input, as an object has each key once.
func leadingCells(arguments Arguments) (cells []validation.Cell) {
	seen := map[string]bool{}
	for _, argument := range arguments {
		cell, isCell := argument.(validation.Cell)
		if !isCell || seen[joinPath(cell.Path)] {
			break
		}
		cells, seen[joinPath(cell.Path)] = append(cells, cell), true
	}
	return cells
}

// encodeCells has null for a cell that is empty, and false for one that holds the word for null.
func encodeCells(cells []validation.Cell) (stored jsonvalue.Object) {
	for _, cell := range cells {
		var value any = cell.Text
		if cell.Null && cell.Blank {
			value = nil
		} else if cell.Null {
			value = false
		}
		stored.Add(joinPath(cell.Path), value)
	}
	return stored
}

func decodeCells(stored jsonvalue.Object) (cells []validation.Cell) {
	for _, member := range stored {
		text, isText := member.Value.(string)
		cells = append(cells, validation.Cell{Path: splitPath(member.Name), Text: text, Null: !isText, Blank: member.Value == nil, Quoted: isText && text == ""})
	}
	return cells
}

// joinPath escapes a dot within a name much as a JSON pointer does a slash.
func joinPath(path validation.Path) string {
	parts := make([]string, len(path))
	for i, part := range path {
		parts[i] = strings.ReplaceAll(strings.ReplaceAll(part, "~", "~0"), ".", "~1")
	}
	return strings.Join(parts, ".")
}

func splitPath(text string) validation.Path {
	path := strings.Split(text, ".")
	for i, part := range path {
		path[i] = strings.ReplaceAll(strings.ReplaceAll(part, "~1", "."), "~0", "~")
	}
	return path
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (a *Arguments) UnmarshalJSON(text []byte) error {
	var items []json.RawMessage
	if err := decode(text, &items); err != nil {
		return err
	}
	for _, item := range items {
		var pair string
		var stored storedArgument
		if item[0] == '"' && decode(item, &pair) == nil {
			name, value, _ := strings.Cut(pair, "=")
			name, isJSON := strings.CutSuffix(name, ":")
			*a = append(*a, validation.Pair{Name: name, Text: value, JSON: isJSON})
		} else if err := decode(item, &stored); err != nil {
			return err
		} else if err := a.add(stored); err != nil {
			return err
		}
	}
	return nil
}

func (a *Arguments) add(stored storedArgument) error {
	switch {
	case stored.Inputs != nil:
		value, err := jsonvalue.ParseStored(stored.Inputs)
		members, _ := value.(map[string]any)
		*a = append(*a, validation.Object{Members: members, Text: stored.Inputs})
		return err
	case stored.YAML != "":
		document, err := definitions.ParseYAML("", []byte(stored.YAML))
		if _, isMap := document.As(anyInputs()).(map[string]any); err != nil || !isMap {
			return errors.New("an argument is not a map in YAML")
		}
		*a = append(*a, validation.Document{Literal: document})
	case stored.Export != nil:
		exported, _ := revision.Parse(stored.Export.Revision)
		row := revision.Row{Revision: exported, Unedited: decodeCells(stored.Export.Unedited)}
		for _, cell := range row.Unedited {
			if len(cell.Path) != 2 {
				return errors.New("an unedited cell is not for a field")
			}
		}
		*a = append(*a, row)
	case stored.Cells != nil:
		for _, cell := range decodeCells(stored.Cells) {
			*a = append(*a, cell)
		}
	default:
		return errArgument
	}
	return nil
}
