package database

import (
	"context"
	"slices"

	"toolctl/definitions"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/source"
)

// inMemory is the part of a query that the database cannot do as toolctl would, such as comparing JSON on a server.
type inMemory struct {
	rejects []func(*definitions.Entity) bool
	sortKey func(*definitions.Entity) []byte
}

func (m inMemory) needed() bool { return m.rejects != nil || m.sortKey != nil }

// FilterInMemory leaves a filter to ScanEntities, and returns a condition that every row meets.
func (b *Builder) FilterInMemory(field string, as definitions.Type, value any) string {
	wanted := compare.Rank(value, as)
	b.inMemory.rejects = append(b.inMemory.rejects, func(e *definitions.Entity) bool {
		if value == nil {
			return e.Fields[field] != nil
		}
		return !compare.Matches(e.Fields[field], as, wanted)
	})
	return "1 = 1"
}

func (b *Builder) sortInMemory(field string, as definitions.Type) {
	b.inMemory.sortKey = func(e *definitions.Entity) []byte { return compare.Rank(e.Fields[field], as) }
}

// ScanEntities runs a SELECT that ends with the clauses of Page, and does what the database could not. Unless there
// is any of that, entities stream through one at a time.
func (b *Builder) ScanEntities(ctx context.Context, text string, query source.Query, decode func(row []any) (*definitions.Entity, error), each func(*definitions.Entity) error) error {
	var kept []*definitions.Entity
	err := b.Conn.Scan(ctx, text, b.values, func(row []any) error {
		entity, err := decode(row)
		switch {
		case err != nil:
			return err
		case !b.inMemory.needed():
			return each(entity)
		case !slices.ContainsFunc(b.inMemory.rejects, func(rejects func(*definitions.Entity) bool) bool { return rejects(entity) }):
			kept = append(kept, entity)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return compare.ScanPage(query, kept, b.inMemory.sortKey, each)
}
