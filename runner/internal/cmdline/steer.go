package cmdline

import (
	"cmp"
	"context"
	"maps"
	"time"

	"toolctl/definitions"
	"toolctl/runner/internal/catalog"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/twin"
	"toolctl/validation"
)

// Shell writes the commands that toolctl suggests, such that they reach the same project as the same account.
type Shell struct {
	Program string // default: toolctl
	Flags   []string
	Access  entities.Access
}

// Run returns the command that runs a tool on inputs that hold no entity.
func (s Shell) Run(id string, takes definitions.Values, inputs map[string]any) string {
	return Write([]string{cmp.Or(s.Program, "toolctl"), "run", id}, takes.AsMap(), inputs, s.Flags)
}

// Steer returns the command that gives target what tool was given, with entities as types and IDs.
func (s Shell) Steer(tool, target *catalog.Tool, given map[string]any) string {
	definition := tool.Inputs.AsMap()
	inputs := WithoutSecrets(definition, validation.Coerce(definition, given).(map[string]any))
	inputs = twin.Translate(tool.Inputs, inputs, s.Access.OnlyType())
	takes := target.Inputs
	if tool.Handler.Steer != nil {
		takes = tool.Handler.Steer(inputs, takes)
	}
	return s.Run(target.ID, takes, markMissing(takes, inputs))
}

// Example returns a command that passes validation, through the twin if need be. It opens no network connection.
func (s Shell) Example(tool *catalog.Tool) string {
	if tool.NeedsEntity() {
		tool = cmp.Or(tool.Alternative(), tool)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second) // for a database that is locked
	defer cancel()
	s.Access.Offline = true
	given := map[string]any{}
	for i, declared := range tool.Inputs { // each sample may narrow the inputs after it
		inputs, _ := tool.Narrow(ctx, s.Access, given)
		if !inputs[i].Required() {
			continue
		}
		sample := validation.Sample(inputs[i])
		if members, isMap := sample.(map[string]any); declared.Required() || !isMap || len(members) > 0 {
			given[declared.Name] = sample
		}
	}
	maps.Copy(given, tool.Handler.Example)
	return s.Run(tool.ID, tool.Inputs, markMissing(tool.Inputs, given))
}

// markMissing puts a placeholder for each required input that is missing, at any depth, and leaves out a type that
// goes without saying.
func markMissing(takes definitions.Values, inputs map[string]any) map[string]any {
	return validation.Rewrite(takes.AsMap(), inputs, func(_ validation.Path, v *definitions.Value, value any) any {
		if members, ok := value.(map[string]any); ok {
			for _, member := range v.Properties {
				if member.Required() && members[member.Name] == nil {
					members[member.Name] = validation.UnknownFor(member.Name)
				} else if given, _ := members[member.Name].(string); len(member.Choices) == 1 && member.Default == any(given) {
					delete(members, member.Name)
				}
			}
		}
		return value
	}).(map[string]any)
}
