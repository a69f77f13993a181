package database

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/source"
)

// Selection is a SELECT of entities, which toolctl finishes where the database cannot.
type Selection struct {
	Columns, Table string // the columns include those that are tested or sorted in memory
	Filter
	SortField   *Field   // nil to sort by the tie breakers alone
	TieBreakers []string // sort keys
	// Decode may overwrite the last entity that it returned, if it is given that.
	Decode func(row []any, last *definitions.Entity) (*definitions.Entity, error)
}

// From is what follows the columns.
func (s Selection) From() string { return " FROM " + s.Table + " WHERE " + s.Where() }

func (s Selection) sortsInMemory() bool { return s.SortField != nil && s.SortField.SortKey() == "" }

// Text returns the SELECT with its order and, unless toolctl has yet to filter or sort its rows, its page.
func (s Selection) Text(b *Builder, query source.Query) string {
	text := "SELECT " + s.Columns + s.From()
	var order []string
	if s.SortField != nil && !s.sortsInMemory() {
		order = append(order, b.orderBy(*s.SortField, query.Descending))
	}
	for _, key := range s.TieBreakers {
		order = append(order, key+direction(query.Descending))
	}
	if order != nil {
		text += " ORDER BY " + strings.Join(order, ", ")
	}
	if s.InMemory != nil || s.sortsInMemory() {
		return text
	}
	return fmt.Sprintf("%s LIMIT %d OFFSET %d", text, cmp.Or(int64(query.Limit), math.MaxInt64), query.Offset)
}

func direction(descending bool) string {
	if descending {
		return " DESC"
	}
	return " ASC"
}

// orderBy puts null below every value.
func (b *Builder) orderBy(field Field, descending bool) string {
	switch key := field.SortKey() + direction(descending); {
	case field.NotNull || !b.Conn.pool.traits.NullsLast: // saying where nulls go would keep an index from serving
		return key
	case descending:
		return key + " NULLS LAST"
	default:
		return key + " NULLS FIRST"
	}
}

// Match passes on every match. With a lock, the database tests a row again once it has waited for it, and toolctl's own tests see
// it as it is under that.
func (s Selection) Match(ctx context.Context, b *Builder, lock bool, each func(*definitions.Entity) error) error {
	text := s.Text(b, source.Query{})
	if lock {
		text += b.Conn.Traits().RowLock
	}
	return s.scanMatches(ctx, b, text, true, each)
}

// Scan streams the query's page of entities, unless it has to filter or sort them itself.
func (s Selection) Scan(ctx context.Context, b *Builder, query source.Query, each func(*definitions.Entity) error) error {
	if s.InMemory == nil && !s.sortsInMemory() {
		return s.scanMatches(ctx, b, s.Text(b, query), query.Reuse, each)
	}
	var kept []*definitions.Entity
	err := s.scanMatches(ctx, b, s.Text(b, query), false, func(entity *definitions.Entity) error {
		kept = append(kept, entity)
		return nil
	})
	if err != nil {
		return err
	}
	var sortKey func(*definitions.Entity) []byte
	if s.sortsInMemory() {
		sortKey = func(e *definitions.Entity) []byte { return compare.Rank(e.Fields[s.SortField.Name], s.SortField.As) }
	}
	return compare.ScanPage(query, kept, sortKey, each)
}

// Count returns how many entities match.
func (s Selection) Count(ctx context.Context, b *Builder) (count int, err error) {
	if s.InMemory != nil {
		err = s.scanMatches(ctx, b, "SELECT "+s.Columns+s.From(), true, func(*definitions.Entity) error {
			count++
			return nil
		})
		return count, err
	}
	rows, err := b.Query(ctx, "SELECT count(*)"+s.From())
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(DriverText(rows[0][0]))
}

func (s Selection) scanMatches(ctx context.Context, b *Builder, text string, reuse bool, each func(*definitions.Entity) error) error {
	var last *definitions.Entity
	return b.Select(ctx, text, func(row []any) error {
		entity, err := s.Decode(row, last)
		if reuse {
			last = entity
		}
		if err != nil || !s.Passes(entity) {
			return err
		}
		return each(entity)
	})
}
