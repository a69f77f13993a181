package loaders

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"toolctl/definitions"
	"toolctl/loaders/source"
	"toolctl/testdata/dbtest"
)

// shopOn makes the source `shop` in a new database of a server.
func shopOn(t *testing.T, server *dbtest.Server, schema string) (*Sources, *dbtest.Server) {
	t.Helper()
	db := server.Database(t)
	db.Exec(t, schema)
	return shopAt(t, db.URL), db
}

// eachDatabase runs a test on every kind of database. Each call of open makes a new one with the schema.
func eachDatabase(t *testing.T, test func(t *testing.T, open func(t *testing.T, schema string) *Sources)) {
	t.Run("SQLite", func(t *testing.T) {
		test(t, func(t *testing.T, schema string) *Sources {
			sources, _ := shop(t, schema)
			return sources
		})
	})
	for name, start := range dbtest.Servers() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := start(t)
			test(t, func(t *testing.T, schema string) *Sources {
				sources, _ := shopOn(t, server, schema)
				return sources
			})
		})
	}
}

// itemsOn makes the table of itemRows afresh for each rule of the conformance suite.
func itemsOn(db *dbtest.Server, columns string) func(*testing.T) source.Repository {
	return func(t *testing.T) source.Repository {
		db.Exec(t, "DROP TABLE IF EXISTS items; CREATE TABLE items ("+columns+")")
		return shopAt(t, db.URL).Repository(itemRows())
	}
}

type columnCase struct{ declared, stored, want string }

// carriesColumns checks that each value is read, found and written again, and that a query reads it the same.
func carriesColumns(t *testing.T, db *dbtest.Server, cases []columnCase) {
	sources := shopAt(t, db.URL)
	for i, c := range cases {
		t.Run(c.declared+" "+c.stored, func(t *testing.T) {
			table, fields := fmt.Sprint("t", i), `{"v":`+c.want+`}`
			db.Exec(t, "CREATE TABLE "+table+" (id INT PRIMARY KEY, v "+c.declared+"); INSERT INTO "+table+" VALUES (1, "+c.stored+"), (2, NULL)")
			repository := sources.Repository(rows(table))
			holds(t, load(t, repository, "1"), fields)
			holds(t, load(t, repository, "2"), `{"v":null}`)
			answers(t, sources, statement("select v from "+table+" where id = ?", given(t, "integer", "1")), "1 ["+fields+"]")
			holds(t, create(t, repository, "row", `{"id":3,"v":`+c.want+`}`), fields)
			same(t, listed(t, repository, source.Query{Filter: object(t, fields)}), "1 3")
			others, err := source.List(t.Context(), repository, source.Query{Filter: object(t, `{"v":"other"}`)})
			if _, refused := errors.AsType[*source.Rejected](err); !refused { // as no value of the type
				check(t, err)
			}
			same(t, len(others), 0)
			if c.declared == "TIME" {
				same(t, listed(t, repository, source.Query{Filter: object(t, `{"v":"3:04"}`)}), "1 3")
			}
			same(t, listed(t, repository, source.Query{SortField: "v", Search: "2"}), "2")
			same(t, listed(t, repository, source.Query{SortField: "v"}), "2 1 3")
		})
	}
}

type keyCase struct {
	declared, key string // the key as JSON
	others        []string
}

// findsKeys checks that only a key's exact text finds it.
func findsKeys(t *testing.T, db *dbtest.Server, cases []keyCase) {
	sources := shopAt(t, db.URL)
	for i, c := range cases {
		t.Run(c.declared, func(t *testing.T) {
			table := fmt.Sprint("k", i)
			db.Exec(t, "CREATE TABLE "+table+" (id "+c.declared+" PRIMARY KEY, n INT)")
			repository := sources.Repository(rows(table))
			id := create(t, repository, "row", `{"id":`+c.key+`}`).ID
			same(t, id, strings.Trim(c.key, `"`))
			same(t, listed(t, repository, source.Query{IDPrefix: id}), id)
			for _, other := range append(c.others, id+" ", "", "\x00", "\xff", "😀") {
				_, err := repository.Load(t.Context(), other)
				same[error](t, err, source.ErrNotFound)
			}
			updated, err := tryUpdate(t.Context(), repository, id, object(t, `{"n":1}`), nil)
			check(t, err)
			holds(t, updated, `{"n":1}`)
			check(t, tryDelete(t.Context(), repository, id, nil))
		})
	}
}

