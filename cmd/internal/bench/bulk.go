package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const bulkUpdate = "update person set balance = 2 where joined = '2024-02-29'"

// bulkDatabase is one in which large changes are timed, beside its own client.
type bulkDatabase struct {
	name, url, program string
	client             []string // takes statements
	fill               string   // makes the table's rows afresh, up to a number
	merge, load        []string // these read all.csv
}

// bulk times large changes beside the unchecked, unrecorded way to make them.
func (b *bench) bulk(int) {
	const row, numbers = "n, concat('Person ', n), concat('p', n, '@example.com'), 1, '2024-02-29'", "with recursive s(n) as (select 0 union all select n + 1 from s where n < 999)"
	const many = " from (select a.n * 1000 + b.n + 1 as n from s a, s b where a.n < 100) every where n <= %d"
	pg := startPostgres()
	defer pg.stop()
	mustRun(b.dir, pg.psql("-c", "create table person (id serial primary key, "+columns+")")...)
	postgres := bulkDatabase{
		name: "PostgreSQL", url: pg.url, program: "psql", client: pg.psql("-qAt", "-c"),
		fill: "truncate person; insert into person select " + row + " from generate_series(1, %d) n; analyze person",
		merge: pg.psql("-q1", "-c", "create temp table new (like person)", "-c", `\copy new from all.csv csv header`, "-c",
			"update person p set (name, email, balance, joined) = (n.name, n.email, n.balance, n.joined) from new n where n.id = p.id"),
		load: pg.psql("-q", "-c", `\copy person from all.csv csv header`),
	}
	b.bulkJobs(postgres)
	b.delayJobs(postgres, pg.port)

	file := filepath.Join(b.dir, "bulk.sqlite")
	mustRun(b.dir, "sqlite3", file, "create table person (id integer primary key, "+columns+")")
	b.bulkJobs(bulkDatabase{
		name: "SQLite", url: "sqlite:" + file, program: "sqlite3", client: []string{"sqlite3", file},
		fill:  "delete from person; " + numbers + " insert into person select n, 'Person ' || n, 'p' || n || '@example.com', 1, '2024-02-29'" + many,
		merge: []string{"sqlite-utils", "upsert", file, "person", "all.csv", "--csv", "--pk=id", "--silent"},
		load:  []string{"sqlite-utils", "insert", file, "person", "all.csv", "--csv", "--silent"},
	})

	servers := startMySQL()
	for _, m := range servers {
		defer m.stop()
	}
	for _, m := range servers {
		const load = "load data local infile 'all.csv' into table %s fields terminated by ',' ignore 1 lines"
		mustRun(b.dir, append(slices.Clip(m.client), "create table person (id int auto_increment primary key, "+strings.ReplaceAll(columns, "text", "varchar(99)")+")")...)
		b.bulkJobs(bulkDatabase{
			name: m.name, url: m.url, program: filepath.Base(m.client[0]), client: m.client,
			fill: "truncate person; insert into person " + numbers + " select " + row + many + " order by n",
			merge: append(slices.Clip(m.client), "create temporary table new like person; "+fmt.Sprintf(load, "new")+
				"; update person p join new n using (id) set p.name = n.name, p.email = n.email, p.balance = n.balance, p.joined = n.joined"),
			load: append(slices.Clip(m.client), fmt.Sprintf(load, "person")),
		})
	}
}

func (b *bench) bulkProject(name, url string, rows int) string {
	dir := filepath.Join(b.dir, "bulk-"+name)
	write(dir, "toolctl.yaml", fmt.Sprintf(`{history: true, sources: {db: {url: "%s"}}, environments: {plain: {history: false}}}`, url))
	write(dir, "entities/person.yaml", "{source: db, table: person, writable: true}")
	lines := []string{"id,name,email,balance,joined\n"}
	for n := 1; n <= rows; n++ {
		lines = append(lines, fmt.Sprintf("%d,Person %[1]d,p%[1]d@example.com,2,2024-02-29\n", n))
	}
	write(dir, "all.csv", strings.Join(lines, ""))
	return dir
}

