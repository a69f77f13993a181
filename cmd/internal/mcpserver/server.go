// Package mcpserver puts a connector's functions on the Model Context Protocol.
package mcpserver

import (
	"context"
	"encoding/json"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"toolctl/definitions"
	"toolctl/runner"
	"toolctl/runner/connector"
	"toolctl/runner/handler"
)

// Invoker is the name that tools see.
const Invoker = "mcp_server"

const instructions = `Tools pass content entities as handles, written handle:<uuid>. Take a handle from one tool's result and ` +
	`give it to another as it is. A handle holds a snapshot: a change to it is not stored until it is saved. ` +
	`A tool whose name ends in _by_id takes an entity's type and ID instead.`

type server struct {
	*mcp.Server
	connector *connector.Connector
	life      context.Context // ends every call, with its cause
	calls     sync.RWMutex    // held for reading by each call, so that Serve can wait for them all

	mutex     sync.Mutex
	published map[string]string // each tool's name, and its definition as JSON
}

// Serve answers one client until its input or ctx ends, and returns when every tool that it started has stopped.
func Serve(ctx context.Context, c *connector.Connector, name, version string, in io.Reader, out io.Writer) error {
	life, end := context.WithCancel(ctx)
	s := &server{connector: c, life: life, Server: mcp.NewServer(&mcp.Implementation{Name: name, Version: version}, &mcp.ServerOptions{
		Instructions: instructions, Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{ListChanged: true}},
	})}
	s.publish()
	s.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if method == "tools/list" {
				s.publish()
			}
			return next(ctx, method, request)
		}
	})
	// The SDK ends the session on a line past its limit, so that is set well above the one that refuses a call.
	err := s.Run(ctx, &mcp.IOTransport{Reader: io.NopCloser(in), Writer: unclosed{out}, MaxLineLength: 16 * definitions.MaxInputBytes})
	end()
	s.calls.Lock()
	defer s.calls.Unlock()
	return err
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

// publish brings the server's tools up to date with the manifests. It touches only what changed, since each
// change makes the client list the tools again.
func (s *server) publish() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	current := map[string]string{}
	for _, function := range s.connector.Functions() {
		tool := describe(function)
		if current[tool.Name] = definitions.JSON(tool); current[tool.Name] != s.published[tool.Name] {
			s.AddTool(tool, s.call)
		}
	}
	for name := range s.published {
		if current[name] == "" {
			s.RemoveTools(name)
		}
	}
	s.published = current
}

func describe(function connector.Function) *mcp.Tool {
	harmless := !function.Tool.Operation.Modifies()
	return &mcp.Tool{
		Name: function.Name, Title: function.Tool.Label, Description: function.Description,
		InputSchema: function.Parameters, OutputSchema: json.RawMessage(definitions.JSON(function.Tool.OutputSchema())),
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: harmless, IdempotentHint: harmless, DestructiveHint: &function.Tool.NeedsConfirmation},
	}
}

// call takes raw arguments and gives raw outputs, which the SDK passes on with their digits intact.
func (s *server) call(cancelled context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	s.calls.RLock()
	defer s.calls.RUnlock()
	ctx, cancel := context.WithCancel(s.life)
	defer cancel()
	defer context.AfterFunc(cancelled, cancel)()

	reply := s.connector.Call(ctx, request.Params.Name, request.Params.Arguments)
	result := &mcp.CallToolResult{IsError: reply.Err != nil}
	say := func(text string) {
		if text != "" {
			result.Content = append(result.Content, &mcp.TextContent{Text: text})
		}
	}
	var stdout *string
	var run string
	if reply.Err == nil {
		outputs := definitions.JSON(reply.Result.Shown())
		result.StructuredContent, stdout = json.RawMessage(outputs), reply.Result.Stdout
		run = reply.Result.Recorded.Run
		say(reply.Result.Message)
		if len(reply.Result.Outputs) > 0 {
			say(outputs) // for clients that read only text, as the protocol advises
		}
	} else {
		say(reply.Err.Error())
	}
	switch err := reply.Err.(type) {
	case *runner.Refusal:
		say(err.Hint)
	case *handler.Failure:
		stdout, run = err.Stdout, err.Recorded.Run
		if err.RolledBack {
			say("Nothing was changed.")
		}
	}
	if stdout != nil {
		say(*stdout)
	}
	if run != "" {
		say("Recorded in the history as run " + run + ".")
	}
	if reply.InputSchema != nil {
		say("The input schema is: " + string(reply.InputSchema))
	}
	return result, nil
}
