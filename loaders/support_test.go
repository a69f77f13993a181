package loaders

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
)

const storePath = ".toolctl/store.db"

func newSources(root string, settings *definitions.Settings) *Sources {
	settings.ScanLimit = 1 << 30
	return New(&definitions.Project{Root: root, Settings: settings})
}

// project has a store and the source `shop`, neither of which exists yet.
func project(t *testing.T, root string) *Sources {
	t.Helper()
	return closing(t, newSources(root, &definitions.Settings{
		Store:   storePath,
		Sources: map[string]definitions.Source{"shop": {Name: "shop", URL: "sqlite:shop.db"}},
	}))
}

func storeAt(t *testing.T, location string) *Sources {
	return closing(t, newSources("", &definitions.Settings{Store: location}))
}

// shopAt has only the source `shop`.
func shopAt(t *testing.T, url string) *Sources {
	return closing(t, newSources("", &definitions.Settings{Sources: map[string]definitions.Source{"shop": {Name: "shop", URL: url}}}))
}

func closing(t *testing.T, sources *Sources) *Sources {
	t.Cleanup(func() { check(t, sources.Close()) })
	return sources
}

// shop makes the source's database, and returns a connection of the test's own.
func shop(t *testing.T, schema string) (*Sources, *sql.DB) {
	t.Helper()
	root := t.TempDir()
	return project(t, root), connect(t, filepath.Join(root, "shop.db"), schema)
}

func connect(t *testing.T, path, statements string) *sql.DB {
	t.Helper()
	db, err := sql.Open("sqlite", path+"?_pragma=synchronous(off)")
	check(t, err)
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { check(t, db.Close()) })
	execute(t, db, statements)
	return db
}

func execute(t *testing.T, db *sql.DB, statements string) {
	t.Helper()
	_, err := db.Exec(statements)
	check(t, err)
}

func selectText(t *testing.T, db *sql.DB, query string) (text string) {
	t.Helper()
	check(t, db.QueryRow(query).Scan(&text))
	return text
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

// failure checks that err is an E whose message holds each part.
func failure[E error](t *testing.T, err error, parts ...string) {
	t.Helper()
	found, ok := errors.AsType[E](err)
	if !ok {
		t.Fatalf("got %T (%v), want %T", err, err, found)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%q lacks %q", err, part)
		}
	}
}

func object(t *testing.T, text string) map[string]any {
	t.Helper()
	value, err := jsonvalue.Parse([]byte(text))
	check(t, err)
	return value.(map[string]any)
}

func create(t *testing.T, repository source.Repository, bundle, fields string) *definitions.Entity {
	t.Helper()
	entity, err := tryCreate(t.Context(), repository, bundle, object(t, fields))
	check(t, err)
	return entity
}

func load(t *testing.T, repository source.Repository, id string) *definitions.Entity {
	t.Helper()
	entity, err := repository.Load(t.Context(), id)
	check(t, err)
	return entity
}

// listed returns the IDs that a query finds, with spaces between them.
func listed(t *testing.T, repository source.Repository, query source.Query) string {
	t.Helper()
	entities, err := source.List(t.Context(), repository, query)
	check(t, err)
	ids := make([]string, len(entities))
	for i, entity := range entities {
		ids[i] = entity.ID
	}
	return strings.Join(ids, " ")
}

func counted(t *testing.T, repository source.Repository, query source.Query) int {
	t.Helper()
	count, err := repository.Count(t.Context(), query)
	check(t, err)
	return count
}

// holds checks the fields named in want, digit for digit.
func holds(t *testing.T, entity *definitions.Entity, want string) {
	t.Helper()
	for name, value := range object(t, want) {
		got, present := entity.Fields[name]
		if !present || jsonvalue.Encode(got) != jsonvalue.Encode(value) {
			t.Errorf("%s is %s (present: %t), want %s", name, jsonvalue.Encode(got), present, jsonvalue.Encode(value))
		}
	}
}

func wraps(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got the error %v, want %v", err, want)
	}
}

func lacks(t *testing.T, text, part string) {
	t.Helper()
	if strings.Contains(strings.ToLower(text), part) {
		t.Errorf("%q holds %q", text, part)
	}
}

// sorted returns the values of a field as JSON, in the order that a sort by it gives.
func sorted(t *testing.T, repository source.Repository, field string) string {
	t.Helper()
	entities, err := source.List(t.Context(), repository, source.Query{SortField: field})
	check(t, err)
	var values []any
	for _, entity := range entities {
		values = append(values, entity.Fields[field])
	}
	return jsonvalue.Encode(values)
}

func tryCreate(ctx context.Context, repository source.Repository, bundle string, fields map[string]any) (*definitions.Entity, error) {
	_, after, err := repository.Write(ctx, source.Write{Action: source.Create, Bundle: bundle, Fields: fields})
	return after, err
}

func tryUpdate(ctx context.Context, repository source.Repository, id string, fields, expected map[string]any) (*definitions.Entity, error) {
	_, after, err := repository.Write(ctx, source.Write{Action: source.Update, ID: id, Fields: fields, Expected: expected})
	return after, err
}

func tryDelete(ctx context.Context, repository source.Repository, id string, expected map[string]any) error {
	_, _, err := repository.Write(ctx, source.Write{Action: source.Delete, ID: id, Expected: expected})
	return err
}

// rowMaps collects the result of a statement, and stops one that has no end.
type rowMaps struct {
	columns []string
	rows    []any
	size    int
}

func (r *rowMaps) WriteHeader(columns []string) error {
	r.columns = columns
	return nil
}

func (r *rowMaps) WriteRow(values []any) error {
	if r.size += len(jsonvalue.Encode(values)); r.size > definitions.MaxOutputBytes {
		return definitions.ErrTooLarge
	}
	r.rows = append(r.rows, source.RowMap(r.columns, values))
	return nil
}
