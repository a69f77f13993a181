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

// addToJournal is for a write that has been made. It takes what findCascade found.
func (w *rowWrite) addToJournal(after row, cascade source.Gap) {
	if w.journal == nil || !w.journal.AddWrite(source.Table{Place: w.place(w.conn), EntityType: w.entityType.ID}, w.Write, w.values, w.before.image(), after.image()) {
		return
	}
	if cascade.Reason != "" {
		cascade.Reason = "its " + string(w.Action) + " of " + w.entityType.ID + " " + w.before.ID + " cascaded to " + cascade.Reason
		w.journal.AddGap(cascade)
	}
	if reason := w.whyIrreversible(); reason != "" {
		w.journal.AddGap(source.Gap{Table: w.table.Name, Reason: reason})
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
	case w.Action == source.Update:
		return ""
	case w.caveats.Partial:
		return "rows were created or deleted through " + table + ", which may not show all that they hold"
	case w.Action == source.Delete && w.hidden != nil:
		return "it deleted rows of " + table + ", whose hidden columns are never recorded"
	case w.hidden != nil && w.caveats.Unreadable:
		return "the hidden columns of " + table + " cannot be read, to tell whether they have been set since"
	}
	return ""
}

// findCascade returns the table to which a foreign key would carry the write of the rows that match, if any, and words
// for its rows.
func (w *rowWrite) findCascade(ctx context.Context, match func(*database.Builder) string) (none source.Gap, err error) {
	if w.Action == source.Update && !w.setsIndexed() {
		return none, nil
	}
	cascades, err := w.conn.Cascades(ctx, w.table)
	if err != nil {
		return none, err
	}
	for _, cascade := range cascades {
		if w.Action == source.Delete && !cascade.OnDelete || w.Action == source.Update && (!cascade.OnUpdate || !w.setsAny(cascade.TargetColumns)) {
			continue
		}
		name := cascade.Table.Name
		unseen := source.Gap{Table: name, Reason: "any rows of '" + name + "' that refer to it, which this database account cannot read"}
		if !cascade.Readable || w.caveats.Unreadable && slices.ContainsFunc(cascade.TargetColumns, func(name string) bool { return w.column(name) == nil }) {
			return unseen, nil
		}
		found, err := w.isReferredTo(ctx, cascade, match)
		if _, denied := errors.AsType[*source.Denied](err); denied { // MySQL does not say ahead, and carries on after
			return unseen, nil
		} else if found || err != nil {
			return source.Gap{Table: name, Reason: "rows of '" + name + "'"}, err
		}
	}
	return none, nil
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
