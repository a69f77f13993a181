package cmd

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"toolctl/definitions/jsonvalue"
	"toolctl/testdata/drupaltest"
)

// drupalSite is a project on a site with articles, pages and three tags. Its types are node, tag, user, and de for
// the German nodes.
type drupalSite struct {
	*testing.T
	*drupaltest.Server
	root string
}

func newDrupalSite(t *testing.T) drupalSite {
	t.Parallel()
	object := func(text string) map[string]any {
		value, err := jsonvalue.Parse([]byte(text))
		must(t, err)
		return value.(map[string]any)
	}
	text := []string{"value", "format", "processed", "summary"}
	link := []string{"uri", "title"}
	s := drupalSite{T: t, Server: drupaltest.New(t,
		drupaltest.Bundle{
			Type: "node--article", Key: "nid", Computed: []string{"path", "moderation_state"}, Dates: []string{"field_day", "field_range"},
			Attributes: object(`{"drupal_internal__vid":null,"changed":null,"langcode":"en","title":null,"status":true,"moderation_state":null,
				"path":{"alias":null,"pid":null,"langcode":"en"},"body":null,"field_link":null,"field_range":null,"field_size":null,
				"field_day":null,"field_code":null,"field_words":[],"field_notes":[],"field_links":[]}`),
			Properties: map[string][]string{
				"body": text, "field_notes": text[:3], "field_link": link, "field_links": link, "path": {"alias", "pid", "langcode"},
				"field_range": {"value", "end_value"}, "field_size": {"width", "height"},
			},
			Relationships: object(`{"field_tags":[],"field_topic":null,"field_related":[],"field_part":null}`),
			Targets:       map[string]string{"field_tags": "taxonomy_term", "field_topic": "taxonomy_term", "field_related": "node", "field_part": "part"},
		},
		drupaltest.Bundle{Type: "node--page", Key: "nid", Attributes: object(`{"langcode":"en","title":null,"status":true}`)},
		drupaltest.Bundle{Type: "taxonomy_term--tags", Key: "tid", Attributes: object(`{"name":null}`)},
		drupaltest.Bundle{Type: "user--user", Key: "uid", Attributes: object(`{"name":null,"pass":null}`), Unreadable: []string{"pass"}},
	)}
	s.root = newProject(t, map[string]string{
		"toolctl.yaml": `sources:
  site: {url: "` + s.URL + `", token: ` + drupaltest.Token + `}
  german: {url: "` + strings.Replace(s.URL, "/jsonapi", "/de/jsonapi", 1) + `", token: ` + drupaltest.Token + `}`,
		"entities/node.yaml": "{source: site, writable: true}",
		"entities/de.yaml":   "{source: german, resource: node, writable: true}",
		"entities/tag.yaml":  "{source: site, resource: taxonomy_term, lookup: [name], writable: true}",
		"entities/user.yaml": "{source: site, writable: true}",
	})
	s.ok(`printf 'name\nApples\nPears\nPlums\n' | ` + beltRun + `entity_create entity_type_id=tag --batch=- --batch-format=csv`)
	return s
}

// The starts of command lines. An update is of node 1.
const (
	beltRun       = "toolctl run tool_belt:"
	createArticle = beltRun + "entity_create entity_type_id=node bundle=article fields.title=First "
	updateNode    = beltRun + "entity_update entity_type_id=node entity_id=1 "
	listNodes     = beltRun + "entity_list entity_type_id=node "
)

func (s drupalSite) ok(line string) string {
	s.Helper()
	out, status := shell(s.T, s.root, line)
	if status != 0 {
		s.Fatalf("%s\nexited with %d: %s", line, status, out)
	}
	return out
}

// fails checks the JSON result of a line that must fail.
func (s drupalSite) fails(line string, parts ...string) {
	s.Helper()
	out, status := shell(s.T, s.root, line+" --json")
	if status == 0 {
		s.Fatalf("%s\nsucceeded: %s", line, out)
	}
	wantText(s.T, out, parts...)
}

// prints checks what a line prints for --field, as compact JSON if it is JSON.
func (s drupalSite) prints(line, field, want string) {
	s.Helper()
	got := strings.TrimSpace(s.ok(line + " --field " + field + " 2>/dev/null"))
	if value, err := jsonvalue.Parse([]byte(got)); err == nil {
		got = jsonvalue.Encode(value)
	}
	if got != want {
		s.Errorf("%s is %s, want %s", field, got, want)
	}
}

// holds checks a field of node 1, or a part of one.
func (s drupalSite) holds(field, want string) {
	s.Helper()
	s.prints(beltRun+"entity_load_by_id entity_type_id=node entity_id=1", "field_values."+field, want)
}

// lists checks the IDs that a line finds, and returns its message.
func (s drupalSite) lists(line string, want ...string) string {
	s.Helper()
	var result struct {
		Message string
		Outputs struct {
			Results []struct {
				Metadata struct{ ID string } `json:"_metadata"`
			}
		}
	}
	must(s, json.Unmarshal([]byte(s.ok(line+" --json")), &result))
	var got []string
	for _, row := range result.Outputs.Results {
		got = append(got, row.Metadata.ID)
	}
	if !slices.Equal(got, want) {
		s.Errorf("%s\nfinds %q, want %q", line, got, want)
	}
	return result.Message
}

// writesNothing fails if a line sends anything but GET.
func (s drupalSite) writesNothing(line string) {
	s.Helper()
	s.Requests()
	s.ok(line)
	for _, request := range s.Requests() {
		if !strings.HasPrefix(request, "GET ") {
			s.Errorf("%s\nsent %s", line, request)
		}
	}
}

func (s drupalSite) setTextFormat() {
	writeFile(s, filepath.Join(s.root, "entities/node.yaml"), "{source: site, text_format: basic_html, writable: true}")
}
