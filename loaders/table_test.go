package loaders

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
)

// rows is a writable type over a table of the source `shop`. Each key of its file is on a line of its own.
func rows(table string, hidden ...string) *definitions.EntityType {
	return &definitions.EntityType{ID: "row", Source: "shop", Table: table, Hidden: hidden, Writable: true,
		Keys: map[string]definitions.Position{"table": {Line: 1}, "id_field": {Line: 2}, "label_field": {Line: 3}, "hidden": {Line: 4}},
	}
}

func TestTableFieldsComeFromColumns(t *testing.T) {
	sources, _ := shop(t, `CREATE TABLE t (id INTEGER PRIMARY KEY, first_name NVARCHAR(40) NOT NULL, note TEXT,
		state INT NOT NULL DEFAULT 1, twice INT AS (state * 2), secret TEXT, loose)`)
	repository := sources.Repository(rows("t", "secret"))
	fields, err := repository.Fields(t.Context(), "")
	check(t, err)
	var described []string
	for _, f := range fields.Values {
		described = append(described, fmt.Sprintf("%s %s%s %t %t", f.Label, f.Type, f.Length.Max, f.Optional, f.Omissible))
	}
	same(t, strings.Join(described, ", "), "Id integer false true, First name string40 false false, Note text true false, "+
		"State integer false true, Twice integer true true, Loose any true false")
	same(t, fmt.Sprint(fields.Key, fields.Generated), "id[twice]")
	same(t, jsonvalue.Encode(create(t, repository, "row", `{"first_name":"a"}`).Fields),
		`{"first_name":"a","id":1,"loose":null,"note":null,"state":1,"twice":2}`)
}

func TestTableReadsAndFiltersColumns(t *testing.T) {
	for _, c := range []struct{ declared, stored, want string }{
		{"NUMERIC(10,2)", "1.98", `"1.98"`}, {"DECIMAL(10, 2)", "2", `"2.00"`}, {"NUMERIC(10,2)", "0.1+0.2", `"0.30"`},
		{"NUMERIC(10,2)", "-0.001", `"0.00"`}, {"NUMERIC", "1e-7", `"0.0000001"`}, {"NUMERIC(10,2)", "'n/a'", `"n/a"`},
		{"NUMERIC(10)", "1.6", `"2"`},
		{"DATETIME", "'2021-01-02 03:04:05'", `"2021-01-02T03:04:05Z"`}, {"TIMESTAMP", "'2021-01-02T03:04+01:00'", `"2021-01-02T02:04:00Z"`},
		{"DATETIME", "1609556645", `"2021-01-02T03:04:05Z"`}, {"DATETIME", "1609556645500", `"2021-01-02T03:04:05.5Z"`},
		{"DATETIME", "julianday('2021-01-02 03:04:05')", `"2021-01-02T03:04:05Z"`}, {"DATETIME", "'soon'", `"soon"`},
		{"DATE", "'2021-01-02'", `"2021-01-02"`}, {"DATE", "'2021-01-02 00:00:00'", `"2021-01-02"`},
		{"DATE", "'2021-01-02 03:04:05'", `"2021-01-02 03:04:05"`},
		{"BOOLEAN", "1", `true`}, {"BOOLEAN", "'f'", `false`}, {"BOOLEAN", "7", `7`}, {"BOOLEAN", "x'00'", `"AA=="`},
		{"JSON", `'{"a": 1.10}'`, `{"a":1.10}`}, {"JSON", "'{oops'", `"{oops"`}, {"JSON", "'null'", `null`}, {"JSONB", `jsonb('{"a":[1]}')`, `{"a":[1]}`},
		{"BLOB", "x'00ff'", `"AP8="`}, {"BLOB", "x''", `""`},
		{"INTEGER", "'many'", `"many"`}, {"INTEGER", "1.5", `1.5`}, {"REAL", "1e999", `"+Inf"`}, {"", "5", `5`}, {"", "'5'", `"5"`},
	} {
		t.Run(c.declared+" "+c.stored, func(t *testing.T) {
			sources, _ := shop(t, "CREATE TABLE t (id INTEGER PRIMARY KEY, v "+c.declared+"); INSERT INTO t VALUES (1, "+c.stored+"), (2, 'other')")
			repository := sources.Repository(rows("t"))
			holds(t, load(t, repository, "1"), `{"v":`+c.want+`}`)
			same(t, listed(t, repository, source.Query{Filter: object(t, `{"v":`+c.want+`}`)}), "1")
		})
	}
}

