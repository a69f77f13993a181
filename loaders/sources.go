// Package loaders reads and writes entities by type and ID, wherever they are kept: in a table, the store, a Drupal site
// or config files.
//
// [Sources.Repository] gives each type the same interface. A transaction travels in the context, so every repository and
// statement that is used under [Transact] joins it, and adds what it writes to that transaction's [source.Journal].
//
// It is shared between toolctl's folders, and is no part of the Go API.
package loaders

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"toolctl/definitions"
	"toolctl/loaders/history"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/drupal"
	"toolctl/loaders/internal/files"
	"toolctl/loaders/internal/setting"
	"toolctl/loaders/internal/store"
	"toolctl/loaders/internal/table"
	"toolctl/loaders/internal/undo"
	"toolctl/loaders/source"
)

// Sources are the places where a project keeps entities. It is safe for concurrent use.
type Sources struct {
	root      string
	history   *history.Store
	settings  *definitions.Settings
	store     *database.DB
	databases map[string]*database.DB
	sites     map[string]*drupal.Site
}

// New returns the sources of a project. It opens nothing.
func New(project *definitions.Project) *Sources {
	root, settings := project.Root, project.Settings
	ownsStore := isWithin(root, settings.Store)
	s := &Sources{root: root, settings: settings, databases: map[string]*database.DB{}, sites: map[string]*drupal.Site{}}
	s.store = database.New(database.Config{
		Title: "the store", Setting: "the `store` setting", Location: settings.Store, Root: root, Format: store.Format(),
		Variables: settings.Variables,
	}, newDialect)
	for name, declared := range settings.Sources { // a variable may hide which of the two it is
		s.sites[name] = drupal.NewSite(declared, settings.Variables)
		s.databases[name] = database.New(database.Config{
			Name: name, Title: "the source '" + name + "'", Setting: urlSetting(declared), Location: declared.URL, Root: root,
			Username: declared.Username, Password: declared.Password, Timezone: declared.Timezone, Variables: settings.Variables,
			ScanLimit: settings.ScanLimit, EntityTypes: project.EntityTypes, OwnsStore: ownsStore,
		}, newDialect)
	}
	s.history = history.New(s.store, project, ownsStore && !filepath.IsAbs(settings.Store))
	return s
}

// isWithin reports whether a store is a file in the project's folder, and not a URL or what may become one.
func isWithin(root, location string) bool {
	if relative, err := filepath.Rel(root, location); filepath.IsAbs(location) && err == nil {
		location = relative
	}
	return filepath.IsLocal(location) && !strings.ContainsAny(location, ":$")
}

// urlSetting tells a user where to correct a source's URL.
func urlSetting(declared definitions.Source) string {
	if declared.At.File == "" { // the settings are yet to be written
		return "its URL"
	}
	return "`sources." + declared.Name + ".url`"
}

// Repository returns the repository of a type. It opens nothing; those of one source share their connections.
func (s *Sources) Repository(t *definitions.EntityType) source.Repository {
	switch {
	case t.Files != "":
		return files.New(s.root, t)
	case t.Resource != "":
		return s.sites[t.Source].Repository(t)
	case t.Table != "":
		return table.New(s.databases[t.Source], t)
	}
	return store.New(s.store, t)
}

// Execute runs a tool's statement on a database source, and streams its rows if it wants them. It returns how many
// rows there were or, for a statement that has no result, how many it matched.
func (s *Sources) Execute(ctx context.Context, name string, statement source.Statement, rows source.RowWriter) (count int64, err error) {
	if _, err := s.Kind(name); err != nil {
		return 0, err
	}
	if !statement.WantsRows {
		rows = nil
	}
	return s.databases[name].Execute(ctx, statement, rows)
}

// Database returns the database of a source or, for "", the store, to name as the Home of a transaction.
func (s *Sources) Database(name string) *Database {
	if name == "" {
		return s.store
	}
	return s.databases[name]
}

// Kind returns the kind of a source, or "" if its URL names none. It connects to nothing.
func (s *Sources) Kind(name string) (definitions.Kind, error) {
	declared, ok := s.settings.Sources[name]
	if !ok {
		return "", &source.Unavailable{Message: fmt.Sprintf("There is no source '%s'. Declare it under `sources` in toolctl.yaml.", name)}
	}
	url, err := setting.Expand(s.settings.Variables, declared.URL, "the source '"+name+"'", urlSetting(declared))
	return definitions.KindOf(url), err
}

// Databases returns, in order, the names of the sources that are no Drupal site.
func (s *Sources) Databases() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.settings.Sources)), func(name string) bool {
		kind, _ := s.Kind(name)
		return kind == definitions.Drupal
	})
}

// IsLocal reports whether a type's entities are in files on this machine, as far as can be told without opening them.
func (s *Sources) IsLocal(t *definitions.EntityType) bool {
	if t.InStore() {
		return s.store.IsEmbedded()
	}
	return t.Files != "" || t.Table != "" && s.databases[t.Source].IsEmbedded()
}

// Locate says which database a source leads to or, for "", the store, as far as that is known without connecting.
func (s *Sources) Locate(name string) (source.Database, error) {
	if db := s.Database(name); db != nil {
		return db.Locate()
	}
	return source.Database{}, fs.ErrNotExist
}

// History returns the recorded runs of the environment in use. It opens nothing.
func (s *Sources) History() *history.Store { return s.history }

// UndoRequest says which runs to take back.
type UndoRequest = undo.Request

// Undo takes back runs that wrote to one source or, for "", the store. Call it within an atomic transaction that keeps a
// journal. Unless conflicts are to be skipped, roll that back if there are any.
func (s *Sources) Undo(ctx context.Context, name string, request UndoRequest) (source.UndoResult, error) {
	return undo.Run(ctx, s.Database(name), s.history, request)
}

// KeepHandles makes each handle hold a snapshot of its entity, for one account and for a time.
func (s *Sources) KeepHandles(ctx context.Context, uid int, held map[string]*definitions.Entity, life time.Duration) error {
	return store.KeepHandles(ctx, s.store, s.settings.Environment.Name, uid, held, life)
}

// LoadHandle returns the entity that an account's handle holds, nil if it holds something else, or source.ErrNotFound.
func (s *Sources) LoadHandle(ctx context.Context, uid int, handle string) (*definitions.Entity, error) {
	return store.LoadHandle(ctx, s.store, s.settings.Environment.Name, uid, handle)
}

// Close ends every connection.
func (s *Sources) Close() error {
	err := s.store.Close()
	for name, db := range s.databases {
		s.sites[name].Close()
		err = errors.Join(err, db.Close())
	}
	return err
}
