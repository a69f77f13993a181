package validation

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
)

// Path leads from the root of a value to one of its parts.
type Path []string

func (p Path) String() string { return strings.Join(p, ".") }

// With returns the path of a part, leaving p as it is.
func (p Path) With(part string) Path { return append(slices.Clip(p), part) }

// Rewrite returns a copy of a value in which each declared part is what change makes of it. It visits a list or
// map before its parts, and members in declared order.
func Rewrite(definition *definitions.Value, value any, change func(Path, *definitions.Value, any) any) any {
	return rewrite(nil, definition, value, change)
}

func rewrite(path Path, definition *definitions.Value, value any, change func(Path, *definitions.Value, any) any) any {
	value = change(path, definition, value)
	if items, ok := value.([]any); ok && definition.Items != nil {
		changed := make([]any, len(items))
		for i, item := range items {
			changed[i] = rewrite(path.With(strconv.Itoa(i)), definition.Items, item, change)
		}
		return changed
	}
	if members, ok := value.(map[string]any); ok && definition.Properties != nil {
		changed := maps.Clone(members)
		for _, member := range definition.Properties {
			if part, given := members[member.Name]; given {
				changed[member.Name] = rewrite(path.With(member.Name), member, part, change)
			}
		}
		return changed
	}
	return value
}

// Lookup returns the part of a value that a path leads to. It sees an entity as a program does.
func Lookup(value any, path Path) (part any, found bool) {
	for _, step := range path {
		if entity, ok := value.(*definitions.Entity); ok {
			value = entity.Record()
		}
		if object, ok := value.(jsonvalue.Object); ok {
			value = object.Map()
		}
		switch parent := value.(type) {
		case map[string]any:
			if value, found = parent[step]; !found {
				return nil, false
			}
		case []any:
			index, err := strconv.Atoi(step)
			if err != nil || index < 0 || index >= len(parent) {
				return nil, false
			}
			value = parent[index]
		default:
			return nil, false
		}
	}
	return value, true
}

// InOrder returns a checked value for printing, each map that has properties as an Object in declared order.
func InOrder(definition *definitions.Value, value any) any { return inOrder(definition, value, false) }

// Shown is InOrder with each entity as its reference.
func Shown(definition *definitions.Value, value any) any { return inOrder(definition, value, true) }

func inOrder(definition *definitions.Value, value any, references bool) any {
	if entity, ok := value.(*definitions.Entity); ok && references {
		return entity.Reference()
	}
	if items, ok := value.([]any); ok && definition.Items != nil {
		ordered := make([]any, len(items))
		for i, item := range items {
			ordered[i] = inOrder(definition.Items, item, references)
		}
		return ordered
	}
	members, ok := value.(map[string]any)
	if !ok || definition.Properties == nil {
		return value
	}
	object := make(jsonvalue.Object, 0, len(members))
	for _, member := range definition.Properties {
		if part, given := members[member.Name]; given {
			object.Add(member.Name, inOrder(member, part, references))
		}
	}
	return object
}

// ReplaceEntities returns a copy of a value with what replace makes of each entity in a declared part.
func ReplaceEntities(definition *definitions.Value, value any, replace func(*definitions.Entity) any) any {
	return Rewrite(definition, value, func(_ Path, _ *definitions.Value, value any) any {
		if entity, ok := value.(*definitions.Entity); ok {
			return replace(entity)
		}
		return value
	})
}

// Entities returns the entities in the declared parts of a value, in order.
func Entities(definition *definitions.Value, value any) (found []*definitions.Entity) {
	ReplaceEntities(definition, value, func(entity *definitions.Entity) any {
		found = append(found, entity)
		return entity
	})
	return found
}
