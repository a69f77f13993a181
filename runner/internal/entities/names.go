package entities

import (
	"context"
	"maps"
	"slices"
	"strings"

	"toolctl/definitions/suggest"
	"toolctl/loaders/source"
	"toolctl/validation"
)

// CheckName returns a violation at path unless an entity can have the field.
func (f *FieldChecker) CheckName(ctx context.Context, path, name string) error {
	prober, probes := f.repository.(source.Prober)
	if f.Values.Get(name) != nil || f.Open && !probes {
		return nil
	}
	fields := f.Fields
	if probes {
		has, err := prober.HasField(ctx, f.Bundle, name)
		if has || err != nil {
			return err
		}
		if fields, err = f.repository.Fields(ctx, f.Bundle); err != nil { // the checker may hold only a few
			return err
		}
	}
	return validation.Violate(path, "There is no field %s. %s", validation.Brief(name), suggest.Sentence(name, fields.Values.Names()))
}

// CheckPath is CheckName for a filter or sort, which on an open checker may lead on from the field with dots.
func (f *FieldChecker) CheckPath(ctx context.Context, path, name string) error {
	if f.Open {
		name, _, _ = strings.Cut(name, ".")
	}
	return f.CheckName(ctx, path, name)
}

// HoldsJSON reports whether pairs and conditions can reach the members of a field.
func (f *FieldChecker) HoldsJSON(field string) bool { return slices.Contains(f.JSON, field) }

// IsMember reports whether a name with dots leads into such a field. A field that has the whole name wins.
func (f *FieldChecker) IsMember(name string) bool {
	field, _, dotted := strings.Cut(name, ".")
	return dotted && f.HoldsJSON(field) && f.Values.Get(name) == nil
}

// CheckOpenNames checks the names that Check lets through because the checker is open.
func (f *FieldChecker) CheckOpenNames(ctx context.Context, values map[string]any, locate func(field string) string) error {
	if !f.Open {
		return nil
	}
	var faults Faults
	for _, name := range slices.Sorted(maps.Keys(values)) {
		faults.Add(f.CheckPath(ctx, locate(name), name))
	}
	return faults.Err()
}
