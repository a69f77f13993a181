// Package connector offers a project's tools to a language model as functions. It calls no model itself: give
// Functions to yours, and pass each call that it makes to Call.
package connector

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/runner"
	"toolctl/runner/handler"
	"toolctl/validation"
)

// Connector serves one account. It is safe for concurrent use.
type Connector struct {
	project *runner.Project
	caller  runner.Caller
	options Options
	called  sync.Map // a function's name to its offer, so that its schemas are compiled once
}

type offer struct {
	tool        *runner.Tool
	description *runner.Description
}

// Options say what a connector offers, and as whom.
type Options struct {
	Account runner.Account
	// Tools are the IDs to offer, in which a trailing * matches any ending. With none, the project's `mcp.tools`
	// apply, and with none there, only the tools that do not modify are offered. Those that take raw SQL must be named in full.
	Tools []string
	// Invoker is the name that tools see. Default: ai_connector.
	Invoker string
	// Stderr receives what tools print there. It must be safe for concurrent use; nil discards it.
	Stderr io.Writer

	// Approve asks a person about a call, as in a runner.Request. It gets the calls that the project's `mcp.approve`
	// covers, and every destructive one. With no function, a call that `mcp.approve` covers is refused by CannotAsk.
	Approve func(ctx context.Context, proposal *runner.Proposal) error
	// Program and Flags go into the command that is suggested for a person, as in a runner.Caller.
	Program string
	Flags   []string
}

// New returns a connector, or a *runner.Refusal if the account cannot be used.
func New(project *runner.Project, options Options) (*Connector, error) {
	if _, err := project.Entities(options.Account); err != nil {
		return nil, err
	}
	invoker := runner.Invoker{Name: cmp.Or(options.Invoker, "ai_connector"), Capabilities: []runner.Capability{runner.EntitiesAsHandles}}
	if len(options.Tools) == 0 {
		options.Tools = project.AgentTools()
	}
	caller := runner.Caller{Invoker: invoker, Account: options.Account, Program: options.Program, Flags: options.Flags}
	c := &Connector{project: project, caller: caller, options: options}
	return c, nil
}

func (c *Connector) chosen(id string, operation definitions.Operation) bool {
	if runner.TakesRawSQL(id) {
		return slices.Contains(c.options.Tools, id)
	} else if c.options.Tools == nil {
		return !operation.Modifies()
	}
	return slices.ContainsFunc(c.options.Tools, func(pattern string) bool { return definitions.Matches(pattern, id) })
}

// Reply is the answer to a call. As JSON it is what `toolctl run --json` prints, with `input_schema` added where
// the model can correct its arguments.
type Reply struct {
	Result      *runner.Result  // nil unless the call succeeded
	Err         error           // a *runner.Refusal or a *handler.Failure
	InputSchema json.RawMessage // set when Err is of the category input, and other arguments may work
}

// MarshalJSON writes the reply for the model.
func (r Reply) MarshalJSON() ([]byte, error) {
	report := runner.Report(r.Result, r.Err)
	if r.InputSchema != nil {
		report.Add("input_schema", r.InputSchema)
	}
	return report.MarshalJSON()
}

// Call runs the function of that name, reading its manifest afresh. Arguments are a JSON object, or empty.
func (c *Connector) Call(ctx context.Context, name string, arguments []byte) Reply {
	tool, description, err := c.offered(name)
	if err != nil {
		return Reply{Err: err}
	}
	var reply Reply
	if inputs, err := readArguments(arguments); err != nil {
		reply.Err = runner.Refuse(runner.InvalidOption, "The arguments cannot be read: %w.", err)
	} else {
		reply.Result, reply.Err = c.run(ctx, tool, validation.Object{Members: inputs, Text: arguments})
	}
	refusal, refused := reply.Err.(*runner.Refusal)
	if notApproved := refused && refusal.Type == runner.ConfirmationRequired; !notApproved && handler.CategoryOf(reply.Err) == handler.Input {
		reply.InputSchema = parameters(description, renamer(c.isOffered))
	}
	if refused && refusal.Instead != nil {
		c.steer(refusal)
	}
	return reply
}

// reasonInput is the one that every tool which modifies has, where the policy needs a reason.
const reasonInput = "_reason"

func (c *Connector) run(ctx context.Context, tool *runner.Tool, inputs validation.Object) (*runner.Result, error) {
	request := runner.Request{
		Caller: c.caller, Arguments: []validation.Argument{inputs}, Streams: handler.Streams{Stderr: c.options.Stderr}, MaxResult: c.project.AgentMaxResult(),
	}
	request.FindTool = func(name string) (*runner.Tool, error) {
		tool, _, err := c.offered(name)
		return tool, err
	}
	if tool.NeedsReason() {
		if request.Reason, _ = inputs.Members[reasonInput].(string); strings.TrimSpace(request.Reason) == "" {
			return nil, runner.Refuse(runner.InvalidOption, "The policy needs a reason for each change. Give one as text, in the input %s.", reasonInput)
		} else if tool.Inputs.Get(reasonInput) == nil {
			delete(inputs.Members, reasonInput)
		}
	}
	return tool.Run(ctx, c.withApproval(request))
}

// offered says the same of a tool that is missing as of one that is not offered.
func (c *Connector) offered(name string) (*runner.Tool, *runner.Description, error) {
	if known, ok := c.called.Load(name); ok && known.(offer).tool.IsCurrent() {
		return known.(offer).tool, known.(offer).description, nil
	}
	id := toolID(name)
	notFound := runner.Refuse(runner.ToolNotFound, "Tool '%s' not found.", name)
	tool, err := c.project.Tool(id)
	if refusal, ok := err.(*runner.Refusal); ok && refusal.Type != runner.ToolNotFound && c.chosen(id, definitions.Read) {
		return nil, nil, err
	}
	if err != nil || runner.FunctionName(id) != name || !c.chosen(id, tool.Operation) {
		return nil, nil, notFound
	}
	description, err := tool.Describe(c.caller)
	if err == nil && !description.Allowed {
		err = notFound
	}
	if err == nil {
		c.called.Store(name, offer{tool, description})
	}
	return tool, description, err
}

func (c *Connector) isOffered(id string) bool {
	_, _, err := c.offered(runner.FunctionName(id))
	return err == nil
}

// toolID works from the end, as a part of an ID may end with _ but never start with one.
func toolID(name string) string {
	if i := strings.LastIndex(name, "__"); i >= 0 {
		return toolID(name[:i]) + ":" + name[i+2:]
	}
	return name
}

// steer swaps the line for a shell, which a model cannot use, for the name of a function that it can call.
func (c *Connector) steer(refusal *runner.Refusal) {
	target := refusal.Instead.Tool
	refusal.Instead, refusal.Hint = nil, "Pass a handle that another tool returned."
	if c.isOffered(target) {
		refusal.Hint = "Pass a handle that another tool returned, or call " + runner.FunctionName(target) + ", which takes a type and an ID."
	}
}

func readArguments(arguments []byte) (validation.Members, error) {
	if len(arguments) > definitions.MaxInputBytes {
		return nil, definitions.ErrTooLarge
	}
	if len(bytes.TrimSpace(arguments)) == 0 {
		return nil, nil
	}
	value, err := jsonvalue.Parse(arguments)
	members, isObject := value.(map[string]any)
	if err == nil && !isObject && value != nil {
		err = errors.New("they must be a JSON object")
	}
	return members, err
}
