package toolbelt

import (
	"cmp"
	"context"
	"slices"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/twin"
	"toolctl/validation"
)

// subject is what the inputs so far say of the entities that a call will work on.
type subject struct {
	typeID         string
	bundles        []definitions.Bundle
	fields         definitions.Values // any may be left out
	writableFields definitions.Values
	takesKey       bool // an update may give it, to find the entity by
	open           bool // there may be more fields
}

// narrow turns plain strings and maps into the project's own types, bundles and fields.
func (b builtin) narrow(ctx context.Context, access entities.Access, declared definitions.Values, given map[string]any) (definitions.Values, error) {
	if b.onSource != "" {
		return b.narrowSQL(access, declared, given), nil
	}
	s, err := b.findSubject(ctx, access, given)
	inputs := make(definitions.Values, len(declared))
	for i, input := range declared {
		v := *input
		switch v.Name {
		case "entity_type_id":
			access.OfferTypes(&v, func(t *entities.Type) bool { return t.Writable || !b.writes })
		case "by", "sum", "avg", "min", "max", "key":
			v.Items = &definitions.Value{Type: definitions.TypeString}
			s.forInput(v.Name).offerFields(v.Items)
		case "with":
			v.Items = &definitions.Value{Type: definitions.TypeString}
			v.Items.AddChoice(allTypes, "Every type that refers to it")
			for _, t := range s.referrers(ctx, access) {
				v.Items.AddChoice(t.ID, t.Label)
			}
		case "entity_id":
			v.References, v.Examples = s.typeID, []any{twin.UnknownID}
		case "bundle":
			for _, bundle := range s.bundles {
				v.AddChoice(bundle.ID, bundle.Label)
			}
			v.Optional = b.verb != entities.Create || len(s.bundles) < 2
		case "sort_field", "property_name", "field_name":
			s.offerFields(&v)
		case "value":
			v = s.fieldValue(v, given["field_name"])
		case "property_value":
			v = s.fieldValue(v, given["property_name"])
			v = *v.Leaf()
			v.Name, v.Optional = input.Name, false
		case "filter":
			v.Properties = s.fields
		case "where":
			for _, field := range s.fields {
				v.Properties = append(v.Properties, conditionsOn(field))
			}
		case "base_fields":
			v.Properties, v.Redundant = entities.AllOmissible(s.writableFields), true
		case "fields":
			if v.Items != nil {
				v.Items = &definitions.Value{Type: definitions.TypeString}
				s.offerFields(v.Items)
			} else if s.writableFields != nil {
				v.Properties, v.Description, v.Optional = s.writableFields, "", false
			}
		}
		inputs[i] = &v
	}
	return inputs, err
}

func (b builtin) narrowSQL(access entities.Access, declared definitions.Values, given map[string]any) definitions.Values {
	inputs := slices.Clone(declared)
	for i, input := range declared {
		v := *input
		switch v.Name {
		case SourceInput:
			for _, name := range access.Sources.Databases() {
				if access.Account.May(b.onSource.On(name)) {
					v.AddChoice(name, "")
				}
			}
			v.Optional = len(access.Sources.Databases()) < 2
		case SQLInput:
			v.Examples = []any{validation.Unknown("SQL")}
		case ParamsInput:
			script, _ := ReadScript(access.Registry, given)
			v.Properties = script.declared()
		}
		inputs[i] = &v
	}
	return inputs
}

// forInput leaves out the fields that cannot be added, if that is what the input does.
func (s subject) forInput(name string) subject {
	if source.Function(name).Adds() {
		s.fields = slices.DeleteFunc(slices.Clone(s.fields), func(field *definitions.Value) bool { return !canBeAdded(field) })
	}
	return s
}

// referrers returns the types that refer to the subject or, where only its source could tell, all that may.
func (s subject) referrers(ctx context.Context, access entities.Access) (types []*entities.Type) {
	t, err := access.Type(s.typeID)
	if err != nil || t.Source == "" {
		return nil
	} else if access.Offline && !access.IsLocal(t) {
		return slices.DeleteFunc(access.Types(), func(other *entities.Type) bool { return other.Source != t.Source })
	}
	referrers, _ := access.Referrers(ctx, t, func(string) bool { return true })
	for _, referrer := range referrers {
		types = append(types, referrer.Type)
	}
	return slices.Compact(types)
}

// findSubject takes an entity_id that is text, or the entity itself.
func (b builtin) findSubject(ctx context.Context, access entities.Access, given map[string]any) (s subject, err error) {
	t, err := access.Open(builtin{verb: entities.View}.permission().Subject(given))
	if err != nil {
		return s, nil //nolint:nilerr // the run will say what is wrong with the type
	}
	s.typeID, s.takesKey = t.ID, slices.Contains(b.also, entities.Create)
	reachable := !access.Offline || access.IsLocal(t)
	if !reachable && !t.InStore() { // the fields of a type in the store are in its own file
		if access.UsesSeen {
			s.setFields(b.verb, access.SeenFields(t))
		}
		return s, nil
	}
	if s.bundles, err = t.Repository.Bundles(ctx); err != nil {
		return s, err
	}
	bundle := jsonvalue.AsText(given["bundle"])
	entity, _ := cmp.Or(given["entity"], given["entity_id"]).(*definitions.Entity)
	if id, isText := given["entity_id"].(string); isText && reachable {
		entity, _ = t.Load(ctx, "", id)
	}
	if entity != nil && entity.Type == t.ID {
		bundle = entity.Bundle
	} else if !slices.ContainsFunc(s.bundles, func(known definitions.Bundle) bool { return known.ID == bundle }) {
		bundle = ""
	}
	fields, err := access.Fields(ctx, t, bundle)
	s.setFields(b.verb, fields)
	return s, err
}

func (s *subject) setFields(verb entities.Verb, fields source.Fields) {
	for _, field := range fields.Values {
		if field.ForeignKey != "" {
			field.Examples = []any{twin.UnknownID}
		}
	}
	s.fields, s.open = entities.AllOmissible(fields.Values), fields.Open
	for _, field := range fields.Values {
		if !slices.Contains(fields.Generated, field.Name) && (verb == entities.Create || s.takesKey || !fields.IsKey(field.Name)) {
			s.writableFields = append(s.writableFields, field)
		}
	}
	if verb != entities.Create {
		s.writableFields = entities.AllOmissible(s.writableFields)
	}
}

func (s subject) offerFields(v *definitions.Value) {
	if s.open || s.fields == nil {
		v.Examples = []any{validation.Unknown("FIELD")}
		return
	}
	for _, field := range s.fields {
		v.AddChoice(field.Name, cmp.Or(field.Description, field.Label))
	}
}

// fieldValue narrows the input that holds a value for the field of that name.
func (s subject) fieldValue(input definitions.Value, name any) definitions.Value {
	field := s.fields.Get(jsonvalue.AsText(name))
	if field == nil {
		input.Examples = []any{validation.Unknown("VALUE")}
		return input
	}
	narrowed := *field
	narrowed.Name, narrowed.Omissible = input.Name, false
	return narrowed
}
