package table

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/schema"
	"toolctl/loaders/source"
)

func (m *mapping) place(conn *database.Conn) source.Place {
	return source.Place{Database: conn.Address(), Table: m.nameWithKey}
}

// fillRecord completes the record, if there is one, of a write that has been made. It takes what findCascade found.
func (w *rowWrite) fillRecord(record *source.Record, after row, cascadesTo string) {
	if record == nil {
		return
	}
	*record = source.Record{Type: w.entityType.ID, Place: w.place(w.conn), Irreversible: w.whyIrreversible()}
	if cascadesTo != "" {
		record.Irreversible = "its " + string(w.action) + " of " + w.entityType.ID + " " + w.before.ID + " cascaded to " + cascadesTo
	}
	switch w.action {
	case source.Create:
		record.ID, record.After, record.Hidden = after.ID, after.stored, after.hidden
	case source.Delete:
		record.ID, record.Before = w.before.ID, w.before.stored
	default:
		record.ID = w.before.ID
		record.SetUpdate(w.before.stored, after.stored, slices.Collect(maps.Keys(w.values)))
	}
}

// whyIrreversible gives the reason that the table itself has against reversing this kind of write, or "".
func (w *rowWrite) whyIrreversible() string {
	table := "'" + w.table.Name + "'"
	switch {
	case w.caveats.NoTransactions:
		return "the table " + table + " has no transactions"
	case w.caveats.Replaces:
		return "the table " + table + " may replace other rows on a conflict"
	case w.action == source.Update:
		return ""
	case w.caveats.Partial:
		return "rows were created or deleted through " + table + ", which may not show all that they hold"
	case w.action == source.Delete && w.hidden != nil:
		return "it deleted rows of " + table + ", whose hidden columns are never recorded"
	case w.hidden != nil && w.caveats.Unreadable:
		return "the hidden columns of " + table + " cannot be read, to tell whether they have been set since"
	}
	return ""
}

// findCascade names the rows to which a foreign key would carry the write of those that match, or returns "".
func (w *rowWrite) findCascade(ctx context.Context, match func(*database.Builder) string) (string, error) {
	if w.action == source.Update && !w.setsIndexed() {
		return "", nil
	}
	cascades, err := w.conn.Cascades(ctx, w.table)
	if err != nil {
		return "", err
	}
	for _, cascade := range cascades {
		if w.action == source.Delete && !cascade.OnDelete || w.action == source.Update && (!cascade.OnUpdate || !w.setsAny(cascade.TargetColumns)) {
			continue
		}
		unseen := "any rows of '" + cascade.Table.Name + "' that refer to it, which this database account cannot read"
		if !cascade.Readable || w.caveats.Unreadable && slices.ContainsFunc(cascade.TargetColumns, func(name string) bool { return w.column(name) == nil }) {
			return unseen, nil
		}
		found, err := w.isReferredTo(ctx, cascade, match)
		if _, denied := errors.AsType[*source.Denied](err); denied { // MySQL does not say ahead, and carries on after
			return unseen, nil
		} else if found || err != nil {
			return "rows of '" + cascade.Table.Name + "'", err
		}
	}
	return "", nil
}

// setsIndexed reports whether the write sets a column that a foreign key could refer to.
func (w *rowWrite) setsIndexed() bool {
	return slices.ContainsFunc(w.shown, func(c *column) bool { return c.Indexed && w.setsAny([]string{c.Name}) }) ||
		slices.ContainsFunc(slices.Collect(maps.Values(w.table.UniqueIndexes)), w.setsAny)
}

// isReferredTo does not count a row that refers to itself.
func (w *rowWrite) isReferredTo(ctx context.Context, cascade *schema.Cascade, match func(*database.Builder) string) (bool, error) {
	b := w.conn.Builder()
	var targets, refers, isSame []string
	for i, name := range cascade.TargetColumns {
		target := b.Quote(name)
		targets = append(targets, target)
		refers = append(refers, "target."+target+" = referrer."+b.Quote(cascade.Columns[i])) // in the target's collation
		isSame = append(isSame, "target."+target+" = referrer."+target)
	}
	if cascade.Table == w.table.TableName {
		refers = append(refers, "("+strings.Join(isSame, " AND ")+") IS NOT TRUE")
	}
	fresh := w.conn.Traits().FreshRead
	rows, err := b.Query(ctx, "SELECT 1 FROM (SELECT "+strings.Join(targets, ", ")+" FROM "+w.quoted+" WHERE "+match(b)+fresh+") AS target JOIN "+
		database.QuoteTable(b, cascade.Table)+" AS referrer ON "+strings.Join(refers, " AND ")+" LIMIT 1"+fresh)
	return len(rows) > 0, err
}
