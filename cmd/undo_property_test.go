//go:build unix

package cmd

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"toolctl/definitions/jsonvalue"
)

// storedValues gives, for each type of column in a dialect, literals that are apt to come back altered.
func storedValues(dialect string, isMariaDB bool) [][]string {
	split := func(lines string) (columns [][]string) {
		for line := range strings.Lines(strings.TrimSpace(lines)) {
			columns = append(columns, strings.Split(strings.TrimSpace(line), " | "))
		}
		return columns
	}
	switch dialect {
	case "sqlite":
		return split(`
			INTEGER | -9223372036854775808 | 0 | 'text' | 1.5
			REAL | 0.1 | 2.2250738585072014e-308 | 9e999 | 0.30000000000000004 | 3
			NUMERIC(10,2) | 1.5 | 2 | 1.005 | 'n/a'
			BOOLEAN | 1 | 0 | 2 | 'true'
			DATE | '2024-02-29' | '0000-00-00' | 2460000.5
			DATETIME | '2024-02-29 10:00:00' | '2024-02-29T10:00:00.123456789+02:00' | 1700000000
			TIMESTAMP | '2024-02-29T10:00:00Z' | '2024-02-29 10:00'
			VARCHAR(20) | '' | ' a ' | '007' | 'a' || char(0) || 'b' | CAST(x'ff' AS TEXT)
			TEXT COLLATE NOCASE | 'a' | 'A' | 'Zoë 😀' | x'00'
			UUID | 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'
			BLOB | x'' | x'00ff' | 'text'
			JSON | '{"b": 1.10,  "a": null}' | 'null' | 'not JSON' | '"x"'
			JSONB | jsonb('{"a":[1]}') | '[]'
			CHECK (true) | 1 | 1.0 | '1' | x'31'`)
	case "postgres":
		return split(`
			smallint | -32768 | 0
			bigint | 9223372036854775807 | 1
			real | 0.1 | '1e-45' | 'NaN' | '-0'
			double precision | 0.30000000000000004 | '-Infinity' | '2.2250738585072014e-308'
			numeric | 1.10 | 1.1 | 'NaN' | 1e40
			numeric(10,2) | 1.5 | -0.01
			boolean | true | false
			date | '2024-02-29' | 'infinity' | '0044-03-15 BC'
			timestamp | '2024-02-29 10:00:00.000001' | '-infinity' | '12000-01-01'
			timestamptz | '2024-02-29 10:00:00+05:45' | '1800-01-01 00:00:00+00'
			varchar(20) | '' | ' a ' | 'Zoë 😀'
			char(5) | 'a' | ''
			text | E'a\r\nb\\' | 'null'
			uuid | 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'
			mood | 'sad' | 'very glad'
			positive | 1 | 7
			bytea | '' | '\x00ff'
			json | '{"b": 1.10,  "b": null}' | 'null'
			jsonb | '{"a": 1.10}' | 'null' | '"x"'
			int[] | '{}' | '[0:1]={1,NULL}' | '{{1,2},{3,4}}'
			text[] | '{"a,b","",NULL,"NULL"}' | '{}'
			interval | '1 mon -2 days 00:00:00.5' | '24:00'
			inet | '10.0.0.1' | '10.0.0.0/8'
			timetz | '10:00+02' | '24:00+00'
			int4range | '[1,5)' | 'empty'
			point | '(0.1,2)'`)
	}
	columns := split(`
		TINYINT | -128 | 0
		BIGINT UNSIGNED | 18446744073709551615 | 0
		YEAR | 2024 | 0
		BIT(10) | b'1000000001' | b'0'
		FLOAT | 0.1 | 16777217 | 1.2345678e-30
		DOUBLE | 0.30000000000000004e0 | 1.7976931348623157e308
		DECIMAL(30,5) | 1.5 | -1234567890123456789012345.00001
		BOOLEAN | 1 | 0 | 2
		DATE | '2024-02-29' | '1000-01-01'
		DATETIME(6) | '2024-02-29 10:00:00.000001' | '9999-12-31 23:59:59'
		TIMESTAMP(3) NULL | '2024-02-29 10:00:00.5' | '1980-01-01 00:00:00'
		TIME(2) | '-838:59:59' | '10:00:00.25'
		VARCHAR(20) CHARACTER SET utf8mb4 | '' | 'a ' | 'a' | 'A' | _utf8mb4 x'f09f9880'
		VARCHAR(20) CHARACTER SET latin1 | x'e9' | x'81'
		CHAR(5) | 'a' | ''
		TEXT | 'a\0b\\' | 'null'
		ENUM('2','1','') | '1' | '2' | ''
		SET('a','b') | '' | 'a,b'
		BINARY(3) | x'00' | x'ffffff'
		BLOB | x'' | x'00ff'
		GEOMETRY | ST_GeomFromText('POINT(0.1 2)')
		JSON | '{"b": 1.10,  "a": null}' | 'null' | '"x"' | '18446744073709551615'`)
	if isMariaDB {
		columns = append(columns, []string{"UUID", "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'"}, []string{"INET6", "'::1'"})
	}
	return columns
}

