package cmd

import (
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestDrupalUnknownFieldIsAViolation(t *testing.T) {
	s := newDrupalSite(t)
	s.fails(createArticle+"fields.titel=x --dry-run", `"path":"fields.titel"`) // the bundle is still empty
	s.ok(createArticle)
	for line, path := range map[string]string{
		listNodes + "fields=titel": "fields.0", listNodes + "filter.titel=x": "filter.titel", listNodes + "where.titel.eq=x": "where.titel",
		listNodes + "sort_field=titel": "sort_field", updateNode + "fields.titel=x": "fields.titel", createArticle + "base_fields.titel=x": "base_fields.titel",
	} {
		s.fails(line+" --dry-run", `"path":"`+path+`"`, "Did you mean 'title'?")
	}
	s.fails(listNodes+"bundle=page fields=body", `"path":"fields.0"`)
	s.fails(listNodes+"fields=nid", "drupal_internal__nid")
	s.lists(listNodes+"fields=body", "1")
}

func TestDrupalFieldThatCannotBeReadCanBeWritten(t *testing.T) {
	s := newDrupalSite(t)
	s.ok(beltRun + "entity_create entity_type_id=user fields.name=ada")
	s.Requests()
	s.ok(beltRun + "entity_update entity_type_id=user entity_id=1 fields.pass=secret")
	wantText(t, strings.Join(s.Requests(), "\n"), "PATCH /jsonapi/user/user/")
}

// fieldsRequested returns what each request after the index asked for.
func (s drupalSite) fieldsRequested() (lists []string) {
	for _, request := range s.Requests()[1:] {
		address, err := url.Parse(strings.TrimPrefix(request, "GET "))
		must(s, err)
		lists = append(lists, address.Query().Get("fields[node--"+path.Base(address.Path)+"]"))
	}
	return lists
}

func TestDrupalRequestsOnlyWhatIsNeeded(t *testing.T) {
	s := newDrupalSite(t)
	s.ok(createArticle + "fields.field_code=K")
	s.ok(createArticle)
	const named = "drupal_internal__nid,title"
	for inputs, want := range map[string][]string{
		"amount=3":     {"", ""}, // a page of each bundle
		"fields=title": {named, named},
		"bundle=article fields=status amount=1 count=true": {"drupal_internal__nid,status,title", named},
		"bundle=article fields=title filter.field_code=K":  {"field_code", "drupal_internal__nid,field_code,title"},
	} {
		s.Requests()
		s.ok(listNodes + inputs)
		if got := s.fieldsRequested(); !slices.Equal(got, want) {
			t.Errorf("%s asked for %q, want %q", inputs, got, want)
		}
	}
	s.prints(listNodes+"fields=field_code sort_order=ASC", "results.0._metadata.label", "First")
}

func TestDrupalComputedFieldIsAViolation(t *testing.T) {
	s := newDrupalSite(t)
	s.ok(createArticle)
	for inputs, path := range map[string]string{
		"filter.moderation_state=published": "filter.moderation_state", "filter.path.alias=/a": "filter.path",
		"where.moderation_state.ne=draft": "where.moderation_state", "sort_field=moderation_state": "sort_field",
	} {
		s.fails(listNodes+inputs, `"error_type":"invalid_input"`, `"path":"`+path+`"`, "computes rather than stores", "' not found")
	}
	s.fails(listNodes+"filter.body.processed=x", `"path":"filter.body"`)
	s.lists(listNodes+"fields=moderation_state", "1")
}

func TestDrupalMatchInAnotherTranslationIsExplained(t *testing.T) {
	s := newDrupalSite(t)
	s.ok(createArticle)
	s.ok(createArticle + "fields.langcode=de")
	s.Translate("node", 1, "de", map[string]any{"title": "Erste", "status": false})
	wantText(t, s.lists(listNodes+"filter.langcode=de", "2"), "every translation", "url is for its language")
	wantText(t, s.lists(listNodes+"filter.title=Erste fields=status"), "every translation")
	wantText(t, s.lists(listNodes+"filter.status=false"), "every translation")
	if message := s.lists(beltRun+"entity_list entity_type_id=de filter.langcode=de", "2", "1"); message != "Found 2 entities." {
		t.Errorf("the message is %q", message)
	}
}

func TestDrupalConditionsHoldForTheTranslationShown(t *testing.T) {
	s := newDrupalSite(t)
	s.ok(createArticle + "fields.body=Text fields.field_words=a fields.field_day=2026-01-01 fields.field_link.uri=https://a.example fields.field_topic=1")
	s.Translate("node", 1, "de", map[string]any{
		"title": "Erste", "body": map[string]any{"value": "Wort", "format": nil}, "field_words": []any{"b"}, "field_day": "2026-12-01", "field_code": "K",
		"field_link":  map[string]any{"uri": "https://b.example"},
		"field_topic": map[string]any{"type": "taxonomy_term--tags", "id": "x", "meta": map[string]any{"drupal_internal__target_id": 2}},
	})
	for _, inputs := range []string{
		"where.title.contains=rste", "where.title.starts_with=Er", "filter.body=Wort", "filter.field_words=b", "where.field_day.gt=2026-06-01",
		"where.field_code.is_null=false", "filter.field_code=K", "filter.field_link.uri=https://b.example", "filter.field_topic=2",
	} {
		wantText(t, s.lists(listNodes+inputs), "every translation")
	}
	s.lists(listNodes+"where.title.contains=IRS filter.body=Text filter.field_words=a where.field_day.lt=2026-06-01 "+
		"filter.field_link.uri=https://a.example filter.field_topic=1", "1")
}

func TestDrupalFiltersByARelatedEntity(t *testing.T) {
	s := newDrupalSite(t)
	s.ok(createArticle + "fields.field_tags=1")
	s.ok(createArticle + "fields.field_tags=2")
	s.lists(listNodes+"filter.field_tags.name=Apples", "1")
}

func TestDrupalPasswordIsNoColumn(t *testing.T) {
	s := newDrupalSite(t)
	const listUsers = beltRun + "entity_list entity_type_id=user "
	s.ok(beltRun + "entity_create entity_type_id=user fields.name=ada fields.pass.value=hunter2")
	for _, inputs := range []string{"", "filter.name=ada"} {
		if out := s.ok(listUsers + inputs + " --json"); !strings.Contains(out, `"name":"ada"`) || strings.Contains(out, `"pass"`) {
			t.Errorf("the list is %s", out)
		}
	}
	for _, inputs := range []string{"fields=pass", "filter.pass=x", "where.pass.starts_with=x", "sort_field=pass"} {
		s.fails(listUsers+inputs, "can only be written")
	}
}

func TestDrupalMisspelledFieldInATypeIsAMistake(t *testing.T) {
	s := newDrupalSite(t)
	define := func(keys string) {
		writeFile(t, filepath.Join(s.root, "entities/node.yaml"), "source: site\nwritable: true\n"+keys)
	}
	define("hidden: [field_code, revision_log]\nlabel_field: body")
	s.ok(createArticle) // no entity shows those fields yet
	for keys, want := range map[string]string{
		"hidden: [field_cod]": "Did you mean 'field_code'?", "label_field: titel": "Did you mean 'title'?",
		"hidden: [nid]": "shows it as drupal_internal__nid", "hidden: [body.summary]": "has no field 'body.summary'",
	} {
		define(keys)
		for _, line := range []string{listNodes, beltRun + "entity_load_by_id entity_type_id=node entity_id=1", "toolctl lint --connect"} {
			s.fails(line, "entities/node.yaml", want)
		}
	}
}
