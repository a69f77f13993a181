package table

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/exact"
	"toolctl/loaders/source"
)

// row is an entity and, for a write that goes in a journal, what its table holds.
type row struct {
	*definitions.Entity
	raw exact.Row // nil unless it was read exactly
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
type exactVariant struct {
	withoutHidden, preview bool
	needed                 string
}

// exactReader returns one that also reads rows as they are stored. Unless needed is nil, it leaves out the other columns that it can.
func (m *mapping) exactReader(ctx context.Context, conn *database.Conn, withoutHidden bool, needed []string) (*rowReader, error) {
	variant := exactVariant{withoutHidden, conn.Preview, source.JoinKey(append(slices.Clip(needed), strconv.FormatBool(needed == nil)))}
	if known, ok := m.exactReaders.Load(variant); ok {
		return known.(*rowReader), nil
	}
	options := exact.Options{Type: m.entityType, Needs: needed}
	if withoutHidden {
		options.Omit = m.entityType.Hidden
	}
	table, err := exact.New(ctx, conn, m.table, options)
	if err != nil {
		return nil, err
	}
	r := &rowReader{mapping: m, columns: table.List, exact: table}
	r.decoded = slices.DeleteFunc(slices.Clone(m.reader.decoded), func(c *column) bool { return table.Column(c.Name) == nil })
	m.exactReaders.Store(variant, r)
	return r, nil
}

func (r *rowReader) decode(values []any) row {
	if r.exact == nil {
		return row{Entity: r.entity(r.decoded, values, nil)}
	}
	shown := values
	if len(r.hidden) > 0 || r.rowID != nil {
		shown = make([]any, 0, len(r.decoded))
		for _, c := range r.exact.Columns {
			if len(shown) < len(r.decoded) && r.decoded[len(shown)].Column == c.Column {
				shown = append(shown, values[c.At])
			}
		}
	}
	return row{r.entity(r.decoded, shown, nil), slices.Clone(values)}
}

// hiddenTexts returns the values of the hidden columns, to keep out of messages.
func (r *rowReader) hiddenTexts(found row) (texts []string) {
	for i := 0; i < len(r.hidden) && found.raw != nil; i++ {
		if c := r.exact.Column(r.hidden[i].Name); c != nil {
			texts = append(texts, database.DriverText(found.raw[c.At]))
		}
	}
	return texts
}

// selectRows takes what follows WHERE.
func (r *rowReader) selectRows(ctx context.Context, b *database.Builder, clauses string) (found []row, err error) {
	err = b.Select(ctx, "SELECT "+r.columns+" FROM "+r.quoted+" WHERE "+clauses, func(values []any) error {
		found = append(found, r.decode(values))
		return nil
	})
	return found, err
}

// selectSet is selectRows for so many keys, whose rows may prove to be exact.ErrTooWide.
func (r *rowReader) selectSet(ctx context.Context, b *database.Builder, clauses string, keys int) (found []row, err error) {
	if r.exact == nil {
		return r.selectRows(ctx, b, clauses)
	}
	meter := r.exact.NewMeter(keys)
	err = b.Select(ctx, "SELECT "+r.columns+" FROM "+r.quoted+" WHERE "+clauses, func(values []any) error {
		if meter.Keeps(values) {
			found = append(found, r.decode(values))
		}
		return nil
	})
	return found, cmp.Or(err, meter.End())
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

// findAll returns rows by their IDs, and perhaps a few others. It refuses an ID that several rows have, so that no write reaches more than one.
func (r *rowReader) findAll(ctx context.Context, conn *database.Conn, ids []string, lock string) (map[string]row, error) {
	found := make(map[string]row, len(ids))
	if len(r.key) == 0 {
		return nil, source.ErrNoKey
	} else if len(ids) == 0 {
		return found, nil
	}
	b := conn.Builder()
	condition := r.key.findIDs(b, ids)
	if len(ids) == 1 {
		condition += " LIMIT 2"
	}
	rows, err := r.selectSet(ctx, b, condition+lock, len(ids))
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
