package runner

import (
	"toolctl/definitions"
	"toolctl/validation"
)

// Summary is what a listing says of a tool.
type Summary struct {
	ID          string
	Label       string
	Description string
	Operation   definitions.Operation // empty if the manifest is broken
	Destructive bool
	Original    string // for a twin, the tool that it loads entities for
	Runnable    bool   // a caller that cannot pass entities can run it
	Instead     string // the tool that takes its entities by type and ID
	Unmet       string // what keeps it from running here: a requirement, or a definition error
	Allowed     bool   // the account holds its permission
}

// Document returns the summary as `toolctl list --json` prints it.
func (s Summary) Document() definitions.Object {
	var requirements, document definitions.Object
	requirements.Add("met", s.Unmet == "")
	requirements.Add("message", definitions.NullIfEmpty(s.Unmet))
	document.Add("id", s.ID)
	document.Add("label", s.Label)
	document.Add("description", s.Description)
	document.Add("operation", definitions.NullIfEmpty(string(s.Operation)))
	document.Add("destructive", s.Destructive)
	document.Add("provider", definitions.Provider(s.ID))
	document.Add("requirements", requirements)
	document.Add("runnable", s.Runnable)
	document.Add("instead", definitions.NullIfEmpty(s.Instead))
	document.Add("allowed", s.Allowed)
	return document
}

// List returns the tools whose ID starts with prefix, twins and broken manifests among them, sorted by ID.
func (p *Project) List(as Account, prefix string) ([]Summary, error) {
	access, err := p.access(as)
	if err != nil {
		return nil, err
	}
	listed := p.catalog.List(access, prefix)
	summaries := make([]Summary, len(listed))
	for i, summary := range listed {
		summaries[i] = Summary(summary)
	}
	return summaries, nil
}

// Description is all that a caller can learn of a tool without running it.
type Description struct {
	Summary
	Permission        string
	Inputs, Outputs   definitions.Values
	DeclaresOutputs   bool // see Result.HasOutputs
	NeedsConfirmation bool

	example               func() string
	entityTypes           func(input string) []string
	inputView, outputView validation.View
}

// Describe describes the tool as one caller sees it. The error is a *Refusal.
func (t *Tool) Describe(caller Caller) (*Description, error) {
	access, err := t.project.access(caller.Account)
	if err != nil {
		return nil, err
	}
	invoker, handles := caller.Invoker.Name, caller.Invoker.Can(EntitiesAsHandles)
	return &Description{
		Summary: Summary(t.tool.Summary(access)), Permission: t.tool.Permission.String(), Inputs: t.Inputs, Outputs: t.Outputs,
		DeclaresOutputs: t.DeclaresOutputs(), NeedsConfirmation: t.NeedsConfirmation(),
		example:     func() string { return caller.shell(access).Example(t.tool) },
		entityTypes: func(input string) []string { return t.tool.EntityTypes(access, input) },
		inputView:   t.tool.View(invoker, handles, false), outputView: t.tool.View(invoker, handles, true),
	}, nil
}

// Example returns a command line that passes validation.
func (d *Description) Example() string { return d.example() }

// EntityTypes returns the types that the account may name in an input. It is nil for an input that takes no type,
// or only one.
func (d *Description) EntityTypes(input string) []string { return d.entityTypes(input) }

// InputSchema returns the JSON Schema that the tool's inputs are checked against.
func (d *Description) InputSchema() definitions.Object {
	return validation.Schema(d.Inputs.AsMap(), d.inputView)
}

// OutputSchema returns the JSON Schema of the tool's outputs, as one object.
func (d *Description) OutputSchema() definitions.Object {
	return validation.Schema(d.Outputs.AsMap(), d.outputView)
}

// Document returns the description as `toolctl describe --json` prints it.
func (d *Description) Document() definitions.Object {
	document := d.Summary.Document()
	document.Add("permission", d.Permission)
	document.Add("inputs", describeValues(d.Inputs, true))
	document.Add("outputs", describeValues(d.Outputs, false))
	document.Add("input_schema", d.InputSchema())
	document.Add("output_schema", d.OutputSchema().Map()["properties"])
	document.Add("example", d.Example())
	return document
}

func describeValues(values definitions.Values, areInputs bool) definitions.Object {
	var described definitions.Object
	for _, v := range values {
		var value definitions.Object
		value.Add("type", v.TypeName())
		value.Add("label", v.Label)
		value.Add("description", v.Description)
		value.Add("required", !v.Optional)
		value.Add("multiple", v.Multiple)
		if areInputs {
			value.Add("locked", v.Locked)
		}
		described.Add(v.Name, value)
	}
	return described
}
