package undo

import (
	"context"
	"slices"

	tables "toolctl/loaders/internal/table"
	"toolctl/loaders/source"
)

// findFormat1Row gives a change of format 1 the key of its row, which an update did not record. A create has only a digest of
// its hidden columns, so they are taken from the row if that still fits.
func (u *undo) findFormat1Row(ctx context.Context, change *source.Change) error {
	t := u.tableOf(*change)
	for _, side := range []source.Stored{change.Before.Stored, change.After.Stored} {
		row := t.RowOf(side)
		for name, value := range side { // a REAL column's whole numbers were recorded as integers
			if c := t.Column(name); c != nil && value != source.Unknown {
				side[name] = row.Value(c)
			}
		}
	}
	if change.Action == source.Update || change.After.Digest != "" {
		now, digest, err := tables.Format1Row(ctx, u.conn, t.repository, change.ID)
		if err != nil && err != source.ErrNotFound {
			return err
		}
		for name, value := range now {
			_, recorded := change.After.Stored[name]
			if change.Action == source.Update && slices.Contains(t.Info.Key, name) {
				change.Before.Stored[name], change.After.Stored[name] = value, value
			} else if change.Action == source.Create && !recorded && slices.Contains(t.Info.Hidden, name) {
				change.After.Stored[name] = value
			}
		}
		if change.Action == source.Create && now != nil && digest != change.After.Digest {
			change.Interleaved = append(change.Interleaved, hiddenColumn)
		}
	}
	change.Key = source.JoinKey(t.keyOf(*change))
	return nil
}
