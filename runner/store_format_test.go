package runner_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"toolctl/definitions/jsonvalue"
	"toolctl/runner"
)

// Every release must open the stores of those before it. Never rewrite a file in testdata/store: add one.
func TestAStoreOfFormat1OpensWhole(t *testing.T) {
	root := t.TempDir()
	if err := os.CopyFS(root, os.DirFS("../testdata/store")); err != nil {
		t.Fatal(err)
	}
	f := open(t, root, runner.Options{Store: "format-1.db"})
	listed := f.agent("tool_belt:entity_list", inputs{"entity_type_id": "note", "sort_order": "ASC"}, "results")
	want := `[{"_metadata":{"bundle":"task","id":"1","label":"Zoë 😀","type":"note","uuid":"792407f0-1c94-40a5-a98e-f7d4ad187228"},` +
		`"count":123456789012345678901234567890,"extra":{"nul":"\u0000","price":1.10},"tags":["a","b"],"title":"Zoë 😀"},` +
		`{"_metadata":{"bundle":"idea","id":"2","label":"Second","type":"note","uuid":"389bbe92-2c8a-431d-a3aa-e98c6c1d4ea0"},` +
		`"count":null,"extra":null,"title":"Second"}]`
	if got := jsonvalue.Encode(listed); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}

	// One handle holds a change to note 2, and one a new note, which must not get the ID of the deleted note 3.
	for _, c := range []struct{ handle, id, title string }{
		{"handle:8b8e0c15-5379-49fd-8b37-bb18f0c185d5", "2", "Changed"},
		{"handle:28c82406-6190-4d36-b0d4-2cd45dae809e", "4", "Unsaved"},
	} {
		f.agent("tool_belt:entity_save", inputs{"entity": c.handle}, "saved_entity")
		if saved := f.entity("entity_load_by_id", inputs{"entity_type_id": "note", "entity_id": c.id}); saved.Label != c.title {
			t.Errorf("note %s is %q, want %q", c.id, saved.Label, c.title)
		}
	}
}

// openHistorySample opens a copy of a store in testdata/history, for which the same holds. It returns a line for each part of a run.
func openHistorySample(t *testing.T, store string) (f fixture, root string, parts []string) {
	root = t.TempDir()
	if err := os.CopyFS(root, os.DirFS("../testdata/history")); err != nil {
		t.Fatal(err)
	}
	f = open(t, root, runner.Options{Store: store})
	history, err := f.History(runner.Account{})
	if err != nil {
		t.Fatal(err)
	}
	runs, err := history.List(t.Context(), runner.HistoryFilter{})
	if err != nil {
		t.Fatal(err)
	}
	for _, run := range runs {
		for changes, err := range history.Changes(t.Context(), run) {
			if err != nil {
				t.Fatal(err)
			}
			parts = append(parts, run.Summary()+" "+jsonvalue.Encode(changes[0].After))
		}
	}
	return f, root, parts
}

func undoEach(t *testing.T, f fixture, runs ...string) {
	undo, err := f.Undo()
	for i := 0; i < len(runs) && err == nil; i++ {
		_, err = undo.Run(t.Context(), runner.Request{Inputs: inputs{"run": runs[i]}})
	}
	if err != nil {
		t.Fatal(err)
	}
}

func selectText(t *testing.T, file, query string) (text string) {
	db, err := sql.Open("sqlite", file)
	if err == nil {
		defer db.Close()
		err = db.QueryRow(query).Scan(&text)
	}
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestAHistoryOfFormat1IsReadAndUndone(t *testing.T) {
	f, root, got := openHistorySample(t, "format-1.db")
	want := []string{
		"1 delete {}", "undoes 4: 1 delete {}", `undone by 5: 1 create {"id":2,"name":"Milk","price":null,"picture":null}`,
		`1 create {"title":"Zoë 😀"}`, "1 delete {}", `1 update (new menu) {"name":"Coffee","price":2,"picture":"Yg=="}`,
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got %q\nwant %q", got, want)
	}
	undoEach(t, f, "6", "2", "1")
	if note := f.entity("entity_load_by_id", inputs{"entity_type_id": "note", "entity_id": "1"}); note.Label != "Zoë 😀" {
		t.Errorf("the note is %q", note.Label)
	}
	rows := selectText(t, filepath.Join(root, "shop.sqlite"), "SELECT group_concat(concat_ws(' ', id, typeof(name), hex(name), price, quote(picture)), ', ') FROM item")
	if want := "1 text 546561 0.1 X'00FF', 2 text FF 'b'"; rows != want {
		t.Errorf("got %q, want %q", rows, want)
	}
}

func TestAHistoryOfFormat2IsReadAndUndone(t *testing.T) {
	f, root, got := openHistorySample(t, "format-2.db")
	want := []string{
		"undoes 4: 1 delete {}", "1 create, 2 deletes (left) {}", "1 create, 1 update, 1 delete, 1 statement {}", "1 create, 1 update, 1 statement {}",
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got %q\nwant %q", got, want)
	}
	undoEach(t, f, "5", "1-3")
	rows := selectText(t, filepath.Join(root, "club.sqlite"), `SELECT (SELECT group_concat(concat_ws(' ', id, name, password, visits), ', ') FROM member) ||
		'; ' || (SELECT group_concat(concat_ws(' ', member, day, fee), ', ') FROM visit)`)
	if want := "1 Zoë s3cret 1, 2 Bo 0ther 0; 1 2026-01-05 2.0"; rows != want {
		t.Errorf("got %q, want %q", rows, want)
	}
	if note := f.entity("entity_load_by_id", inputs{"entity_type_id": "note", "entity_id": "1"}); note.Label != "One" {
		t.Errorf("the note is %q", note.Label)
	}
}