func TestTableWritesInTheFormInUse(t *testing.T) {
	const instant = `"2024-05-06T09:00:00+02:00"`
	for _, c := range []struct{ declared, sample, given, want string }{
		{"DATETIME", "NULL", instant, "'2024-05-06 07:00:00'"},
		{"DATETIME", "'2021-01-02T03:04:05.000Z'", instant, "'2024-05-06T07:00:00.000Z'"},
		{"DATETIME", "'2021-01-02 03:04:05+01:00'", instant, "'2024-05-06 07:00:00+00:00'"},
		{"DATETIME", "'2021-01-02'", instant, "'2024-05-06 07:00:00'"},
		{"DATETIME", "1609556645", instant, "1714978800"},
		{"DATETIME", "1609556645000", instant, "1714978800000"},
		{"DATETIME", "2459216.5", `"2024-05-06T00:00:00Z"`, "2460436.5"},
		{"DATE", "NULL", `"2024-05-06"`, "'2024-05-06'"},
		{"DATE", "'2021-01-02 00:00:00'", `"2024-05-06"`, "'2024-05-06 00:00:00'"},
		{"JSONB", "jsonb('1')", "[]", "X'0B'"},
		{"BOOLEAN", "NULL", "true", "1"}, {"BOOLEAN", "'f'", "true", "'t'"},
		{"NUMERIC(10,2)", "NULL", `"1.985"`, "1.99"}, {"JSON", "NULL", `"a"`, `'"a"'`},
		{"BLOB", "NULL", `"AP8="`, "X'00FF'"}, {"BLOB", "NULL", `""`, "X''"},
		{"BLOB", "NULL", `"!"`, "base64"}, {"INTEGER", "NULL", "9223372036854775808", "range"},
		{"NUMERIC", "NULL", `"0.12345678901234567890"`, "exactly"}, {"", "NULL", "[]", "text and numbers"},
	} {
		t.Run(c.declared+" "+c.want, func(t *testing.T) {
			sources, db := shop(t, "CREATE TABLE t (id INTEGER PRIMARY KEY, v "+c.declared+"); INSERT INTO t VALUES (1, "+c.sample+")")
			if _, err := tryCreate(t.Context(), sources.Repository(rows("t")), "row", object(t, `{"v":`+c.given+`}`)); err != nil {
				failure[*source.Rejected](t, err, "Field v: ", c.want)
				return
			}
			same(t, selectText(t, db, "SELECT quote(v) FROM t WHERE id = 2"), c.want)
		})
	}
}

func TestTableWithOddNamesAndTextKeys(t *testing.T) {
	sources, db := shop(t, `CREATE TABLE "a ""b"".c" ("the key?" TEXT COLLATE NOCASE PRIMARY KEY, "select" TEXT) WITHOUT ROWID`)
	repository := sources.Repository(rows(`a "b".c`))
	same(t, create(t, repository, "row", `{"the key?":"It's","select":"x"}`).ID, "It's")
	_, err := repository.Load(t.Context(), "it's")
	same[error](t, err, source.ErrNotFound)
	_, err = tryCreate(t.Context(), repository, "row", object(t, `{"the key?":"IT'S"}`))
	failure[*source.Rejected](t, err, "Field the key?: Another row")
	_, err = tryUpdate(t.Context(), repository, "It's", object(t, `{"the key?":"new"}`), nil)
	failure[*source.Rejected](t, err, "cannot be changed")
	check(t, tryDelete(t.Context(), repository, "It's", nil))
	same(t, selectText(t, db, "PRAGMA journal_mode"), "delete")
}

