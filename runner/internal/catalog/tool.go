package catalog

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"toolctl/definitions"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/job"
	"toolctl/runner/internal/twin"
	"toolctl/validation"
)

// Tool is a definition joined to its handler and to the tools that it calls.
type Tool struct {
	*definitions.Tool
	Handler    job.Handler
	Permission entities.Permission
	Original   *Tool            // for a twin, the tool that it loads entities for; otherwise the tool itself
	Base       *Tool            // nil unless WithCalls has made it of that one
	Called     map[string]*Tool // the tools of its steps, by ID
	ReadsStdin bool             // it, or one of its steps, takes the caller's standard input
	RunsCode   bool             // it, or one of its steps, may change the machine in any way

	InputMap, OutputMap *definitions.Value // Inputs and Outputs, each as one map

	inline  map[*definitions.Tool]*Tool // the handlers that are written in its steps
	writes  func() Writes
	catalog *Catalog
	depth   int // how deep its steps are nested

	checkers sync.Map // checkerKey to *validation.Checker
}

// IsTwin reports whether the tool takes its original's entities by type and ID.
func (t *Tool) IsTwin() bool { return t.Original != t }

// IsEntityTool reports whether it is a built-in tool, or the twin of one, that works on the entity type its inputs name.
func (t *Tool) IsEntityTool() bool { return t.Permission.Verb != "" }

// RunsSQL reports whether its own handler runs statements: those of its manifest, or those that it is given.
func (t *Tool) RunsSQL() bool { return t.Query != nil || t.Handler.RawSQL != nil && t.Steps == nil }

// HasTwin reports whether the tool takes entities, and names no other tool to use instead.
func (t *Tool) HasTwin() bool { return t.Instead == "" && t.TakesEntities() }

func (t *Tool) twin() *Tool {
	definition, permission := *t.Tool, t.Permission
	definition.ID += twin.Suffix
	definition.Label += " (by ID)"
	definition.Inputs, _ = twin.Inputs(t.Inputs)
	permission.Loads = true
	return &Tool{
		Tool: &definition, Handler: t.Handler, Permission: permission, Original: t, Called: t.Called, ReadsStdin: t.ReadsStdin,
		RunsCode: t.RunsCode, inline: t.inline, writes: t.writes, catalog: t.catalog, depth: t.depth,
		InputMap: definition.Inputs.AsMap(), OutputMap: t.OutputMap,
	}
}

// Callee returns the tool that one of its steps runs. It is nil only in a tool that has definition errors.
func (t *Tool) Callee(step definitions.Step) *Tool {
	return cmp.Or(t.Inline(step.Inline), t.Called[step.Tool])
}

// Inline returns the tool for a handler that is written in one of its steps.
func (t *Tool) Inline(definition *definitions.Tool) *Tool { return t.inline[definition] }

// InsteadID returns the tool to use where entities cannot be passed, or "".
func (t *Tool) InsteadID() string {
	if t.HasTwin() {
		return t.ID + twin.Suffix
	}
	return t.Instead
}

// FunctionName returns an ID as models and MCP clients know it.
func FunctionName(id string) string { return strings.ReplaceAll(id, ":", "__") }

// Alternative reads the tool that InsteadID names. It returns nil if there is none, or it is broken.
func (t *Tool) Alternative() *Tool {
	if target, err := t.catalog.Tool(t.InsteadID()); err == nil {
		return target
	}
	return nil
}

// Tested returns the tool that its tests call: its twin, if it has one.
func (t *Tool) Tested() *Tool {
	if other := t.Alternative(); other != nil && other.Original.ID == t.ID {
		return other
	}
	return t
}

// NeedsEntity reports whether no inputs pass without an entity among them.
func (t *Tool) NeedsEntity() bool { return slices.ContainsFunc(t.Inputs, needsEntity) }

func needsEntity(v *definitions.Value) bool {
	switch {
	case !v.Required():
		return false
	case v.Items != nil:
		return v.Count.Min != "" && v.Count.Min != "0" && needsEntity(v.Items)
	}
	return v.IsEntity() || slices.ContainsFunc(v.Properties, needsEntity)
}

// Narrow returns the inputs as exactly as those given so far allow. With an error, it still returns them all.
func (t *Tool) Narrow(ctx context.Context, access entities.Access, given map[string]any) (definitions.Values, error) {
	inputs := t.Inputs
	if t.IsTwin() {
		inputs = twin.Narrow(access, t.Original.Inputs, given)
	}
	if t.Handler.Narrow == nil {
		return inputs, nil
	}
	return t.Handler.Narrow(ctx, access, inputs, given)
}

// EntityTypes returns the types that an account may name in an input that takes any, or nil.
func (t *Tool) EntityTypes(access entities.Access, input string) (ids []string) {
	entity := twin.EntityOf(t.Original.Inputs, validation.Path{input})
	takesAny := t.IsTwin() && entity != nil && entity.Leaf().EntityType == "" || t.IsEntityTool()
	if !takesAny || !strings.HasSuffix(input, "_type_id") {
		return nil
	}
	for _, id := range access.Allowed(cmp.Or(t.Permission.Verb, entities.View)) {
		entityType, err := access.Type(id)
		writes := t.IsEntityTool() && t.Permission.Verb != entities.View
		if err == nil && (entityType.Writable || !writes) && (access.MayView(id) || !t.IsTwin()) {
			ids = append(ids, id)
		}
	}
	return ids
}

// IsCurrent reports whether reading the tool again is sure to give the same.
func (t *Tool) IsCurrent() bool {
	if definitions.Provider(t.ID) == definitions.BuiltinProvider {
		return true
	}
	standsAlone := t.Query != nil && !t.IsTwin() && t.Instead == "" && !t.TakesEntities() && !t.Outputs.Contains((*definitions.Value).IsEntity)
	return standsAlone && t.catalog.goTool(t.ID) == nil && t.catalog.Files.IsUnchanged(t.Tool)
}
