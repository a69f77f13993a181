//go:build unix

package cmd

import (
	"strings"
	"testing"

	"toolctl/testdata/dbtest"
)

func TestFaultUnusableStoreIsLeftAlone(t *testing.T) {
	const page = 4096
	for name, c := range map[string]struct {
		spoil func(store string) string
		says  string
	}{
		"header overwritten": {func(store string) string { return strings.Repeat("x", 100) + store[100:] }, "damaged"},
		"pages overwritten":  {func(store string) string { return store[:page] + strings.Repeat("x", len(store)-page) }, "damaged"},
		"cut short":          {func(store string) string { return store[:len(store)/2] }, "damaged"},
		"newer format":       {func(store string) string { return store[:60] + "\x00\x00\x00\x63" + store[64:] }, "format 99"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			root := newProject(t, nil)
			pageCreation(t, root, pageBatch(t, pageLines("line", 100))).exits(0)
			wantSoundStore(t, root) // its last connection also moves the log into the file
			spoiled := c.spoil(readFile(t, embeddedStore(root)))
			writeFile(t, embeddedStore(root), spoiled)
			for _, r := range []*trial{
				pageListing(t, root),
				pageCreation(t, root, "fields.title=x"),
				pageCreation(t, root, pageBatch(t, pageLines("more", 1))),
				newTrial(t, root, "tool_belt:entity_delete_by_id", "entity_type_id=node", "entity_id=1", "--yes", "--json"),
			} {
				if result := r.failsSaying("store.db", c.says); result.ErrorType != "execution_failed" {
					t.Errorf("%v: %+v", r.Args, result)
				}
			}
			if readFile(t, embeddedStore(root)) != spoiled {
				t.Error("the store was changed")
			}
			newTrial(t, root, "greet", "name=Ada").exits(0)
		})
	}
}

func TestFaultServerStopsMidCall(t *testing.T) {
	t.Parallel()
	server := dbtest.Postgres(t)
	root := newProject(t, map[string]string{
		"toolctl.yaml":   "store: '" + server.URL + "'\nsources: {db: {url: '" + server.URL + "'}}",
		"tools/nap.yaml": readTool + "run: {source: db, sql: SELECT pg_sleep(600)}",
	})
	pageCreation(t, root, pagePairs("before")...).exits(0)
	server.Exec(t, "UPDATE toolctl_format SET version = 99")
	pageCreation(t, root, "fields.title=x").failsSaying("format 99")
	server.Exec(t, `UPDATE toolctl_format SET version = 1;
		CREATE FUNCTION nap() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(600); RETURN NEW; END';
		CREATE CONSTRAINT TRIGGER nap AFTER INSERT ON toolctl_entities INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION nap()`)

	// One write stalls in its commit, and the other behind it.
	lines := pageLines("line", 3)
	read := newTrial(t, root, "nap", "--json").start()
	write := pageCreation(t, root, "fields.title=x").start()
	eventually(t, "the read and the commit to stall", func() bool {
		return server.Text(t, "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'") == "2"
	})
	batch := pageCreation(t, root, pageBatch(t, lines), "--failed=retry").start()
	eventually(t, "all three to be under way", func() bool {
		return server.Text(t, "SELECT count(*) FROM pg_stat_activity WHERE wait_event IN ('PgSleep', 'transactionid')") == "3"
	})
	server.Stop()

	read.failsSaying("connection", "lost")
	if result := write.failsSaying("outcome is unknown"); result.ErrorType != "" {
		t.Errorf("a write that may have happened is reported as not done: %+v", result)
	}
	results := batch.exits(1).results()
	if len(results) != len(lines) || readFile(t, root+"/retry") != strings.Join(lines, "") {
		t.Fatalf("not every line failed: %+v", results)
	}
	for _, result := range results { // which were tried again, as the server was going or had gone
		if wantText(t, result.Message, "the store"); result.OutcomeUnknown || strings.Contains(result.Message, "offers no TLS") {
			t.Errorf("got %+v", result)
		}
	}
	pageListing(t, root).failsSaying("Cannot reach")
}
