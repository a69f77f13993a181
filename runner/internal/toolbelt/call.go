package toolbelt

import (
	"context"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/job"
	"toolctl/validation"
)

type call struct {
	*job.Call
	entityType *entities.Type
	copies     bool           // it creates an entity that may have been exported
	key        map[string]any // the values by which it has looked for that, if any
	ownFields  assembledFields

	// These are for its job.Prepared.
	single      *job.EntityWrite
	inChunks    func(context.Context) (job.Chunks, error)
	namesHidden func() bool
}

// assembledFields is the input `fields` as rereadFields has given it for a bundle, which need not be done again.
type assembledFields struct {
	bundle string
	values map[string]any
}

func (c *call) text(name string) string { return jsonvalue.AsText(c.Inputs[name]) }

// names reads a list of text, with each once. It is nil for an empty one.
func (c *call) names(input string) (names []string) {
	items, _ := c.Inputs[input].([]any)
	for _, item := range items {
		if !slices.Contains(names, item.(string)) {
			names = append(names, item.(string))
		}
	}
	return names
}

func number(count int) json.Number { return json.Number(strconv.Itoa(count)) }

func (c *call) entity() *definitions.Entity { return c.Inputs["entity"].(*definitions.Entity) }

// count reads an integer that is not negative. One too large for an int is as good as the largest.
func (c *call) count(name string) int {
	number, _ := c.Inputs[name].(json.Number).Int64()
	return int(min(number, math.MaxInt32))
}

// reread returns an input as it reads under a more exact definition.
func reread(arguments []validation.Argument, name string, definition *definitions.Value) (any, error) {
	return validation.AssembleOne(named(definition, name), arguments)
}

func named(definition *definitions.Value, name string) *definitions.Value {
	if definition.Name != name {
		definition = new(*definition)
		definition.Name = name
	}
	return definition
}

// rereadMap returns an input that is a map of fields, each pair in it read by its field's type. See AssembleFields.
func (c *call) rereadMap(name string, definition *definitions.Value, jsonFields []string) (map[string]any, error) {
	if c.Inputs[name] == nil {
		return nil, nil
	}
	value, err := validation.AssembleFields(named(definition, name), jsonFields, c.Arguments)
	if fields, ok := value.(map[string]any); ok || value == nil {
		return fields, err
	}
	fields, _ := c.Inputs[name].(map[string]any) // coercion found a map in something else
	return fields, err
}

// rereadFields is rereadMap for an input that holds field values. A field with no declared type may hold a list, and
// is read as one if its pair is repeated.
func (c *call) rereadFields(input string, checker *entities.FieldChecker) (map[string]any, error) {
	if !checker.Open {
		return c.rereadMap(input, checker.Definition, checker.JSON)
	}
	definition, pairs := *checker.Definition, map[string]int{}
	for _, argument := range c.Arguments {
		pair, _ := argument.(validation.Pair)
		field, isField := strings.CutPrefix(pair.Name, input+".")
		pairs[pair.Name]++
		if !isField || pairs[pair.Name] != 2 || strings.Contains(field, ".") {
			continue
		}
		item := checker.Definition.Properties.Get(field)
		if item == nil {
			item = &definitions.Value{Type: definitions.TypeString}
		} else if !slices.Contains(checker.Lists, field) {
			continue
		}
		list := &definitions.Value{Name: field, Type: definitions.TypeList, Items: item, Optional: true}
		definition.Properties = append(definitions.Values{list}, definition.Properties...) // ahead of the field itself, for Get to find
	}
	return c.rereadMap(input, &definition, checker.JSON)
}

// under returns where the fields of a map input are.
func under(input string) func(field string) string {
	return func(field string) string { return strings.TrimSuffix(input+"."+field, ".") }
}

// optionalBundle returns the bundle given, or "".
func (c *call) optionalBundle(ctx context.Context) (string, error) {
	if c.text("bundle") == "" {
		return "", nil
	}
	return c.text("bundle"), c.entityType.CheckBundle(ctx, "bundle", c.text("bundle"))
}

// done returns work that has only to report what the checks already found.
func done(reply job.Reply) work {
	return func(context.Context) (job.Reply, error) { return reply, nil }
}

func report(verb, output string, entity *definitions.Entity) job.Reply {
	return job.Reply{Outputs: map[string]any{output: entity}, Message: verb + " " + name(entity) + "."}
}

// withNotes adds to a message what the source had to say.
func withNotes(message string, notes source.Notes) string {
	for _, note := range notes {
		message += " " + note
	}
	return message
}

func name(entity *definitions.Entity) string {
	if entity.IsNew() {
		return "a new " + entity.Type
	}
	return entity.Type + " " + entity.ID
}

func metadata(entity *definitions.Entity) map[string]any {
	return map[string]any{
		"id": jsonvalue.NullIfEmpty(entity.ID), "type": entity.Type, "bundle": entity.Bundle, "label": entity.Label,
		"uuid": jsonvalue.NullIfEmpty(entity.UUID),
	}
}
