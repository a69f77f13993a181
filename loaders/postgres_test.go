package loaders

import (
	"context"
	"database/sql"
	"strings"
	"sync"
	"testing"
	"time"

	"toolctl/loaders/source"
	"toolctl/testdata/dbtest"
)

func TestPostgreSQL(t *testing.T) {
	t.Parallel()
	testPostgreSQL(t, dbtest.Postgres(t))
}

func TestPostgreSQL18(t *testing.T) {
	t.Parallel()
	testPostgreSQL(t, dbtest.Postgres18(t))
}

func testPostgreSQL(t *testing.T, server *dbtest.Server) {
	servesPostgres(t, server)
	t.Run("logins", func(t *testing.T) { refusesLogins(t, server) })
	t.Run("options", func(t *testing.T) { postgresOptions(t, server) })
	t.Run("waits for a full server", func(t *testing.T) { waitsForAFullServer(t, server) })
	t.Run("stops mid-commit", func(t *testing.T) { stopsMidCommit(t, server) })
}

// servesPostgres is what must hold with or without a pooler.
func servesPostgres(t *testing.T, server *dbtest.Server) {
	const caseless = "CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level1', deterministic = false);"
	db := server.Database(t)
	db.Exec(t, caseless+"CREATE TYPE mood AS ENUM ('sad', 'ok'); CREATE DOMAIN amount AS NUMERIC(5,1)")

	t.Run("table conforms", subject{noNUL: true, open: itemsOn(db, `id SERIAL PRIMARY KEY, name VARCHAR(40), stock BIGINT,
		weight FLOAT8, price NUMERIC(10,2), active BOOLEAN, due DATE, seen TIMESTAMPTZ, tags TEXT[], extra JSONB`)}.conforms)
	t.Run("json tests members", func(t *testing.T) { testsMembers(t, itemsOn(db, "id SERIAL PRIMARY KEY, name TEXT, extra JSON")(t)) })
	t.Run("collations", func(t *testing.T) {
		db.Exec(t, "CREATE EXTENSION citext")
		followsCollation(t, itemsOn(db, "id SERIAL PRIMARY KEY, name TEXT COLLATE caseless")(t))
		followsCollation(t, itemsOn(db, "id SERIAL PRIMARY KEY, name CITEXT")(t))
	})
	t.Run("columns", func(t *testing.T) {
		carriesColumns(t, db, []columnCase{
			{"REAL", "0.1", `0.1`}, {"FLOAT8", "1e300", `1e+300`}, {"FLOAT8", "'Infinity'", `"+Inf"`}, {"amount", "2", `"2.0"`},
			{"NUMERIC", "123456789012345678901234567890.10", `"123456789012345678901234567890.10"`}, {"BOOLEAN", "false", `false`},
			{"TIMESTAMP", "'2021-01-02 03:04:05.5'", `"2021-01-02T03:04:05.5"`}, {"TIMESTAMPTZ", "'2021-01-02 03:04+01'", `"2021-01-02T02:04:00Z"`},
			{"TIMESTAMPTZ", "'0001-01-01 00:00Z'", `"0001-01-01T00:00:00Z"`}, {"TIMESTAMPTZ", "'9999-12-31 23:59:59.5Z'", `"9999-12-31T23:59:59.5Z"`},
			{"TIMESTAMPTZ[]", "'{2021-01-02 03:04+01}'", `["2021-01-02T02:04:00Z"]`}, {"TIMESTAMP[]", "'{2021-01-02 03:04}'", `["2021-01-02T03:04:00"]`},
			{"DATE", "'2021-01-02'", `"2021-01-02"`}, {"TIME", "'03:04'", `"03:04:00"`}, {"INET", "'10.0.0.1'", `"10.0.0.1"`}, {"POINT", "'(1,2)'", `"(1,2)"`},
			{"BYTEA", `'\x00ff'`, `"AP8="`}, {"BYTEA", "''", `""`}, {"CHAR(4)", "'a'", `"a"`}, {"mood", "'ok'", `"ok"`},
			{"JSON", `'{"a": 1.10}'`, `{"a":1.10}`}, {"JSONB", `'"a"'`, `"a"`}, {"mood[]", "'{ok,NULL}'", `["ok",null]`},
			{"INT[]", "'[0:1][1:1]={{1},{2}}'", `[[1],[2]]`}, {"TEXT[]", `ARRAY['', 'NULL', 'a"\,}']`, `["","NULL","a\"\\,}"]`},
			{"JSONB[]", "ARRAY['[1]'::jsonb]", `[[1]]`}, {"amount[]", "'{}'", `[]`},
		})
	})
	t.Run("keys", func(t *testing.T) {
		const id = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
		findsKeys(t, db, []keyCase{
			{"TEXT COLLATE caseless", `"It's"`, []string{"it's"}}, {"CHAR(4)", `"a"`, nil}, {"UUID", `"` + id + `"`, []string{strings.ToUpper(id)}},
			{"SMALLINT", "0", []string{"-0", "99999"}}, {"NUMERIC(4,2)", `"1.50"`, []string{"1.5"}}, {"BYTEA", `"AP8="`, []string{"AP9="}},
			{"TIMESTAMPTZ", `"2021-01-02T03:04:05Z"`, []string{"2021-01-02T03:04:05+00:00"}}, {"mood", `"ok"`, []string{"OK"}},
		})
	})
	t.Run("odd names, and the key's index", func(t *testing.T) {
		db.Exec(t, `CREATE SCHEMA "My s"; CREATE TABLE "My s"."a ""b""" ("the key?" TEXT COLLATE caseless PRIMARY KEY, "select" INT);
			INSERT INTO "My s"."a ""b""" SELECT n, n FROM generate_series(1, 5000) n; ANALYZE "My s"."a ""b"""`)
		sources := shopAt(t, db.URL)
		repository := sources.Repository(rows(`My s.a "b"`))
		holds(t, load(t, repository, "7"), `{"select":7}`)
		same(t, listed(t, repository, source.Query{Filter: object(t, `{"the key?":"7"}`)}), "7")
		same(t, listed(t, repository, source.Query{Where: where(t, `{"the key?":{"gt":"998"}}`), SortField: "the key?"}), "999")
		_, err := tryCreate(t.Context(), repository, "row", object(t, `{"the key?":"7"}`))
		failure[*source.Rejected](t, err, "Field the key?: Another row")
		check(t, sources.Close())
		awaits(t, db, "SELECT idx_scan / 4 FROM pg_stat_user_tables WHERE schemaname = 'My s'") // the load, both lists and the look for a duplicate
	})
	t.Run("rejections", func(t *testing.T) { rejectsWrites(t, server) })
	t.Run("sorts", func(t *testing.T) { postgresSorts(t, server) })
	t.Run("statements", func(t *testing.T) { postgresStatements(t, server) })
	t.Run("store", func(t *testing.T) { postgresStore(t, server) })
	t.Run("writes back what it cannot write", func(t *testing.T) {
		db.Exec(t, `CREATE TABLE odd (id INT PRIMARY KEY, due DATE, seen TIMESTAMPTZ, j JSONB, n NUMERIC, a INT[]);
			INSERT INTO odd VALUES (1, '0044-03-15 BC', 'infinity', 'null', 'NaN', '[0:0]={1}')`)
		survivesWriteBack(t, shopAt(t, db.URL).Repository(rows("odd")), "1")
		same(t, db.Text(t, "SELECT concat(j, ' ', a, ' ', n) FROM odd"), "null [0:0]={1} NaN")
	})
	t.Run("creates through conditional rules", func(t *testing.T) {
		db.Exec(t, `CREATE TABLE payment (id SERIAL PRIMARY KEY, month INT); CREATE TABLE may () INHERITS (payment);
			CREATE RULE may AS ON INSERT TO payment WHERE new.month = 5 DO INSTEAD INSERT INTO may VALUES (DEFAULT, new.month)`)
		payments := shopAt(t, db.URL).Repository(rows("payment"))
		holds(t, create(t, payments, "row", `{"month":4}`), `{"id":1,"month":4}`)
		same(t, create(t, payments, "row", `{"month":5}`).ID, db.Text(t, "SELECT id FROM may"))
	})
}

