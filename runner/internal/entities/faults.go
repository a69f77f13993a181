package entities

import (
	"errors"

	"toolctl/definitions"
	"toolctl/validation"
)

// Faults gathers the violations of many entities, so that they are reported at once. Any other error outranks them.
type Faults struct {
	violations validation.Violations
	other      error
}

// Add notes an error, if there is one.
func (f *Faults) Add(err error) {
	if violations, ok := errors.AsType[validation.Violations](err); ok {
		f.violations = f.violations.Add(violations...)
	} else if f.other == nil {
		f.other = err
	}
}

// Stopped reports whether there is no use in going on.
func (f *Faults) Stopped() bool { return f.other != nil }

// Err returns what was noted, or nil.
func (f *Faults) Err() error {
	if f.other != nil {
		return f.other
	}
	return f.violations.Err()
}

// Resolve replaces each value that is declared as an entity with what resolve makes of it, and checks its type and bundle.
func Resolve(values definitions.Values, given map[string]any, resolve func(validation.Path, *definitions.Value, any) (*definitions.Entity, error)) (map[string]any, error) {
	if !values.Contains((*definitions.Value).IsEntity) {
		return given, nil
	}
	var faults Faults
	resolved := validation.Rewrite(values.AsMap(), given, func(path validation.Path, v *definitions.Value, value any) any {
		if !v.IsEntity() || value == nil || faults.Stopped() {
			return value
		}
		entity, err := resolve(path, v, value)
		if err == nil {
			err = CheckKind(path.String(), v, entity)
		}
		faults.Add(err)
		return entity
	})
	return resolved.(map[string]any), faults.Err()
}
