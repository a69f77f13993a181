package cmd

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestDrupalKeepsThePropertiesThatAreNotSet(t *testing.T) {
	s := newDrupalSite(t)
	s.ok(createArticle + `fields.field_link.uri=https://a.example fields.field_link.title=A fields.field_size.width=1 fields.field_size.height=2`)
	s.ok(updateNode + "fields.field_link.title=Changed fields.field_size.width=3")
	s.holds("field_link", `{"title":"Changed","uri":"https://a.example"}`)
	s.holds("field_size", `{"height":"2","width":"3"}`)
	s.ok(updateNode + "fields.field_link=https://b.example")
	s.holds("field_link", `{"title":"Changed","uri":"https://b.example"}`)
	s.ok(updateNode + `--input='{"fields":{"field_link":{"title":"Again"}}}'`)
	s.holds("field_link", `{"title":"Again","uri":"https://b.example"}`)
}

func TestDrupalReplacesAWholeValue(t *testing.T) {
	s := newDrupalSite(t)
	s.ok(createArticle + `fields.field_link.uri=https://a.example fields.field_link.title=A fields.field_size.width=1 fields.field_size.height=2`)
	s.ok(updateNode + `fields.field_link='{"uri":"https://b.example"}' fields.field_size='{"width":5}'`)
	s.holds("field_link", `{"title":null,"uri":"https://b.example"}`)
	s.holds("field_size", `{"height":null,"width":5}`)
}

func TestDrupalSaysWhenItDropsAValue(t *testing.T) {
	s := newDrupalSite(t)
	wantText(t, s.ok(createArticle+"fields.field_size.height=2"), "The site left field_size empty")
}

func TestDrupalRefusesAValueThatWouldBeDropped(t *testing.T) {
	s := newDrupalSite(t)
	s.fails(createArticle+"fields.field_link.title=Alone --dry-run", `"path":"fields.field_link"`, "has no uri")
	s.ok(createArticle + `--input='{"fields":{"field_links":[{"uri":"https://a.example"}]}}'`)
	s.fails(updateNode+`fields.field_links='[{"title":"Alone"}]'`, `"path":"fields.field_links"`, "has no uri")
	s.holds("field_links.0.uri", "https://a.example")
}

func TestDrupalKeepsOneAlias(t *testing.T) {
	s := newDrupalSite(t)
	s.ok(createArticle + "fields.path.alias=/first")
	for _, step := range []struct {
		pair string
		want []string
	}{
		{"fields.path.alias=/pair", []string{"/pair"}},
		{`fields.path='{"alias":"/json"}'`, []string{"/json"}},
		{"fields.path=/text", []string{"/text"}},
		{"fields.path=null", nil},
	} {
		s.ok(updateNode + step.pair)
		if got := s.Aliases(); !slices.Equal(got, step.want) {
			t.Errorf("after %s the aliases are %q, want %q", step.pair, got, step.want)
		}
	}
}

func TestDrupalRepeatedPairsAddItems(t *testing.T) {
	s := newDrupalSite(t)
	s.ok(createArticle + "fields.field_words=a fields.field_words=b") // the bundle is still empty
	s.holds("field_words", `["a","b"]`)
	s.ok(updateNode + "fields.field_words=c fields.field_words=1.10 fields.field_code=x fields.field_code=y")
	s.holds("field_words", `["c","1.10"]`)
	s.holds("field_code", "y")
	s.lists(listNodes+"filter.field_words=c filter.field_words=1.10 filter.title=First", "1")
	s.lists(listNodes + "filter.field_words=other filter.field_words=c")
	s.ok(updateNode + "fields.field_links=https://a.example fields.field_links=https://b.example fields.field_words=d")
	s.holds("field_links.1.uri", "https://b.example")
	s.holds("field_words", `["d"]`)
	s.writesNothing(updateNode + "fields.field_words=d fields.field_links=https://a.example fields.field_links=https://b.example")
}

func TestDrupalHTMLNeedsAFormat(t *testing.T) {
	s := newDrupalSite(t)
	s.fails(createArticle+"fields.body='<p>New</p>'", `"path":"fields.body"`, "would show it escaped", "text_format")
	s.ok(createArticle + "fields.body='1 < 2 & 3 > 2'")
	s.fails(updateNode+"fields.body.summary='A &amp; B' --dry-run", `"path":"fields.body"`)
	s.fails(updateNode+"fields.field_notes=a fields.field_notes='b<br>'", `"path":"fields.field_notes"`)
	s.ok(createArticle + "fields.body.value='<p>New</p>' fields.body.format=plain_text")
	s.setTextFormat()
	s.ok(updateNode + "fields.body.summary=Short")
	s.holds("body.format", "null")
	s.ok(updateNode + "fields.body='<p>New</p>'")
	s.holds("body", `{"format":"basic_html","processed":"<p>New</p>","summary":"Short","value":"<p>New</p>"}`)
}

