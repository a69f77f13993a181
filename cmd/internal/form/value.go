package form

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"charm.land/huh/v2"

	"toolctl/cmd/internal/screen"
	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/validation"
)

// ask asks for one value, starting from the current one. The error may be an Exit.
func (f *Form) ask(ctx context.Context, title string, v *definitions.Value, current any, exits ...Exit) (any, error) {
	q := question{title: title, notes: []string{v.Description, "(" + f.Rules(v) + ")"}, exits: append([]Exit{back}, exits...)}
	start := current
	if start == nil && !v.Contains((*definitions.Value).IsSecret) {
		start = v.Default
	}
	switch {
	case v.IsEntity():
		return f.askEntity(ctx, q, v)
	case v.Items != nil:
		items, _ := start.([]any)
		return f.askItems(ctx, q, v, slices.Clone(items))
	case v.Properties != nil:
		members := map[string]any{}
		if given, ok := start.(map[string]any); ok {
			maps.Copy(members, given)
		}
		_, err := f.askMembers(ctx, q, func() []string { return []string{"Done"} }, members, func() (*definitions.Value, error) { return v, nil })
		return members, err
	case v.Secret:
	case v.ForeignKey != "":
		return f.askReference(ctx, q, v)
	case v.Choices != nil:
		return f.askChoice(ctx, q, v.Choices, start)
	case v.Type == definitions.TypeBoolean:
		return f.askChoice(ctx, q, []any{true, false}, start)
	}
	return f.askText(ctx, q, v, current)
}

func (f *Form) askChoice(ctx context.Context, q question, choices []any, current any) (any, error) {
	rows := make([]Row, len(choices))
	for i, choice := range choices {
		rows[i].Name = summary(&definitions.Value{}, choice)
	}
	i, err := f.pick(ctx, q, rows, slices.IndexFunc(choices, func(choice any) bool { return reflect.DeepEqual(choice, current) }))
	if err != nil {
		return nil, err
	}
	return choices[i], nil
}

// askText reads what is typed as `run` reads name=text.
func (f *Form) askText(ctx context.Context, q question, v *definitions.Value, current any) (value any, err error) {
	text := jsonvalue.AsText(current)
	if current != nil && !v.Type.IsText() {
		text = jsonvalue.Encode(current)
	}
	leftOut := func() bool { return text == "" && slices.Contains(q.exits, leaveOut) }
	validate := func(typed string) (err error) {
		text = typed
		if !leftOut() {
			value, err = check(v, validation.Pair{Name: checkedName, Text: text})
		}
		return err
	}
	keys := "enter accept"
	var field huh.Field
	switch {
	case v.Secret:
		field = huh.NewInput().Prompt("").EchoMode(huh.EchoModePassword).Value(&text).Validate(validate)
	case v.Type == definitions.TypeText:
		field = huh.NewText().Lines(5).ExternalEditor(false).Value(&text).Validate(validate)
		keys += " · ctrl+j new line"
	default:
		field = huh.NewInput().Prompt("").Placeholder(hint(v)).Value(&text).Validate(validate)
	}
	if err = f.show(ctx, q, field, keys, nil); err == nil && leftOut() {
		err = leaveOut
	}
	return value, err
}

// hint is what an empty field shows.
func hint(v *definitions.Value) string {
	switch {
	case v.Default != nil:
		return screen.Line(summary(v, v.Default))
	case len(v.Examples) > 0 && !isUnknown(v.Examples[0]):
		return "such as " + screen.Line(summary(v, v.Examples[0]))
	}
	return map[definitions.Type]string{
		definitions.TypeMap:      `JSON, such as {"name": "value"}`,
		definitions.TypeAny:      "JSON or text",
		definitions.TypeDate:     "such as 2026-01-31",
		definitions.TypeDatetime: "such as 2026-01-31T09:00:00Z",
	}[v.Type]
}

func isUnknown(example any) bool {
	_, unknown := example.(validation.Unknown)
	return unknown
}

// checkedName is the name under which check takes a value. A field's own name may hold a dot.
const checkedName = "value"

// check gives one value to the validator, and returns it coerced.
func check(v *definitions.Value, given validation.Argument) (any, error) {
	alone := *v
	alone.Name = checkedName
	inputs := definitions.Values{&alone}.AsMap()
	assembled, err := validation.Assemble(inputs, []validation.Argument{given})
	if err != nil {
		return nil, err
	}
	checked, err := validation.Compile(inputs, validation.View{}).Check(assembled)
	if violations, ok := errors.AsType[validation.Violations](err); ok {
		if part, nested := strings.CutPrefix(violations[0].Path, checkedName+"."); nested {
			return nil, errors.New(part + ": " + violations[0].Message)
		}
		return nil, errors.New(violations[0].Message)
	}
	members, _ := checked.(map[string]any)
	return members[checkedName], err
}

// summary formats a value for a row.
func summary(v *definitions.Value, value any) string {
	if v.Secret {
		return validation.Mask
	}
	var parts []string
	switch value := value.(type) {
	case *definitions.Entity:
		return value.Label + " (" + identify(value) + ")"
	case string:
		return cmp.Or(value, `""`)
	case []any:
		for _, item := range value {
			parts = append(parts, summary(v.Item(), item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, name+": "+summary(v.Member(name), value[name]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return jsonvalue.Encode(value)
}
