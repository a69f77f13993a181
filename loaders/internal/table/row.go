package table

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/exact"
	"toolctl/loaders/source"
)

// row is an entity and, for a write that goes in a journal, what its table holds.
type row struct {
	*definitions.Entity
	stored      source.Stored // every column that can be restored
	hiddenTexts []string      // the values of the hidden columns, to keep out of messages
}

func (r row) image() source.Row {
	image := source.NewRow(r.Entity)
	image.Stored = r.stored
	return image
}

// rowReader selects whole rows.
type rowReader struct {
	*mapping
	columns string
	decoded []*column    // those of the entity
	exact   *exact.Table // nil if it reads only the entity
}

func (m *mapping) newReader() *rowReader {
	r := &rowReader{mapping: m, decoded: m.columnsFor(nil)}
	var selected []string
	for _, c := range r.decoded {
		selected = append(selected, c.Selected())
	}
	r.columns = strings.Join(selected, ", ")
	return r
}

// exactVariant is what makes one exactReader differ from another.
type exactVariant struct{ withoutHidden, preview bool }

// exactReader returns one that also reads rows as they are stored.
func (m *mapping) exactReader(ctx context.Context, conn *database.Conn, withoutHidden bool) (*rowReader, error) {
	variant := exactVariant{withoutHidden, conn.Preview}
	if known, ok := m.exactReaders.Load(variant); ok {
		return known.(*rowReader), nil
	}
	options := exact.Options{Type: m.entityType}
	if withoutHidden {
		options.Omit = m.entityType.Hidden
	}
	table, err := exact.New(ctx, conn, m.table, options)
	if err != nil {
		return nil, err
	}
	r := &rowReader{mapping: m, columns: table.List, decoded: m.reader.decoded, exact: table}
	m.exactReaders.Store(variant, r)
	return r, nil
}

func (r *rowReader) decode(values []any) row {
	if r.exact == nil {
		return row{Entity: r.entity(r.decoded, values, nil)}
	}
	found, shown := row{stored: r.exact.Stored(values)}, make([]any, 0, len(r.decoded))
	for _, c := range r.exact.Columns {
		if len(shown) < len(r.decoded) && r.decoded[len(shown)].Column == c.Column {
			shown = append(shown, values[c.At])
		} else if slices.Contains(r.entityType.Hidden, c.Name) {
			found.hiddenTexts = append(found.hiddenTexts, database.DriverText(values[c.At]))
		}
	}
	found.Entity = r.entity(r.decoded, shown, nil)
	return found
}

// selectRows takes what follows WHERE.
func (r *rowReader) selectRows(ctx context.Context, b *database.Builder, clauses string) (found []row, err error) {
	err = b.Select(ctx, "SELECT "+r.columns+" FROM "+r.quoted+" WHERE "+clauses, func(values []any) error {
		if found = append(found, r.decode(values)); r.exact != nil {
			r.exact.NoteWidth(values)
		}
		return nil
	})
	return found, err
}

func (r *rowReader) firstTwo(ctx context.Context, b *database.Builder, condition string) ([]row, error) {
	return r.selectRows(ctx, b, condition+" LIMIT 2")
}

func (r *rowReader) find(ctx context.Context, conn *database.Conn, id, lock string) (row, error) {
	found, err := r.findAll(ctx, conn, []string{id}, lock)
	if len(found) == 0 {
		return row{}, cmp.Or[error](err, source.ErrNotFound)
	}
	return found[id], err
}

// maxIDs is how many rows one condition names.
const maxIDs = 250

// findAll returns rows by their IDs. It refuses an ID that several rows have, so that no write reaches more than one.
func (r *rowReader) findAll(ctx context.Context, conn *database.Conn, ids []string, lock string) (map[string]row, error) {
	found := make(map[string]row, len(ids))
	if len(r.key) == 0 {
		return nil, source.ErrNoKey
	} else if len(ids) == 0 {
		return found, nil
	}
	b := conn.Builder()
	rows, err := r.selectRows(ctx, b, fmt.Sprint(r.key.matchIDs(b, ids), " LIMIT ", len(ids)+1, lock))
	for _, row := range rows {
		id := row.ID
		if len(ids) == 1 {
			id = ids[0]
		}
		if _, taken := found[id]; taken {
			return nil, r.mistake("id_field", "Several rows of '%s' have the %s '%s'. Set id_field to a column whose values are unique, or to a list of columns.",
				r.table.Name, strings.Join(r.key.names(), " and "), id)
		}
		found[id] = row
	}
	return found, err
}