func TestTableMistakes(t *testing.T) {
	sources, _ := shop(t, `CREATE TABLE people (id INTEGER PRIMARY KEY, email, phone)`)
	for _, c := range []struct {
		idField, labelField string
		hidden              []string
		line                int
		want                string
	}{
		{idField: "emial", line: 2, want: "Did you mean 'email'?"},
		{labelField: "phon", hidden: []string{"phone"}, line: 3, want: "Use one of: id, email."},
		{hidden: []string{"Phone"}, line: 4, want: "Did you mean 'phone'?"},
		{idField: "id", hidden: []string{"id"}, line: 2, want: "has no column 'id'"},
	} {
		entityType := rows("people", c.hidden...)
		entityType.IDFields, entityType.LabelField = strings.Fields(c.idField), c.labelField
		_, err := sources.Repository(entityType).Load(t.Context(), "1")
		failure[*definitions.Error](t, err, c.want)
		same(t, definitions.Mistakes(err)[0].Position.Line, c.line)
	}
	_, err := sources.Repository(rows("peple")).Fields(t.Context(), "")
	failure[*source.Unavailable](t, err, "Did you mean 'people'?")
}

func TestTableFileIsNeverMade(t *testing.T) {
	root := t.TempDir()
	path := filepath.Join(root, "shop.db")
	repository := project(t, root).Repository(rows("t"))
	_, err := tryCreate(t.Context(), repository, "row", nil)
	failure[*source.Unavailable](t, err, path, "does not exist")
	_, err = os.Stat(path)
	wraps(t, err, fs.ErrNotExist)
	connect(t, path, "CREATE TABLE t (id INTEGER PRIMARY KEY)")
	same(t, create(t, repository, "row", `{}`).ID, "1")
}

func TestTableThatIsNotWritableIsOpenedReadOnly(t *testing.T) {
	sources, _ := shop(t, "CREATE TABLE t (id INTEGER PRIMARY KEY); INSERT INTO t VALUES (1)")
	entityType := rows("t")
	entityType.Writable = false
	failure[*source.Unavailable](t, tryDelete(t.Context(), sources.Repository(entityType), "1", nil), "read-only")
	same(t, listed(t, sources.Repository(entityType), source.Query{}), "1")
}

func TestTableWriteReachesOneRowAtMost(t *testing.T) {
	sources, db := shop(t, `CREATE TABLE t (code TEXT COLLATE NOCASE, n INT); INSERT INTO t VALUES ('a', 1), ('a', 2), ('b', 3), ('B', 4), (NULL, 5)`)
	entityType := rows("t")
	entityType.IDFields = []string{"code"}
	repository := sources.Repository(entityType)
	_, err := tryUpdate(t.Context(), repository, "a", object(t, `{"n":0}`), nil)
	failure[*definitions.Error](t, err, "Several rows", "id_field")
	failure[*definitions.Error](t, tryDelete(t.Context(), repository, "a", nil), "Several rows")
	for _, fields := range []string{`{"code":"b"}`, `{"n":9}`} {
		_, err = tryCreate(t.Context(), repository, "row", object(t, fields))
		failure[*source.Rejected](t, err, "Field code: ")
	}
	check(t, tryDelete(t.Context(), repository, "b", nil))
	same(t, selectText(t, db, "SELECT group_concat(n) FROM t"), "1,2,4,5")
	same(t, listed(t, repository, source.Query{}), " a a B")
	same(t, listed(t, repository, source.Query{NeedsID: true}), "a a B")
}

