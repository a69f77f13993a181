package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// tables times questions to an indexed table of a SQLite source, and introspection.
func (b *bench) tables(rounds int) {
	var lookup, between []*job
	for _, count := range []int{100, 1000000} {
		dir := b.sourceProject(fmt.Sprint("rows-", count), fmt.Sprintf(`
			CREATE TABLE customer (id INTEGER PRIMARY KEY, email TEXT UNIQUE, score INT NOT NULL);
			INSERT INTO customer SELECT value, value || '@example.com', value FROM generate_series(1, %d);
			CREATE INDEX by_score ON customer (score);`, count))
		mustRun(dir, b.toolctl, "introspect", "db")
		middle := count / 2
		lookup = append(lookup, b.job(fmt.Sprintf("Lookup among %d rows", count), dir, expectation{fmt.Sprintf(`"score":%d}`, middle), 1},
			b.toolctl, "run", "tool_belt:entity_load_by_id", "entity_type_id=customer", fmt.Sprintf("entity_id=email:%d@example.com", middle), "--json"))
		between = append(between, b.job(fmt.Sprintf("Range among %d rows", count), dir, expectation{`"_metadata"`, 10},
			b.toolctl, "run", "tool_belt:entity_list", "entity_type_id=customer", fmt.Sprint("where.score.gte=", middle), fmt.Sprint("where.score.lt=", middle+10), "--json"))
	}
	interleave(rounds, append(lookup, between...)...)

	var schema strings.Builder
	for n := range 1000 {
		fmt.Fprintf(&schema, "CREATE TABLE t%d (id INTEGER PRIMARY KEY, name TEXT UNIQUE, parent INT REFERENCES t%d, seen DATETIME);\n", n, n/2)
	}
	dir := b.sourceProject("tables", schema.String())
	introspect := b.job("Introspect 1000 tables", dir, expectation{"wrote ", 1000}, b.toolctl, "introspect", "db")
	introspect.before = func() { check(os.RemoveAll(filepath.Join(dir, "entities"))) }
	interleave(3, introspect)
}

// sourceProject is a new project whose source, db, is a SQLite file made by the statements.
func (b *bench) sourceProject(name, statements string) string {
	dir := filepath.Join(b.dir, name)
	write(dir, "toolctl.yaml", `sources: {db: {url: "sqlite:db.sqlite"}}`)
	sqlite := exec.Command("sqlite3", "-bail", filepath.Join(dir, "db.sqlite"))
	sqlite.Stdin, sqlite.Stderr = strings.NewReader("BEGIN;"+statements+"COMMIT;"), os.Stderr
	check(sqlite.Run())
	return dir
}