func postgresSorts(t *testing.T, server *dbtest.Server) {
	sources, db := shopOn(t, server, `CREATE TABLE t (id INT PRIMARY KEY, cost MONEY, span INTERVAL);
		INSERT INTO t VALUES (1, 10, '10 days'), (2, 9, '9 days'), (3, 1000, '2 hours');
		CREATE TABLE big (id INT PRIMARY KEY, n INT NOT NULL); INSERT INTO big SELECT n, -n FROM generate_series(1, 20000) n;
		CREATE INDEX by_n ON big (n); ANALYZE big`)
	same(t, listed(t, sources.Repository(rows("t")), source.Query{SortField: "cost"}), "2 1 3")
	same(t, listed(t, sources.Repository(rows("t")), source.Query{SortField: "span"}), "3 2 1")
	same(t, listed(t, sources.Repository(rows("t")), source.Query{Where: where(t, `{"span":{"gt":"9 days"}}`)}), "1")
	same(t, listed(t, sources.Repository(rows("big")), source.Query{SortField: "n", Descending: true, Limit: 2}), "1 2")
	check(t, sources.Close())
	awaits(t, db, "SELECT idx_scan FROM pg_stat_user_indexes WHERE indexrelname = 'by_n'")
}

func postgresOptions(t *testing.T, server *dbtest.Server) {
	for _, options := range []string{"keepalives=1&keepalives_idle=30", "gssencmode=disable", "pgbouncer=true&connection_limit=1", "schema=public"} {
		answers(t, shopAt(t, server.URL+"?"+options), statement("select 1 as n"), `1 [{"n":1}]`)
	}
	answers(t, shopAt(t, strings.Replace(server.URL, "127.0.0.1", "db.invalid", 1)+"?hostaddr=127.0.0.1&sslmode=prefer"), statement("select 1 as n"), `1 [{"n":1}]`)
	sendsNoLoginInTheClear(t, server, "sslmode=disable")
	for options, want := range map[string]string{
		"gssencmode=require": "'gssencmode'", "sslcrl=x": "'sslcrl'", "sslmode=require": "TLS", "ssl=true": "TLS", "sslaccept=strict": "TLS",
	} {
		cannotConnect(t, server.URL+"?"+options, want)
	}
	takesOddPasswords(t, server, "CREATE USER odd PASSWORD '%s'")
}

