package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// history times what recording adds to an import, the undo of one, and reading a long history.
func (b *bench) history(rounds int) {
	pg := startPostgres()
	defer pg.stop()
	dir := b.sourceProject("history", "CREATE TABLE person (id integer primary key, "+columns+");")
	write(dir, "toolctl.yaml", fmt.Sprintf(`{sources: {db: {url: "sqlite:db.sqlite"}, pg: {url: "%s"}}, environments: {recorded: {history: true}}}`, pg.url))
	write(dir, "entities/lite.yaml", "{source: db, table: person, writable: true}")
	write(dir, "entities/pg.yaml", "{source: pg, table: person, writable: true}")
	write(dir, "people.csv", people(importedRows))
	mustRun(dir, pg.psql("-c", "create table person (id serial primary key, "+columns+")")...)
	b.recordedImport(dir, "SQLite", "lite", []string{"sqlite3", "db.sqlite"}, "delete from person")
	b.recordedImport(dir, "PostgreSQL", "pg", pg.psql("-At", "-c"), "truncate person restart identity")
	b.longHistory(rounds)
}

func (b *bench) recordedImport(dir, database, entityType string, client []string, empty string) {
	create := []string{b.toolctl, "run", "tool_belt:entity_create", "entity_type_id=" + entityType, "--batch=people.csv"}
	plain := b.job("Import into "+database+", not recorded", dir, expectation{}, create...)
	recorded := b.job("Import into "+database+", recorded", dir, expectation{`"run":"1"`, importedRows}, append(slices.Clip(create), "--env=recorded")...)
	fillsTable(client, empty, plain, recorded)
	emptyTable := recorded.before
	recorded.before = func() {
		emptyTable()
		check(os.RemoveAll(filepath.Join(dir, ".toolctl")))
	}
	undo := b.job("Undo of that import into "+database, dir, expectation{fmt.Sprint(importedRows, " deletes"), 1}, b.toolctl, "@recorded", "undo", "1", "--yes", "--json")
	undo.before = func() { recorded.run() }
	interleave(3, plain, recorded, undo)
}

// longHistory has 20 runs in each history, so that both lists are as long.
func (b *bench) longHistory(rounds int) {
	const runs = 20
	var jobs []*job
	for _, changes := range []int{100, 1_000_000} {
		dir := b.entityProject(fmt.Sprint("history-", changes), changes/runs)
		write(dir, "toolctl.yaml", "history: true")
		for range runs {
			mustRun(dir, "sh", "-c", `"$0" run tool_belt:entity_create entity_type_id=node bundle=page --batch=lines.jsonl >/dev/null`, b.toolctl)
		}
		jobs = append(jobs,
			b.job(fmt.Sprintf("`history` with %d changes", changes), dir, expectation{" creates", runs}, b.toolctl, "history"),
			b.job(fmt.Sprintf("`history --entity` with %d changes", changes), dir, expectation{" creates", 1}, b.toolctl, "history", fmt.Sprint("--entity=node:", changes/2)))
	}
	interleave(rounds, jobs...)
}
