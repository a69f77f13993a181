// Package drupaltest is a loopback server that answers as Drupal 11's JSON:API does, oddities included.
package drupaltest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"toolctl/definitions"
)

// The logins that the server knows. Editor may do everything, Author all but see URL aliases as entities, and Reader
// only read what is published.
const (
	Editor   = "editor"
	Author   = "author"
	Reader   = "reader"
	Password = "s3cret pass/word"
	Token    = "t0ken-of-the-editor"
)

// Bundle declares a resource type, such as node--article.
type Bundle struct {
	Type          string
	Key           string              // such as nid
	Attributes    map[string]any      // with their defaults, which are lists for the fields that hold several values
	Relationships map[string]any      // likewise
	Properties    map[string][]string // of each attribute that has several, the main one first
	Targets       map[string]string   // the entity type that each relationship refers to
	Dates         []string            // attributes that hold days without a time
	Computed      []string            // attributes that are not in the database
	Unreadable    []string            // attributes that can only be written
	Required      []string
	Config        bool
}

// Hook may answer a request in the site's place, or pass it on.
type Hook func(w http.ResponseWriter, r *http.Request, site http.Handler)

// Server is a site whose content is in memory.
type Server struct {
	URL string // of the index

	mutex    sync.Mutex
	bundles  map[string]Bundle
	records  []*record
	lastIDs  map[string]int
	readOnly bool
	nullLast bool
	hook     Hook
	requests []string
}

// New starts a site that stops when the test ends.
func New(t testing.TB, bundles ...Bundle) *Server {
	s := &Server{bundles: map[string]Bundle{aliasType: aliasBundle()}, lastIDs: map[string]int{}}
	for _, bundle := range bundles {
		s.bundles[bundle.Type] = bundle
	}
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mutex.Lock()
		s.requests = append(s.requests, r.Method+" "+r.URL.RequestURI())
		hook := s.hook
		s.mutex.Unlock()
		if hook == nil {
			s.serve(w, r)
		} else {
			hook(w, r, http.HandlerFunc(s.serve))
		}
	}))
	t.Cleanup(web.Close)
	s.URL = web.URL + "/jsonapi"
	return s
}

// Source returns the settings that reach the site as Editor.
func (s *Server) Source() definitions.Source {
	return definitions.Source{Name: "site", URL: s.URL, Username: Editor, Password: Password}
}

// Intercept puts a hook before every request from now on.
func (s *Server) Intercept(hook Hook) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.hook = hook
}

// RefuseWrites turns on the read-only mode.
func (s *Server) RefuseWrites() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.readOnly = true
}

// SortNullLast makes the site sort as it does on PostgreSQL.
func (s *Server) SortNullLast() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.nullLast = true
}

// Requests returns the method and address of each request since it was last called.
func (s *Server) Requests() []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	requests := s.requests
	s.requests = nil
	return requests
}

// userOf takes a wrong password for none.
func userOf(r *http.Request) string {
	if r.Header.Get("Authorization") == "Bearer "+Token {
		return Editor
	}
	if name, password, _ := r.BasicAuth(); password == Password && (name == Editor || name == Author || name == Reader) {
		return name
	}
	return ""
}

func mayWrite(r *http.Request) bool { return userOf(r) == Editor || userOf(r) == Author }

// languageOf reads the one prefix that the site has, as in /de/jsonapi.
func languageOf(r *http.Request) string {
	if strings.HasPrefix(r.URL.Path, "/de/") {
		return "de"
	}
	return "en"
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	path := strings.TrimPrefix(r.URL.Path, "/de")
	if path == "/jsonapi" {
		s.index(w, r)
		return
	}
	parts := append(strings.Split(strings.TrimPrefix(path, "/jsonapi/"), "/"), "", "")
	bundle, known := s.bundles[parts[0]+"--"+parts[1]]
	found := s.find(parts[0], parts[2]) // whatever the bundle in the address
	switch reads := r.Method == http.MethodGet; {
	case !known:
		http.Error(w, "<!DOCTYPE html><title>Page not found</title>", http.StatusNotFound)
	case !reads && bundle.Config:
		Fail(w, http.StatusMethodNotAllowed, "No route found: Method Not Allowed (Allow: GET, HEAD)")
	case !reads && s.readOnly:
		Fail(w, http.StatusMethodNotAllowed, "JSON:API is configured to accept only read operations.")
	case parts[2] != "" && found == nil:
		Fail(w, http.StatusNotFound, `The "entity" parameter was not converted for the path.`)
	case !reads && !mayWrite(r), found != nil && !found.visibleTo(r):
		deny(w, r)
	case reads && found == nil:
		s.list(w, r, bundle)
	case reads && found.draft != nil && r.FormValue("resourceVersion") == "rel:working-copy":
		reply(w, http.StatusOK, map[string]any{"data": s.resource(found.draft, r)})
	case reads:
		reply(w, http.StatusOK, map[string]any{"data": s.resource(found, r)})
	case r.Method == http.MethodDelete:
		s.remove(w, r, found)
	default:
		s.write(w, r, bundle, found)
	}
}

func (s *Server) index(w http.ResponseWriter, r *http.Request) {
	links := map[string]any{"self": link(s.URL)}
	for name := range s.bundles {
		links[name] = link(strings.TrimSuffix(s.URL, "/jsonapi") + r.URL.Path + "/" + strings.Replace(name, "--", "/", 1))
	}
	document := map[string]any{"data": []any{}, "links": links}
	if userOf(r) != "" {
		document["meta"] = map[string]any{"links": map[string]any{"me": link(s.URL + "/user/user/me")}}
	}
	reply(w, http.StatusOK, document)
}

func link(href string) map[string]any { return map[string]any{"href": href} }

func deny(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") == "" {
		Fail(w, http.StatusUnauthorized, "No authentication credentials provided.")
	} else {
		Fail(w, http.StatusForbidden, "")
	}
}

// Fail answers with one JSON:API error.
func Fail(w http.ResponseWriter, status int, detail string) {
	reply(w, status, map[string]any{"errors": []any{map[string]any{"title": http.StatusText(status), "detail": detail}}})
}

func reply(w http.ResponseWriter, status int, document map[string]any) {
	document["jsonapi"] = map[string]any{"version": "1.1"}
	w.Header().Set("Content-Type", "application/vnd.api+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(document) // fails only when the client has gone
}
