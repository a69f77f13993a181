package table

import (
	"context"
	"maps"
	"slices"
	"strings"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/exact"
	"toolctl/loaders/source"
)

// update sends one statement for the rows that get values in the same columns, and reads them back.
func (s changeSet) update(ctx context.Context, columns []string) (err error) {
	var sent changeSet
	var returning exact.Returning
	after := make(map[string]row, len(s))
	if len(s) > 1 {
		if mayReturn, err := s[0].exact.MayReturn(ctx, s[0].conn, columns); err != nil {
			return err
		} else if mayReturn {
			returning = func(raw exact.Row) {
				found := s[0].decode(raw)
				after[found.ID] = found
			}
		}
	}
	for _, group := range s.byColumns() {
		written, err := group.send(ctx, returning)
		if err != nil {
			return err
		} else if written.Statements == 0 {
			continue
		}
		for _, w := range group {
			w.counted = written.Rows >= int64(len(group))
		}
		s[0].written.Add(written)
		sent = append(sent, group...)
	}
	if len(s) > 1 && len(sent) > 0 && s[0].Given != nil && !s[0].isPlain(ctx) {
		if after, err = s.readBack(ctx); err == nil {
			err = s.checkEachHolds(after)
		}
	} else if returning == nil && len(sent) > 0 {
		after, err = sent.readBack(ctx)
	}
	if err != nil {
		return err
	}
	for _, w := range s {
		w.after = w.before
	}
	for _, w := range sent {
		if w.after = after[w.ID]; w.after.Entity == nil {
			return w.lostRow()
		} else if w.wasSkipped(w.values, w.before.Entity, w.after.Entity, w.counted) {
			return database.Skipped(source.Update, w.table.Name)
		}
	}
	return nil
}

// byColumns groups the rows that can share an UPDATE.
func (s changeSet) byColumns() (groups []changeSet) {
	places := map[string]int{}
	var given []byte
	for _, w := range s {
		given = given[:0]
		for _, c := range w.shown {
			if _, isGiven := w.values[c.Name]; isGiven {
				given = append(given, c.Name...)
			}
			given = append(given, 0)
		}
		place, known := places[string(given)]
		if !known {
			place, groups = len(groups), append(groups, nil)
			places[string(given)] = place
		}
		groups[place] = append(groups[place], w)
	}
	return groups
}

// send writes rows that get values in the same columns.
func (s changeSet) send(ctx context.Context, returning exact.Returning) (written database.Written, err error) {
	first := s[0]
	if !slices.ContainsFunc(s[1:], func(w *rowWrite) bool { return !maps.EqualFunc(w.values, first.values, isSameScalar) }) {
		return s.sendSame(ctx, returning)
	}
	names := slices.Sorted(maps.Keys(first.values))
	isUsual := !slices.ContainsFunc(names, func(name string) bool { return first.column(name) == nil || first.column(name).Generated })
	if keys := s.primaryKeys(); keys != nil && isUsual {
		return first.exact.UpdateEach(ctx, first.conn, keys, first.exact.Named(names), func(b *database.Builder, row, column int) (string, error) {
			w, name := s[row], names[column]
			return w.column(name).encode(ctx, b, w.values[name], w.Write, w.before.Entity)
		}, returning)
	}
	for i := 0; i < len(s) && err == nil; i++ {
		var one database.Written
		one, err = s[i:i+1].sendSame(ctx, returning)
		written.Add(one)
	}
	return written, err
}

// isSameScalar is false for a map or a list, whose text may depend on the row.
func isSameScalar(a, b any) bool {
	_, isNative := a.(jsonvalue.Native)
	return (a == nil || isNative || compare.IsScalar(a)) && a == b
}

// sendSame gives all the rows the values of the first.
func (s changeSet) sendSame(ctx context.Context, returning exact.Returning) (database.Written, error) {
	first, b := s[0], s[0].conn.Builder()
	assignments, err := first.updateAssignments(ctx, b)
	if err != nil || assignments == "" {
		return database.Written{}, err
	}
	return first.exact.ExecUpdate(ctx, b, "UPDATE "+first.quoted+" SET "+assignments+" WHERE "+s.match(b), returning)
}

// updateAssignments returns what follows SET, or "" if there is nothing to set.
func (w *rowWrite) updateAssignments(ctx context.Context, b *database.Builder) (string, error) {
	names, values, err := w.assignments(ctx, b)
	for _, name := range w.Given {
		if c := w.column(name); w.setsAllGiven() && c != nil && !c.Generated && !slices.Contains(w.key, c) && !slices.Contains(names, b.Quote(name)) {
			names, values = append(names, b.Quote(name)), append(values, b.Quote(name))
		}
	}
	for i := range names {
		names[i] += " = " + values[i]
	}
	return strings.Join(names, ", "), err
}

// setsAllGiven is for a writer who must not learn from a preview which values were stored already.
func (w *rowWrite) setsAllGiven() bool { return w.Blind && (w.conn.Preview || w.conn.Held) }
