//go:build unix

package cmd

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const (
	approveWrites = `mcp: {tools: ["*"], approve: modifying}` + "\n"
	newPage       = `{"entity_type_id":"node","bundle":"page","fields":{"title":"Hello"}}`
	listTitles    = "toolctl run tool_belt:entity_list entity_type_id=node fields=title --format=csv --raw"
	createPage    = "toolctl run tool_belt:entity_create entity_type_id=node bundle=page fields.title="
)

// pendingCall is a call of revision 2026-07-28, where it is the client that brings the person's answer back.
type pendingCall struct {
	client          *mcpClient
	tool, arguments string
	token, question string
}

// ask makes a call from a client that can ask a person. If it needs no approval, the result is its own.
func (c *mcpClient) ask(tool, arguments string) (pendingCall, mcpResult) {
	call := pendingCall{client: c, tool: tool, arguments: arguments}
	result := call.send("")
	call.token, call.question = result.RequestState, result.InputRequests["approval"].Params.Message
	return call, result
}

func (p pendingCall) accept() mcpResult {
	return p.answer(`{"action":"accept","content":{"approve":true}}`)
}

func (p pendingCall) answer(answer string) mcpResult {
	return p.send(fmt.Sprintf(`,"requestState":%q,"inputResponses":{"approval":%s}`, p.token, answer))
}

func (p pendingCall) send(more string) mcpResult {
	const meta = `{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{"elicitation":{}}}`
	return p.client.await(p.client.send("tools/call", fmt.Sprintf(`{"_meta":%s,"name":%q,"arguments":%s%s}`, meta, p.tool, p.arguments, more)))
}

func wantTitles(t *testing.T, root, rows string) {
	t.Helper()
	if got, _ := shell(t, root, listTitles+" 2>/dev/null"); got != "_id,_bundle,title\n"+rows {
		t.Errorf("the store holds %q, want %q", got, rows)
	}
}

func TestApprovalThroughTheTypeScriptSDK(t *testing.T) {
	for _, revision := range []string{"2025-06-18", "2026-07-28"} {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			runTypeScriptClient(t, "approval.mjs", newProject(t, map[string]string{
				"toolctl.yaml": approveWrites, "tools/hello.yaml": readTool + "run: {command: [echo, hello]}",
			}), revision)
		})
	}
}

func TestAnApprovalHoldsForOneCallOnce(t *testing.T) {
	t.Parallel()
	root := newProject(t, map[string]string{"toolctl.yaml": approveWrites})
	c := startServer(t, root, "toolctl", "mcp")

	unasked := pendingCall{client: c, tool: "tool_belt__entity_create", arguments: newPage}
	if got := unasked.accept(); got.RequestState == "" {
		t.Errorf("an answer to no question gave %s", got.text())
	}
	unasked.token = "made-up"
	wantText(t, unasked.accept().text(), "unknown, has expired or has been used")

	for _, alter := range []func(*pendingCall){
		func(p *pendingCall) { p.arguments = strings.Replace(newPage, "Hello", "Other", 1) },
		func(p *pendingCall) { p.tool = "tool_belt__entity_update" },
	} {
		call, _ := c.ask("tool_belt__entity_create", newPage)
		altered := call
		alter(&altered)
		wantText(t, altered.accept().text(), "for another call")
		wantText(t, call.accept().text(), "has been used")
	}
	call, _ := c.ask("tool_belt__entity_create", newPage)
	wantText(t, call.send(`,"requestState":"`+call.token+`"`).text(), "gave no answer")
	wantTitles(t, root, "")

	call, _ = c.ask("tool_belt__entity_create", newPage)
	wantText(t, call.accept().text(), "Created node 1")
	wantText(t, call.accept().text(), "has been used")
	wantTitles(t, root, "1,page,Hello\n")
}

func TestOnlyTrueApprovesACall(t *testing.T) {
	t.Parallel()
	root := newProject(t, map[string]string{"toolctl.yaml": approveWrites})
	current, older := startServer(t, root, "toolctl", "mcp"), startServer(t, root, "toolctl", "mcp")
	older.initialize(`{"elicitation":{}}`)
	const line = "Ask a person to run: toolctl run tool_belt:entity_create"
	for _, answer := range []string{
		`{"action":"accept"}`, `{"action":"accept","content":{}}`, `{"action":"accept","content":{"approve":false}}`,
		`{"action":"accept","content":{"approve":"true"}}`, `{"action":"decline","content":{"approve":true}}`, `{"action":"cancel"}`,
	} {
		call, _ := current.ask("tool_belt__entity_create", newPage)
		wantText(t, call.answer(answer).text(), line)

		id := older.start("tool_belt__entity_create", newPage)
		var question struct{ ID int }
		must(t, json.Unmarshal([]byte(older.next("elicitation/create")), &question))
		_, _ = fmt.Fprintf(older.in, `{"jsonrpc":"2.0","id":%d,"result":%s}`+"\n", question.ID, answer)
		wantText(t, older.await(id).text(), line)
	}
	wantTitles(t, root, "")
}

