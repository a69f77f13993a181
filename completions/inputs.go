package completions

import (
	"context"
	"slices"
	"strings"
	"time"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
	"toolctl/runner"
	"toolctl/validation"
)

const (
	timeout = 2 * time.Second // for a database that is locked or slow
	maxIDs  = 50              // bounds the entities that one TAB reads, however large their table
)

// call is a `run` line that is being typed.
type call struct {
	entities *runner.Entities
	given    map[string]any
	inputs   definitions.Values // narrowed by what is given
}

// Inputs offers the name of a pair or, after its =, a value. Earlier holds the pairs and JSON already on the line.
func (p Project) Inputs(ctx context.Context, toolID string, earlier []string, typed string) []Candidate {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	tool, err := p.Runner.Tool(toolID)
	if err != nil {
		return nil
	}
	var c call
	if c.entities, err = p.Runner.Entities(p.Account); err != nil {
		return nil
	}
	c.given, _ = validation.Assemble(tool.Inputs.AsMap(), arguments(earlier))
	c.inputs, _ = c.entities.NarrowInputs(ctx, tool, c.given, true)
	path, value, hasValue := strings.Cut(typed, "=")
	switch {
	case !hasValue:
		return c.names(path)
	case strings.HasSuffix(path, "@"):
		return Prefixed(path+"=", Files(value))
	}
	return Prefixed(path+"=", c.values(ctx, path, value))
}

// InputsUnder is Inputs for what follows the start of a pair, such as "fields." or "bundle=", where that is not typed.
func (p Project) InputsUnder(ctx context.Context, toolID string, earlier []string, start, typed string) []Candidate {
	candidates := p.Inputs(ctx, toolID, earlier, start+typed)
	for i := range candidates {
		candidates[i].Word = strings.TrimPrefix(candidates[i].Word, start)
	}
	return candidates
}

func arguments(words []string) (arguments []validation.Argument) {
	for _, word := range words {
		document, _ := jsonvalue.Parse([]byte(word))
		if members, isObject := document.(map[string]any); isObject {
			arguments = append(arguments, validation.Members(members))
		} else if name, text, isPair := strings.Cut(word, "="); isPair {
			name, isJSON := strings.CutSuffix(name, ":")
			arguments = append(arguments, validation.Pair{Name: strings.TrimSuffix(name, "@"), Text: text, JSON: isJSON})
		}
	}
	return arguments
}

// members returns the inputs that a pair can set in the map at a path, and whether that map is secret.
func (c call) members(path []string) (members definitions.Values, secret bool) {
	members = c.inputs
	for _, name := range path {
		parent := settable(members).Get(name)
		if parent == nil {
			return nil, false
		}
		members, secret = parent.Properties, secret || parent.Secret
	}
	return settable(members), secret
}

func settable(inputs definitions.Values) definitions.Values {
	return slices.DeleteFunc(slices.Clone(inputs), func(v *definitions.Value) bool { return v.Locked || v.Leaf().IsEntity() })
}

func (c call) names(typed string) []Candidate {
	parents, _ := splitPath(typed)
	members, _ := c.members(parents)
	var names []Candidate
	for _, v := range members {
		path := joinPath(parents, v.Name)
		value, given := validation.Lookup(c.given, append(slices.Clip(parents), v.Name))
		_, hasMembers := value.(map[string]any)
		switch {
		case given && !hasMembers && v.Type != definitions.TypeList:
			continue
		case typed == path+"@":
			path += "@="
		case v.Properties != nil:
			path += "."
		default:
			path += "="
		}
		names = append(names, Candidate{path, describe(v)})
	}
	return names
}

func (c call) values(ctx context.Context, path, typed string) (values []Candidate) {
	parents, name := splitPath(path)
	members, secret := c.members(parents)
	v := members.Get(name)
	if v == nil || secret || v.Contains((*definitions.Value).IsSecret) {
		return nil
	}
	switch leaf := v.Leaf(); {
	case leaf.References != "":
		values = append(c.ids(ctx, leaf.References, leaf.Bundles, typed), c.lookups(ctx, leaf.References, typed)...)
	case leaf.ForeignKey != "":
		values = c.ids(ctx, leaf.ForeignKey, nil, typed)
	case len(leaf.Choices) > 0:
		for _, choice := range leaf.Choices {
			word := jsonvalue.AsText(choice)
			values = append(values, Candidate{word, leaf.ChoiceLabels[word]})
		}
	case leaf.Type == definitions.TypeBoolean:
		values = []Candidate{{Word: "true"}, {Word: "false"}}
	case leaf.Type == definitions.TypePath:
		values = Files(typed)
	}
	given, _ := validation.Lookup(c.given, strings.Split(path, "."))
	items, _ := given.([]any)
	return slices.DeleteFunc(values, func(value Candidate) bool {
		return slices.ContainsFunc(items, func(item any) bool { return jsonvalue.AsText(item) == value.Word })
	})
}

// ids offers entities of these bundles or, with none, of any.
func (c call) ids(ctx context.Context, entityType string, bundles []string, typed string) (ids []Candidate) {
	if !c.entities.IsLocal(entityType) {
		return nil
	}
	if len(bundles) == 0 {
		bundles = []string{""}
	}
	for _, bundle := range bundles {
		entities, _ := c.entities.Find(ctx, entityType, source.Query{
			Bundle: bundle, IDPrefix: typed, NeedsID: true, Fields: []string{}, Limit: max(maxIDs/len(bundles), 1),
		})
		for _, entity := range entities {
			ids = append(ids, Candidate{entity.ID, entity.Label})
		}
	}
	return ids
}

// lookups offers <field>:<value> for each lookup field, once the start of its name has been typed.
func (c call) lookups(ctx context.Context, entityType, typed string) (ids []Candidate) {
	types := c.entities.Types()
	i := slices.IndexFunc(types, func(t *definitions.EntityType) bool { return t.ID == entityType })
	if i < 0 || typed == "" || !c.entities.IsLocal(entityType) {
		return nil
	}
	for _, field := range types[i].Lookup {
		start, named := strings.CutPrefix(typed, field+":")
		if !named && !strings.HasPrefix(field, typed) {
			continue
		} else if !named {
			start = ""
		}
		entities, _ := c.entities.Find(ctx, entityType, source.Query{
			Where: []source.Condition{{Field: field, Operator: source.StartsWith, Value: start}}, NeedsID: true, Fields: []string{field}, Limit: maxIDs,
		})
		for _, entity := range entities {
			ids = append(ids, Candidate{field + ":" + jsonvalue.AsText(entity.Fields[field]), entity.Label})
		}
	}
	return ids
}
