package entities

import (
	"context"
	"maps"
	"slices"

	"toolctl/definitions"
	"toolctl/loaders/source"
	"toolctl/runner/internal/index"
)

// TAB opens no connection, so it goes by the fields that a server's tables had when they were last looked at. They are kept in the
// user's cache, by source and table.

type seenTable struct {
	Fields       []seenField
	Key          string
	CompositeKey []string
	Generated    []string
}

type seenField struct {
	Name, Label         string
	Type                definitions.Type
	Optional, Omissible bool
	Choices             []any
}

const seenFormat = "fields 1"

func (r *Registry) seenPath() string { return r.Project.Root + "\x00fields" }

func seenName(t *Type) string { return t.Source + "\x00" + t.Table }

// RememberFields looks at the tables of those types that are on a server. It passes over a source that cannot be reached.
func (r *Registry) RememberFields(ctx context.Context, types []*Type) {
	seen, unreachable := map[string]seenTable{}, map[string]bool{}
	for _, t := range types {
		if t.Table == "" || r.IsLocal(t) || unreachable[t.Source] {
			continue
		}
		fields, err := t.Repository.Fields(ctx, "")
		if err != nil {
			unreachable[t.Source] = r.Sources.Connect(ctx, t.Source) != nil
			continue
		}
		table := seenTable{Key: fields.Key, CompositeKey: fields.CompositeKey, Generated: fields.Generated}
		for _, v := range fields.Values {
			table.Fields = append(table.Fields, seenField{v.Name, v.Label, v.Type, v.Optional, v.Omissible, v.Choices})
		}
		seen[seenName(t)] = table
	}
	if len(seen) == 0 {
		return
	}
	all := map[string]seenTable{}
	maps.Copy(all, index.Load[map[string]seenTable](r.seenPath(), seenFormat))
	maps.Copy(all, seen)
	index.Save(r.seenPath(), seenFormat, all)
}

// SeenFields returns those that RememberFields last found, less any that have been hidden since.
func (r *Registry) SeenFields(t *Type) source.Fields {
	table := index.Load[map[string]seenTable](r.seenPath(), seenFormat)[seenName(t)]
	fields := source.Fields{Key: table.Key, CompositeKey: table.CompositeKey, Generated: table.Generated}
	for _, f := range table.Fields {
		if !slices.Contains(t.Hidden, f.Name) {
			fields.Values = append(fields.Values, &definitions.Value{
				Name: f.Name, Label: f.Label, Type: f.Type, Optional: f.Optional, Omissible: f.Omissible, Choices: f.Choices,
			})
		}
	}
	return fields
}
