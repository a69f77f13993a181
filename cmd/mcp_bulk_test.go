//go:build unix

package cmd

import (
	"fmt"
	"strings"
	"testing"
)

const musicShop = `
CREATE TABLE Artist (ArtistId INTEGER PRIMARY KEY, Name TEXT);
CREATE TABLE Album (AlbumId INTEGER PRIMARY KEY, ArtistId INT REFERENCES Artist);
CREATE TABLE Genre (GenreId INTEGER PRIMARY KEY, Name TEXT);
CREATE TABLE Track (TrackId INTEGER PRIMARY KEY, AlbumId INT REFERENCES Album, GenreId INT REFERENCES Genre, UnitPrice NUMERIC(10,2));
CREATE TABLE Customer (CustomerId INTEGER PRIMARY KEY);
CREATE TABLE Invoice (InvoiceId INTEGER PRIMARY KEY, CustomerId INT REFERENCES Customer, BillingCountry TEXT, Total NUMERIC(10,2));
CREATE TABLE InvoiceLine (InvoiceLineId INTEGER PRIMARY KEY, TrackId INT REFERENCES Track, UnitPrice NUMERIC(10,2), Quantity INT);
CREATE TABLE Playlist (PlaylistId INTEGER PRIMARY KEY);
CREATE TABLE PlaylistTrack (PlaylistId INT REFERENCES Playlist, TrackId INT REFERENCES Track, PRIMARY KEY (PlaylistId, TrackId));
INSERT INTO Artist VALUES (1, 'A'); INSERT INTO Album VALUES (1, 1); INSERT INTO Genre VALUES (1, 'Jazz'), (2, 'Rock');
INSERT INTO Customer VALUES (1), (2); INSERT INTO Invoice VALUES (1, 1, 'Chile', 1.5), (2, 2, 'Norway', 2); INSERT INTO Playlist VALUES (1);
INSERT INTO Track SELECT v, 1, 1 + v %% 2, 0.99 FROM %s;
INSERT INTO PlaylistTrack SELECT 1, TrackId FROM Track; INSERT INTO InvoiceLine SELECT TrackId, TrackId, 0.99, 1 FROM Track`

func TestAnAgentDoesEverydayJobsInAFewCalls(t *testing.T) {
	t.Parallel()
	db, root := newSQLite(t), t.TempDir()
	db.exec(t, fmt.Sprintf(musicShop, numbers(300)))
	newCommand(t, root, "init --writable --source shop="+db.url).exits(0)
	runTypeScriptClient(t, "jobs.mjs", root)
}

func calls(each ...string) string {
	var items []string
	for i := 0; i < len(each); i += 2 {
		items = append(items, fmt.Sprintf(`{"tool":%q,"inputs":%s}`, each[i], each[i+1]))
	}
	return `{"calls":[` + strings.Join(items, ",") + `]}`
}

func TestATransactionCallsOnlyWhatIsOfferedByTheSameNames(t *testing.T) {
	t.Parallel()
	root := newProject(t, map[string]string{"toolctl.yaml": "mcp: {approve: none, max_result: 2KiB}", "tools/hello.yaml": readTool + "run: {command: [echo, hello]}"})
	client := startMCP(t, root, "toolctl", "mcp", "--tools=tool_belt:*")
	for _, name := range []string{"hello", "tool_belt__sql_execute", "entity_type_list", "tool_belt:entity_type_list"} {
		result := client.call("tool_belt__transaction", calls("tool_belt__entity_create", newPage, name, "{}"))
		wantText(t, result.text(), "Call 2 cannot be made, so none was. Tool '"+name+"' not found.")
	}
	large := strings.Replace(newPage, `"title"`, `"body":"`+strings.Repeat("x", 3000)+`","title"`, 1)
	result := client.call("tool_belt__transaction", calls("tool_belt__entity_create", large, "tool_belt__entity_list", `{"entity_type_id":"node"}`))
	wantText(t, result.text(), "more than the limit of 2.0 KiB", "Nothing was changed.")
	wantTitles(t, root, "")
}

func TestATransactionThatIsNotApprovedGivesAPersonItsCommand(t *testing.T) {
	t.Parallel()
	root := newProject(t, nil)
	refusal := startMCP(t, root, "toolctl", "mcp", "--tools=tool_belt:*").call("tool_belt__transaction", calls("tool_belt__entity_create", newPage))
	_, line, _ := strings.Cut(refusal.Content[1].Text, "Ask a person to run: ")
	shell(t, root, line+" --yes")
	wantTitles(t, root, "1,page,Hello\n")
}