func stopsMidCommit(t *testing.T, server *dbtest.Server) {
	sources, db := shopOn(t, server, `CREATE TABLE slow (id TEXT PRIMARY KEY);
			CREATE FUNCTION nap() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(60); RETURN NULL; END';
			CREATE CONSTRAINT TRIGGER nap AFTER INSERT ON slow INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION nap()`)
	same(t, listed(t, sources.Repository(rows("slow")), source.Query{}), "")
	db.Exec(t, "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = 'toolctl'")
	same(t, listed(t, sources.Repository(rows("slow")), source.Query{}), "")
	stopsMidWrite(t, sources, db, "SELECT count(*) / 2 FROM pg_stat_activity WHERE wait_event = 'PgSleep'")
}

func postgresStatements(t *testing.T, server *dbtest.Server) {
	sources, db := shopOn(t, server, orders)
	runsStatements(t, sources, "select repeat('x', 1000000), generate_series(1, 1000000000)")
	returnsWrittenRows(t, sources)
	answers(t, sources, statement("select note from orders where id = any(?) and note = any(?)",
		given(t, "list", "[9007199254740993]"), given(t, "list", `["007","\"}"]`)), `1 [{"note":"007"}]`)
	answers(t, sources, statement("select to_json(?) as j, ?::jsonb as l, ? + ? as n", given(t, "string", `"a"`), given(t, "list", "[1]"),
		given(t, "integer", "1"), given(t, "integer", "99999999999")), `1 [{"j":"a","l":[1],"n":100000000000}]`)
	_, err := sources.Execute(t.Context(), "shop", statement("select from orders where id = ?", given(t, "string", `"x"`)), &rowMaps{})
	failure[*source.Rejected](t, err, "bigint")

	for _, write := range []string{"set transaction read write", "select set_config('transaction_read_only', 'off', false)", "select lo_create(0)",
		"do 'begin commit; delete from orders; end'", "do 'begin reset transaction_read_only; delete from orders; end'"} {
		fails(t, sources, statement(write))
	}
	same(t, db.Text(t, "SELECT count(*) FROM orders"), "2")
	answers(t, sources, modifying("vacuum"), "0 []")
	answers(t, sources, modifying("set timezone = 'Japan'"), "0 []")
	answers(t, sources, modifying("show timezone"), `1 [{"TimeZone":"`+dbtest.Zone+`"}]`)
	for _, slow := range []source.Statement{statement("select pg_sleep(60)"), modifying("delete from orders where pg_sleep(60) is not null")} {
		timesOut(t, sources, slow)
		same(t, db.Text(t, "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"), "0")
	}
}

