//go:build unix

package cmd

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// mcpClient speaks the protocol by hand, so that it sees every byte that the server writes.
type mcpClient struct {
	*testing.T
	server *exec.Cmd
	in     io.WriteCloser
	out    *bufio.Reader
	lastID int
}

type mcpResult struct {
	IsError           bool
	StructuredContent json.RawMessage
	Content           []struct{ Text string }
	RequestState      string
	InputRequests     map[string]struct{ Params struct{ Message string } }
	Tools             []struct {
		Name         string
		OutputSchema json.RawMessage
		Annotations  struct{ ReadOnlyHint, IdempotentHint, DestructiveHint bool }
	}
}

func (r mcpResult) text() string { return fmt.Sprint(r.Content) }

// startServer makes no handshake, as revision 2026-07-28 has none.
func startServer(t *testing.T, root string, command ...string) *mcpClient {
	c := &mcpClient{T: t, server: exec.Command(command[0], command[1:]...)}
	c.server.Dir = root
	c.in, _ = c.server.StdinPipe()
	out, _ := c.server.StdoutPipe()
	c.out = bufio.NewReader(out)
	must(t, c.server.Start())
	t.Cleanup(func() { _, _ = c.in.Close(), c.server.Wait() })
	return c
}

// startMCP returns a client of revision 2025-06-18 that cannot ask a person.
func startMCP(t *testing.T, root string, command ...string) *mcpClient {
	c := startServer(t, root, command...)
	c.initialize("{}")
	return c
}

func (c *mcpClient) initialize(capabilities string) {
	c.await(c.send("initialize", `{"protocolVersion":"2025-06-18","capabilities":`+capabilities+`,"clientInfo":{"name":"test","version":"1"}}`))
	c.notify("initialized", "{}")
}

func (c *mcpClient) send(method, params string) int {
	c.lastID++
	_, _ = fmt.Fprintf(c.in, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", c.lastID, method, params)
	return c.lastID
}

func (c *mcpClient) notify(name, params string) {
	_, _ = fmt.Fprintf(c.in, `{"jsonrpc":"2.0","method":"notifications/%s","params":%s}`+"\n", name, params)
}

// next returns the next line from the server that holds this text.
func (c *mcpClient) next(text string) string {
	c.Helper()
	for {
		line, _ := c.out.ReadString('\n')
		if !json.Valid([]byte(line)) {
			c.Fatalf("the server wrote %q", line)
		}
		if strings.Contains(line, text) {
			return line
		}
	}
}

func (c *mcpClient) await(id int) mcpResult {
	c.Helper()
	var reply struct {
		Result mcpResult
		Error  any
	}
	must(c, json.Unmarshal([]byte(c.next(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,`, id))), &reply))
	reply.Result.IsError = reply.Result.IsError || reply.Error != nil
	return reply.Result
}

func (c *mcpClient) start(tool, arguments string) int {
	return c.send("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, arguments))
}

func (c *mcpClient) call(tool, arguments string) mcpResult { return c.await(c.start(tool, arguments)) }

func (c *mcpClient) tools() []string {
	var names []string
	for _, tool := range c.await(c.send("tools/list", "{}")).Tools {
		names = append(names, tool.Name)
	}
	return names
}

// handle returns the handle that is one of the result's outputs.
func (c *mcpClient) handle(result mcpResult, output string) string {
	c.Helper()
	var outputs map[string]any
	_ = json.Unmarshal(result.StructuredContent, &outputs)
	handle, ok := outputs[output].(string)
	if !ok {
		c.Fatalf("no %s in %s", output, result.text())
	}
	return handle
}

// runTypeScriptClient runs a script in testdata/mcp-client, which prints only "ok" if all is well.
func runTypeScriptClient(t *testing.T, script string, args ...string) {
	if _, err := os.Stat("../testdata/mcp-client/node_modules"); err != nil {
		t.Skip("needs Node.js, and `npm ci` in testdata/mcp-client")
	}
	out, err := exec.CommandContext(t.Context(), "node", append([]string{"../testdata/mcp-client/" + script}, args...)...).CombinedOutput()
	if err != nil || string(out) != "ok\n" {
		t.Errorf("%v: %s", err, out)
	}
}
