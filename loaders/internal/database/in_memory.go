package database

import (
	"context"
	"slices"
	"strconv"

	"toolctl/definitions"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/source"
)

// inMemory is the part of a query that the database cannot do as toolctl would, such as comparing JSON on a server.
type inMemory struct {
	fields  []string
	rejects []func(*definitions.Entity) bool
	sortKey func(*definitions.Entity) []byte
}

func (m *inMemory) needed() bool { return m.fields != nil }

func (m *inMemory) filter(field Field, c source.Condition) {
	holds := compare.Predicate(c, field.As)
	m.fields = append(m.fields, field.Name)
	m.rejects = append(m.rejects, func(e *definitions.Entity) bool { return !holds(e.Fields[field.Name]) })
}

func (m *inMemory) sort(field Field) {
	m.fields = append(m.fields, field.Name)
	m.sortKey = func(e *definitions.Entity) []byte { return compare.Rank(e.Fields[field.Name], field.As) }
}

// FieldsInMemory returns the fields that the statement must select, for ScanEntities or Count to compare.
func (b *Builder) FieldsInMemory() []string { return b.inMemory.fields }

// Selection is a SELECT of entities.
type Selection struct {
	Columns string
	From    string // the table and the conditions
	// Decode may overwrite the last entity that it returned, if it is given that.
	Decode func(row []any, last *definitions.Entity) (*definitions.Entity, error)
}

// ScanEntities runs a selection with the clauses of Page, and does what the database could not. Unless there is any
// of that, entities stream through one at a time.
func (b *Builder) ScanEntities(ctx context.Context, s Selection, page string, query source.Query, each func(*definitions.Entity) error) error {
	if !b.inMemory.needed() {
		return b.scanMatches(ctx, s, page, query.Reuse, each)
	}
	var kept []*definitions.Entity
	err := b.scanMatches(ctx, s, page, false, func(entity *definitions.Entity) error {
		kept = append(kept, entity)
		return nil
	})
	if err != nil {
		return err
	}
	return compare.ScanPage(query, kept, b.inMemory.sortKey, each)
}

// Count returns how many entities a selection finds.
func (b *Builder) Count(ctx context.Context, s Selection) (count int, err error) {
	if b.inMemory.needed() {
		err = b.scanMatches(ctx, s, "", true, func(*definitions.Entity) error {
			count++
			return nil
		})
		return count, err
	}
	rows, err := b.Query(ctx, "SELECT count(*) FROM "+s.From)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(DriverText(rows[0][0]))
}

func (b *Builder) scanMatches(ctx context.Context, s Selection, clauses string, reuse bool, each func(*definitions.Entity) error) error {
	var last *definitions.Entity
	return b.Select(ctx, "SELECT "+s.Columns+" FROM "+s.From+clauses, func(row []any) error {
		entity, err := s.Decode(row, last)
		if reuse {
			last = entity
		}
		if err != nil || slices.ContainsFunc(b.inMemory.rejects, func(rejects func(*definitions.Entity) bool) bool { return rejects(entity) }) {
			return err
		}
		return each(entity)
	})
}
