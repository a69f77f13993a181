package cmd

import (
	"crypto/sha256"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	_ "modernc.org/sqlite"

	"toolctl/definitions/jsonvalue"
	"toolctl/validation"
)

// TestMain puts a real toolctl on the PATH of every test.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"toolctl": func() { Main(Options{}) }})
}

// TestScripts runs testdata/script, where each file holds a project, commands and what they must print.
func TestScripts(t *testing.T) {
	params := scriptParams()
	params.Dir = filepath.Join("..", "testdata", "script")
	testscript.Run(t, params)
}

func scriptParams() testscript.Params {
	return testscript.Params{
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", filepath.Join(env.WorkDir, ".home"))
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"json":   jsonCommand,
			"paste":  pasteCommand,
			"sqlite": sqliteCommand,
			"bytes":  bytesCommand,
			"forge":  forgeCommand,
		},
	}
}

// jsonCommand is `json PATH VALUE ...`: standard output is one line of JSON that has each value at its path. A
// value is written in JSON, or is text. `! json PATH` says that nothing is there.
func jsonCommand(ts *testscript.TestScript, absent bool, args []string) {
	stdout := ts.ReadFile("stdout")
	document, err := jsonvalue.Parse([]byte(stdout))
	if err != nil || strings.Count(stdout, "\n") != 1 {
		ts.Fatalf("standard output is not one line of JSON: %v", err)
	}
	if absent != (len(args) == 1) || !absent && (len(args) == 0 || len(args)%2 != 0) {
		ts.Fatalf("usage: json PATH VALUE ..., or ! json PATH")
	}
	for ; len(args) > 0; args = args[min(2, len(args)):] {
		got, found := validation.Lookup(document, strings.FieldsFunc(args[0], func(c rune) bool { return c == '.' }))
		if found == absent {
			ts.Fatalf("%s: present is %v", args[0], found)
		}
		if absent {
			return
		}
		want, err := jsonvalue.Parse([]byte(args[1]))
		if err != nil {
			want = args[1]
		}
		if jsonvalue.Encode(got) != jsonvalue.Encode(want) {
			ts.Fatalf("%s is %s, want %s", args[0], jsonvalue.Encode(got), jsonvalue.Encode(want))
		}
	}
}

// pasteCommand is `paste [WORDS]`: it gives sh the Try: line just printed, followed by the words.
func pasteCommand(ts *testscript.TestScript, fails bool, args []string) {
	_, line, found := strings.Cut("\n"+ts.ReadFile("stderr"), "\nTry: ")
	if !found {
		ts.Fatalf("standard error has no Try: line")
	}
	line, _, _ = strings.Cut(line, "\n")
	if err := ts.Exec("sh", "-c", line+" "+strings.Join(args, " ")); (err != nil) != fails {
		ts.Fatalf("%s: %v", line, err)
	}
}

// sqliteCommand is `sqlite DATABASE SQL` or `sqlite DATABASE @FILE`. It prints rows with | between their columns.
func sqliteCommand(ts *testscript.TestScript, _ bool, args []string) {
	db, err := sql.Open("sqlite", ts.MkAbs(args[0]))
	ts.Check(err)
	defer db.Close()
	if file, isFile := strings.CutPrefix(args[1], "@"); isFile {
		_, err := db.Exec(ts.ReadFile(file))
		ts.Check(err)
		return
	}
	rows, err := db.Query(args[1])
	ts.Check(err)
	defer rows.Close()
	columns, err := rows.Columns()
	ts.Check(err)
	stdout := ts.Stdout()
	for rows.Next() {
		cells, texts := make([]any, len(columns)), make([]string, len(columns))
		for i := range cells {
			cells[i] = new(sql.NullString)
		}
		ts.Check(rows.Scan(cells...))
		for i, cell := range cells {
			texts[i] = cell.(*sql.NullString).String
		}
		_, err := fmt.Fprintln(stdout, strings.Join(texts, "|"))
		ts.Check(err)
	}
	ts.Check(rows.Err())
}

// bytesCommand is `bytes FILE PART ...`: it writes the parts, which have Go's escapes. `*N` repeats the part before it.
func bytesCommand(ts *testscript.TestScript, _ bool, args []string) {
	var parts []string
	for _, arg := range args[1:] {
		if times, err := strconv.Atoi(strings.TrimPrefix(arg, "*")); err == nil && arg[0] == '*' {
			parts[len(parts)-1] = strings.Repeat(parts[len(parts)-1], times)
			continue
		}
		part, err := strconv.Unquote(`"` + strings.ReplaceAll(arg, `"`, `\"`) + `"`)
		ts.Check(err)
		parts = append(parts, part)
	}
	ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(args[0])), 0o777))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Join(parts, "")), 0o666))
}

// forgeCommand is `forge PLAN COPY PATTERN TEXT`: it edits a plan as someone would who knows how its checksum is made.
func forgeCommand(ts *testscript.TestScript, _ bool, args []string) {
	plan, _, _ := strings.Cut(ts.ReadFile(args[0]), `{"sha256":`)
	forged := regexp.MustCompile(args[2]).ReplaceAllString(plan, args[3])
	if forged == plan {
		ts.Fatalf("the plan has no %s", args[2])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), fmt.Appendf(nil, "%s{\"sha256\":\"%x\"}\n", forged, sha256.Sum256([]byte(forged))), 0o666))
}
