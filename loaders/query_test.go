package loaders

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
)

// statement has a ? for each parameter.
func statement(text string, parameters ...source.Parameter) source.Statement {
	return source.Statement{Text: text, Parts: strings.Split(text, "?"), Parameters: parameters, WantsRows: true}
}

func modifying(text string, parameters ...source.Parameter) source.Statement {
	s := statement(text, parameters...)
	s.Modifies = true
	return s
}

func given(t *testing.T, as definitions.Type, value string) source.Parameter {
	return source.Parameter{Type: as, Value: object(t, `{"v":`+value+`}`)["v"]}
}

// answers checks a statement's count and rows.
func answers(t *testing.T, sources *Sources, s source.Statement, want string) {
	t.Helper()
	found := rowMaps{rows: []any{}}
	count, err := sources.Execute(t.Context(), "shop", s, &found)
	check(t, err)
	same(t, fmt.Sprint(count, " ", jsonvalue.Encode(found.rows)), want)
}

// fails checks that a statement gives an error of no special kind.
func fails(t *testing.T, sources *Sources, s source.Statement, parts ...string) {
	t.Helper()
	_, err := sources.Execute(t.Context(), "shop", s, &rowMaps{})
	if err == nil || errors.As(err, new(*source.Unavailable)) || errors.As(err, new(*source.Rejected)) {
		t.Fatalf("%s gave %T (%v)", s.Parts, err, err)
	}
	failure[error](t, err, parts...)
}

const orders = `CREATE TABLE orders (id BIGINT PRIMARY KEY, note VARCHAR(99), total NUMERIC(10,2), paid BOOLEAN, due DATE, seen TIMESTAMP NULL);
	INSERT INTO orders VALUES (9007199254740993, '007', 1.5, true, '2024-02-29', NULL), (9007199254740992, NULL, 20, false, NULL, NULL)`

// runsStatements needs the table orders, and a query whose rows are wide and never end.
func runsStatements(t *testing.T, sources *Sources, endless string) {
	seen := given(t, "datetime", `"2024-01-01T12:00:00+05:00"`)
	reads := "2024-01-01T07:00:00Z"
	if kind, _ := sources.Kind("shop"); kind == definitions.PostgreSQL { // where a TIMESTAMP has no zone
		reads = "2023-12-31T23:00:00"
	}
	answers(t, sources, modifying("update orders set seen = ? where paid = ?", seen, given(t, "boolean", "true")), "1 []")
	answers(t, sources, statement("select * from orders where id = ? and seen = ? and due = ? and total * 2 = ?",
		given(t, "integer", "9007199254740993"), seen, given(t, "date", `"2024-02-29"`), given(t, "decimal", `"3.0"`)),
		`1 [{"due":"2024-02-29","id":9007199254740993,"note":"007","paid":true,"seen":"`+reads+`","total":"1.50"}]`)
	answers(t, sources, statement("select ? as n, ? as f, ? as s, ? as e, ? as l, ? as z", given(t, "integer", "5"), given(t, "float", "0.1"),
		given(t, "string", `"007"`), given(t, "string", `""`), given(t, "list", `[1.10,"a"]`), given(t, "string", "null")),
		`1 [{"e":"","f":0.1,"l":"[1.10,\"a\"]","n":5,"s":"007","z":null}]`)
	for note, want := range map[string]string{`null`: "2", `"007"`: "1", `"' or ''='"`: "0"} {
		note := given(t, "string", note)
		answers(t, sources, statement("select count(*) as n from orders where ? is null or note = ? limit ?", note, note, given(t, "integer", "1")),
			`1 [{"n":`+want+`}]`)
	}
	answers(t, sources, statement("select note from orders where id = ?", given(t, "string", `"5"`)), "0 []")

	answers(t, sources, modifying("update orders set total = total where total > ?", given(t, "integer", "0")), "2 []")
	answers(t, sources, modifying("create temporary table scratch (n int)"), "0 []")
	fails(t, sources, modifying("select * from scratch"), "scratch")

	_, err := sources.Execute(t.Context(), "shop", modifying("update orders set id = ?", source.Parameter{Value: json.Number("1")}), &rowMaps{})
	failure[*source.Rejected](t, err, "The database refused")
	fails(t, sources, statement("select id, note as id from orders"), "'id'", "AS")
	fails(t, sources, statement("select nope from orders"), "nope")
	for _, write := range []string{"delete from orders", "drop table orders", "create table more (n int)", "create temporary table more (n int)"} {
		fails(t, sources, statement(write))
	}
	answers(t, sources, statement("select count(*) as n from orders"), `1 [{"n":2}]`)
	_, err = sources.Execute(t.Context(), "shop", statement(endless), &rowMaps{})
	same[error](t, err, definitions.ErrTooLarge)
}

// returnsWrittenRows needs the table orders.
func returnsWrittenRows(t *testing.T, sources *Sources) {
	answers(t, sources, modifying("insert into orders (id) values (1), (2) returning id"), `2 [{"id":1},{"id":2}]`)
	unread := modifying("delete from orders where id < 3 returning id, id")
	unread.WantsRows = false
	answers(t, sources, unread, "2 []")
}

// timesOut runs a statement that is too slow.
func timesOut(t *testing.T, sources *Sources, s source.Statement) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	_, err := sources.Execute(ctx, "shop", s, &rowMaps{})
	same(t, err, context.DeadlineExceeded)
}

func TestQueryOnSQLite(t *testing.T) {
	const counting = "with recursive c(n) as (select 1 union all select n + 1 from c) "
	sources, _ := shop(t, orders)
	runsStatements(t, sources, counting+"select hex(zeroblob(500000)) as wide from c")
	returnsWrittenRows(t, sources)
	timesOut(t, sources, statement(counting+"select max(n) from c"))
	timesOut(t, sources, statement(counting+"select n from c where n = 1"))

	other := filepath.Join(t.TempDir(), "other.db")
	answers(t, sources, statement("pragma query_only = 0"), "0 []")
	for _, write := range []string{"vacuum into '" + other + "'", "attach '" + other + "' as other", "pragma user_version = 1", "delete from orders"} {
		fails(t, sources, statement(write))
	}
	_, err := os.Stat(other)
	wraps(t, err, fs.ErrNotExist)
	answers(t, sources, modifying("vacuum"), "0 []")
}

func TestKindConnectsToNothing(t *testing.T) {
	sources := shopAt(t, "${TOOLCTL_TEST_URL}")
	_, err := sources.Kind("shop")
	failure[*source.Unavailable](t, err, "TOOLCTL_TEST_URL")
	t.Setenv("TOOLCTL_TEST_URL", "mariadb://")
	kind, err := sources.Kind("shop")
	check(t, err)
	same(t, kind, definitions.MySQL)
}