func TestDrupalTextFormat(t *testing.T) {
	s := newDrupalSite(t)
	s.setTextFormat()
	s.ok(createArticle + "fields.body='<p>New</p>' fields.field_code=plain")
	s.holds("body.format", "basic_html")
	s.holds("field_code", "plain")
	s.ok(updateNode + "fields.body.format=full_html")
	s.ok(updateNode + "fields.body=Newer fields.field_notes=Note")
	s.holds("body.format", "full_html")
	s.holds("field_notes.0.format", "basic_html")
}

func TestDrupalListItemKeepsItsOwnFormat(t *testing.T) {
	s := newDrupalSite(t)
	const both = `--input='{"fields":{"field_notes":[{"value":"one","format":"full_html"},{"value":"two","format":"plain_text"}]}}'`
	s.ok(createArticle)
	for given, want := range map[string]string{`'["two"]'`: "plain_text", "two": "plain_text", `'[{"value":"two"}]'`: "plain_text", "new": "null"} {
		s.ok(updateNode + both)
		s.ok(updateNode + "fields.field_notes=" + given)
		s.holds("field_notes.0.format", want)
	}
}

const targetID = ".meta.drupal_internal__target_id"

func TestDrupalReferenceTakesAnIDAUUIDOrALookup(t *testing.T) {
	s := newDrupalSite(t)
	s.ok(createArticle + "fields.field_tags=3 fields.field_tags=1 fields.field_topic=name:Pears") // no entity shows the target's type yet
	s.holds("field_tags.0"+targetID, "3")
	s.holds("field_tags.1"+targetID, "1")
	s.holds("field_topic"+targetID, "2")
	uuid := strings.TrimSpace(s.ok(beltRun + "entity_load_by_id entity_type_id=tag entity_id=2 --field loaded_entity.uuid 2>/dev/null"))
	s.ok(updateNode + "fields.field_tags=" + uuid + " fields.field_tags=name:Apples fields.field_topic= fields.field_related=1")
	s.holds("field_tags.0"+targetID, "2")
	s.holds("field_tags.1"+targetID, "1")
	s.holds("field_topic", "null")
	s.holds("field_related.0.type", "node--article")
	s.writesNothing(updateNode + "fields.field_tags='[2,1]'")
}

func TestDrupalReferenceKeepsItsMeta(t *testing.T) {
	s := newDrupalSite(t)
	s.ok(createArticle + "fields.field_topic=1")
	s.ok(updateNode + "fields.field_topic.meta.alt=Red")
	s.ok(updateNode + "fields.field_topic=1")
	s.ok(updateNode + "fields.field_topic=name:Apples")
	s.holds("field_topic.meta.alt", "Red")
	s.fails(updateNode+"fields.field_topic.alt=Green", `"path":"fields.field_topic"`, "field_topic.meta.alt")
}

func TestDrupalReferenceToNothingIsAViolation(t *testing.T) {
	s := newDrupalSite(t)
	s.ok(beltRun + "entity_create entity_type_id=tag fields.name=Pears")
	for value, want := range map[string]string{"9": "No taxonomy_term has the ID", "Apples": "under `lookup`", "name:Figs": "No tag has the name", "name:Pears": "More than one"} {
		s.fails(createArticle+"--dry-run fields.field_tags="+value, `"path":"fields.field_tags"`, want)
	}
	s.fails(createArticle+"fields.field_part=1", `"path":"fields.field_part"`, "Give a resource identifier")
}

func TestDrupalLookupNeedsThePermissionToView(t *testing.T) {
	s := newDrupalSite(t)
	settings := filepath.Join(s.root, "toolctl.yaml")
	writeFile(t, settings, readFile(t, settings)+"\nroles: {writer: [create node]}\nusers: [{uid: 2, name: bo, roles: [writer]}]")
	s.fails(createArticle+"--uid=2 fields.field_tags=name:Apples", "No taxonomy_term has the ID")
	s.ok(createArticle + "--uid=2 fields.field_tags=1")
}

func TestDrupalWriteBackDropsADeletedTag(t *testing.T) {
	s := newDrupalSite(t)
	s.ok(createArticle + "fields.field_tags=1 fields.field_tags=2")
	s.ok(beltRun + "entity_delete_by_id entity_type_id=tag entity_id=1 --yes")
	tags := strings.TrimSpace(s.ok(beltRun + "entity_load_by_id entity_type_id=node entity_id=1 --field field_values.field_tags 2>/dev/null"))
	s.writesNothing(updateNode + "fields.field_tags='" + tags + "'")
	wantText(t, s.ok(updateNode+"fields.field_tags='"+tags+"' fields.field_tags=3"), "A reference to a deleted entity was dropped from field_tags.")
	s.holds("field_tags.0"+targetID, "2")
	s.holds("field_tags.1"+targetID, "3")
}

