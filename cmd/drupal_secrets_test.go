package cmd

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDrupalPasswordIsNeverShown(t *testing.T) {
	s := newDrupalSite(t)
	settings := filepath.Join(s.root, "toolctl.yaml")
	writeFile(t, settings, "history: true\n"+readFile(t, settings))
	const update = beltRun + "entity_update entity_type_id=user "
	shown := s.ok(beltRun+"entity_create entity_type_id=user fields.name=ada fields.pass=hunter2 --reason='set hunter2'") +
		s.ok(update+"entity_id=1 base_fields.pass.value=hunter2 --dry-run --json") +
		s.ok(`echo '{"entity_id":1}' | `+update+"fields.pass=hunter2 --batch=-") +
		s.ok("toolctl history --json; toolctl history 2 --json; toolctl history 3 --json; cat .toolctl/store.db*")
	if strings.Contains(shown, "hunter2") {
		t.Error("the password is shown or stored")
	}
	wantText(t, shown, `"pass":"***"`, `"name":"ada"`)
}

func TestDrupalConditionsOnReferences(t *testing.T) {
	s := newDrupalSite(t)
	s.ok(createArticle + "fields.field_tags=name:Apples")
	s.ok(createArticle + "fields.field_tags=name:Pears")
	s.lists(listNodes+"filter.field_tags=name:Apples", "1")
	s.lists(listNodes+"where.field_tags.in=name:Pears where.field_tags.in=name:Plums", "2")
	s.fails(listNodes+"filter.field_tags=name:Figs", `"path":"filter.field_tags"`, "No tag has the name")

	// A field that its own type hides cannot be tested from another.
	s.lists(listNodes+"filter.field_tags.name=Apples", "1")
	writeFile(t, filepath.Join(s.root, "entities/tag.yaml"), "{source: site, resource: taxonomy_term, hidden: [name]}")
	for _, inputs := range []string{"filter.field_tags.name=Apples", "sort_field=field_tags.name", `--input='{"where":{"field_tags.name":{"starts_with":"A"}}}'`} {
		s.fails(listNodes+inputs, `no field \"name\"`)
	}

	// Nor can any field of a type that the account may not view.
	writeFile(t, filepath.Join(s.root, "entities/tag.yaml"), "{source: site, resource: taxonomy_term}")
	settings, err := os.ReadFile(filepath.Join(s.root, "toolctl.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	writeFile(t, filepath.Join(s.root, "toolctl.yaml"), string(settings)+"\nroles: {anonymous: [view node]}\n")
	s.fails(listNodes+"filter.field_tags.name=Apples", "view tag")
	s.fails(listNodes+"sort_field=field_tags.name", "view tag")
	s.lists(listNodes+"filter.field_tags.name=Apples --uid=1", "1")
	s.ok(listNodes + "filter.body.value=x")
}
