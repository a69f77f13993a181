package drupal

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
	"toolctl/testdata/drupaltest"
)

const absentUUID = "11111111-2222-4333-8444-555555555555"

// fixture is an empty site, and its nodes as the editor sees them.
type fixture struct {
	*testing.T
	*drupaltest.Server
	nodes entities
}

// entities has a short method for each use of a repository.
type entities struct{ source.Repository }

func (e entities) List(ctx context.Context, query source.Query) ([]*definitions.Entity, error) {
	return source.List(ctx, e, query)
}

func (e entities) Create(ctx context.Context, bundle string, fields map[string]any) (*definitions.Entity, error) {
	_, after, err := e.Write(ctx, source.Write{Action: source.Create, Bundle: bundle, Fields: fields})
	return after, err
}

func (e entities) Update(ctx context.Context, id string, fields, expected map[string]any) (*definitions.Entity, error) {
	_, after, err := e.Write(ctx, source.Write{Action: source.Update, ID: id, Fields: fields, Expected: expected})
	return after, err
}

func (e entities) Delete(ctx context.Context, id string, expected map[string]any) error {
	_, _, err := e.Write(ctx, source.Write{Action: source.Delete, ID: id, Expected: expected})
	return err
}

func start(t *testing.T) fixture {
	t.Parallel()
	f := fixture{T: t}
	f.Server = drupaltest.New(t,
		drupaltest.Bundle{
			Type: "node--article", Key: "nid", Required: []string{"title"},
			Attributes:    f.object(`{"title":null,"status":true,"created":null,"body":null,"field_rank":null,"field_when":null,"field_code":null}`),
			Relationships: f.object(`{"field_tags":[]}`),
			Properties:    map[string][]string{"body": {"value", "format", "processed", "summary"}},
			Targets:       map[string]string{"field_tags": "taxonomy_term"},
		},
		drupaltest.Bundle{Type: "node--page", Key: "nid", Attributes: f.object(`{"title":null,"status":true,"created":null}`)},
		drupaltest.Bundle{Type: "taxonomy_term--tags", Key: "tid", Attributes: f.object(`{"name":null}`)},
		drupaltest.Bundle{Type: "user--user", Key: "uid", Attributes: f.object(`{"name":null,"pass":null}`), Unreadable: []string{"pass"}},
		drupaltest.Bundle{Type: "gadget--gadget", Key: "gid", Attributes: f.object(`{"label":null}`)},
		drupaltest.Bundle{Type: "node_type--node_type", Key: "type", Config: true},
	)
	f.nodes = f.open("node")
	return f
}

func (f fixture) site(settings definitions.Source) *Site {
	settings.Name = "site"
	site := NewSite(settings, definitions.Variables{})
	f.Cleanup(site.Close)
	return site
}

func (f fixture) open(resource string) entities {
	return entities{f.site(f.Source()).Repository(&definitions.EntityType{ID: resource, Resource: resource})}
}

// through returns the fixture with its nodes reached by other settings.
func (f fixture) through(settings definitions.Source) fixture {
	f.nodes = entities{f.site(settings).Repository(&definitions.EntityType{ID: "node", Resource: "node"})}
	return f
}

func (f fixture) as(user, password string) fixture {
	return f.through(definitions.Source{URL: f.URL, Username: user, Password: password})
}

func (f fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) same(got, want any) {
	f.Helper()
	if got != want {
		f.Errorf("got %v, want %v", got, want)
	}
}

func (f fixture) object(text string) map[string]any {
	f.Helper()
	value, err := jsonvalue.Parse([]byte(text))
	f.ok(err)
	return value.(map[string]any)
}

func (f fixture) create(bundle, fields string) *definitions.Entity {
	f.Helper()
	entity, err := f.nodes.Create(f.Context(), bundle, f.object(fields))
	f.ok(err)
	return entity
}

func (f fixture) load(id string) *definitions.Entity {
	f.Helper()
	entity, err := f.nodes.Load(f.Context(), id)
	f.ok(err)
	return entity
}

// tag makes a term, and returns its resource identifier.
func (f fixture) tag() string {
	f.nodes = f.open("taxonomy_term")
	return `{"type":"taxonomy_term--tags","id":"` + f.create("tags", `{"name":"Knots"}`).UUID + `"}`
}

func (f fixture) tryCreate(fields string) error {
	_, err := f.nodes.Create(f.Context(), "article", f.object(fields))
	return err
}

func (f fixture) tryUpdate(fields string) error {
	_, err := f.nodes.Update(f.Context(), "1", f.object(fields), nil)
	return err
}

func (f fixture) tryList(q source.Query) error {
	_, err := f.nodes.List(f.Context(), q)
	return err
}

// lists checks the IDs that a query finds.
func (f fixture) lists(q source.Query, want string) {
	f.Helper()
	entities, err := f.nodes.List(f.Context(), q)
	f.ok(err)
	var ids []string
	for _, entity := range entities {
		ids = append(ids, entity.ID)
	}
	if got := strings.Join(ids, " "); got != want {
		f.Errorf("%+v finds %q, want %q", q, got, want)
	}
}

func (f fixture) where(filter string) source.Query { return source.Query{Filter: f.object(filter)} }

// sent returns the requests since the last look that hold the text.
func (f fixture) sent(text string) []string {
	return slices.DeleteFunc(f.Requests(), func(request string) bool { return !strings.Contains(request, text) })
}

// on has the hook take the next few requests of a method.
func (f fixture) on(method string, times int32, hook drupaltest.Hook) {
	var count atomic.Int32
	f.Requests()
	f.Intercept(func(w http.ResponseWriter, r *http.Request, site http.Handler) {
		if r.Method == method && count.Add(1) <= times {
			hook(w, r, site)
		} else {
			site.ServeHTTP(w, r)
		}
	})
}

func status(code int, header, value string) drupaltest.Hook {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set(header, value)
		w.WriteHeader(code)
	}
}

func busy(code int) drupaltest.Hook { return status(code, "Retry-After", "0") }

func fails[E error](f fixture, err error, parts ...string) {
	f.Helper()
	if found, ok := errors.AsType[E](err); !ok {
		f.Fatalf("got %T (%v), want %T", err, err, found)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			f.Errorf("%q lacks %q", err, part)
		}
	}
}

func (f fixture) outcomeUnknown(err error) {
	f.Helper()
	fails[*source.OutcomeUnknown](f, err, "outcome is unknown")
	f.same(errors.As(err, new(*source.Unavailable)) || errors.As(err, new(*source.Denied)), false)
}
