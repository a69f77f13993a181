//go:build unix

package cmd

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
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
	Tools             []struct {
		Name        string
		Annotations struct{ ReadOnlyHint, IdempotentHint, DestructiveHint bool }
	}
}

func (r mcpResult) text() string { return fmt.Sprint(r.Content) }

func startMCP(t *testing.T, root string, command ...string) *mcpClient {
	c := &mcpClient{T: t, server: exec.Command(command[0], command[1:]...)}
	c.server.Dir = root
	c.in, _ = c.server.StdinPipe()
	out, _ := c.server.StdoutPipe()
	c.out = bufio.NewReader(out)
	must(t, c.server.Start())
	t.Cleanup(func() { _, _ = c.in.Close(), c.server.Wait() })
	c.await(c.send("initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}`))
	c.notify("initialized", "{}")
	return c
}

func (c *mcpClient) send(method, params string) int {
	c.lastID++
	_, _ = fmt.Fprintf(c.in, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", c.lastID, method, params)
	return c.lastID
}

func (c *mcpClient) notify(name, params string) {
	_, _ = fmt.Fprintf(c.in, `{"jsonrpc":"2.0","method":"notifications/%s","params":%s}`+"\n", name, params)
}

func (c *mcpClient) await(id int) mcpResult {
	c.Helper()
	for {
		var reply struct {
			ID     int
			Result mcpResult
			Error  any
		}
		line, _ := c.out.ReadBytes('\n')
		if err := json.Unmarshal(line, &reply); err != nil {
			c.Fatalf("the server wrote %q", line)
		}
		reply.Result.IsError = reply.Result.IsError || reply.Error != nil
		if reply.ID == id {
			return reply.Result
		}
	}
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

func TestMCPResults(t *testing.T) {
	t.Parallel()
	const values = "{n: {type: integer}, list: {type: list}, map: {type: map}}"
	c := startMCP(t, newProject(t, map[string]string{
		"tools/echo.yaml":   readTool + "inputs: " + values + "\noutputs: " + values + "\nrun: {command: [cat], stdin: json}",
		"tools/noisy.yaml":  readTool + `run: {script: "echo out; echo private >&2; exit 3"}`,
		"tools/login.yaml":  readTool + "inputs: {key: {type: string, secret: true}}\n" + `run: {script: 'echo "bad $INPUT_KEY" >&2; exit 2', exit: {2: input}}`,
		"tools/filter.yaml": readTool + "run: {command: [cat], stdin: inherit}",
		"tools/broken.yaml": "description: [",
	}), "toolctl", "mcp")

	const exact = `{"n":9007199254740993,"list":[],"map":{}}`
	if got := c.call("echo", exact); string(got.StructuredContent) != exact {
		t.Errorf("%s came back as %s %s", exact, got.StructuredContent, got.text())
	}
	for _, e := range []struct{ tool, arguments, says, hides string }{
		{"echo", `{"n":"x"}`, `"additionalProperties":false`, "#/"},
		{"echo", `{"n":"` + strings.Repeat("1", 17<<20) + `"}`, "16 MiB", "#/"},
		{"noisy", "{}", "status 3.} {out", "private"},
		{"noisy", "{}", "status 3", "schema"},
		{"login", `{"key":"hunter2"}`, "bad ***", "hunter2"},
		{"filter", "{}", "standard input", "#/"},
		{"word_count", `{"node":1}`, "call word_count_by_id", "invoker"},
	} {
		if got := c.call(e.tool, e.arguments); !got.IsError || !strings.Contains(got.text(), e.says) || strings.Contains(got.text(), e.hides) {
			t.Errorf("%s: want an error with %q and no %q, got %v", e.tool, e.says, e.hides, got)
		}
	}
}

func TestMCPOffersWhatIsChosenAndAllowed(t *testing.T) {
	t.Parallel()
	const writes = "description: d\noperation: write\ndestructive: true\nrun: {command: [touch, written]}"
	root := newProject(t, map[string]string{
		"toolctl.yaml":         `{roles: {anonymous: ["run blog:*"]}, mcp: {tools: ["blog:w*", greet]}}`,
		"tools/blog/wipe.yaml": writes,
		"tools/blog/read.yaml": readTool + "run: {command: [echo]}",
	})
	c := startMCP(t, root, "toolctl", "mcp")
	if got := c.tools(); !slices.Equal(got, []string{"blog__wipe"}) || c.call("blog__wipe", "{}").IsError || !c.call("blog__read", "{}").IsError {
		t.Errorf("the setting offers %v", got)
	}
	if got := startMCP(t, root, "toolctl", "mcp", "--uid=1", "--tools=greet,blog:r*").tools(); !slices.Equal(got, []string{"blog__read", "greet"}) {
		t.Errorf("the flag offers %v", got)
	}

	// A tool that comes to modify is no longer offered by default, even to a client that listed it before.
	writeFile(t, filepath.Join(root, "toolctl.yaml"), "")
	c = startMCP(t, root, "toolctl", "mcp")
	writeFile(t, filepath.Join(root, "tools/blog/read.yaml"), writes)
	if !c.call("blog__read", "{}").IsError || slices.Contains(c.tools(), "blog__read") {
		t.Error("an edited manifest was not read again")
	}
}

func TestMCPHintsFollowTheManifest(t *testing.T) {
	t.Parallel()
	c := startMCP(t, newProject(t, nil), "toolctl", "mcp", "--tools=greet,tool_belt:entity_create,tool_belt:entity_delete")
	const want = "[{greet {true true false}} {tool_belt__entity_create {false false false}} {tool_belt__entity_delete {false false true}}]"
	if got := fmt.Sprint(c.await(c.send("tools/list", "{}")).Tools); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestMCPCallsRunTogetherAndEndWithTheirChildren(t *testing.T) {
	for name, end := range map[string]func(c *mcpClient, id int){
		"cancelled": func(c *mcpClient, id int) { c.notify("cancelled", fmt.Sprintf(`{"requestId":%d}`, id)) },
		"hung up":   func(c *mcpClient, _ int) { _ = c.in.Close() },
		"signalled": func(c *mcpClient, _ int) { _ = c.server.Process.Signal(syscall.SIGTERM) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			root := newProject(t, map[string]string{"tools/slow.yaml": readTool + `run: {script: "sleep 600 & echo $! > pid; wait"}`})
			c := startMCP(t, root, "toolctl", "mcp")
			id := c.start("slow", "{}")
			child := awaitPID(t, filepath.Join(root, "pid"))
			if got := c.call("greet", `{"name":"Ada"}`); got.IsError {
				t.Error(got.text())
			}
			end(c, id)
			eventually(t, "the tool's child to end", func() bool { return !isRunning(child) })
		})
	}
}

func TestTheTypeScriptSDKCanUseHandles(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat("../testdata/mcp-client/node_modules"); err != nil {
		t.Skip("needs Node.js, and `npm ci` in testdata/mcp-client")
	}
	if out, err := exec.Command("node", "../testdata/mcp-client/client.mjs", newProject(t, nil)).CombinedOutput(); err != nil || string(out) != "ok\n" {
		t.Errorf("%v: %s", err, out)
	}
}

func TestAnotherModuleBuildsItsOwnBinary(t *testing.T) {
	t.Parallel()
	checkout, err := filepath.Abs("..")
	must(t, err)
	module, root := t.TempDir(), newProject(t, nil)
	writeFile(t, filepath.Join(module, "main.go"), readFile(t, "../testdata/custom/main.go"))
	writeFile(t, filepath.Join(module, "go.sum"), readFile(t, "../go.sum"))
	writeFile(t, filepath.Join(module, "go.mod"), strings.Replace(readFile(t, "../go.mod"), "module toolctl", "module opsctl", 1)+
		fmt.Sprintf("\nrequire toolctl v0.0.0\nreplace toolctl => %q\n", checkout))
	if out, status := shell(t, module, "go build"); status != 0 {
		t.Fatal(out)
	}
	opsctl := filepath.Join(module, "opsctl")

	out, _ := shell(t, root, "PATH='"+module+"'; opsctl run tool_belt:entity_create entity_type_id=node bundle=page fields.title=hi; "+
		"opsctl run ops:shout node=1; opsctl run ops:shout_by_id node_id=1")
	wantText(t, out, "Try: opsctl run ops:shout_by_id node_id=1\n", "title: HI\n")
	wantText(t, string(startMCP(t, root, opsctl, "mcp").call("ops__shout_by_id", `{"node_id":"1"}`).StructuredContent), `{"title":"HI"}`)
}

func TestMCPCallsAreRecordedWithoutTheirHandles(t *testing.T) {
	t.Parallel()
	root := newProject(t, map[string]string{"toolctl.yaml": "history: true"})
	c := startMCP(t, root, "toolctl", "mcp", "--tools=tool_belt:*")
	created := c.call("tool_belt__entity_create", `{"entity_type_id":"node","bundle":"page","fields":{"title":"Hello"}}`)
	wantText(t, created.text(), "run 1")
	c.call("tool_belt__entity_save", strings.Replace(string(created.StructuredContent), "created_entity", "entity", 1))

	recorded, _ := shell(t, root, "toolctl history --json")
	wantText(t, recorded, `"invoker":"mcp_server"`, `"inputs":{"entity":{"entity_type":"node","id":"1"`)
	if strings.Contains(recorded, "handle:") {
		t.Errorf("a handle was recorded: %s", recorded)
	}
}