func TestATransactionTakesAndGivesHandles(t *testing.T) {
	t.Parallel()
	root := newProject(t, map[string]string{"toolctl.yaml": "mcp: {approve: none}"})
	client := startMCP(t, root, "toolctl", "mcp", "--tools=tool_belt:*")
	handle := client.handle(client.call("tool_belt__entity_stub", newPage), "created_entity")
	entity := `{"entity":"` + handle + `"}`
	wantText(t, client.call("tool_belt__transaction", calls("tool_belt__entity_save", entity, "tool_belt__entity_save", entity)).text(), "Calls 1 and 2 take one handle")
	failed := client.call("tool_belt__transaction", calls("tool_belt__entity_save", entity, "tool_belt__entity_delete_by_id", `{"entity_type_id":"node","entity_id":"9"}`))
	wantText(t, failed.text(), "Call 2 of 2 failed")
	result := client.call("tool_belt__transaction", calls("tool_belt__entity_save", entity, "tool_belt__entity_create", newPage))
	wantText(t, string(result.StructuredContent), `{"results":[{"saved_entity":"`+handle+`"},{"created_entity":"handle:`)
	client.call("tool_belt__entity_save", entity) // which now has its ID
	wantTitles(t, root, "2,page,Hello\n1,page,Hello\n")
}

func TestAnAgentSeesAndUndoesOnlyItsOwnRuns(t *testing.T) {
	t.Parallel()
	root := newProject(t, map[string]string{"toolctl.yaml": "history: true\npolicy: {require_reason: true}\n" + approveWrites})
	shell(t, root, createPage+"Shell --reason=mine")
	client := startServer(t, root, "toolctl", "mcp")
	_, refused := client.ask("tool_belt__entity_create", newPage)
	wantText(t, refused.text(), "needs a reason", `"required":["entity_type_id","_reason"]`)
	call, _ := client.ask("tool_belt__entity_create", `{"_reason":"asked for",`+newPage[1:])
	wantText(t, call.question, "reason: asked for")
	wantText(t, call.accept().text(), "run 2")

	_, listed := client.ask("tool_belt__history_list", "{}")
	if text := string(listed.StructuredContent); strings.Count(text, `"id"`) != 1 || !strings.Contains(text, `"changes":"1 create","undoable":true,"reason":"asked for"`) {
		t.Errorf("the agent's runs are %s", text)
	}
	_, refused = client.ask("tool_belt__history_undo", `{"run":"1","_reason":"r"}`)
	wantText(t, refused.text(), `has made no run "1"`)
	call, _ = client.ask("tool_belt__history_undo", `{"run":2,"_reason":"r"}`)
	wantText(t, call.answer(`{"action":"decline"}`).text(), "Ask a person to run: toolctl undo 2 --reason=r")
	call, _ = client.ask("tool_belt__history_undo", `{"run":2,"_reason":"r"}`)
	wantText(t, call.question, "delete node 2")
	wantText(t, call.accept().text(), "Undid run 2")
	wantTitles(t, root, "1,page,Shell\n")
}

func TestOnlyABuiltInToolThatAddsIsHintedAsNotDestructive(t *testing.T) {
	t.Parallel()
	client := startMCP(t, newProject(t, nil), "toolctl", "mcp", "--tools=tool_belt:*")
	var adding []string
	for _, tool := range client.await(client.send("tools/list", "{}")).Tools {
		if !tool.Annotations.ReadOnlyHint && !tool.Annotations.DestructiveHint {
			adding = append(adding, tool.Name)
		}
	}
	if fmt.Sprint(adding) != "[tool_belt__entity_create]" {
		t.Errorf("these are said only to add: %v", adding)
	}
}

func TestAQuestionDoesNotShowWhatARunbookHasLoaded(t *testing.T) {
	t.Parallel()
	root := newProject(t, map[string]string{
		"toolctl.yaml": "{uid: 1, roles: {support: [run remove]}, users: [{uid: 2, name: sam, roles: [support]}]}",
		"tools/remove.yaml": "description: d\noperation: write\ndestructive: true\ninputs: {node: {type: 'entity:node'}}\n" +
			"run: {as: admin, steps: [{tool: 'tool_belt:entity_delete', with: {entity: '{{inputs.node}}'}}]}",
	})
	shell(t, root, createPage+"Private")
	client := startServer(t, root, "toolctl", "mcp", "--user=sam", "--tools=*")
	call, _ := client.ask("remove_by_id", `{"node_id":"1"}`)
	if wantText(t, call.question, "remove_by_id on node 1.", "delete node 1"); strings.Contains(call.question+call.accept().text(), "Private") {
		t.Errorf("the label was shown: %s", call.question)
	}
	wantTitles(t, root, "")
}
