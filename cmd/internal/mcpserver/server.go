// Package mcpserver puts a connector's functions on the Model Context Protocol.
package mcpserver

import (
	"context"
	"encoding/json"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/runner"
	"toolctl/runner/connector"
)

// invoker is the name that tools see.
const invoker = "mcp_server"

const instructions = `Tools pass content entities as handles, written handle:<uuid>. Take a handle from one tool's result and ` +
	`give it to another as it is. A handle holds a snapshot: a change to it is not stored until it is saved. ` +
	`A tool whose name ends in _by_id takes an entity's type and ID instead.`

// Server serves one client.
type Server struct {
	Connector *connector.Connector

	project *runner.Project
	sdk     *mcp.Server
	life    context.Context // ends every call, with its cause
	running sync.WaitGroup
	waiting sync.Map // the token of a question to the *call that waits for its answer

	mutex     sync.Mutex
	published map[string]string // each tool's name, and its definition as JSON
}

// New returns a server whose connector has these options, and asks for approval through the client.
func New(project *runner.Project, name, version string, options connector.Options) (*Server, error) {
	s := &Server{project: project, sdk: mcp.NewServer(&mcp.Implementation{Name: name, Version: version}, &mcp.ServerOptions{
		Instructions: instructions, Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{ListChanged: true}},
	})}
	s.sdk.AddReceivingMiddleware(s.publishFirst, s.explainFailedQuestion)
	options.Invoker = invoker
	if project.AgentApproval() != definitions.ApproveNone {
		options.Approve = s.approve
	}
	var err error
	s.Connector, err = connector.New(project, options)
	return s, err
}

// Serve answers the client until its input or ctx ends, and returns when every tool that it started has stopped.
func (s *Server) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	life, end := context.WithCancel(ctx)
	defer s.running.Wait()
	defer end()
	s.life = life
	s.project.WatchTools(life, s.publish)
	s.publish()
	return s.sdk.Run(ctx, newTransport(in, out, s.allowsBatches))
}

// allowsBatches reports whether the client has chosen a revision of the protocol that has them.
func (s *Server) allowsBatches() bool {
	for session := range s.sdk.Sessions() {
		if params := session.InitializeParams(); params != nil {
			return params.ProtocolVersion == "2024-11-05" || params.ProtocolVersion == "2025-03-26"
		}
	}
	return false
}

// publishFirst is for a client that lists or calls a tool before the watcher has seen its manifest.
func (s *Server) publishFirst(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if call, ok := request.(*mcp.CallToolRequest); method == "tools/list" || ok && call.Params != nil && !s.isPublished(call.Params.Name) {
			s.publish()
		}
		return next(ctx, method, request)
	}
}

func (s *Server) isPublished(name string) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.published[name] != ""
}

// publish brings the server's tools up to date with the manifests. It touches only what changed, since each
// change makes the client list the tools again.
func (s *Server) publish() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	current := map[string]string{}
	for _, function := range s.Connector.Functions() {
		tool := describe(function)
		if current[tool.Name] = jsonvalue.Encode(tool); current[tool.Name] != s.published[tool.Name] {
			s.sdk.AddTool(tool, s.handle)
		}
	}
	for name := range s.published {
		if current[name] == "" {
			s.sdk.RemoveTools(name)
		}
	}
	s.published = current
}

func describe(function connector.Function) *mcp.Tool {
	harmless := !function.Tool.Operation.Modifies()
	return &mcp.Tool{
		Name: function.Name, Title: function.Tool.Label, Description: function.Description,
		InputSchema: function.Parameters, OutputSchema: json.RawMessage(outputSchema(function.Tool)),
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: harmless, IdempotentHint: harmless, DestructiveHint: new(function.Tool.NeedsConfirmation || function.Tool.Overwrites)},
	}
}
