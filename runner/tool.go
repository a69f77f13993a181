package runner

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/runner/internal/catalog"
	"toolctl/runner/internal/policy"
	"toolctl/runner/internal/toolbelt"
	"toolctl/validation"
)

// Tool is a tool that has been read and found sound. It can run any number of times, concurrently too, without
// reading its manifest again.
type Tool struct {
	*definitions.Tool

	project *Project
	tool    *catalog.Tool
}

// Tool reads the tool of that ID. The error is a *Refusal.
func (p *Project) Tool(id string) (*Tool, error) {
	tool, err := p.catalog.Tool(id)
	if errors.Is(err, fs.ErrNotExist) {
		refusal := Refuse(ToolNotFound, "Tool '%s' not found.", id)
		refusal.Hint = p.catalog.Suggest(id)
		return nil, refusal
	} else if err != nil {
		return nil, refuse(err)
	}
	return &Tool{tool.Tool, p, tool}, nil
}

// Find is Tool, but a built-in one needs no tool_belt: before its name.
func (p *Project) Find(name string) (*Tool, error) {
	tool, err := p.Tool(name)
	if refusal, refused := err.(*Refusal); refused && refusal.Type == ToolNotFound {
		if builtin, err := p.Tool(definitions.BuiltinProvider + ":" + name); err == nil {
			return builtin, nil
		}
	}
	return tool, err
}

// IsCurrent reports whether reading the tool again is sure to give the same. It compares the manifest's text, which
// takes far less time. For a tool that depends on other files it is false.
func (t *Tool) IsCurrent() bool { return t.tool.IsCurrent() }

// Tools reads every sound tool, twins included, in order of ID.
func (p *Project) Tools() (tools []*Tool) {
	for _, tool := range p.catalog.Tools() {
		tools = append(tools, &Tool{tool.Tool, p, tool})
	}
	return tools
}

// WatchTools calls changed within about a second of a manifest being added, edited or removed, until ctx ends.
func (p *Project) WatchTools(ctx context.Context, changed func()) {
	last := p.catalog.ManifestsVersion()
	go func() {
		for tick := time.Tick(time.Second); ctx.Err() == nil; <-tick {
			if version := p.catalog.ManifestsVersion(); version != last {
				last = version
				changed()
			}
		}
	}()
}

// FunctionName returns the name that models and MCP clients know a tool by, since theirs may hold no colon.
func FunctionName(id string) string { return catalog.FunctionName(id) }

// TakesRawSQL reports whether an ID is that of a built-in tool which runs any SQL, and so sees hidden columns.
func TakesRawSQL(id string) bool {
	tool := toolbelt.Find(id)
	return tool != nil && tool.Handler.RawSQL != nil
}

// LooksLikeRead reports whether SQL is for tool_belt:sql_query rather than sql_execute. The source may be "" if there is only one.
func (p *Project) LooksLikeRead(source, sql string) bool {
	script, err := toolbelt.ReadScript(p.catalog.Registry, map[string]any{toolbelt.SourceInput: source, toolbelt.SQLInput: sql})
	return err == nil && script.LooksLikeRead()
}

// Run reads a tool and runs it once. The error is a *Refusal if nothing was done, and otherwise a *handler.Failure.
func (p *Project) Run(ctx context.Context, id string, request Request) (*Result, error) {
	tool, err := p.Tool(id)
	if err != nil {
		return nil, err
	}
	return tool.Run(ctx, request)
}

// Run makes one call. The error is a *Refusal if nothing was done, and otherwise a *handler.Failure.
func (t *Tool) Run(ctx context.Context, request Request) (*Result, error) {
	c := t.newCall(request)
	result, err := c.run(ctx)
	if err == nil && c.Plan != "" {
		if err := c.writePlan(result.Preview); err != nil {
			return nil, c.classify(ctx, err)
		}
	}
	return result, err
}

// Admit makes the checks that do not depend on the inputs: the account, the permission and the requirements. The error is
// a *Refusal.
func (t *Tool) Admit(ctx context.Context, request Request) error {
	c := t.newCall(request)
	return c.classify(ctx, c.admitAny())
}

// StreamedOutput returns the output that the tool could give to a RowStream, or "".
func (t *Tool) StreamedOutput() string { return t.tool.Handler.Rows }

// FieldsInput returns the input in which a built-in tool takes values by the names of their fields, or "".
func (t *Tool) FieldsInput() string {
	if input := t.Inputs.Get(t.tool.Handler.FieldsInput); input != nil {
		return input.Name
	}
	return ""
}

func (t *Tool) newCall(request Request) *call {
	request.Preview = request.Preview || request.Plan != ""
	return &call{Request: request, project: t.project, tool: t.tool, shared: &sharedState{meter: policy.NewMeter(t.project.catalog.Files.Settings.Policy)}}
}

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
func (s Summary) Document() jsonvalue.Object {
	var requirements, document jsonvalue.Object
	requirements.Add("met", s.Unmet == "")
	requirements.Add("message", jsonvalue.NullIfEmpty(s.Unmet))
	document.Add("id", s.ID)
	document.Add("label", s.Label)
	document.Add("description", s.Description)
	document.Add("operation", jsonvalue.NullIfEmpty(string(s.Operation)))
	document.Add("destructive", s.Destructive)
	document.Add("provider", definitions.Provider(s.ID))
	document.Add("requirements", requirements)
	document.Add("runnable", s.Runnable)
	document.Add("instead", jsonvalue.NullIfEmpty(s.Instead))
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
	NeedsReason       bool
	// Overwrites says that it is a built-in tool which may replace or delete what is stored, and not only add to it.
	Overwrites bool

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
		DeclaresOutputs: t.DeclaresOutputs(), NeedsConfirmation: t.NeedsConfirmation(), NeedsReason: t.NeedsReason(),
		Overwrites:  t.Operation.Modifies() && definitions.Provider(t.ID) == definitions.BuiltinProvider && t.ID != toolbelt.CreateID,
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
func (d *Description) InputSchema() jsonvalue.Object {
	return validation.Schema(d.Inputs.AsMap(), d.inputView)
}

// OutputSchema returns the JSON Schema of the tool's outputs, as one object.
func (d *Description) OutputSchema() jsonvalue.Object {
	return validation.Schema(d.Outputs.AsMap(), d.outputView)
}

// Document returns the description as `toolctl describe --json` prints it.
func (d *Description) Document() jsonvalue.Object {
	document := d.Summary.Document()
	document.Add("permission", d.Permission)
	document.Add("inputs", describeValues(d.Inputs, true))
	document.Add("outputs", describeValues(d.Outputs, false))
	document.Add("input_schema", d.InputSchema())
	document.Add("output_schema", d.OutputSchema().Map()["properties"])
	document.Add("example", d.Example())
	return document
}

func describeValues(values definitions.Values, areInputs bool) jsonvalue.Object {
	var described jsonvalue.Object
	for _, v := range values {
		var value jsonvalue.Object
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
