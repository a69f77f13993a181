package runner_test

import (
	"testing"

	"toolctl/definitions"
	"toolctl/runner"
	"toolctl/validation"
)

func TestWritesShareACommitExceptOnDrupal(t *testing.T) {
	f := newFixture(t, files{
		"toolctl.yaml":       `sources: {shop: {url: "sqlite:shop.db"}, site: {url: "https://cms.invalid"}}`,
		"entities/page.yaml": "{source: site, resource: node, writable: true}",
		"entities/row.yaml":  "{source: shop, table: rows, writable: true}",
	})
	create, err := f.Tool("tool_belt:entity_create")
	if err != nil {
		t.Fatal(err)
	}
	remove, err := f.Tool("tool_belt:entity_delete")
	if err != nil {
		t.Fatal(err)
	}
	for entityType, want := range map[string]bool{"node": true, "row": true, "page": false} {
		pair := []validation.Argument{validation.Pair{Name: "entity_type_id", Text: entityType}}
		for form, got := range map[string]bool{
			"a pair":    create.SharesCommit(runner.Request{Arguments: pair}),
			"an input":  create.SharesCommit(runner.Request{Inputs: inputs{"entity_type_id": entityType}}),
			"an entity": remove.SharesCommit(runner.Request{Inputs: inputs{"entity": &definitions.Entity{Type: entityType, ID: "1"}}}),
		} {
			if got != want {
				t.Errorf("%s as %s: got %v", entityType, form, got)
			}
		}
	}
}

func TestPreviewsThatRunTogetherSaveNothing(t *testing.T) {
	f := newFixture(t, nil)
	create, err := f.Tool("tool_belt:entity_create")
	if err != nil {
		t.Fatal(err)
	}
	page := runner.Request{Inputs: inputs{"entity_type_id": "node", "bundle": "page", "fields": inputs{"title": "a"}}}
	preview := page
	preview.Preview = true
	for i, outcome := range create.RunTogether(t.Context(), []runner.Request{page, preview, preview}, false) {
		if outcome.Err != nil {
			t.Fatalf("request %d: %v", i, outcome.Err)
		}
	}
	listed, err := f.try("tool_belt:entity_list", inputs{"entity_type_id": "node"})
	if err != nil {
		t.Fatal(err)
	}
	wantText(t, listed.Message, "Found 1 entity.")
}