// bulkJob starts from so many rows, and must leave so many with the new balance.
func (b *bench) bulkJob(db bulkDatabase, dir, name string, rows, changed int, argv ...string) *job {
	j := b.job(db.name+": "+name, dir, expectation{}, argv...)
	j.before = func() {
		check(os.RemoveAll(filepath.Join(dir, ".toolctl")))
		mustRun(dir, append(slices.Clip(db.client), fmt.Sprintf(db.fill, rows))...)
	}
	j.after = func() {
		if count := mustRun(dir, append(slices.Clip(db.client), "select count(*) from person where balance = 2")...); !strings.HasSuffix("\n"+count, fmt.Sprintf("\n%d\n", changed)) {
			log.Panicf("%s left this many rows changed: %s", j.name, count)
		}
	}
	return j
}

func (b *bench) bulkJobs(db bulkDatabase) {
	const all = importedRows
	dir, set := b.bulkProject(db.name, db.url, all), []string{b.toolctl, "set", "person", "--where", "joined=2024-02-29", "balance=2", "--yes"}
	undo := b.bulkJob(db, dir, "the undo of `set`", all, 0, b.toolctl, "undo", "1", "--yes")
	plan := append(slices.Clip(set), "--plan", "set.plan")
	apply := b.bulkJob(db, dir, "`apply` of that plan", all, all, b.toolctl, "apply", "set.plan", "--yes")
	fill := undo.before
	undo.before = func() {
		fill()
		mustRun(dir, set...)
	}
	apply.before = func() {
		fill()
		mustRun(dir, plan...)
	}
	interleave(3,
		b.bulkJob(db, dir, "one `UPDATE` in "+db.program, all, all, append(slices.Clip(db.client), bulkUpdate)...),
		b.bulkJob(db, dir, "`set --where`", all, all, set...),
		b.bulkJob(db, dir, "`sql`", all, all, b.toolctl, "sql", bulkUpdate, "--yes"),
		undo,
		b.bulkJob(db, dir, "`set --where --plan`", all, 0, plan...),
		apply,
		b.bulkJob(db, dir, "updates from a file with "+filepath.Base(db.merge[0]), all, all, db.merge...),
		b.bulkJob(db, dir, "`import` that updates", all, all, b.toolctl, "import", "person", "all.csv"),
		b.bulkJob(db, dir, "new rows from a file with "+filepath.Base(db.load[0]), 0, all, db.load...),
		b.bulkJob(db, dir, "`import` that creates, history off", 0, all, b.toolctl, "@plain", "import", "person", "all.csv"))
}

func (b *bench) delayJobs(db bulkDatabase, port int) {
	var jobs []*job
	for _, delay := range []time.Duration{0, 2 * time.Millisecond} {
		url := strings.Replace(db.url, fmt.Sprint(":", port), fmt.Sprint(":", startDelay(port, delay)), 1)
		jobs = append(jobs, b.bulkJob(db, b.bulkProject(delay.String(), url, updatedRows), fmt.Sprintf("`import` of %d updates, with a delay of %v", updatedRows, delay),
			importedRows, updatedRows, b.toolctl, "import", "person", "all.csv"))
	}
	interleave(3, jobs...)
}

// startDelay returns the port of a proxy, which holds back the start of each request.
func startDelay(port int, delay time.Duration) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			server, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port))
			check(err)
			go func() { _, _ = io.Copy(client, server) }()
			go func() {
				defer func() { _ = server.Close() }()
				for request := make([]byte, 1<<20); ; {
					length, err := client.Read(request)
					if time.Sleep(delay); err != nil {
						return
					}
					_, _ = server.Write(request[:length]) // the client will notice
				}
			}()
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}
