package cmd

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
)

// drupalProject has the type `page`, on a site that has node 1 and hands every write to a function.
func drupalProject(t *testing.T, write http.HandlerFunc) string {
	site := http.NewServeMux()
	answer := func(document string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, document) }
	}
	site.Handle("GET /jsonapi", answer(`{"links":{"node--page":{"href":"/jsonapi/node/page"}}}`))
	const node = `{"type":"node--page","id":"5f0b2b3e-8a53-4d0e-9a55-0d8e5f6c7a01",
		"attributes":{"drupal_internal__nid":1,"title":"Home","field_link":{"uri":"https://example.com","title":"old"}}}`
	site.Handle("GET /jsonapi/node/page", answer(`{"data":[`+node+`]}`))
	site.Handle("GET /jsonapi/node/page/{uuid}", answer(`{"data":`+node+`}`))
	site.Handle("/", write)
	server := httptest.NewServer(site)
	t.Cleanup(server.Close)
	return newProject(t, map[string]string{
		"toolctl.yaml":       `{history: true, sources: {site: {url: "` + server.URL + `/jsonapi"}}}`,
		"entities/page.yaml": "{source: site, resource: node, writable: true}",
	})
}

func TestDrupalUpdateKeepsOtherMembers(t *testing.T) {
	t.Parallel()
	sent := make(chan []byte, 1)
	root := drupalProject(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		sent <- body
		_, _ = w.Write(body)
	})
	if out, status := shell(t, root, "toolctl run tool_belt:entity_update entity_type_id=page entity_id=1 fields.field_link.title=new"); status != 0 {
		t.Fatal(out)
	}
	wantText(t, string(<-sent), `"attributes":{"field_link":{"title":"new","uri":"https://example.com"}}`)
	out, _ := shell(t, root, "toolctl undo 1 --yes")
	wantText(t, out, "it wrote to Drupal")
}

func TestDrupalWriteWithNoAnswerHasAnUnknownOutcome(t *testing.T) {
	t.Parallel()
	root := drupalProject(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.ReadAll(r.Body)
		<-r.Context().Done()
	})
	out, _ := shell(t, root, "toolctl run tool_belt:entity_create entity_type_id=page fields.title=New --timeout=2s --json")
	wantText(t, out, `"failure":"timeout","outcome_unknown":true`, "timed out after 2s. The outcome is unknown")
	out, _ = shell(t, root, "toolctl history 1 --json")
	wantText(t, out, `"status":"unknown"`)
}

func TestDrupalWriteThatIsRefusedChangedNothing(t *testing.T) {
	t.Parallel()
	root := drupalProject(t, func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"errors":[{"detail":"The page is locked."}]}`, http.StatusConflict)
	})
	out, _ := shell(t, root, "toolctl run tool_belt:entity_update entity_type_id=page entity_id=1 fields.title=New --json")
	wantText(t, out, "The page is locked.", `"rolled_back":true`)
}
