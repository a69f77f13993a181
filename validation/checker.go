package validation

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
)

// Checker checks values against the schema of one definition. It is safe for concurrent use.
type Checker struct {
	definition  *definitions.Value
	view        View
	schema      *jsonschema.Schema // without the `items` of its lists
	plain       *plainCheck        // may be nil
	lists       []list
	hasDefaults bool
}

// list is a list within a Checker's definition. Its items are checked one at a time, because the validator holds
// every fault that it finds in memory, and a list may have millions.
type list struct {
	path  Path
	items func() *Checker
}

// Compile prepares the published schema of a definition for checking.
func Compile(definition *definitions.Value, view View) *Checker {
	const name = "urn:toolctl:schema"
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.AssertFormat()
	compiler.RegisterFormat(strictURI())
	c, schema := &Checker{definition: definition, view: view}, Unordered(Schema(definition, view))
	c.detachItems(nil, definition, schema)
	c.hasDefaults = definition.Contains(func(v *definitions.Value) bool { return v.Default != nil })
	if err := compiler.AddResource(name, schema); err != nil {
		panic(fmt.Sprintf("a new compiler refused its first schema: %v", err))
	}
	c.schema = compiler.MustCompile(name)
	c.plain = newPlainCheck(schema, c.schema)
	return c
}

// detachItems gives the items of each outermost list a Checker of their own.
func (c *Checker) detachItems(path Path, v *definitions.Value, schema map[string]any) {
	if schema["items"] != nil {
		delete(schema, "items")
		c.lists = append(c.lists, list{path, sync.OnceValue(func() *Checker { return Compile(v.Items, c.view) })})
	}
	properties, _ := schema["properties"].(map[string]any)
	for _, member := range v.Properties {
		part, _ := properties[member.Name].(map[string]any)
		c.detachItems(path.With(member.Name), member, part)
	}
}

// Unordered returns a schema as a plain JSON value.
func Unordered(schema jsonvalue.Object) map[string]any {
	members := schema.Map()
	for name, value := range members {
		if part, ok := value.(jsonvalue.Object); ok {
			members[name] = Unordered(part)
		} else if forms, ok := value.([]any); ok && name == "anyOf" {
			for i, form := range forms {
				forms[i] = Unordered(form.(jsonvalue.Object))
			}
		}
	}
	return members
}

// Check coerces a JSON value, checks it against the schema and fills in defaults. It never changes its argument.
// The error is Violations or a jsonvalue.LimitError.
//
// Entities pass through as they came, whether as values, handles or references, for the caller to resolve.
func (c *Checker) Check(value any) (any, error) {
	value, err := c.accept(value)
	if err != nil {
		return nil, err
	}
	if !c.hasDefaults {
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
	if err := c.checkLimits(value); err != nil {
		return nil, err
	}
	if violations := c.appendViolations(nil, nil, value); violations != nil {
		return nil, violations
	}
	return value, nil
}

func (c *Checker) checkLimits(value any) error {
	if c.view.Stored {
		return nil
	}
	return jsonvalue.CheckLimits(value)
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
