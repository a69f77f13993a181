package definitions

import (
	"maps"
	"slices"
	"strings"

	"toolctl/definitions/suggest"

	"go.yaml.in/yaml/v4"
)

func stepsKeys() []string { return []string{"outputs", "atomic", "source"} }

func (r *toolReader) readSteps(s section, scope scope) *Steps {
	steps := &Steps{Atomic: s.flag("atomic", false)}
	scope["steps"] = Values{}.AsMap()
	if node := s.values["steps"]; node.Kind != yaml.SequenceNode || len(node.Content) == 0 {
		s.fail(node, "'steps' must be a list of at least one step, as in [{name: first, tool: greet}].")
		return steps
	}
	if s.has("source") {
		steps.Source = s.databaseName(r.project.Settings)
	}
	r.readStepList(steps, s.list("steps"), scope)
	steps.Outputs = r.assignments(s.values["outputs"], "'outputs'", "output", r.tool.Outputs.AsMap(), scope)
	r.checkFilled("Give it a value in 'outputs' under 'run'.", slices.Collect(maps.Keys(steps.Outputs.Members))...)
	return steps
}

// readStepList adds each step to the scope once it is read, so that a step can name only those before it.
func (r *toolReader) readStepList(steps *Steps, nodes []*yaml.Node, scope scope) {
	scope["steps"] = Values{}.AsMap()
	for i, node := range nodes {
		step, outputs := r.readStep(node, steps.Source, scope)
		step.Number = i + 1
		steps.Calls = append(steps.Calls, step)
		if step.Name != "" {
			outputs.Name = step.Name
			scope["steps"].Properties = append(scope["steps"].Properties, outputs)
		}
	}
}

// readStep takes the source for a statement that names none.
func (r *toolReader) readStep(node *yaml.Node, source string, scope scope) (step Step, outputs *Value) {
	handlers := map[string][]string{"tool": nil, "command": inlineKeys(programKeys()), "script": inlineKeys(programKeys()), "sql": inlineKeys(queryKeys())}
	s, handler := r.handlerSection(node, "A step", handlers, "name", "with", "if", "unless", "for_each")
	step = Step{Name: s.text("name"), At: s.at(node), ForEach: r.path(s, "for_each", scope)}
	if s.has("name") && !isName(step.Name) {
		s.fail(s.values["name"], "'%s' is not a valid step name. Use letters, digits and _, and do not start with a digit.", step.Name)
	} else if s.has("name") && scope["steps"].Properties.Get(step.Name) != nil {
		s.fail(s.values["name"], "An earlier step is named '%s' too.", step.Name)
	}

	own, scope := *r, maps.Clone(scope)
	if list := step.ForEach; list != nil {
		if t := list.Value.Type; t != TypeList && t != TypeAny {
			s.fail(s.values["for_each"], "'for_each' must name a list, and %s is of type %s.", list.name(), t)
		}
		item := *list.Value.Item()
		item.Name, item.Secret = LoopItem, item.Secret || list.Value.Secret
		own.inLoop, scope[LoopItem] = true, &item
	}
	step.If, step.Unless = own.path(s, "if", scope), own.path(s, "unless", scope)

	// Of a step that cannot be read, any output is believed, so that one mistake makes one error.
	outputs = &Value{Type: TypeMap}
	if handler == "tool" {
		outputs = own.readCall(s, &step, scope)
	} else if handler != "" {
		own.readInline(s, &step, source, scope)
		outputs = step.Inline.Outputs.AsMap()
	}
	if step.ForEach != nil {
		outputs = Values{{Name: StepResults, Type: TypeList, Items: outputs}}.AsMap()
	}
	return step, outputs
}

// readCall reads a step that calls a tool, and returns its outputs.
func (r *toolReader) readCall(s section, step *Step, scope scope) (outputs *Value) {
	step.Tool = r.code(s.values["tool"], "A step's 'tool'", "Write a tool for each choice.")
	inputs, outputs := &Value{Type: TypeMap}, &Value{Type: TypeMap}
	if called := r.called(s, step.Tool); called != nil {
		inputs, outputs = called.Inputs.AsMap(), called.Outputs.AsMap()
	}
	if Provider(step.Tool) == BuiltinProvider {
		keepDigits(s.values["with"])
	}
	step.With = r.assignments(s.values["with"], "'with'", "input", inputs, scope)
	for _, input := range inputs.Properties {
		if _, given := step.With.Members[input.Name]; !given && input.Required() && len(s.suggested) == 0 {
			s.fail(s.values["tool"], "'%s' needs the input '%s'. Give it in 'with'.", step.Tool, input.Name)
		}
	}
	return outputs
}

func (r *toolReader) called(s section, id string) *Tool {
	if id != s.text("tool") {
		return nil
	}
	called, err := r.find(id)
	if mistakes := Mistakes(err); mistakes != nil {
		r.errs = append(r.errs, mistakes...)
		return nil
	}
	if err == nil && r.tool.Operation != "" {
		err = r.tool.MayCall(called)
	}
	if err != nil {
		s.fail(s.values["tool"], "%v", err)
	}
	return called
}

// assignments reads a map that gives values to a tool's inputs or outputs.
func (r *toolReader) assignments(node *yaml.Node, what, noun string, declared *Value, scope scope) Expression {
	expression := Expression{Members: map[string]Expression{}}
	for key, value := range r.entries(node, what) {
		member := declared.Member(key.Value)
		if declared.Properties != nil && declared.Properties.Get(key.Value) == nil {
			r.fail(key, "Unknown %s '%s'. %s", noun, key.Value, suggest.Sentence(key.Value, declared.Properties.Names()))
		} else if member.Locked {
			r.fail(key, "The %s input is locked and cannot be changed.", key.Value)
		} else if member.Contains((*Value).IsSecret) {
			r.conceal(value)
		}
		expression.Members[key.Value] = r.expression(value, member, scope)
	}
	return expression
}

func (r *toolReader) expression(node *yaml.Node, declared *Value, scope scope) Expression {
	e := Expression{At: r.at(node)}
	switch {
	case node.Kind == yaml.SequenceNode:
		e.Items = make([]Expression, len(node.Content))
		for i, item := range node.Content {
			e.Items[i] = r.expression(item, declared.Item(), scope)
		}
	case node.Kind == yaml.MappingNode:
		e.Members = map[string]Expression{}
		for key, value := range r.entries(node, "") {
			e.Members[key.Value] = r.expression(value, declared.Leaf().Member(key.Value), scope)
		}
	case strings.Contains(node.Value, "{{"):
		e.Template = r.template(node, "A value", scope)
	default:
		e.Literal = r.literal(node, declared)
	}
	return e
}

// keepDigits makes text of numbers such as 007, which JSON would write otherwise. The built-in tools learn a field's
// type only as they run, and by then the zeros would be gone.
func keepDigits(node *yaml.Node) {
	if node == nil {
		return
	}
	if number, ok := coreNumber(node.Value); ok && number != node.Value {
		node.Style = yaml.DoubleQuotedStyle
	}
	for _, child := range node.Content {
		keepDigits(child)
	}
}
