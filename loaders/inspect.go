package loaders

import (
	"context"

	"toolctl/definitions"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/introspect"
	"toolctl/loaders/internal/schema"
	"toolctl/loaders/source"
)

// Connect opens a source, to show that it can be used.
func (s *Sources) Connect(ctx context.Context, name string) error {
	switch kind, err := s.Kind(name); {
	case err != nil:
		return err
	case kind == definitions.Drupal:
		return s.sites[name].Check(ctx)
	}
	return s.databases[name].Check(ctx)
}

// Parse has a database source check a tool's statement, and runs nothing.
func (s *Sources) Parse(ctx context.Context, name string, statement source.Statement) error {
	db, err := s.database(name)
	if err != nil {
		return err
	}
	return db.Parse(ctx, statement)
}

// Tables lists the tables and views of a database source, less toolctl's own.
func (s *Sources) Tables(ctx context.Context, name string) (tables []string, err error) {
	db, err := s.database(name)
	if err != nil {
		return nil, err
	}
	err = db.Read(ctx, func(conn *database.Conn) error {
		names, err := introspect.Tables(ctx, conn)
		for _, name := range names {
			tables = append(tables, name.Qualified())
		}
		return err
	})
	return tables, err
}

// Introspect drafts an entity type for each table that has none. It goes on past a table that cannot be read.
func (s *Sources) Introspect(ctx context.Context, request source.Introspection) ([]*definitions.EntityType, []source.SkippedTable, error) {
	db, err := s.database(request.Source)
	if err != nil {
		return nil, nil, err
	}
	return introspect.Run(ctx, db, request)
}

// IsNamedLikeSecret reports whether introspect would hide a text column that has any of these names.
func IsNamedLikeSecret(names []string) bool {
	table := &schema.Table{}
	for _, name := range names {
		table.AddColumn(&schema.Column{Name: name, Type: definitions.TypeString}, 0)
	}
	return schema.SecretColumns(table) != nil
}

func (s *Sources) database(name string) (*database.DB, error) {
	kind, err := s.Kind(name)
	if kind == definitions.Drupal {
		err = database.Unavailable("The source '%s' is a Drupal site, which has no tables. Declare each of its types in a file that holds `source: %[1]s`.", name)
	}
	return s.databases[name], err
}
