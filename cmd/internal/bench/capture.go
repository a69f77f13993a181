package main

import (
	"fmt"
	"log"
	"strings"
)

// captureSchema has as many accounts as sessions and log rows. It takes the rows' numbers, and the log's key.
const captureSchema = `
	CREATE TABLE account (id integer primary key, n integer);
	CREATE TABLE session (id integer primary key, account integer references account on delete cascade);
	CREATE TABLE log (id %[2]s primary key, account integer);
	INSERT INTO account SELECT value, 0 FROM %[1]s;
	INSERT INTO session SELECT id, id FROM account;
	INSERT INTO log (account) SELECT id FROM account;
	CREATE INDEX by_account ON session (account);`

// capture times recorded statements that write one row, among few rows and among many.
func (b *bench) capture(rounds int) {
	pg := startPostgres()
	defer pg.stop()
	for _, count := range []int{100, 1_000_000} {
		name := fmt.Sprint("capture", count)
		dir := b.sourceProject(name, fmt.Sprintf(captureSchema, fmt.Sprintf("generate_series(1, %d)", count), "integer")+
			"CREATE TRIGGER logged AFTER UPDATE ON session BEGIN INSERT INTO log (account) VALUES (new.account); END;")
		psql := func(statements string) string {
			return mustRun(dir, pg.psql("-Atq", "-c", "SET search_path = "+name, "-c", statements)...)
		}
		psql("CREATE SCHEMA " + name + ";" + fmt.Sprintf(captureSchema, fmt.Sprintf("generate_series(1, %d) AS value", count), "serial") + `
			CREATE FUNCTION logged() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO log (account) VALUES (new.account); RETURN new; END';
			CREATE TRIGGER logged AFTER UPDATE ON session FOR EACH ROW EXECUTE FUNCTION logged()`)
		psql("VACUUM ANALYZE")
		write(dir, "toolctl.yaml", fmt.Sprintf(`{history: true, sources: {db: {url: "sqlite:db.sqlite"}, pg: {url: "%s?search_path=%s"}}}`, pg.url, name))

		const rowsScanned = "SELECT sum(seq_tup_read) FROM pg_stat_user_tables WHERE schemaname = current_schema"
		before := psql(rowsScanned)
		interleave(min(rounds, 40), append(b.oneRowJobs(dir, "db", "SQLite", count), b.oneRowJobs(dir, "pg", "PostgreSQL", count)...)...)
		if after := psql(rowsScanned); count > 100 && after != before { // the planner may well scan a small one
			log.Panicf("PostgreSQL had scanned %s rows before the statements, and %s after", strings.TrimSpace(before), after)
		}
	}
}

func (b *bench) oneRowJobs(dir, source, database string, count int) (jobs []*job) {
	for i, c := range []struct{ name, statement string }{
		{"Update one row", "update account set n = n + 1 where id = 1"},
		{"Delete one, with a cascade", "delete from account where id = (select max(id) from account)"},
		{"Update one, which a trigger logs", "update session set account = 3 - account where id = 1"},
	} {
		tool := fmt.Sprint(source, i)
		write(dir, "tools/"+tool+".yaml", fmt.Sprintf("{description: d, operation: write, destructive: false, run: {source: %s, sql: '%s'}}", source, c.statement))
		whole := expectation{`"undoable":true}`, 1}
		j := b.job(fmt.Sprintf("%s, among %d in %s", c.name, count, database), dir, whole, b.toolctl, "run", tool, "--json")
		j.after = func() {
			if run := mustRun(dir, b.toolctl, "history", "--limit=1", "--json"); strings.Contains(run, "unrecorded") {
				log.Panicf("%s left a gap: %s", j.name, run)
			}
		}
		jobs = append(jobs, j)
	}
	return jobs
}
