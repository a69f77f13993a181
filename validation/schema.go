// Package validation publishes definitions as JSON Schema, and coerces and checks values against that very schema.
// It is shared between toolctl's folders, and is no part of the Go API.
package validation

import (
	"encoding/json"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
)

// View says whom a schema is for. Only entities look different from one view to another.
type View struct {
	Output  bool   // the values are a tool's outputs
	Stored  bool   // they are on their way to or from a source, whose own limits replace those on input
	Invoker string // the caller's name, if it has one
	Handles bool   // the caller passes content entities as handles
	Instead string // the tool that takes entities by type and ID

	// IsConfig tells config entity types from content ones. Nil takes all for content.
	IsConfig func(entityType string) bool
}

func (view View) isConfig(entity *definitions.Value) bool {
	return entity.EntityType != "" && view.IsConfig != nil && view.IsConfig(entity.EntityType)
}

const decimalPattern = `^-?[0-9]+(\.[0-9]+)?$`

// localDatetimePattern is a date and time with no offset, for which JSON Schema has no format.
const localDatetimePattern = `^\d{4}-((0[1-9]|1[0-2])-(0[1-9]|1\d|2\d)|(0[13-9]|1[0-2])-30|(0[13578]|1[02])-31)T([01]\d|2[0-3])(:[0-5]\d|(:[0-5]\d){2}(\.\d+)?)$`

// Schema returns the JSON Schema (2020-12) of a definition: what is published, and what values are checked against.
func Schema(v *definitions.Value, view View) jsonvalue.Object {
	var schema jsonvalue.Object
	description := v.Description
	if v.IsEntity() {
		var note string
		schema, note = entitySchema(v, view)
		description = strings.TrimSpace(description + " " + note)
	} else {
		schema = append(typeKeywords(v), constraintKeywords(v, view)...)
		schema = append(schema, partKeywords(v, view)...)
	}

	if v.Label != "" && (!view.Handles || !strings.EqualFold(v.Label, definitions.DefaultLabel(v.Name))) { // which would cost a model tokens, and tell it nothing
		schema.Add("title", v.Label)
	}
	if description != "" {
		schema.Add("description", description)
	}
	if v.Secret {
		schema.Add("writeOnly", true)
	}
	if v.Contains((*definitions.Value).IsSecret) {
		return schema
	}
	if v.Default != nil {
		schema.Add("default", v.Default)
	}
	if v.Examples != nil {
		schema.Add("examples", v.Examples)
	}
	return schema
}

func typeKeywords(v *definitions.Value) jsonvalue.Object {
	switch v.Type {
	case definitions.TypeAny:
		if v.Optional {
			return jsonvalue.Object{}
		}
		return keyword("not", keyword("type", "null"))
	case definitions.TypeInteger, definitions.TypeBoolean:
		return typed(v, string(v.Type))
	case definitions.TypeFloat:
		return typed(v, "number")
	case definitions.TypeList:
		return typed(v, "array")
	case definitions.TypeMap:
		return typed(v, "object")
	case definitions.TypeEmail, definitions.TypeURI, definitions.TypeDate:
		return append(typed(v, "string"), keyword("format", string(v.Type))...)
	case definitions.TypeDatetime:
		if v.OffsetOptional {
			forms := []any{keyword("format", "date-time"), keyword("format", "date"), keyword("pattern", localDatetimePattern)}
			return append(typed(v, "string"), keyword("anyOf", forms)...)
		}
		return append(typed(v, "string"), keyword("format", "date-time")...)
	case definitions.TypeDecimal:
		return append(typed(v, "string"), keyword("pattern", decimalPattern)...)
	}
	return typed(v, "string")
}

func typed(v *definitions.Value, types ...any) jsonvalue.Object {
	if v.Optional {
		types = append(types, "null")
	}
	if len(types) == 1 {
		return keyword("type", types[0])
	}
	return keyword("type", types)
}

func keyword(name string, value any) jsonvalue.Object {
	return jsonvalue.Object{{Name: name, Value: value}}
}