// everyType is the table t, with a column of each type and a few rows.
type everyType struct {
	testDatabase
	dump string // selects all that it holds, exactly
}

func newEveryType(t *testing.T, dialect string, db testDatabase, random *rand.Rand) everyType {
	const rows = 8
	kinds := storedValues(dialect, strings.Contains(t.Name(), "mariadb"))
	key := map[string]string{"sqlite": "INTEGER", "postgres": "INT GENERATED ALWAYS AS IDENTITY", "mysql": "INT AUTO_INCREMENT"}[dialect]
	columns, names, exact := []string{"id " + key + " PRIMARY KEY"}, []string{}, []string{"id"}
	for i, kind := range kinds {
		name := fmt.Sprint("c", i)
		columns, names = append(columns, name+" "+kind[0]), append(names, name)
		if kind[0] == "FLOAT" { // its own text has only six digits
			name += " + 0e0"
		}
		exact = append(exact, map[string]string{
			"sqlite": "typeof(" + name + ") || quote(" + name + ") || hex(" + name + ")", "postgres": "quote_nullable(" + name + ")",
			"mysql": "coalesce(hex(concat(" + name + ")), 'NULL')",
		}[dialect])
	}
	db.exec(t, "DROP TABLE IF EXISTS t; CREATE TABLE t ("+strings.Join(columns, ", ")+")")
	for range rows {
		var values []string
		for _, kind := range kinds {
			values = append(values, append(slices.Clone(kind[1:]), "NULL")[random.IntN(len(kind))])
		}
		db.exec(t, "INSERT INTO t ("+strings.Join(names, ", ")+") VALUES ("+strings.Join(values, ", ")+")")
	}
	row := "concat_ws(' ', " + strings.Join(exact, ", ") + ")"
	if dialect == "mysql" {
		db.exec(t, "SET GLOBAL group_concat_max_len = 1000000; SET group_concat_max_len = 1000000")
		return everyType{db, "SELECT coalesce(group_concat(" + row + " ORDER BY id SEPARATOR '\n'), '') FROM t"}
	}
	return everyType{db, "SELECT coalesce(string_agg(" + row + ", '\n' ORDER BY id), '') FROM t"}
}

// changeTool does what each line of a batch says, so that one run holds every kind of write.
const changeTool = `description: d
operation: write
destructive: true
inputs:
  create: {type: map, required: false}
  update: {type: map, required: false}
  delete: {type: boolean, required: false}
  id: {type: string}
run:
  steps:
    - {if: inputs.create, tool: "tool_belt:entity_create", with: {entity_type_id: t, fields: "{{inputs.create}}"}}
    - {if: inputs.update, tool: "tool_belt:entity_update", with: {entity_type_id: t, entity_id: "{{inputs.id}}", fields: "{{inputs.update}}"}}
    - {if: inputs.delete, tool: "tool_belt:entity_delete_by_id", with: {entity_type_id: t, entity_id: "{{inputs.id}}"}}`

// randomChanges writes the values of some rows, as toolctl reads them, to others. A line may well fail.
func randomChanges(random *rand.Rand, rows []any) (lines string) {
	for range 25 {
		fields := map[string]any{}
		for range 1 + random.IntN(6) {
			row := rows[random.IntN(len(rows))].(map[string]any)
			name := fmt.Sprint("c", random.IntN(len(row)-2))
			fields[name] = row[name]
		}
		line := map[string]any{"id": fmt.Sprint(1 + random.IntN(len(rows)+3))}
		if action := []string{"create", "update", "update", "delete"}[random.IntN(4)]; action == "delete" {
			line[action] = true
		} else {
			line[action] = fields
		}
		lines += jsonvalue.Encode(line) + "\n"
	}
	return lines
}

