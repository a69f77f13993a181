package connector

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/runner"
)

// Function is a tool as a model is told of it.
type Function struct {
	Name        string          `json:"name"` // the tool's ID, with __ for each colon
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"` // the JSON Schema of the arguments

	Tool *runner.Description `json:"-"`
}

// Functions reads the tools on offer, in order of ID. A broken manifest is left out.
func (c *Connector) Functions() []Function {
	var functions []Function
	offered := map[string]bool{}
	for _, tool := range c.project.Tools() {
		if description, err := tool.Describe(c.caller); err == nil && description.Allowed && c.chosen(tool.ID, tool.Operation) {
			functions, offered[tool.ID] = append(functions, Function{Name: runner.FunctionName(tool.ID), Tool: description}), true
		}
	}
	rename := renamer(func(id string) bool { return offered[id] })
	for i, function := range functions {
		functions[i].Description, functions[i].Parameters = rename(summary(function.Tool)), parameters(function.Tool, rename)
	}
	return functions
}

// summary tells a twin from its original.
func summary(tool *runner.Description) string {
	if tool.Original == "" {
		return tool.Description
	}
	return strings.TrimSpace(tool.Description) + " Takes an entity's ID in place of its handle."
}

// parameters returns the input schema, with descriptions that are written for a model.
func parameters(tool *runner.Description, rename func(string) string) json.RawMessage {
	described := *tool
	described.Inputs = slices.Clone(tool.Inputs)
	for i, input := range tool.Inputs {
		if types := tool.EntityTypes(input.Name); types != nil {
			named := *input
			named.Description = listTypes(types)
			described.Inputs[i] = &named
		}
	}
	if tool.NeedsReason && tool.Inputs.Get(reasonInput) == nil {
		described.Inputs = append(described.Inputs, &definitions.Value{Name: reasonInput, Label: reasonInput, Type: definitions.TypeString, Description: "Why you make this change."})
	}
	schema := described.InputSchema()
	rewriteDescriptions(schema, rename)
	return json.RawMessage(jsonvalue.Encode(schema))
}

func listTypes(types []string) string {
	const maxListed = 100 // the list is repeated for each tool
	if more := len(types) - maxListed; more > 0 {
		return fmt.Sprintf("One of %s and %d more. See tool_belt:entity_type_list.", strings.Join(types[:maxListed], ", "), more)
	}
	return "One of: " + strings.Join(types, ", ") + "."
}

func rewriteDescriptions(schema jsonvalue.Object, rewrite func(string) string) {
	for i, keyword := range schema {
		if text, isText := keyword.Value.(string); isText && keyword.Name == "description" {
			schema[i].Value = rewrite(text)
		} else if part, isSchema := keyword.Value.(jsonvalue.Object); isSchema {
			rewriteDescriptions(part, rewrite)
		}
	}
}

// renamer returns what turns the tool IDs in a text into names that can be called. It drops a sentence that only
// points to a built-in tool which is not offered.
func renamer(offered func(id string) bool) func(string) string {
	mention := regexp.MustCompile(` See (` + definitions.BuiltinProvider + `:\w+)\.|[\w-]+(?::[\w-]+)+`)
	return func(text string) string {
		return mention.ReplaceAllStringFunc(text, func(found string) string {
			pointer := mention.FindStringSubmatch(found)[1]
			switch {
			case offered(found), offered(pointer):
				return runner.FunctionName(found)
			case pointer != "":
				return ""
			}
			return found
		})
	}
}