func postgresStore(t *testing.T, server *dbtest.Server) {
	db := server.Database(t)
	empty := func(t *testing.T) *Sources {
		db.Exec(t, "DROP SCHEMA public CASCADE; CREATE SCHEMA public; CREATE TABLE entities (theirs INT)")
		return storeAt(t, db.URL)
	}
	t.Run("conforms", subject{open: func(t *testing.T) source.Repository { return empty(t).Repository(itemType()) }}.conforms)
	behavesAsAStore(t, empty)
	t.Run("is made by the first create", func(t *testing.T) {
		const objects = "SELECT count(*) FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relname "
		repository := empty(t).Repository(itemType())
		same(t, listed(t, repository, source.Query{}), "")
		same[error](t, tryDelete(t.Context(), repository, "1", nil), source.ErrNotFound)
		same(t, db.Text(t, objects+"<> 'entities'"), "0")
		create(t, repository, "item", `{}`)
		same(t, db.Text(t, objects+"!~ '^toolctl_'"), "1")
		db.Exec(t, "UPDATE toolctl_format SET version = 99")
		_, err := storeAt(t, db.URL).Repository(itemType()).Load(t.Context(), "1")
		failure[*source.Unavailable](t, err, "Upgrade toolctl")
	})
	t.Run("is made by many processes", func(t *testing.T) {
		strict := server.Database(t)
		strict.Exec(t, "ALTER DATABASE "+strict.Text(t, "SELECT current_database()")+" SET default_transaction_isolation = serializable")
		isMadeByManyProcesses(t, strict.URL)
	})
	t.Run("loses no update from other connections", func(t *testing.T) {
		repository := empty(t).Repository(itemType())
		create(t, repository, "item", `{}`)
		patches := []string{`{"name":"a"}`, `{"stock":1}`, `{"weight":2}`, `{"price":"3"}`, `{"active":true}`, `{"tags":[]}`, `{"extra":{}}`}
		var group sync.WaitGroup
		for _, patch := range patches {
			other, fields := storeAt(t, db.URL).Repository(itemType()), object(t, patch)
			same(t, listed(t, other, source.Query{}), "1")
			group.Go(func() {
				_, err := tryUpdate(t.Context(), other, "1", fields, nil)
				same(t, err, nil)
			})
		}
		group.Wait()
		for _, patch := range patches {
			holds(t, load(t, repository, "1"), patch)
		}
	})
}

func waitsForAFullServer(t *testing.T, server *dbtest.Server) {
	db := server.Database(t)
	repository := storeAt(t, db.URL).Repository(itemType())
	crowd, err := sql.Open("pgx", db.URL)
	check(t, err)
	defer crowd.Close()
	crowd.SetMaxIdleConns(0)
	crowded, disperse := context.WithCancel(t.Context())
	for err == nil {
		_, err = crowd.BeginTx(crowded, nil)
	}
	failure[error](t, err, "too many clients")
	time.AfterFunc(300*time.Millisecond, disperse)
	create(t, repository, "item", `{}`)
}
