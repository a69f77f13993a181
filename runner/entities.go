package runner

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"toolctl/definitions"
	"toolctl/definitions/suggest"
	"toolctl/loaders"
	"toolctl/loaders/source"
	"toolctl/runner/internal/entities"
)

// Entities reads a project's entities as one account, which needs `view <type>`. Its errors are of type *Refusal.
type Entities struct {
	access entities.Access
}

// Entities returns the entities that an account may view. The error is a *Refusal.
func (p *Project) Entities(as Account) (*Entities, error) {
	access, err := p.access(as)
	if err != nil {
		return nil, err
	}
	return &Entities{access}, nil
}

// Types returns the types that the account may view and whose files are sound, in order of ID.
func (e *Entities) Types() (types []*definitions.EntityType) {
	for _, t := range e.access.Types() {
		types = append(types, t.EntityType)
	}
	return types
}

// IsLocal reports whether a type can be read without a network connection.
func (e *Entities) IsLocal(entityType string) bool {
	t, err := e.access.Type(entityType)
	return err == nil && e.access.IsLocal(t)
}

// NarrowInputs returns a tool's inputs as exactly as those given so far allow. For a twin or a built-in tool, entity
// types, bundles and field names become choices, maps get the type's fields, and an ID says what it References.
// Offline, it opens no network connection. With an error, it still returns every input.
func (e *Entities) NarrowInputs(ctx context.Context, tool *Tool, given map[string]any, offline bool) (definitions.Values, error) {
	access := e.access
	access.Offline, access.UsesSeen = offline, offline
	inputs, err := tool.tool.Narrow(ctx, access, given)
	return inputs, refuse(err)
}

// RememberFields keeps the fields of these types or, with none, of all, for NarrowInputs to use offline. It gives up in silence.
func (e *Entities) RememberFields(ctx context.Context, ids ...string) {
	e.access.RememberFields(ctx, slices.DeleteFunc(e.access.Types(), func(t *entities.Type) bool { return len(ids) > 0 && !slices.Contains(ids, t.ID) }))
}

// Load returns one entity. If there is none, the error wraps source.ErrNotFound.
func (e *Entities) Load(ctx context.Context, entityType, id string) (*definitions.Entity, error) {
	return read(e, entityType, func(t *entities.Type) (*definitions.Entity, error) { return t.Load(ctx, "id", id) })
}

// Find returns the entities that match a query.
func (e *Entities) Find(ctx context.Context, entityType string, query source.Query) ([]*definitions.Entity, error) {
	return read(e, entityType, func(t *entities.Type) ([]*definitions.Entity, error) { return source.List(ctx, t.Repository, query) })
}

// Bundles returns a type's bundles. One that declares none has one of its own name.
func (e *Entities) Bundles(ctx context.Context, entityType string) ([]definitions.Bundle, error) {
	return read(e, entityType, func(t *entities.Type) ([]definitions.Bundle, error) { return t.Repository.Bundles(ctx) })
}

// Fields describes the entities of one bundle or, with "", of any.
func (e *Entities) Fields(ctx context.Context, entityType, bundle string) (source.Fields, error) {
	return read(e, entityType, func(t *entities.Type) (source.Fields, error) { return t.Repository.Fields(ctx, bundle) })
}

func read[T any](e *Entities, entityType string, from func(*entities.Type) (T, error)) (found T, err error) {
	t, err := e.access.Open("type", entityType, entities.View)
	if err == nil {
		found, err = from(t)
	}
	return found, refuse(err)
}

// IntrospectOptions say which tables get entity types.
type IntrospectOptions struct {
	Source   string
	URL      string   // the source's, for a project whose settings are yet to be written
	Tables   []string // none for all
	Writable bool

	Environment string // as in Options
}

// Introspect drafts an entity type for each table and view that has none in the project at root. It writes
// nothing: see definitions.EntityType.TableFile. The error is a *Refusal.
func Introspect(ctx context.Context, root string, options IntrospectOptions) ([]*definitions.EntityType, []source.SkippedTable, error) {
	files, err := projectToIntrospect(root, options)
	if err != nil {
		return nil, nil, err
	}
	names := slices.Sorted(maps.Keys(files.Settings.Sources))
	if !slices.Contains(names, options.Source) {
		advice := "Declare it under `sources` in toolctl.yaml."
		if len(names) > 0 {
			advice = suggest.Sentence(options.Source, names)
		}
		return nil, nil, Refuse(InvalidOption, "There is no source '%s'. %s", options.Source, advice)
	}
	request := source.Introspection{Source: options.Source, Tables: options.Tables, Writable: options.Writable}
	for _, id := range files.EntityTypeIDs() {
		t, _ := files.ReadEntityType(id)
		if t == nil { // even a file that cannot be read keeps its name
			t = &definitions.EntityType{ID: id}
		}
		request.Existing = append(request.Existing, t)
	}
	sources := loaders.New(files)
	defer func() { _ = sources.Close() }()
	types, skipped, err := sources.Introspect(ctx, request)
	return types, skipped, refuse(err)
}

func projectToIntrospect(root string, options IntrospectOptions) (*definitions.Project, error) {
	if root == "" {
		return nil, noProject()
	}
	if options.URL == "" {
		p, err := Open(root, Options{Environment: options.Environment})
		if err != nil {
			return nil, err
		}
		return p.catalog.Files, nil
	}
	files, err := definitions.ReadProject("")
	if err == nil {
		files.Settings.Sources[options.Source] = definitions.Source{Name: options.Source, URL: options.URL}
		files.Root, err = filepath.Abs(root)
	}
	return files, refuse(err)
}