// rejectsWrites runs on either server.
func rejectsWrites(t *testing.T, server *dbtest.Server) {
	sources, db := shopOn(t, server, `CREATE TABLE t (id INT PRIMARY KEY DEFAULT 9, email VARCHAR(5) UNIQUE, name VARCHAR(9) NOT NULL DEFAULT 'x',
			age SMALLINT, a INT, b INT, boss INT, pin INT DEFAULT 1, twice INT GENERATED ALWAYS AS (a * 2) STORED,
			UNIQUE (a, b), UNIQUE (age, pin), CONSTRAINT grown CHECK (age >= 0), CONSTRAINT pin_low CHECK (b > pin), FOREIGN KEY (boss) REFERENCES t (id));
		INSERT INTO t (id, email, age, a, b) VALUES (1, 'e', 30, 1, 2); INSERT INTO t (id, boss) VALUES (2, 1);
		CREATE VIEW emails AS SELECT email FROM t; CREATE TABLE pairs (a INT, b INT, PRIMARY KEY (a, b))`)
	repository := sources.Repository(rows("t", "pin"))
	for fields, want := range map[string]string{
		`{"id":1}`: "Field id: Another row", `{"email":"e"}`: "Field email: Another row", `{"a":1,"b":2}`: "the same a and b",
		`{"name":null}`: "Field name: The database requires", `{"age":-1}`: "(grown)", `{"boss":7}`: "Field boss: No row of 't'", `{"age":30}`: "Field age: Another row",
		`{"b":0}`: "in the database. ", `{"email":"too long"}`: "longer", `{"age":99999}`: "range", `{"twice":1}`: "computes",
	} {
		_, err := tryCreate(t.Context(), repository, "row", object(t, fields))
		failure[*source.Rejected](t, err, want)
		lacks(t, err.Error(), "pin")
	}
	failure[*source.Rejected](t, tryDelete(t.Context(), repository, "1", nil), "Rows of 't' still refer")
	readOnly := rows("t")
	readOnly.Writable = false
	failure[error](t, tryDelete(t.Context(), sources.Repository(readOnly), "2", nil), "read-only")
	same(t, db.Text(t, "SELECT count(*) FROM t"), "2")
	if isMySQL(t, db) {
		_, err := tryCreate(t.Context(), repository, "row", object(t, `{}`))
		failure[*source.Rejected](t, err, "did not report its ID", "give id")
		create(t, repository, "row", `{"id":9}`)
	} else {
		holds(t, create(t, repository, "row", `{}`), `{"id":9,"name":"x"}`)
	}
	fields, err := repository.Fields(t.Context(), "")
	check(t, err)
	same(t, fmt.Sprintln(fields.Key, fields.Generated, fields.Values.Get("email").Length.Max, fields.Values.Get("name").Required()), "id [twice] 5 false\n")

	view := rows("EMAILS")
	_, err = sources.Repository(view).Load(t.Context(), "e")
	same[error](t, err, source.ErrNoKey)
	view.IDFields = []string{"email"}
	same(t, listed(t, sources.Repository(view), source.Query{NeedsID: true}), "e")
	same(t, counted(t, sources.Repository(view), source.Query{}), 3)
	view.LabelField = "emial"
	_, err = sources.Repository(view).Load(t.Context(), "e")
	failure[*definitions.Error](t, err, "no column 'emial'")
	_, err = sources.Repository(rows("pars")).Load(t.Context(), "1")
	failure[*source.Unavailable](t, err, "Did you mean 'pairs'?")
}

func cannotConnect(t *testing.T, location string, parts ...string) {
	t.Helper()
	_, err := shopAt(t, location).Execute(t.Context(), "shop", modifying("select 1"), &rowMaps{})
	failure[*source.Unavailable](t, err, parts...)
	if strings.Contains(err.Error(), "s3cret") {
		t.Errorf("%q shows a password", err)
	}
}

