package store

import (
	"fmt"
	"strings"
	"testing"

	"toolctl/definitions"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/dialect/sqlite"
	"toolctl/loaders/source"
)

// A plan of one step that searches an index neither scans nor sorts, so its cost does not grow with the store.
func TestPagesByIDComeStraightFromAnIndex(t *testing.T) {
	db := database.New(database.Config{Location: "store.db", Root: t.TempDir(), Format: Format()}, sqlite.New)
	defer func() { _ = db.Close() }()
	if err := db.CreateAndWrite(t.Context(), func(*database.Conn) error { return nil }); err != nil {
		t.Fatal(err)
	}
	nodes := New(db, &definitions.EntityType{ID: "node"}).(*repository)
	for _, descending := range []bool{false, true} {
		for bundle, want := range map[string]string{"": "(type=?)", "page": "(type=? AND bundle=?)"} {
			var plan [][]any
			err := db.Read(t.Context(), func(conn *database.Conn) (err error) {
				b := conn.Builder()
				query := source.Query{Bundle: bundle, Descending: descending, Limit: 10}
				s := nodes.selection(b, query)
				plan, err = b.Query(t.Context(), "EXPLAIN QUERY PLAN "+s.Text(b, query))
				return err
			})
			if err != nil || len(plan) != 1 || !strings.Contains(fmt.Sprint(plan), want) {
				t.Errorf("bundle %q, descending %t: plan %v, error %v", bundle, descending, plan, err)
			}
		}
	}
}
