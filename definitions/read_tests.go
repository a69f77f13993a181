package definitions

import (
	"cmp"
	"maps"
	"slices"

	"go.yaml.in/yaml/v4"
)

// Test is a call of a tool, and what its JSON result must hold.
type Test struct {
	Name           string
	User           string // empty for the caller's account
	Inputs, Expect Literal

	setup    *yaml.Node
	UserAt   Position
	ExpectAt map[string]Position // where each top-level key of Expect stands
}

// SetupOutput is the one output of a test's setup: the test's inputs, with their placeholders filled.
const SetupOutput = "inputs"

// HasSetup reports whether any steps run before the call.
func (t Test) HasSetup() bool { return t.setup != nil }

// Setup reads a test's `setup` as an atomic tool. That is left until it is needed, since its steps may call the very tool
// that is tested, and a mistake in them should not keep that from running. Inputs are those that the test gives.
func (p *Project) Setup(tested *Tool, inputs Values, test Test, find Finder) (*Tool, error) {
	t := newTool(tested.ID)
	t.Operation, t.Destructive, t.Keys, t.Steps = Write, true, tested.Keys, &Steps{Atomic: true}
	t.Outputs = Values{{Name: SetupOutput, Type: TypeAny}}
	r := &toolReader{reader: newReader(tested.Keys["tests"].File, []byte(tested.text)), project: p, tool: t, find: find, stepUses: new([][]string)}
	if inputs.Contains((*Value).IsSecret) {
		r.conceal(test.Inputs.node)
	}
	if t.Steps.Source = tested.defaultSource(); t.Steps.Source == "" && len(p.Settings.Sources) == 1 {
		t.Steps.Source = slices.Collect(maps.Keys(p.Settings.Sources))[0]
	}
	scope := scope{"inputs": Values{}.AsMap()}
	r.readStepList(t.Steps, r.items(test.setup, "'setup'"), scope)
	t.Steps.Outputs.Members = map[string]Expression{SetupOutput: {Members: map[string]Expression{}}}
	if test.Inputs.node != nil {
		t.Steps.Outputs.Members[SetupOutput] = r.expression(test.Inputs.node, inputs.AsMap(), scope)
	}
	dropUnusedOutputs(t.Steps, *r.stepUses)
	return t, r.err()
}

// defaultSource is the one that its `run` names, if any.
func (t *Tool) defaultSource() string {
	return cmp.Or(cmp.Or(t.Query, &Query{}).Source, cmp.Or(t.Steps, &Steps{}).Source)
}

func testKeys() []string { return []string{"name", "user", "setup", "inputs", "expect"} }

func (s section) tests(inputs Values) (tests []Test) {
	for _, node := range s.list("tests") {
		own := s.section(node, "A test", testKeys())
		own.need("name", "greets by name")
		if inputs.Contains((*Value).IsSecret) {
			s.conceal(own.values["inputs"])
			s.conceal(own.values["expect"])
		}
		test := Test{
			Name: own.text("name"), User: own.text("user"), Inputs: own.mapLiteral("inputs"), Expect: own.mapLiteral("expect"),
			UserAt: s.at(own.values["user"]), ExpectAt: map[string]Position{},
		}
		if len(own.list("setup")) > 0 {
			test.setup = own.values["setup"]
		}
		for key := range s.entries(test.Expect.node, "'expect'") {
			test.ExpectAt[key.Value] = s.at(key)
		}
		if test.Name == "" && own.has("name") && own.values["name"].Kind == yaml.ScalarNode {
			s.fail(own.values["name"], "The name is empty. Say what the test shows.")
		} else if test.Name != "" && slices.ContainsFunc(tests, func(other Test) bool { return other.Name == test.Name }) {
			s.fail(own.values["name"], "Another test of this tool is named '%s'.", test.Name)
		}
		tests = append(tests, test)
	}
	return tests
}

func (s section) mapLiteral(key string) Literal {
	if s.has(key) && s.values[key].Kind != yaml.MappingNode {
		s.fail(s.values[key], "'%s' must be a map of keys and values.", key)
		return Literal{}
	}
	return Literal{s.values[key]}
}