func refusesLogins(t *testing.T, server *dbtest.Server) {
	location, err := url.Parse(server.URL)
	check(t, err)
	start := location.Scheme + "://tester"
	place := "@" + location.Host + location.Path
	cannotConnect(t, start+":s3cret@wrong"+place, "user name or password", location.Host)
	cannotConnect(t, start+":s3cret%41"+place, "user name or password", "as %25.")
	cannotConnect(t, start+place+"?password=s3cret", "user name or password")
	cannotConnect(t, server.URL+"_missing", "database does not exist")
	cannotConnect(t, server.URL+"?colour=s3cret", "option 'colour'")
	cannotConnect(t, start+place+"?password=a&s3cret=1")
	answers(t, shopAt(t, start+place+"?password="+url.QueryEscape(dbtest.Password)), statement("select 1 as n"), `1 [{"n":1}]`)

	for _, location := range []string{start + ":${PASSWORD}" + place, location.Scheme + "://${WHO:-tester}:${PASSWORD:-x}" + place, start + place + "?password=${PASSWORD}"} {
		root := t.TempDir()
		settings := fmt.Sprintf("env: {PASSWORD: %q}\nsources: {shop: {url: %q}}", dbtest.Password, location)
		check(t, os.WriteFile(filepath.Join(root, definitions.SettingsFile), []byte(settings), 0o666))
		files, err := definitions.ReadProject(root)
		check(t, err)
		_, err = files.UseEnvironment("")
		check(t, err)
		answers(t, closing(t, newSources(root, files.Settings)), statement("select 1 as n"), `1 [{"n":1}]`)
	}
}

// takesOddPasswords needs the statement that makes the user `odd`, who may connect.
func takesOddPasswords(t *testing.T, server *dbtest.Server, createUser string) {
	location, err := url.Parse(server.URL)
	check(t, err)
	const password = "k9^x|Q é%z"
	server.Exec(t, fmt.Sprintf(createUser, password))
	place := location.Host + location.Path
	for _, declared := range []definitions.Source{
		{URL: location.Scheme + "://odd:" + password + "@" + place},
		{URL: location.Scheme + "://" + place, Username: "odd", Password: password},
		{URL: location.Scheme + "://odd@" + place, Username: "tester", Password: dbtest.Password},
	} {
		sources := closing(t, newSources("", &definitions.Settings{Sources: map[string]definitions.Source{"shop": declared}}))
		answers(t, sources, statement("select 1 as n"), `1 [{"n":1}]`)
	}
}

// awaits polls until a query counts something.
func awaits(t *testing.T, db *dbtest.Server, count string) {
	t.Helper()
	for deadline := time.Now().Add(10 * time.Second); db.Text(t, count) == "0"; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%s is still 0", count)
		}
	}
}

// stopsMidWrite stops the server while a write to the table `slow`, and a statement, are both asleep.
func stopsMidWrite(t *testing.T, sources *Sources, db *dbtest.Server, bothAsleep string) {
	failures := make(chan error)
	go func() {
		_, err := tryCreate(t.Context(), sources.Repository(rows("slow")), "row", map[string]any{"id": "a"})
		failures <- err
	}()
	go func() {
		_, err := sources.Execute(t.Context(), "shop", modifying("insert into slow values ('b')"), &rowMaps{})
		failures <- err
	}()
	awaits(t, db, bothAsleep)
	db.Stop()
	for _, err := range []error{<-failures, <-failures} {
		failure[*source.OutcomeUnknown](t, err, "outcome is unknown")
	}
	cannotConnect(t, db.URL, "Cannot reach")
}

func TestServerURLs(t *testing.T) {
	t.Parallel()
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer func() { check(t, silent.Close()) }()
	place := silent.Addr().String() + "/db"
	for _, scheme := range []string{"postgresql", "mariadb"} {
		for _, password := range []string{"s3cret/x", "1/s3cret", "1?s3cret", "1#s3cret", "x@127.0.0.1/s3cret"} {
			cannotConnect(t, scheme+"://u:"+password+"@"+place, "malformed")
		}
		cannotConnect(t, scheme+":u:s3cret@"+place, "malformed")
		cannotConnect(t, scheme+"://u:s3cret@"+place+"?sslmode=x", "option")
		cannotConnect(t, scheme+"://u:s3cret@"+place+"?connect_timeout=1", "no answer came in 1s")
	}
	_, err = storeAt(t, "mysql://u:s3cret@"+place).Repository(itemType()).Load(t.Context(), "1")
	failure[*source.Unavailable](t, err, "not in MySQL")
}
