package table

import (
	"context"
	"errors"
	"slices"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/source"
)

// The lines of a batch share a statement only where each fares as it would alone and in its turn. These checks return
// errors.ErrUnsupported where that may not be so. A write by a condition is one change, and has no such order to keep.

// isPlain is false too where the database has not answered, as the next statement will then fail.
func (w *rowWrite) isPlain(ctx context.Context) bool {
	plain, _ := w.conn.IsPlainTable(ctx, w.table)
	return plain
}

// checkIndependent is for the first update or delete of a set. One DELETE takes a parent along with its children, in any order.
func (w *rowWrite) checkIndependent() error {
	if w.setsAllGiven() || w.Expected != nil && w.table.RefersToItself() {
		return errors.ErrUnsupported
	}
	return nil
}

// beforeFreeing ends a set before a row that gives up unique values which an earlier one takes, and so would have failed to.
func (s changeSet) beforeFreeing(columns []string) changeSet {
	for _, index := range s[0].table.UniqueIndexes {
		if len(s) == 1 || s[0].Given == nil || !slices.ContainsFunc(index, func(name string) bool { return slices.Contains(columns, name) }) {
			continue
		}
		taken := map[string]bool{}
		for i, w := range s {
			had, gets := make([]string, len(index)), make([]string, len(index))
			for j, name := range index {
				had[j] = compare.Fold(jsonvalue.AsText(w.before.Fields[name]))
				if value, isSet := w.values[name]; isSet {
					gets[j] = compare.Fold(jsonvalue.AsText(value))
				} else {
					gets[j] = had[j]
				}
			}
			if taken[source.JoinKey(had)] && !slices.Contains(had, "") {
				s = s[:i]
				break
			}
			taken[source.JoinKey(gets)] = true
		}
	}
	return s
}

// checkEachHolds finds a row that the trigger of another may have written, as one does that allows a single default. It passes
// over stamps, which a row's own trigger sets.
func (s changeSet) checkEachHolds(after map[string]row) error {
	for _, w := range s {
		now := after[w.ID]
		if written := (source.Written{Before: w.before.Entity, After: now.Entity}); now.Entity == nil || len(w.values) == 0 && written.Changed() {
			return errors.ErrUnsupported
		}
		for _, name := range w.Given {
			wanted, isSet := w.values[name]
			if !isSet {
				wanted = w.before.Fields[name]
			}
			if c := w.column(name); c != nil && c.Type != definitions.TypeDatetime && !c.mayStoreAs(wanted, now.Fields[name], true) {
				return errors.ErrUnsupported
			}
		}
	}
	return nil
}

// checkParentsFirst finds a new row that refers to a later one of its set.
func (m *mapping) checkParentsFirst(created []row) error {
	for _, key := range m.table.KeysTo(m.table.TableName) {
		name := func(of row, columns []string) string {
			texts := make([]string, len(columns))
			for i, column := range columns {
				texts[i] = jsonvalue.AsText(of.Fields[column])
			}
			return source.JoinKey(texts)
		}
		referredTo := map[string]bool{}
		for _, row := range created {
			if referredTo[name(row, key.TargetColumns)] {
				return errors.New("A row comes before its parent.")
			}
			referredTo[name(row, key.Columns)] = true
		}
	}
	return nil
}
