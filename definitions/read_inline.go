package definitions

import (
	"maps"
	"slices"
)

// inlineKeys leaves out a handler's keys that name outputs, since those of a step have fixed names.
func inlineKeys(keys []string) []string {
	namesOutput := func(key string) bool {
		return slices.Contains([]string{stepRows, stepRow, stepAffected, stepStdout}, key)
	}
	return append(slices.DeleteFunc(keys, namesOutput), "timeout")
}

// readInline reads a step that holds its own handler. That becomes a tool, so that it is read and run as any other.
func (r *toolReader) readInline(s section, step *Step, source string, scope scope) {
	step.With = r.assignments(s.values["with"], "'with'", "input", &Value{Type: TypeMap}, scope)
	outer := r.tool
	t := &Tool{ID: outer.ID, Operation: outer.Operation, Requires: Requirements{Env: outer.Requires.Env}, Inputs: inlineInputs(outer.Inputs, step)}
	t.PreviewDeclared = outer.PreviewDeclared
	for name, expression := range step.With.Members {
		if !isName(name) {
			r.failAt(expression.At, "'%s' is not a valid input name. Use letters, digits and _, and do not start with a digit.", name)
		}
	}
	if s.has("timeout") {
		t.Timeout = new(s.duration("timeout"))
	}
	step.Inline, r.tool, scope["inputs"] = t, t, t.Inputs.AsMap()

	if s.has("sql") {
		t.Query = r.readStatement(s, scope, source)
		t.Query.Rows, t.Query.Row, t.Query.Affected = stepRows, stepRow, stepAffected
		t.Outputs = Values{rowsOutput(), {Name: stepRow, Type: TypeMap, Optional: true}, affectedOutput()}
	} else {
		t.Program = r.readProgram(s, scope)
		t.Program.Stdout, t.Outputs = stepStdout, Values{{Name: stepStdout, Type: TypeText}}
	}
}

// inlineInputs returns the outer tool's inputs, with those of the step's `with` laid over them.
func inlineInputs(outer Values, step *Step) (inputs Values) {
	for _, input := range outer {
		if _, replaced := step.With.Members[input.Name]; replaced {
			continue
		}
		own := *input
		if step.If != nil && slices.Equal(step.If.Path, []string{"inputs", input.Name}) { // so it has a value
			own.Optional = false
		}
		inputs = append(inputs, &own)
	}
	return append(inputs, step.With.definition("").Properties...)
}

// definition describes the value of an expression, as far as the manifest shows it.
func (e Expression) definition(name string) *Value {
	v := Value{Type: TypeAny}
	switch text, isText := e.Literal.(string); {
	case e.Template.Alone() != nil:
		v = *e.Template.Alone().Value
	case e.Template != nil:
		v.Type = TypeString
		v.Secret = slices.ContainsFunc(e.Template.Placeholders(), func(p *Placeholder) bool { return p.Value.Contains((*Value).IsSecret) })
	case isText: // as a choice, it may start with a dash
		v.Type, v.Choices = TypeString, []any{text}
	case e.Items != nil:
		v.Type, v.Items = TypeList, commonDefinition(name, e.Items)
	case e.Members != nil:
		v.Type = TypeMap
		for _, member := range slices.Sorted(maps.Keys(e.Members)) {
			v.Properties = append(v.Properties, e.Members[member].definition(member))
		}
	}
	v.Name, v.Optional = name, false
	return &v
}

func commonDefinition(name string, items []Expression) *Value {
	common := &Value{Name: name, Type: TypeAny}
	for i, item := range items {
		v := item.definition(name)
		switch {
		case i == 0:
			common = v
		case v.Type != common.Type || v.Type == TypeMap || v.Type == TypeList:
			common = &Value{Name: name, Type: TypeAny, Secret: common.Contains((*Value).IsSecret)}
		case v.Choices == nil:
			common.Choices = nil
		}
		common.Secret = common.Secret || v.Contains((*Value).IsSecret)
	}
	return common
}

// dropUnusedOutputs spares loops and inline steps from collecting what nothing reads, and lets what those print stream.
// Each use is a path that starts with a step's name.
func dropUnusedOutputs(steps *Steps, uses [][]string) {
	for i, step := range steps.Calls {
		steps.Calls[i].IsUsed = slices.ContainsFunc(uses, func(path []string) bool { return len(path) == 0 || path[0] == step.Name })
		if step.Inline == nil {
			continue
		}
		t := step.Inline
		t.Outputs = slices.DeleteFunc(slices.Clone(t.Outputs), func(output *Value) bool {
			return !slices.ContainsFunc(uses, func(path []string) bool {
				return len(path) > 0 && path[0] == step.Name && (len(path) == 1 || path[1] == output.Name || step.ForEach != nil)
			})
		})
		ifKept := func(name string) string {
			if t.Outputs.Get(name) == nil {
				return ""
			}
			return name
		}
		if t.Query != nil {
			t.Query.Rows, t.Query.Row = ifKept(stepRows), ifKept(stepRow)
		} else {
			t.Program.Stdout = ifKept(stepStdout)
		}
	}
}
