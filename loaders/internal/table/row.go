package table

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"strconv"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

// row is an entity and, for a write that goes in a journal, what its table holds.
type row struct {
	*definitions.Entity
	stored source.Stored // every column that can be restored
	hidden string        // a digest of the hidden columns

	hiddenTexts []string // their values, to keep out of messages
}

func (r row) image() source.Row {
	image := source.NewRow(r.Entity)
	image.Stored, image.Hidden = r.stored, r.hidden
	return image
}

// detail is how much of a row is read.
type detail int

const (
	entityOnly detail = iota
	withStored
	withHidden
)

// rowReader selects whole rows.
type rowReader struct {
	*mapping
	columns    string
	decoded    []*column      // those that start the selection
	storedAt   map[string]int // by name, where in the selection a column's exact value is
	hiddenRead []*column      // those that end the selection
	hiddenAt   int
}

func (m *mapping) newReader(detail detail) *rowReader {
	r := &rowReader{mapping: m, decoded: m.columnsFor(nil)}
	var selected []string
	for _, c := range r.decoded {
		selected = append(selected, c.Selected())
	}
	if detail >= withStored {
		r.storedAt = map[string]int{}
		for i, c := range r.decoded {
			switch {
			case !c.isRestorable():
			case c.Exact() == c.Selected():
				r.storedAt[c.Name] = i
			default:
				r.storedAt[c.Name], selected = len(selected), append(selected, c.Exact())
			}
		}
	}
	r.hiddenAt = len(selected)
	for _, c := range m.hidden {
		if detail == withHidden && c.isRestorable() {
			r.hiddenRead, selected = append(r.hiddenRead, c), append(selected, c.Exact())
		}
	}
	r.columns = strings.Join(selected, ", ")
	return r
}

// isRestorable is false for a column that is computed from others.
func (c *column) isRestorable() bool { return !c.Generated || c.AutoIncrement }

func (r *rowReader) decode(values []any) row {
	found := row{Entity: r.entity(r.decoded, values, nil)}
	if r.storedAt != nil {
		found.stored = make(source.Stored, len(r.storedAt))
		for _, c := range r.decoded {
			if i, restorable := r.storedAt[c.Name]; restorable {
				found.stored[c.Name] = database.FormatExact(c.DecodeExact(values[i]))
			}
		}
	}
	if r.hiddenRead != nil {
		text := strconv.AppendQuote(nil, r.key.respellDatetimes(found.ID, func(*column) bool { return true }))
		for i, c := range r.hiddenRead {
			text = strconv.AppendQuote(text, database.FormatExact(c.DecodeExact(values[r.hiddenAt+i])))
			found.hiddenTexts = append(found.hiddenTexts, database.DriverText(values[r.hiddenAt+i]))
		}
		digest := sha256.Sum256(text)
		found.hidden = base64.RawStdEncoding.EncodeToString(digest[:8])
	}
	return found
}

// selectRows takes what follows WHERE.
func (r *rowReader) selectRows(ctx context.Context, b *database.Builder, clauses string) (found []row, err error) {
	err = b.Select(ctx, "SELECT "+r.columns+" FROM "+r.quoted+" WHERE "+clauses, func(values []any) error {
		found = append(found, r.decode(values))
		return nil
	})
	return found, err
}

func (r *rowReader) firstTwo(ctx context.Context, b *database.Builder, condition, lock string) ([]row, error) {
	return r.selectRows(ctx, b, condition+" LIMIT 2"+lock)
}

// find refuses an ID that several rows have, so that no write reaches more than one.
func (r *rowReader) find(ctx context.Context, conn *database.Conn, id, lock string) (row, error) {
	if len(r.key) == 0 {
		return row{}, source.ErrNoKey
	}
	b := conn.Builder()
	switch found, err := r.firstTwo(ctx, b, r.key.matchID(b, id), lock); {
	case err != nil:
		return row{}, err
	case len(found) == 0:
		return row{}, source.ErrNotFound
	case len(found) > 1:
		return row{}, r.mistake("id_field", "Several rows of '%s' have the %s '%s'. Set id_field to a column whose values are unique, or to a list of columns.",
			r.table.Name, strings.Join(r.key.names(), " and "), id)
	default:
		return found[0], nil
	}
}

// lock finds a row that is about to be written. A row-level policy may show a row, yet keep it from being locked.
func (r *rowReader) lock(ctx context.Context, conn *database.Conn, id string) (row, error) {
	found, err := r.find(ctx, conn, id, conn.Traits().RowLock)
	if err == source.ErrNotFound {
		return r.find(ctx, conn, id, "")
	}
	return found, err
}
