package loaders

import (
	"context"

	"toolctl/definitions"
	"toolctl/loaders/source"
)

// Loader returns the loader of a type.
//
// Deprecated: Use Repository.
func (s *Sources) Loader(t *definitions.EntityType) source.Loader { return loader{s.Repository(t)} }

type loader struct{ source.Repository }

func (l loader) List(ctx context.Context, query source.Query) ([]*definitions.Entity, error) {
	return source.List(ctx, l.Repository, query)
}

func (l loader) Create(ctx context.Context, bundle string, fields map[string]any) (*definitions.Entity, error) {
	_, created, err := l.Write(ctx, source.Write{Action: source.Create, Bundle: bundle, Fields: fields})
	return created, err
}

func (l loader) Update(ctx context.Context, id string, fields, expected map[string]any) (*definitions.Entity, error) {
	_, updated, err := l.Write(ctx, source.Write{Action: source.Update, ID: id, Fields: fields, Expected: expected})
	return updated, err
}

func (l loader) Delete(ctx context.Context, id string, expected map[string]any) error {
	_, _, err := l.Write(ctx, source.Write{Action: source.Delete, ID: id, Expected: expected})
	return err
}

// Query runs a statement and collects its rows.
//
// Deprecated: Use Execute.
func (s *Sources) Query(ctx context.Context, name string, statement source.Statement) (source.Outcome, error) {
	var rows source.RowMaps
	count, err := s.Execute(ctx, name, statement, source.LimitRows(&rows, definitions.MaxOutputBytes, definitions.ErrTooLarge))
	return source.Outcome{Rows: rows.List(), Affected: count}, err
}

// ShareCommit runs work in one transaction, if the store is embedded, and reports whether it did.
//
// Deprecated: Use Transact.
func (s *Sources) ShareCommit(ctx context.Context, work func(context.Context)) (began bool, err error) {
	if !s.store.IsEmbedded() {
		return false, nil
	}
	return true, Transact(ctx, func(ctx context.Context) error {
		work(ctx)
		return nil
	})
}
