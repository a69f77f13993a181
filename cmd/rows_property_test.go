package cmd

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"toolctl/definitions/jsonvalue"
)

// columnKind is a type of column in each dialect, and values that are apt to be misread.
type columnKind struct {
	sqlite, postgres, mysql string
	values                  []any
}

func columnKinds() []columnKind {
	texts := []any{
		"", " ", "a", " a ", "null", "123", "007", "true", "[1]", `{"a":1}`, `"`, `""`, `a"b`, "a,b", "a;b", "a\tb", "\ta", "a\nb", "a\r\nb", "\r", "a\n",
		"=1+1", "+49 30", "-", "-12.5", "@me", "'", "''", "'=1", "'a", `\N`, "NULL", "01234", "4006381333931123", "1.50", `\.`, "Zoë", "\uFEFFa", "😀",
	}
	number := func(text string) any { return json.Number(text) }
	return []columnKind{
		{"TEXT", "TEXT", "TEXT", texts},
		{"VARCHAR(20) DEFAULT 'x'", "VARCHAR(20) DEFAULT 'x'", "VARCHAR(20) DEFAULT 'x'", texts},
		{"JSON", "JSONB", "JSON", append([]any{number("1"), true, []any{}, map[string]any{}, map[string]any{"b": nil, "a": []any{"=,"}}}, texts...)},
		{"", "TEXT", "TEXT", append([]any{number("123")}, texts...)},
		{"INT", "BIGINT", "BIGINT", []any{0, -5, number("4006381333931123"), number("9223372036854775807")}},
		{"REAL", "FLOAT8", "DOUBLE", []any{0, 2, number("-1e-7"), number("0.1"), number("1.7976931348623157e308")}},
		{"NUMERIC(12,3)", "NUMERIC(12,3)", "DECIMAL(12,3)", []any{"0", "-0.5", "12", "123456789.125"}},
		{"BOOLEAN", "BOOLEAN", "BOOLEAN", []any{true, false}},
		{"DATE", "DATE", "DATE", []any{"2024-02-29", "1000-01-01"}},
		{"DATETIME", "TIMESTAMPTZ", "DATETIME(6)", []any{"2024-02-29T23:59:59Z", "2001-01-01T00:00:00.25+02:00"}},
		{"BLOB", "BYTEA", "BLOB", []any{"", "AA==", "+/8="}},
		{"JSON", "TEXT[]", "JSON", []any{[]any{}, []any{"a,b", nil, ""}}},
	}
}

// randomTable returns the columns of a table, and a batch of creates for it.
func randomTable(random *rand.Rand, dialect string) (columns, lines string) {
	pick := func(sqlite, postgres, mysql string) string {
		return map[string]string{"sqlite": sqlite, "postgres": postgres, "mysql": mysql}[dialect]
	}
	names := []string{"bundle", "entity_id", "fields", "Full Name", "a.b", "x;y", "=sum", "n", "N 2", "größe", "_rev"}
	random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	names = names[:1+random.IntN(len(names))]
	textKey := random.IntN(2) == 0
	columns = "id " + pick("INTEGER", "SERIAL", "INT AUTO_INCREMENT") + " PRIMARY KEY"
	if textKey {
		columns = "id VARCHAR(20) PRIMARY KEY"
	}
	kinds := make([]columnKind, len(names))
	for i, name := range names {
		kinds[i] = columnKinds()[random.IntN(len(columnKinds()))]
		columns += ", " + quoteName(dialect, name) + " " + pick(kinds[i].sqlite, kinds[i].postgres, kinds[i].mysql)
	}
	for n := range 30 {
		fields := map[string]any{}
		if textKey {
			fields["id"] = fmt.Sprint([]string{"", "-", "'", "a,", "=", " "}[random.IntN(6)], n)
		}
		for i, name := range names {
			if choice := random.IntN(8); choice == 0 {
				fields[name] = nil
			} else if choice > 1 {
				fields[name] = kinds[i].values[random.IntN(len(kinds[i].values))]
			}
		}
		lines += jsonvalue.Encode(map[string]any{"fields": fields}) + "\n"
	}
	return columns, lines
}

