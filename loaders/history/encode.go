package history

import (
	"maps"
	"slices"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
)

// A large run writes a line of JSON for each view and each record, which takes encoding/json three times as long as this.
// A test holds these lines to their tags.

func (v view) appendLine(text []byte) []byte {
	l := line{text: append(text, '{')}
	l.texts("action", string(v.Action), "entity_type", v.EntityType, "id", v.ID, "table", v.Table)
	l.flag("indirect", v.Indirect)
	l.list("triggered", v.Triggered)
	l.flag("moved", v.Moved)
	l.flag("replaced", v.Replaced)
	l.texts("label", v.Label)
	if v.Before != nil {
		l.add("before", v.Before)
	}
	if v.After != nil {
		l.add("after", v.After)
	}
	if l.texts("source", v.Source, "statement", v.Statement); v.Affected != 0 {
		l.add("affected", v.Affected)
	}
	return append(l.text, "}\n"...)
}

func (r record) appendLine(text []byte) []byte {
	l := line{text: append(text, '{')}
	if r.Table != nil {
		l.add("table", r.Table)
	}
	l.add("id", r.ID)
	l.stored("before", r.Before)
	l.stored("after", r.After)
	l.texts("digest", r.Digest, "sealed", r.Sealed)
	l.list("triggered", r.Triggered)
	l.list("interleaved", r.Interleaved)
	l.flag("indirect", r.Indirect)
	l.flag("builtin", r.Builtin)
	l.flag("moved", r.Moved)
	l.texts("bundle", r.Bundle, "uuid", r.UUID)
	return append(l.text, "}\n"...)
}

// line is a JSON object that is being written. All its methods but add leave out what is empty.
type line struct {
	text []byte
}

func (l *line) name(name string) {
	if l.text[len(l.text)-1] != '{' {
		l.text = append(l.text, ',')
	}
	l.text = append(jsonvalue.AppendText(l.text, name), ':')
}

func (l *line) add(name string, value any) {
	l.name(name)
	l.text = jsonvalue.Append(l.text, value)
}

func (l *line) texts(namesAndTexts ...string) {
	for pair := range slices.Chunk(namesAndTexts, 2) {
		if pair[1] != "" {
			l.name(pair[0])
			l.text = jsonvalue.AppendText(l.text, pair[1])
		}
	}
}

func (l *line) flag(name string, isSet bool) {
	if isSet {
		l.add(name, true)
	}
}

func (l *line) list(name string, items []string) {
	if len(items) > 0 {
		l.add(name, items)
	}
}

func (l *line) stored(name string, values source.Stored) {
	if values == nil {
		return
	}
	l.name(name)
	l.text = append(l.text, '{')
	fields := slices.AppendSeq(make([]string, 0, 8), maps.Keys(values))
	slices.Sort(fields)
	for _, field := range fields {
		l.name(field)
		l.text = jsonvalue.AppendText(l.text, values[field])
	}
	l.text = append(l.text, '}')
}