func TestDrupalRefusesAStaleCopy(t *testing.T) {
	s := newDrupalSite(t)
	s.ok(createArticle + "fields.body=Text fields.field_tags=1")
	s.ok(beltRun + "entity_load_by_id entity_type_id=node entity_id=1 --field field_values > copy.json")
	s.writesNothing(updateNode + "fields@=copy.json")
	s.ok(updateNode + "fields.title=Theirs")
	for _, flag := range []string{"", " --dry-run"} {
		s.fails(updateNode+"fields@=copy.json"+flag, `"error_type":"invalid_input"`, `"path":"fields.changed"`, "has changed since this was read")
	}
	s.fails(updateNode+"fields.drupal_internal__vid=1", "has changed since this was read")
	s.holds("title", "Theirs")
}

func TestDrupalDraftIsReported(t *testing.T) {
	s := newDrupalSite(t)
	s.ok(createArticle + "fields.moderation_state=published")
	s.writesNothing(updateNode + "fields.moderation_state=published")
	wantText(t, s.ok(updateNode+"fields.title=Draft fields.moderation_state=draft"), "saved as a draft beside the published revision")
	s.holds("title", "First")
	for _, pair := range []string{"fields.moderation_state=published", "fields.title=Other"} {
		s.fails(updateNode+pair, `"category":"input"`, "has a working copy is not yet supported", "publish or delete it on the site")
	}
	wantText(t, s.ok(updateNode+"fields.title=First"), "a draft stands beside it")
}

func TestDrupalRefusalOfATranslationIsQuoted(t *testing.T) {
	s := newDrupalSite(t)
	s.ok(createArticle + "fields.langcode=de")
	s.fails(updateNode+"fields.title=Neu", `"category":"input"`, "translations that do exist: de", "/de/jsonapi")
	s.ok(beltRun + "entity_update entity_type_id=de entity_id=1 fields.title=Neu")
	s.holds("title", "Neu")

	s.ok(createArticle)
	s.Translate("node", 2, "de", nil)
	s.fails(beltRun+"entity_delete_by_id entity_type_id=de entity_id=2 --yes", "translation is not yet supported", "its original language")
}

func TestDrupalUpdateLooksTheIDUpOnce(t *testing.T) {
	s := newDrupalSite(t)
	s.ok(beltRun + "entity_create entity_type_id=node bundle=page fields.title=First")
	s.Requests()
	s.ok(updateNode + "fields.title=Second")
	requests := s.Requests()
	// The index, the ID in each of two bundles, the sample, the read before the write, and the write.
	if len(requests) != 6 || strings.Replace(requests[4], "GET", "PATCH", 1) != requests[5] {
		t.Errorf("the update sent %q", requests)
	}
}

func TestDrupalMissingTranslationNamesALanguageThatExists(t *testing.T) {
	s := newDrupalSite(t)
	s.ok(createArticle)
	s.fails(beltRun+"entity_update entity_type_id=de entity_id=1 fields.title=Neu", "url is for en, as in /en/jsonapi, or with no prefix")
}

func TestDrupalValueThatTheSiteCannotReadIsAViolation(t *testing.T) {
	s := newDrupalSite(t)
	s.fails(createArticle+"fields.field_day=tomorrow", `"path":"fields.field_day"`, "as in 2026-01-31.")
	s.ok(createArticle + "fields.field_day=2026-06-01 fields.field_code=K")
	s.fails(updateNode+"fields.field_range.value=2026-06-01 fields.field_range.end_value=2026-02-31", `"path":"fields.field_range"`)
	s.fails(updateNode+"fields.field_link.uri=https://a.example fields.field_link.titel=A", `"path":"fields.field_link"`, "'titel' does not exist")
	out, _ := shell(t, s.root, updateNode+"fields.field_day=tomorrow fields.title=tomorrow fields.field_code=tomorrow fields.body=tomorrow --json")
	if !strings.Contains(out, `"path":"fields.field_day"`) || strings.Count(out, `"path":`) != 1 {
		t.Errorf("more than the date is blamed, or less: %s", out)
	}
}

func TestDrupalJSONIsNotStoredAsTextInAnEmptyBundle(t *testing.T) {
	s := newDrupalSite(t)
	for field, value := range map[string]string{"body": `'{"value":"x"}'`, "field_words": `'["a"]'`, "field_code": "null"} {
		s.fails(createArticle+"fields."+field+"="+value, `"path":"fields.`+field+`"`, "--input")
	}
	s.ok(createArticle + `fields.field_code='[draft]' --input='{"fields":{"field_words":["a"]}}'`)
	s.holds("field_words", `["a"]`)
}