func TestAnApprovedCallDoesOnlyWhatWasShown(t *testing.T) {
	t.Parallel()
	root := newProject(t, map[string]string{"toolctl.yaml": approveWrites})
	shell(t, root, createPage+"First")
	c := startServer(t, root, "toolctl", "mcp")

	call, _ := c.ask("tool_belt__entity_update", `{"entity_type_id":"node","entity_id":"1","fields":{"title":"Agent"}}`)
	wantText(t, call.question, "tool_belt:entity_update", "Preview: 1 update.", "First → Agent")
	shell(t, root, "toolctl run tool_belt:entity_update entity_type_id=node entity_id=1 fields.title=Person")
	wantText(t, call.accept().text(), "preview", "Nothing was changed.")
	wantTitles(t, root, "1,page,Person\n")

	// Nor can the agent slip another value into a handle while the person reads.
	_, loaded := c.ask("tool_belt__entity_load_by_id", `{"entity_type_id":"node","entity_id":"1"}`)
	entity := `{"entity":"` + c.handle(loaded, "loaded_entity") + `"`
	c.ask("tool_belt__field_set_value", entity+`,"field_name":"title","value":"Shown"}`)
	call, _ = c.ask("tool_belt__entity_save", entity+"}")
	wantText(t, call.question, "tool_belt:entity_save on node 1 (Shown).", "Person → Shown")
	c.ask("tool_belt__field_set_value", entity+`,"field_name":"title","value":"Swapped"}`)
	if got := call.accept(); !got.IsError {
		t.Errorf("the save gave %s", got.text())
	}
	wantTitles(t, root, "1,page,Person\n")
}

func TestTheTimeThatAPersonTakesIsNotTheTools(t *testing.T) {
	t.Parallel()
	c := startServer(t, newProject(t, map[string]string{
		"toolctl.yaml":    approveWrites,
		"tools/send.yaml": writeTool + "inputs: {key: {type: string, secret: true}}\nrun: {command: [echo, sent], timeout: 2s}",
	}), "toolctl", "mcp")
	call, _ := c.ask("send", `{"key":"hunter2"}`)
	wantText(t, call.question, "key: ***", "This call has no preview.")
	time.Sleep(2100 * time.Millisecond)
	wantText(t, call.accept().text(), "sent")
}

func TestWhichCallsNeedApproval(t *testing.T) {
	const protected = "environment: prod\nenvironments: {prod: {protected: true}}\n"
	for _, e := range []struct{ name, settings, asked string }{
		{"by default", `mcp: {tools: ["*"]}`, "wipe"},
		{"none", `mcp: {tools: ["*"], approve: none}`, ""},
		{"modifying", approveWrites, "write wipe"},
		{"protected", protected + `mcp: {tools: ["*"], approve: none}`, "write wipe"},
	} {
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			const run = "\nrun: {script: ':'}"
			c := startServer(t, newProject(t, map[string]string{
				"toolctl.yaml":     e.settings,
				"tools/read.yaml":  readTool + run,
				"tools/write.yaml": writeTool + run,
				"tools/wipe.yaml":  "description: d\noperation: write\ndestructive: true" + run,
			}), "toolctl", "mcp")
			var asked []string
			for _, tool := range []string{"read", "write", "wipe"} {
				if call, result := c.ask(tool, "{}"); call.token != "" {
					asked = append(asked, tool)
					if e.name == "protected" {
						wantText(t, call.question, "environment: prod")
					}
				} else if result.IsError {
					t.Error(result.text())
				}
			}
			if got := strings.Join(asked, " "); got != e.asked {
				t.Errorf("asked about %q, want %q", got, e.asked)
			}
		})
	}
}

func TestAClientThatCannotAskGetsALineThatAPersonCanPaste(t *testing.T) {
	t.Parallel()
	root := newProject(t, map[string]string{"toolctl.yaml": approveWrites})
	c := startMCP(t, root, "toolctl", "mcp")
	paste := func(tool, arguments string) {
		t.Helper()
		result := c.call(tool, arguments)
		line, found := strings.CutPrefix(result.Content[len(result.Content)-1].Text, "Ask a person to run: ")
		if !result.IsError || !found {
			t.Fatal(result.text())
		}
		if out, status := shell(t, root, line+" --yes"); status != 0 {
			t.Fatalf("%s: %s", line, out)
		}
	}

	stub := c.call("tool_belt__entity_stub", `{"entity_type_id":"node","bundle":"page","fields":{"title":"It's $HOME"}}`)
	paste("tool_belt__entity_save", `{"entity":"`+c.handle(stub, "created_entity")+`"}`)
	wantTitles(t, root, "1,page,It's $HOME\n")

	load := func() string {
		return `{"entity":"` + c.handle(c.call("tool_belt__entity_load_by_id", `{"entity_type_id":"node","entity_id":"1"}`), "loaded_entity") + `"`
	}
	entity := load()
	c.call("tool_belt__field_set_value", entity+`,"field_name":"title","value":"Edited"}`)
	paste("tool_belt__entity_save", entity+"}")
	wantTitles(t, root, "1,page,Edited\n")

	paste("tool_belt__entity_delete", load()+"}")
	wantTitles(t, root, "")
}

func TestAClientThatFailsToAskGetsTheLineToo(t *testing.T) {
	t.Parallel()
	root := newProject(t, map[string]string{
		"toolctl.yaml": approveWrites, "tools/mark.yaml": writeTool + "run: {command: [touch, ran]}",
	})
	c := startServer(t, root, "toolctl", "mcp")
	c.initialize(`{"elicitation":{}}`)
	id := c.start("mark", "{}")
	var question struct{ ID int }
	must(t, json.Unmarshal([]byte(c.next("elicitation/create")), &question))
	_, _ = fmt.Fprintf(c.in, `{"jsonrpc":"2.0","id":%d,"error":{"code":-32601,"message":"no dialog"}}`+"\n", question.ID)
	wantText(t, c.await(id).text(), "Ask a person to run: toolctl run mark")
	if _, err := os.Stat(filepath.Join(root, "ran")); err == nil {
		t.Error("the tool ran")
	}
}
