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

// The same holds for testdata/history.
func TestAHistoryOfFormat1IsReadAndUndone(t *testing.T) {
	root := t.TempDir()
	if err := os.CopyFS(root, os.DirFS("../testdata/history")); err != nil {
		t.Fatal(err)
	}
	f := open(t, root, runner.Options{Store: "format-1.db"})
	history, err := f.History(runner.Account{})
	if err != nil {
		t.Fatal(err)
	}
	runs, err := history.List(t.Context(), runner.HistoryFilter{})
	var got []string
	for _, run := range runs {
		for changes, err := range history.Changes(t.Context(), run) {
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, run.Summary()+" "+jsonvalue.Encode(changes[0].After))
		}
	}
	want := []string{
		"1 delete {}", "undoes 4: 1 delete {}", `undone by 5: 1 create {"id":2,"name":"Milk","price":null,"picture":null}`,
		`1 create {"title":"Zoë 😀"}`, "1 delete {}", `1 update (new menu) {"name":"Coffee","price":2,"picture":"Yg=="}`,
	}
	if err != nil || !slices.Equal(got, want) {
		t.Fatalf("got %q, %v\nwant %q", got, err, want)
	}

	undo, err := f.Undo()
	if err != nil {
		t.Fatal(err)
	}
	for _, run := range []string{"6", "2", "1"} {
		if _, err := undo.Run(t.Context(), runner.Request{Inputs: inputs{"run": run}}); err != nil {
			t.Fatal(err)
		}
	}
	if note := f.entity("entity_load_by_id", inputs{"entity_type_id": "note", "entity_id": "1"}); note.Label != "Zoë 😀" {
		t.Errorf("the note is %q", note.Label)
	}
	db, err := sql.Open("sqlite", filepath.Join(root, "shop.sqlite"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	var rows string
	err = db.QueryRow("SELECT group_concat(concat_ws(' ', id, typeof(name), hex(name), price, quote(picture)), ', ') FROM item").Scan(&rows)
	if want := "1 text 546561 0.1 X'00FF', 2 text FF 'b'"; rows != want {
		t.Errorf("got %q, %v, want %q", rows, err, want)
	}
}
