package validation

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"toolctl/definitions"
)

// Checker checks values against the schema of one definition. It is safe for concurrent use.
type Checker struct {
	definition *definitions.Value
	view       View
	schema     *jsonschema.Schema
}

// Compile prepares the published schema of a definition for checking.
func Compile(definition *definitions.Value, view View) *Checker {
	const name = "urn:toolctl:schema"
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.AssertFormat()
	compiler.RegisterFormat(strictURI())
	if err := compiler.AddResource(name, Unordered(Schema(definition, view))); err != nil {
		panic(fmt.Sprintf("a new compiler refused its first schema: %v", err))
	}
	return &Checker{definition: definition, view: view, schema: compiler.MustCompile(name)}
}

// Unordered returns a schema as a plain JSON value.
func Unordered(schema definitions.Object) map[string]any {
	members := schema.Map()
	for name, value := range members {
		if part, ok := value.(definitions.Object); ok {
			members[name] = Unordered(part)
		}
	}
	return members
}

// Check coerces a JSON value, checks it against the schema and fills in defaults. It never changes its argument.
// The error is Violations or a definitions.LimitError.
//
// Entities pass through as they came, whether as values, handles or references, for the caller to resolve.
func (c *Checker) Check(value any) (any, error) {
	value, err := c.accept(value)
	if err != nil {
		return nil, err
	}
	if !c.definition.Contains(func(v *definitions.Value) bool { return v.Default != nil }) {
		return value, nil
	}
	// Defaults come after the check, so that they cannot break a count that the caller kept to.
	return Rewrite(c.definition, value, withDefaults), nil
}

func (c *Checker) accept(value any) (any, error) {
	coercion := coercion{dropUndeclared: c.view.Output}
	value = coercion.coerce(c.definition, value)
	if coercion.limit != nil {
		return nil, coercion.limit
	}
	if err := definitions.CheckLimits(value); err != nil {
		return nil, err
	}
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](c.schema.Validate(value)); ok {
		if violations := c.explain(invalid, value); len(violations) > 0 {
			return nil, violations
		}
	}
	return value, nil
}

func withDefaults(_ Path, definition *definitions.Value, value any) any {
	members, ok := value.(map[string]any)
	if !ok || definition.Properties == nil {
		return value
	}
	members = maps.Clone(members)
	for _, member := range definition.Properties {
		if _, given := members[member.Name]; !given && member.Default != nil {
			members[member.Name] = copyOf(member.Default)
		}
	}
	return members
}

// AbsolutePaths returns a checked value with each of its paths made absolute from dir.
func AbsolutePaths(definition *definitions.Value, value any, dir string) any {
	if !definition.Contains(func(v *definitions.Value) bool { return v.Type == definitions.TypePath }) {
		return value
	}
	return Rewrite(definition, value, func(_ Path, definition *definitions.Value, value any) any {
		path, ok := value.(string)
		if !ok || definition.Type != definitions.TypePath || filepath.IsAbs(path) {
			return value
		}
		absolute := filepath.Join(dir, path)
		if os.IsPathSeparator(path[len(path)-1]) { // it matters to programs such as rsync
			return strings.TrimSuffix(absolute, string(filepath.Separator)) + string(filepath.Separator)
		}
		return absolute
	})
}