func TestTableConstraintsAreRejections(t *testing.T) {
	sources, db := shop(t, `
		CREATE TABLE t (id INTEGER PRIMARY KEY, email TEXT UNIQUE, name TEXT NOT NULL DEFAULT 'x', age INT CHECK (age >= 0),
			a INT, b INT, boss INT REFERENCES t, later INT REFERENCES t DEFERRABLE INITIALLY DEFERRED, pin INT DEFAULT 1,
			UNIQUE (a, b), UNIQUE (age, pin), CHECK (b > PIN));
		CREATE TRIGGER guard BEFORE INSERT ON t WHEN new.name = 'root' BEGIN SELECT RAISE(ABORT, 'name is taken'); END;
		INSERT INTO t (id, email, age, a, b) VALUES (1, 'e', 30, 1, 2);
		INSERT INTO t (id, boss) VALUES (2, 1)`)
	repository := sources.Repository(rows("t", "pin"))
	for fields, want := range map[string]string{
		`{"id":1}`: "Field id: Another row", `{"email":"e"}`: "Field email: Another row", `{"a":1,"b":2}`: "the same a and b",
		`{"name":null}`: "Field name: The database requires", `{"age":-1}`: "(age >= 0)", `{"name":"root"}`: "(name is taken)",
		`{"boss":9}`: "Field boss: No row of 't'", `{"later":9}`: "Field later: No row of 't'",
		`{"age":30}`: "Field age: Another row", `{"b":0}`: "in the database. ",
	} {
		_, err := tryCreate(t.Context(), repository, "row", object(t, fields))
		failure[*source.Rejected](t, err, want)
		lacks(t, err.Error(), "pin")
	}
	failure[*source.Rejected](t, tryDelete(t.Context(), repository, "1", nil), "Rows of 't' still refer")
	same(t, selectText(t, db, "SELECT count(*) FROM t"), "2")
}

func TestTableWritesReturnWhatTriggersMade(t *testing.T) {
	sources, _ := shop(t, `CREATE TABLE t (id INTEGER PRIMARY KEY, name TEXT, edits INT);
		CREATE TRIGGER made AFTER INSERT ON t BEGIN UPDATE t SET edits = 0 WHERE id = new.id; END;
		CREATE TRIGGER edited AFTER UPDATE OF name ON t BEGIN UPDATE t SET edits = edits + 1 WHERE id = new.id; END;
		CREATE VIEW totals AS SELECT name, count(*) AS n FROM t GROUP BY name`)
	repository := sources.Repository(rows("t"))
	holds(t, create(t, repository, "row", `{}`), `{"edits":0}`)
	updated, err := tryUpdate(t.Context(), repository, "1", object(t, `{"name":"a"}`), nil)
	check(t, err)
	holds(t, updated, `{"edits":1}`)
	view := rows("totals")
	view.IDFields = []string{"n"}
	holds(t, load(t, sources.Repository(view), "1"), `{"name":"a","n":1}`)
}

func TestTableWritesBackWhatItCannotWrite(t *testing.T) {
	sources, db := shop(t, `CREATE TABLE t (id INTEGER PRIMARY KEY, name TEXT, due DATE, n INT, j JSON, total NUMERIC(4,2));
		INSERT INTO t VALUES (1, CAST(x'ff' AS TEXT), 'soon', 'many', 'null', 0.125)`)
	survivesWriteBack(t, sources.Repository(rows("t")), "1")
	same(t, selectText(t, db, "SELECT concat_ws(' ', hex(name), due, n, j, total) FROM t"), "FF soon many null 0.125")
}

// The middle of the table holds the only date, in a form of its own, so a full scan would show.
func TestTableLooksForTheFormOfDatesAtItsEndsOnly(t *testing.T) {
	sources, db := shop(t, `CREATE TABLE t (id INTEGER PRIMARY KEY, seen DATETIME);
		WITH RECURSIVE c (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < 30000) INSERT INTO t SELECT n, iif(n = 15000, 1609556645, NULL) FROM c`)
	id := create(t, sources.Repository(rows("t")), "row", `{"seen":"2024-05-06T07:00:00Z"}`).ID
	same(t, selectText(t, db, "SELECT quote(seen) FROM t WHERE id = "+id), "'2024-05-06 07:00:00'")
}

func TestTableFetchesOnlyTheFieldsAskedFor(t *testing.T) {
	sources, _ := shop(t, "CREATE VIEW t AS SELECT 1 AS id, 'a' AS name, json('unreadable') AS costly")
	entityType := rows("t")
	entityType.IDFields = []string{"id"}
	repository := sources.Repository(entityType)
	found, err := source.List(t.Context(), repository, source.Query{Fields: []string{"name"}})
	check(t, err)
	same(t, jsonvalue.Encode(found[0].Fields), `{"id":1,"name":"a"}`)
	_, err = source.List(t.Context(), repository, source.Query{})
	failure[error](t, err, "malformed JSON")
}
