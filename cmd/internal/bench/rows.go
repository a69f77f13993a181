package main

import (
	"fmt"
	"log"
	"slices"
	"strings"
)

const (
	importedRows = 100_000
	exportedRows = 1_000_000
	updatedRows  = 10_000
	columns      = "name text not null, email text not null unique, balance numeric(10,2) not null, joined date not null"
)

// rows times imports, exports and single questions beside the tools that people would use instead.
func (b *bench) rows(rounds int) {
	pg := startPostgres()
	defer pg.stop()
	dir := b.rowsProject(pg)
	b.lookups(dir, pg, rounds)
	b.imports(dir, pg)
	b.exports(dir, pg)
}

func (b *bench) rowsProject(pg *postgres) string {
	dir := b.sourceProject("moving-rows", "CREATE TABLE person (id integer primary key, "+columns+");")
	write(dir, "toolctl.yaml", fmt.Sprintf(`sources: {db: {url: "sqlite:db.sqlite"}, pg: {url: "%s"}}`, pg.url))
	write(dir, "entities/lite.yaml", "{source: db, table: person, writable: true}")
	write(dir, "entities/pg.yaml", "{source: pg, table: person, writable: true}")
	write(dir, "entities/big.yaml", "{source: pg, table: big, writable: true}")
	const head = "description: d\noperation: read\noutputs: {rows: {type: list}}\ninputs: {id: {type: integer}}\n"
	write(dir, "tools/up_to.yaml", head+"run: {source: pg, rows: rows, sql: 'select * from big where id <= :id'}")
	write(dir, "tools/one.yaml", head+"run: {source: pg, rows: rows, sql: 'select * from big where id = :id'}")
	mustRun(dir, pg.psql("-c", fmt.Sprintf(`create table person (id serial primary key, %s); create table big (like person including all);
		insert into big select n, 'Person ' || n, 'p' || n || '@example.com', n %% 9000 + 0.5, '2024-02-29' from generate_series(1, %d) n`,
		columns, exportedRows), "-c", "vacuum analyze", "-c", "checkpoint")...)
	return dir
}

func (b *bench) lookups(dir string, pg *postgres, rounds int) {
	found := expectation{"p7@example.com", 1}
	write(dir, "justfile", "show id:\n    @"+strings.Join(pg.psql("-c", "'select * from big where id = {{id}}'"), " ")+"\n")
	load := b.job("Load one row from PostgreSQL", dir, found, b.toolctl, "run", "tool_belt:entity_load_by_id", "entity_type_id=big", "entity_id=7")
	just := b.job("`just` running `psql`", dir, found, "just", "show", "7")
	interleave(rounds, load, just)
	b.mcpCalls(dir, pg, 25*rounds)
}

// people returns a CSV file.
func people(count int) string {
	var rows strings.Builder
	rows.WriteString("name,email,balance,joined\n")
	for n := range count {
		fmt.Fprintf(&rows, "Person %d,p%[1]d@example.com,%d.50,2024-02-29\n", n, n%9000)
	}
	return rows.String()
}

func (b *bench) imports(dir string, pg *postgres) {
	var inserts strings.Builder
	for n := range importedRows {
		fmt.Fprintf(&inserts, "insert into person (name, email, balance, joined) values ('Person %d', 'p%[1]d@example.com', %d.50, '2024-02-29');\n", n, n%9000)
	}
	write(dir, "people.csv", people(importedRows))
	write(dir, "people.sql", inserts.String())
	create := func(entityType string) []string {
		return []string{b.toolctl, "run", "tool_belt:entity_create", "entity_type_id=" + entityType, "--batch=people.csv"}
	}
	lite := b.job("Import 100000 rows into SQLite", dir, expectation{}, create("lite")...)
	utils := b.job("`sqlite-utils insert --csv`", dir, expectation{}, "sqlite-utils", "insert", "db.sqlite", "person", "people.csv", "--csv", "--silent")
	server := b.job("Import 100000 rows into PostgreSQL", dir, expectation{}, create("pg")...)
	statements := b.job("`psql` running INSERTs in one transaction", dir, expectation{}, pg.psql("-q1", "-f", "people.sql")...)
	copying := b.job("`psql` with `\\copy`", dir, expectation{}, pg.psql("-q", "-c", `\copy person (name, email, balance, joined) from people.csv csv header`)...)
	fillsTable([]string{"sqlite3", "db.sqlite"}, "delete from person", lite, utils)
	fillsTable(pg.psql("-At", "-c"), "truncate person restart identity", server, statements, copying)
	interleave(3, lite, utils, server, statements, copying)
}

// fillsTable has a client empty the table before each run of the jobs, and count its rows after.
func fillsTable(client []string, empty string, jobs ...*job) {
	for _, j := range jobs {
		j.before = func() { mustRun(j.dir, append(slices.Clip(client), empty)...) }
		j.after = func() {
			if count := mustRun(j.dir, append(slices.Clip(client), "select count(*) from person")...); count != fmt.Sprintln(importedRows) {
				log.Panicf("%s left this many rows: %s", j.name, count)
			}
		}
	}
}

func (b *bench) exports(dir string, pg *postgres) {
	all, some := expectation{"@example.com", exportedRows}, expectation{"@example.com", 400_000}
	query := b.job("Export 1000000 rows of a `sql` tool", dir, all, b.toolctl, "run", "up_to", fmt.Sprint("id=", exportedRows), "--format=csv")
	list := b.job("Export 1000000 rows with `entity_list`, and their `_rev`", dir, all, b.toolctl, "run", "tool_belt:entity_list", "entity_type_id=big", "amount=0", "--format=csv")
	psql := b.job("`psql --csv`", dir, all, pg.psql("--csv", "-c", fmt.Sprint("select * from big where id <= ", exportedRows))...)
	asJSON := b.job("400000 rows as `--json`", dir, some, b.toolctl, "run", "up_to", fmt.Sprint("id=", some.times), "--json")
	interleave(3, query, list, psql, asJSON)
	asJSON.name += fmt.Sprintf(", which is %d MiB of text", asJSON.printed>>20)
}