func constraintKeywords(v *definitions.Value, view View) jsonvalue.Object {
	var schema jsonvalue.Object
	bound := func(bounds definitions.Bounds, low, high string) {
		if bounds.Min != "" {
			schema.Add(low, bounds.Min)
		}
		if bounds.Max != "" {
			schema.Add(high, bounds.Max)
		}
	}
	if v.Type == definitions.TypeMap {
		bound(v.Count, "minProperties", "maxProperties")
	} else {
		bound(v.Count, "minItems", "maxItems")
	}
	length := v.Length
	if v.Type == definitions.TypePath && size(length.Min) == 0 {
		length.Min = "1"
	}
	bound(length, "minLength", "maxLength")
	bound(v.Range, "minimum", "maximum")
	// MCP clients compile output schemas, and one pattern that they cannot read would cost them every tool.
	if v.Pattern != "" && (!view.Output || !view.Handles || Unportable(v.Pattern) == "") {
		schema.Add("pattern", v.Pattern)
	}
	if v.Choices != nil && v.Optional {
		schema.Add("enum", append(slices.Clone(v.Choices), nil))
	} else if v.Choices != nil {
		schema.Add("enum", v.Choices)
	}
	return schema
}

// size reads an end of a count or length, which is 0 when open.
func size(end json.Number) int {
	number, _ := end.Int64()
	return int(number)
}

func partKeywords(v *definitions.Value, view View) jsonvalue.Object {
	if v.Items != nil {
		return keyword("items", Schema(v.Items, view))
	}
	if v.Properties == nil {
		return nil
	}
	properties := jsonvalue.Object{}
	var required []any
	for _, member := range v.Properties {
		if !member.Locked {
			properties.Add(member.Name, Schema(member, view))
		}
		if member.Required() {
			required = append(required, member.Name)
		}
	}
	schema := keyword("properties", properties)
	if required != nil {
		schema.Add("required", required)
	}
	schema.Add("additionalProperties", false)
	return schema
}

// entitySchema also returns a sentence for the description, on how the entity travels.
func entitySchema(v *definitions.Value, view View) (jsonvalue.Object, string) {
	kind := "an entity"
	if v.EntityType != "" {
		kind += " of type " + v.EntityType
	}
	if v.Bundles != nil {
		kind += " (bundle " + strings.Join(v.Bundles, " or ") + ")"
	}
	switch {
	case !view.Output && view.Handles && !view.isConfig(v):
		return typed(v, "string"), "The handle (handle:<uuid>) of " + kind + ", as another tool returned it."
	case !view.Output:
		note := "This is " + kind + ", which JSON cannot pass."
		if view.Instead != "" {
			note += " Use " + view.Instead + " instead."
		}
		if v.Optional {
			return keyword("type", "null"), note
		}
		return keyword("not", jsonvalue.Object{}), note
	case !view.Handles:
		return append(typed(v, "object"), partKeywords(Reference(), view)...), ""
	case v.EntityType == "":
		return typed(v, "string", "object"), "The handle of a content entity, or a config entity itself."
	case view.isConfig(v):
		return typed(v, "object"), "A config entity of type " + v.EntityType + ", with its fields."
	}
	return typed(v, "string"), "The handle of " + kind + ", to pass to other tools."
}

// Reference defines what a caller with no handles is shown of an entity.
func Reference() *definitions.Value {
	return definitions.Values{
		{Name: "entity_type", Type: definitions.TypeString},
		{Name: "id", Type: definitions.TypeString, Optional: true},
		{Name: "uuid", Type: definitions.TypeString, Optional: true},
		{Name: "label", Type: definitions.TypeString},
	}.AsMap()
}

// AllowsAnyMap reports whether the schema of a definition passes every map, so that maps need no check against it.
func AllowsAnyMap(v *definitions.Value) bool {
	free := v.Properties == nil && v.Count == definitions.Bounds{} && v.Choices == nil
	return free && (v.Type == definitions.TypeMap || v.Type == definitions.TypeAny)
}