func quoteName(dialect, name string) string {
	if dialect == "mysql" {
		return "`" + name + "`"
	}
	return `"` + name + `"`
}

// randomTables are two empty tables, a and b, of the same random columns. Their project has a batch `lines` for them.
type randomTables struct {
	testDatabase
	dialect, root string
	random        *rand.Rand
	run           func(args ...string) string // a built-in tool, which must succeed
}

func eachRandomTable(t *testing.T, test func(*testing.T, randomTables)) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, dialect string, newDatabase func(testing.TB) testDatabase) {
		db := newDatabase(t)
		for seed := range faultCount(5, 100) {
			t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
				random := rand.New(rand.NewPCG(uint64(seed), 0))
				columns, lines := randomTable(random, dialect)
				db.exec(t, fmt.Sprintf("DROP TABLE IF EXISTS a; DROP TABLE IF EXISTS b; CREATE TABLE a (%s); CREATE TABLE b (%[1]s)", columns))
				root := newProject(t, map[string]string{
					"toolctl.yaml":    "sources: {db: {url: '" + db.url + "'}}",
					"entities/a.yaml": "{source: db, table: a, writable: true}", "entities/b.yaml": "{source: db, table: b, writable: true}",
					"lines": lines,
				})
				test(t, randomTables{db, dialect, root, random, func(args ...string) string {
					args[0] = "tool_belt:" + args[0]
					return newTrial(t, root, args...).exits(0).stdout.String()
				}})
			})
		}
	})
}

func TestFaultAnExportFedToUpdateChangesNothing(t *testing.T) {
	eachRandomTable(t, func(t *testing.T, tables randomTables) {
		root, run := tables.root, tables.run
		run("entity_create", "entity_type_id=a", "--batch=lines")
		before := run("entity_list", "entity_type_id=a", "amount=0", "--json")
		for _, raw := range []string{"--raw=false", "--raw"} {
			writeFile(t, filepath.Join(root, "a.csv"), run("entity_list", "entity_type_id=a", "amount=0", "--format=csv", raw))
			previews := run("entity_update", "entity_type_id=a", "--batch=a.csv", "--preview", raw)
			if unchanged := strings.Count(previews, `"changes":[]`); unchanged != 30 {
				t.Fatalf("%d of 30 rows would be left alone:\n%s", unchanged, previews)
			}
			run("entity_update", "entity_type_id=a", "--batch=a.csv", raw)
			if after := run("entity_list", "entity_type_id=a", "amount=0", "--json"); after != before {
				t.Fatalf("the table was\n%s\nand is now\n%s", before, after)
			}
		}
	})
}

func TestFaultRowsInsertedAtOnceAreAsIfOneByOne(t *testing.T) {
	eachRandomTable(t, func(t *testing.T, tables randomTables) {
		root, run := tables.root, tables.run
		// A line that is no JSON ends a shared commit, so each of the others then runs alone.
		writeFile(t, filepath.Join(root, "apart"), strings.ReplaceAll(readFile(t, filepath.Join(root, "lines")), "}}\n", "}}\nnot JSON\n"))
		together := newTrial(t, root, "tool_belt:entity_create", "entity_type_id=a", "--batch=lines").exits(0).results()
		apart := newTrial(t, root, "tool_belt:entity_create", "entity_type_id=b", "--batch=apart").exits(1).results()
		for i, result := range together {
			if want := strings.Replace(apart[2*i].Message, "Created b", "Created a", 1); result.Message != want {
				t.Errorf("line %d: got %q, want %q", i+1, result.Message, want)
			}
		}
		a, b := run("entity_list", "entity_type_id=a", "amount=0", "--format=csv"), run("entity_list", "entity_type_id=b", "amount=0", "--format=csv")
		if a != b {
			t.Errorf("inserted at once:\n%s\none by one:\n%s", a, b)
		}
	})
}
