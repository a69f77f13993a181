//go:build unix

package cmd

import (
	"strconv"
	"strings"
	"testing"

	"toolctl/testdata/dbtest"
)

// eachStore runs a test with each kind of store. askHandles selects one value from the table of handles.
func eachStore(t *testing.T, test func(t *testing.T, root, location string, askHandles func(expression string) string)) {
	t.Run("SQLite", func(t *testing.T) {
		t.Parallel()
		root := newProject(t, nil)
		test(t, root, embeddedStore(root), func(expression string) string { return askEmbeddedStore(t, root, "SELECT "+expression+" FROM handles") })
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		t.Parallel()
		server := dbtest.Postgres(t)
		test(t, newProject(t, nil), server.URL, func(expression string) string { return server.Text(t, "SELECT "+expression+" FROM toolctl_handles") })
	})
}

func TestFaultHandlesOutliveAKillUntilTheyExpire(t *testing.T) {
	eachStore(t, func(t *testing.T, root, location string, askHandles func(string) string) {
		serve := func(life string) *mcpClient {
			return startMCP(t, root, "env", "GORACE=atexit_sleep_ms=0", "TOOLCTL_HANDLE_TTL="+life, "toolctl", "mcp", "--tools=*", "--store="+location)
		}
		stub := func(c *mcpClient) (arguments string) {
			got := c.call("tool_belt__entity_stub", `{"entity_type_id":"node","bundle":"page","fields":{"title":"Held","body":"`+pageBody("Held")+`"}}`)
			return `{"entity":"` + c.handle(got, "created_entity") + `"}`
		}

		killed := serve("1h")
		lasting := stub(killed)
		must(t, killed.server.Process.Kill())
		brief := serve("1ms")
		expired := stub(brief)
		eventually(t, "the handle to expire", func() bool { return brief.call("tool_belt__entity_field_values", expired).IsError })
		wantText(t, brief.call("tool_belt__entity_save", expired).text(), "does not exist or has expired")
		before := askHandles("count(*)")

		restarted := serve("1h")
		for range 2 {
			if got := restarted.call("tool_belt__entity_save", lasting); got.IsError {
				t.Fatal(got.text())
			}
		}
		pageTitles{"1": "Held"}.wantExactlyStored(t, root, "--store="+location)
		if after := askHandles("count(*)"); before != "2" || after != "1" {
			t.Errorf("the store had %s handles and then %s, want 2 and then 1", before, after)
		}
	})
}

func TestHandlesShareALargeValue(t *testing.T) {
	eachStore(t, func(t *testing.T, root, location string, askHandles func(string) string) {
		c := startMCP(t, root, "toolctl", "mcp", "--tools=*", "--store="+location)
		body := strings.Repeat("x", 100_000)
		loaded := c.call("tool_belt__entity_create", `{"entity_type_id":"node","bundle":"page","fields":{"title":"Large","body":"`+body+`"}}`)
		first := c.handle(loaded, "created_entity")
		for range 20 {
			loaded = c.call("tool_belt__entity_load_by_id", `{"entity_type_id":"node","entity_id":"1"}`)
		}
		if size, _ := strconv.Atoi(askHandles("sum(length(entity))")); size < len(body) || size > 2*len(body) {
			t.Errorf("21 handles take %d bytes, want one copy of the body", size)
		}

		// Each is a snapshot of its own all the same.
		c.call("tool_belt__field_set_value", `{"entity":"`+first+`","field_name":"body","value":"Short"}`)
		wantText(t, string(c.call("tool_belt__entity_field_values", `{"entity":"`+first+`"}`).StructuredContent), `"body":"Short"`)
		wantText(t, string(c.call("tool_belt__entity_field_values", `{"entity":"`+c.handle(loaded, "loaded_entity")+`"}`).StructuredContent), body)
	})
}
