package definitions

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"toolctl/definitions/suggest"

	"go.yaml.in/yaml/v4"
)

// scope holds what a template may name: inputs, outputs and steps, each as a map, and the item of a loop.
type scope map[string]*Value

// template reads text and resolves its placeholders. One that cannot be resolved is reported and left as any value.
func (r *toolReader) template(node *yaml.Node, what string, scope scope) Template {
	template, err := parseTemplate(r.scalar(node, what), r.inLoop)
	if err != nil {
		r.fail(node, "%v", err)
	}
	for _, placeholder := range template.Placeholders() {
		r.resolve(node, placeholder, scope)
	}
	return template
}

// code reads text that is run, or that chooses what is run, and so may hold no placeholder.
func (r *toolReader) code(node *yaml.Node, what, wayOut string) string {
	template, err := parseTemplate(r.scalar(node, what), r.inLoop)
	if err != nil {
		r.fail(node, "%v", err)
	}
	for _, placeholder := range template.Placeholders() {
		r.failAsCode(node, placeholder, what, wayOut)
	}
	text, _ := template.Literal()
	return text
}

func (r *toolReader) failAsCode(node *yaml.Node, placeholder *Placeholder, what, wayOut string) {
	if !slices.Contains([]string{"inputs", "steps", LoopItem}, placeholder.Path[0]) {
		wayOut = "Write {{{{ for a literal {{."
	}
	r.fail(node, "%s cannot hold the placeholder %s: toolctl never turns an input into code. %s", what, placeholder, wayOut)
}

func (r *toolReader) resolve(node *yaml.Node, placeholder *Placeholder, scope scope) {
	placeholder.At, placeholder.Value = r.at(node), &Value{Type: TypeAny}
	current := scope[placeholder.Path[0]]
	if current == nil {
		r.fail(node, "The placeholder %s cannot start with '%s' here. %s Write {{{{ for a literal {{.",
			placeholder, placeholder.Path[0], suggest.Sentence(placeholder.Path[0], slices.Sorted(maps.Keys(scope))))
		return
	}
	if placeholder.Path[0] == "steps" {
		*r.stepUses = append(*r.stepUses, placeholder.Path[1:])
	}
	missing, inEntity := false, false
	for _, part := range placeholder.Path[1:] {
		if current.IsEntity() {
			current, inEntity = r.record(current), true
		}
		next, err := descend(current, part)
		if err != nil {
			r.fail(node, "The placeholder %s names nothing declared: %v", placeholder, err)
			return
		}
		missing = missing || placeholder.Path[0] == "inputs" && !inEntity && next.Optional && next.Default == nil
		current = next
	}
	placeholder.Value, placeholder.missing = current, missing
}

// path reads a key whose value is a placeholder with no braces, such as inputs.verbose. It returns nil for no key.
func (r *toolReader) path(s section, key string, scope scope) *Placeholder {
	if !s.has(key) {
		return nil
	}
	placeholder := &Placeholder{Path: strings.Split(strings.Trim(s.text(key), "{} "), ".")}
	r.resolve(s.values[key], placeholder, scope)
	return placeholder
}

func descend(parent *Value, part string) (*Value, error) {
	switch {
	case parent.Type == TypeList:
		if index, err := strconv.Atoi(part); err != nil || index < 0 {
			return nil, fmt.Errorf("'%s' is a list, whose items are numbered from 0.", parent.Name)
		}
		return parent.Items, nil
	case parent.Properties != nil:
		if member := parent.Properties.Get(part); member != nil {
			return member, nil
		}
		return nil, fmt.Errorf("there is no '%s'. %s", part, suggest.Sentence(part, parent.Properties.Names()))
	case parent.Type == TypeMap || parent.Type == TypeAny:
		return &Value{Name: part, Type: TypeAny, Secret: parent.Secret}, nil
	}
	return nil, fmt.Errorf("'%s' is of type %s and has no parts.", parent.Name, parent.Type)
}

// record describes an entity as placeholders see it. Only a type in the store declares its fields.
func (r *toolReader) record(entity *Value) *Value {
	fields := &Value{Name: "fields", Type: TypeMap}
	if entity.EntityType != "" {
		if t, err := r.project.entityType(entity.EntityType); err == nil && t.InStore() {
			fields.Properties = append(Values{}, t.Fields...)
			for _, bundle := range t.Bundles {
				fields.Properties = append(fields.Properties, bundle.Fields...)
			}
		}
	}
	record := Values{fields}
	for _, name := range []string{"entity_type", "id", "uuid", "label", "bundle"} {
		record = append(record, &Value{Name: name, Type: TypeString})
	}
	return record.AsMap()
}
