package table

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strconv"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

// Format1Row finds a row by the ID that a history of format 1 has for it. It returns what the row holds, and that format's
// digest of its hidden columns. The error is source.ErrNotFound if it is gone.
func Format1Row(ctx context.Context, conn *database.Conn, repo source.Repository, id string) (stored source.Stored, digest string, err error) {
	err = repo.(*repository).mapped(ctx, func(conn *database.Conn, m *mapping) error {
		caveats, err := conn.Caveats(ctx, m.table)
		if err != nil {
			return err
		}
		reader, err := m.exactReader(ctx, conn, caveats.Unreadable, nil)
		if err != nil {
			return err
		}
		found, err := reader.find(ctx, conn, m.key.respellDatetimes(id, (*column).readsWithZ), "")
		if err != nil {
			return err
		}
		text := strconv.AppendQuote(nil, m.key.respellDatetimes(found.ID, func(*column) bool { return true }))
		stored = reader.exact.Stored(found.raw)
		for _, c := range m.hidden {
			if value, restorable := stored[c.Name]; restorable {
				text = strconv.AppendQuote(text, value)
			}
		}
		sum := sha256.Sum256(text)
		digest = base64.RawStdEncoding.EncodeToString(sum[:8])
		return nil
	})(conn)
	return stored, digest, err
}

// readsWithZ reports whether a date-time column's values end in Z.
func (c *column) readsWithZ() bool {
	return strings.HasSuffix(jsonvalue.AsText(c.Decode("2000-01-01 00:00:00")), "Z")
}

// respellDatetimes respells an ID, so that each of its date-times ends in Z or not, as ends says. A column with no zone reads with
// one only in UTC, and a run may have been recorded in another zone than its undo's.
func (k key) respellDatetimes(id string, ends func(*column) bool) string {
	if !slices.ContainsFunc(k, func(c *column) bool { return c.Type == definitions.TypeDatetime }) {
		return id
	}
	parts := strings.SplitN(id, ",", len(k))
	for i, part := range parts {
		if _, _, ok := compare.ParseDatetime(part); ok && k[i].Type == definitions.TypeDatetime {
			parts[i] = strings.TrimSuffix(part, "Z")
			if ends(k[i]) {
				parts[i] += "Z"
			}
		}
	}
	return strings.Join(parts, ",")
}
