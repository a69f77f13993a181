package source

import (
	"context"

	"toolctl/definitions"
)

// Loader is a Repository with a method for each Action, and List in place of Scan.
//
// Deprecated: Use Repository.
type Loader interface {
	Bundles(ctx context.Context) ([]definitions.Bundle, error)
	Fields(ctx context.Context, bundle string) (Fields, error)
	Load(ctx context.Context, id string) (*definitions.Entity, error)
	List(ctx context.Context, query Query) ([]*definitions.Entity, error)
	Create(ctx context.Context, bundle string, fields map[string]any) (*definitions.Entity, error)
	Update(ctx context.Context, id string, fields, expected map[string]any) (*definitions.Entity, error)
	Delete(ctx context.Context, id string, expected map[string]any) error
}