func TestFaultAnUndoLeavesATableAsItWas(t *testing.T) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, dialect string, newDatabase func(testing.TB) testDatabase) {
		db, refusals := newDatabase(t), 0
		if dialect == "postgres" {
			db.exec(t, ownTypes)
		}
		for seed := range faultCount(4, 60) {
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			table := newEveryType(t, dialect, db, random)
			root := newProject(t, map[string]string{
				"toolctl.yaml":    "{history: true, sources: {db: {url: '" + db.url + "'}}}",
				"entities/t.yaml": "{source: db, table: t, writable: true}", "tools/change.yaml": changeTool,
			})
			listed, err := jsonvalue.Parse([]byte(newTrial(t, root, "tool_belt:entity_list", "entity_type_id=t", "--field=results").exits(0).stdout.String()))
			must(t, err)
			states := []string{table.text(t, table.dump)}
			for range 2 {
				writeFile(t, filepath.Join(root, "lines"), randomChanges(random, listed.([]any)))
				batch := newTrial(t, root, "change", "--batch=lines", "--yes")
				batch.wait()
				if states = append(states, table.text(t, table.dump)); states[len(states)-1] == states[len(states)-2] {
					t.Fatalf("seed %d: the batch changed nothing: %s%s", seed, &batch.stdout, &batch.stderr)
				}
			}
			undo := func(run, want string) {
				t.Helper()
				newUndo(t, root, run).exits(0)
				if got := table.text(t, table.dump); got != want {
					t.Fatalf("seed %d: after undoing run %s, the table is\n%s\nand should be\n%s", seed, run, got, want)
				}
			}
			undo("2", states[1])
			undo("1", states[0])
			undo("4", states[1])
			undo("3", states[2])

			// Run 5 has made the first batch's changes again, and run 6 has since written over some.
			if out := newUndo(t, root, "5"); out.wait() != 0 {
				if refusals++; table.text(t, table.dump) != states[2] || out.onlyResult().Failure != "tool_failed" {
					t.Fatalf("seed %d: a refused undo must change nothing, and say why: %s", seed, &out.stdout)
				}
			}
		}
		if refusals == 0 {
			t.Error("no undo met later work")
		}
	})
}

func TestAnUndoOfStatementsRestoresEveryType(t *testing.T) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, dialect string, newDatabase func(testing.TB) testDatabase) {
		db := newDatabase(t)
		if dialect == "postgres" {
			db.exec(t, ownTypes)
		}
		table := newEveryType(t, dialect, db, rand.New(rand.NewPCG(1, 0)))
		var nulls []string
		for i := range storedValues(dialect, strings.Contains(t.Name(), "mariadb")) {
			nulls = append(nulls, fmt.Sprintf("c%d = NULL", i))
		}
		root := newProject(t, map[string]string{
			"toolctl.yaml":     "{history: true, sources: {db: {url: '" + db.url + "'}}}",
			"tools/clear.yaml": writeTool + "run: {source: db, sql: 'update t set " + strings.Join(nulls, ", ") + "'}",
			"tools/empty.yaml": writeTool + "run: {source: db, sql: delete from t}",
		})
		want := table.text(t, table.dump)
		for i, tool := range []string{"clear", "empty"} {
			newTrial(t, root, tool).exits(0)
			if newUndo(t, root, fmt.Sprint(2*i+1)).exits(0); table.text(t, table.dump) != want {
				t.Errorf("after undoing %s, the table is\n%s\nand should be\n%s", tool, table.text(t, table.dump), want)
			}
		}
	})
}

const ownTypes = "CREATE TYPE mood AS ENUM ('sad', 'very glad'); CREATE DOMAIN positive AS int CHECK (VALUE > 0)"

func newUndo(t *testing.T, root, run string) *trial {
	undo := newTrial(t, root, run, "--yes", "--json")
	undo.Args[1] = "undo"
	return undo
}
