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
}

func testKeys() []string { return []string{"name", "user", "inputs", "expect"} }

func (s section) tests() (tests []Test) {
	for _, node := range s.list("tests") {
		own := s.section(node, "A test", testKeys())
		own.need("name", "greets by name")
		test := Test{Name: own.text("name"), User: own.text("user"), Inputs: own.mapLiteral("inputs"), Expect: own.mapLiteral("expect")}
		if test.Name != "" && slices.ContainsFunc(tests, func(other Test) bool { return other.Name == test.Name }) {
			s.fail(own.values["name"], "Another test of this tool is named '%s'.", test.Name)
		}
		tests = append(tests, test)
	}
	return tests
}

func (s section) mapLiteral(key string) Literal {
	if s.has(key) && s.values[key].Kind != yaml.MappingNode {
		s.fail(s.values[key], "'%s' must be a map of keys and values.", key)
	}
	return Literal{s.values[key]}
}
