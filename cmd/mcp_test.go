//go:build unix

package cmd

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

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
		"toolctl.yaml":         `{roles: {anonymous: ["run blog:*"]}, mcp: {tools: ["blog:w*", greet], approve: none}}`,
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
	var hints strings.Builder
	for _, tool := range c.await(c.send("tools/list", "{}")).Tools {
		fmt.Fprintln(&hints, tool.Name, tool.Annotations)
	}
	wantText(t, hints.String(), "greet {true true false}\ntool_belt__entity_create {false false false}\ntool_belt__entity_delete {false false true}\n")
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
	runTypeScriptClient(t, "client.mjs", newProject(t, map[string]string{"toolctl.yaml": "mcp: {approve: none}"}))
}

func TestMCPToolWithoutOutputsHasStructuredContent(t *testing.T) {
	t.Parallel()
	c := startMCP(t, newProject(t, map[string]string{"tools/hello.yaml": readTool + "run: {command: [echo, hello]}"}), "toolctl", "mcp", "--tools=hello")
	wantText(t, string(c.call("hello", "{}").StructuredContent), `{"message":"Done.","stdout":"hello\n"}`)
	wantText(t, string(c.await(c.send("tools/list", "{}")).Tools[0].OutputSchema), `"required":["message"]`, `"stdout"`)
}

func TestMCPAnswersABadLineAndCarriesOn(t *testing.T) {
	t.Parallel()
	c := startMCP(t, newProject(t, nil), "toolctl", "mcp")
	for line, want := range map[string]string{
		"not json":                `"id":null,"error":{"code":-32700`,
		`{"jsonrpc":"2.0","id":7`: `"id":null,"error":{"code":-32700`,
		"\xff\xfe":                `"id":null,"error":{"code":-32700`,
		`{"id":"a"}`:              `"id":"a","error":{"code":-32600`,
		"42":                      `"id":null,"error":{"code":-32600`,
		"[]":                      `"id":null,"error":{"code":-32600`,
		`[{"jsonrpc":"2.0","id":99,"method":"ping"}]`: `"id":null,"error":{"code":-32600`,
	} {
		_, _ = fmt.Fprintf(c.in, "\r\n%s\r\n", line)
		wantText(t, c.next(`"error"`), want)
		wantText(t, c.call("greet", `{"name":"Ada"}`).text(), "Ada")
	}
}

func TestMCPTellsOfANewManifest(t *testing.T) {
	t.Parallel()
	root := newProject(t, nil)
	c := startMCP(t, root, "toolctl", "mcp")
	c.tools()
	writeFile(t, filepath.Join(root, "tools/called.yaml"), readTool+"run: {command: [echo, at once]}")
	wantText(t, c.call("called", "{}").text(), "at once")

	c = startMCP(t, root, "toolctl", "mcp")
	c.tools()
	writeFile(t, filepath.Join(root, "tools/later.yaml"), readTool+"run: {command: [echo]}")
	c.next("notifications/tools/list_changed")
	if !slices.Contains(c.tools(), "later") {
		t.Error("the new tool is not listed")
	}
}

func TestMCPListingNamesWhatCanBeUsed(t *testing.T) {
	t.Parallel()
	c := startMCP(t, newProject(t, map[string]string{
		"toolctl.yaml":         `{roles: {anonymous: [view node, view note, create note, run word_count]}, mcp: {tools: ["*"]}}`,
		"entities/note.yaml":   "fields: {text: {type: string}}",
		"entities/salary.yaml": "fields: {amount: {type: integer}}",
	}), "toolctl", "mcp")
	c.send("tools/list", "{}")
	listing := c.next(`"tools"`)
	wantText(t, listing, "One of: node, note.", "One of: note.", "tool_belt__entity_field_value_definitions", "Takes an entity's ID in place of its handle.")
	if strings.Contains(listing, "salary") || strings.Contains(listing, "tool_belt:") {
		t.Errorf("the listing names what cannot be used: %s", listing)
	}
}

func TestMCPLimitsTheResultsOfToolsThatDoNotModify(t *testing.T) {
	t.Parallel()
	db := newSQLite(t)
	const numbers = "with recursive n(i) as (select 1 union all select i + 1 from n) select i from n"
	db.exec(t, "create table items (id integer primary key, kind text); insert into items select i, 'a' from ("+numbers+" limit 500)")
	c := startMCP(t, newProject(t, map[string]string{
		"toolctl.yaml":       `{sources: {db: {url: "` + db.url + `"}}, mcp: {tools: ["*"], max_result: 2KiB}}`,
		"entities/item.yaml": "{source: db, table: items}",
		// Neither of these would ever end by itself.
		"tools/rows.yaml":   readTool + "outputs: {rows: {type: map, multiple: true}}\nrun: {source: db, rows: rows, sql: '" + numbers + "'}",
		"tools/prints.yaml": readTool + "run: {command: [yes]}",
		"tools/writes.yaml": writeTool + "run: {command: [seq, '2000']}",
		"tools/counts.yaml": readTool + "outputs: {first: {type: integer}}\nrun:\n" +
			"  steps: [{name: all, tool: 'tool_belt:entity_list', with: {entity_type_id: item, amount: 0}}]\n  outputs: {first: '{{steps.all.results.0.id}}'}",
	}), "toolctl", "mcp")

	for _, e := range []struct{ tool, arguments, advice string }{
		{"tool_belt__entity_list", `{"entity_type_id":"item","amount":0}`, "smaller `amount`"},
		{"tool_belt__entity_load_by_property", `{"entity_type_id":"item","property_name":"kind","property_value":"a","limit":0}`, "smaller `limit`"},
		{"rows", "{}", "select less"},
		{"prints", "{}", "select less"},
	} {
		wantText(t, c.call(e.tool, e.arguments).text(), "larger than the limit of 2.0 KiB", e.advice, "The input schema is")
	}
	wantText(t, c.call("tool_belt__entity_list", `{"entity_type_id":"item","amount":5}`).text(), "Found 5 entities")
	wantText(t, c.call("writes", "{}").text(), "\n2000\n")
	wantText(t, string(c.call("counts", "{}").StructuredContent), `{"first":500}`)
}

func TestAnotherModuleBuildsItsOwnBinary(t *testing.T) {
	t.Parallel()
	module, root := newModule(t, readFile(t, "../testdata/custom/main.go")), newProject(t, nil)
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

func TestMCPGivesTheRowsOfAStatementWithItsMessage(t *testing.T) {
	t.Parallel()
	c := startMCP(t, newProject(t, map[string]string{
		"toolctl.yaml": `{sources: {db: {url: "sqlite:empty.db"}}, mcp: {tools: [one, large], max_result: 1KiB}}`, "empty.db": "",
		"tools/one.yaml":   readTool + "run: {source: db, sql: select 1 as n}",
		"tools/large.yaml": readTool + "run: {source: db, sql: select hex(zeroblob(1000)) as n}",
	}), "toolctl", "mcp")
	wantText(t, string(c.await(c.send("tools/list", "{}")).Tools[0].OutputSchema), `"rows":{`, `"message":{"type":"string"}`)
	wantText(t, string(c.call("one", "{}").StructuredContent), `{"rows":[{"n":1}],"message":"Done."}`)
	wantText(t, c.call("large", "{}").text(), "larger than the limit")
}
