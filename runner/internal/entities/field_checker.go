package entities

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
	"toolctl/validation"
)

// Extent says how much of an entity a set of field values is.
type Extent int

const (
	// Whole values must hold every required field, and are given the defaults.
	Whole Extent = iota
	// Partial values may leave any field out, and are given no defaults.
	Partial
)

// FieldChecker checks field values against the fields of one bundle.
type FieldChecker struct {
	source.Fields
	// Definition is the map that the values make up.
	Definition *definitions.Value
	schema     *validation.Checker
	repository source.Repository
	Bundle     string
}

// Checker returns the checker for a bundle or, with "", for any bundle. It is compiled again only if the fields have changed.
func (t *Type) Checker(ctx context.Context, bundle string, extent Extent) (*FieldChecker, error) {
	fields, err := t.Repository.Fields(ctx, bundle)
	if err != nil {
		return nil, err
	}
	if known := t.LastChecker(bundle, extent); known != nil && reflect.DeepEqual(known.Fields, fields) {
		return known, nil
	}
	checker := t.newChecker(fields, bundle, extent)
	t.checkers[extent].Store(bundle, checker)
	return checker, nil
}

// QueryChecker is Checker for a query, which needs the types of only the fields that it tests or sorts by.
func (t *Type) QueryChecker(ctx context.Context, bundle string, names []string) (*FieldChecker, error) {
	prober, probes := t.Repository.(source.Prober)
	if !probes {
		return t.Checker(ctx, bundle, Partial)
	}
	roots := make([]string, len(names))
	for i, name := range names {
		roots[i], _, _ = strings.Cut(name, ".")
	}
	fields, err := prober.FieldsNamed(ctx, bundle, roots)
	if err != nil {
		return nil, err
	}
	return t.newChecker(fields, bundle, Partial), nil
}

func (t *Type) newChecker(fields source.Fields, bundle string, extent Extent) *FieldChecker {
	definition := fields.Values.AsMap()
	if extent == Partial {
		definition = AllOmissible(fields.Values).AsMap()
	}
	definition.Name = "fields"
	return &FieldChecker{Fields: fields, Definition: definition, schema: validation.Compile(definition, validation.View{Stored: true}), repository: t.Repository, Bundle: bundle}
}

// IsCurrent reports whether the source's fields are still those that it was made for.
func (f *FieldChecker) IsCurrent(ctx context.Context) (bool, error) {
	fields, err := f.repository.Fields(ctx, f.Bundle)
	return reflect.DeepEqual(f.Fields, fields), err
}

// LastChecker returns what Checker last did, or nil. It asks the source nothing.
func (t *Type) LastChecker(bundle string, extent Extent) *FieldChecker {
	known, _ := t.checkers[extent].Load(bundle)
	checker, _ := known.(*FieldChecker)
	return checker
}

// AllOmissible returns a copy of fields in which any may be left out, and none has a default.
func AllOmissible(declared definitions.Values) (fields definitions.Values) {
	for _, field := range declared {
		omissible := *field
		omissible.Omissible, omissible.Default = true, nil
		fields = append(fields, &omissible)
	}
	return fields
}

// Check coerces and checks field values. The path of a violation starts with what locate makes of its field's name.
func (f *FieldChecker) Check(values map[string]any, locate func(field string) string) (map[string]any, error) {
	var unchecked []string // which only the source can judge
	for name, value := range values {
		if isNative(value) || f.Open && f.Values.Get(name) == nil {
			unchecked = append(unchecked, name)
		}
	}
	known := values
	if unchecked != nil {
		known = maps.Clone(values)
	}
	for _, name := range unchecked {
		if field := f.Values.Get(name); field != nil {
			known[name] = standIn(field.Type)
		} else {
			delete(known, name)
		}
	}
	checked, err := f.schema.Check(known)
	if violations, ok := errors.AsType[validation.Violations](err); ok {
		return nil, f.Relocate(violations, locate)
	} else if err != nil {
		return nil, err
	}
	all := checked.(map[string]any)
	for _, name := range unchecked {
		all[name] = values[name]
	}
	return all, nil
}

// standIn returns a value that passes for a column of that type.
func standIn(t definitions.Type) any {
	if t == definitions.TypeDate || t == definitions.TypeDatetime {
		return "2000-01-01"
	}
	return json.Number("0")
}

func isNative(value any) bool {
	_, is := value.(jsonvalue.Native)
	return is
}

// Relocate turns paths that start with a field's name into paths of the call's inputs.
func (f *FieldChecker) Relocate(violations validation.Violations, locate func(field string) string) validation.Violations {
	for i, violation := range violations {
		field := violation.Path
		if f.Values.Get(field) == nil {
			field, _, _ = strings.Cut(field, ".")
		}
		violations[i].Path = locate(field) + violation.Path[len(field):]
	}
	return violations
}

// IsUnchanged reports whether a value is what a field already reads as, which may be nothing that its type allows.
func (f *FieldChecker) IsUnchanged(name string, value any, current map[string]any) bool {
	held, has := current[name]
	return has && (jsonvalue.Equal(value, held) || jsonvalue.Equal(validation.Coerce(f.Definition.Member(name), value), held))
}

// CheckWrite returns a violation for each value that would change what only the source may. Current is what the
// entity holds, and nil for a new one. A value that changes nothing there is taken out of values.
func (f *FieldChecker) CheckWrite(values, current map[string]any, locate func(field string) string) error {
	var violations validation.Violations
	for _, field := range f.Values {
		name := field.Name
		value, given := values[name]
		generated := slices.Contains(f.Generated, name)
		switch {
		case !given, !generated && (!f.IsKey(name) || current == nil), current == nil && isNative(value):
		case jsonvalue.Equal(value, current[name]):
			delete(values, name)
		case generated:
			violations = append(violations, validation.Violate(locate(name), "The source generates this field. Leave it out.")...)
		default:
			violations = append(violations, validation.Violate(locate(name), "This field is the entity's ID, and cannot be changed.")...)
		}
	}
	return violations.Err()
}
