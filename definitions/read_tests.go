package definitions

import (
	"slices"

	"go.yaml.in/yaml/v4"
)

// Test is a call of a tool, and what its JSON result must hold.
type Test struct {
	Name           string
	User           string // empty for the caller's account
	Inputs, Expect Literal

	UserAt   Position
	ExpectAt map[string]Position // where each top-level key of Expect stands
}

func testKeys() []string { return []string{"name", "user", "inputs", "expect"} }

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
