package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"toolctl/definitions"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/exact"
	"toolctl/loaders/internal/schema"
	"toolctl/loaders/internal/spool"
	"toolctl/loaders/source"
)

// maxLogScan is the largest table that is scanned only for rows that a trigger inserted. An undo leaves those, so their
// count will do.
const maxLogScan = 8 << 20

// search finds the keys of a transaction's rows, the cheap ways first: the journal and RETURNING, then the foreign keys of
// rows already found, then the end of a table's key, and last a scan.
type search struct {
	*capture
	versions
	journal *source.Journal
	written []*writtenTable
	inUse   sync.Mutex // of both connections, while rows are read ahead
}

// origin says how a key came to be looked at.
type origin int

const (
	journaled origin = iota
	returned
	discovered
)

func (c *capture) search(ctx context.Context, counts tableCounts) (err error) {
	s := &search{capture: c, versions: versions{first: c.conn}, journal: database.JournalOf(ctx)}
	if s.written, err = c.writtenTables(ctx, counts); err != nil || len(s.written) == 0 {
		return err
	}
	defer s.close()
	if err := s.prepare(ctx, counts); err != nil {
		return err
	}
	if err := s.fromJournal(ctx); err != nil {
		return err
	}
	for _, w := range s.written {
		if err := s.giveUpOn(ctx, w, s.fromReturned(ctx, w)); err != nil {
			return err
		}
	}
	for _, look := range []func(context.Context, *writtenTable) error{s.lookAtEnd, s.scan} {
		for _, w := range s.written {
			if err := s.followGuesses(ctx); err != nil {
				return err
			} else if !w.isOpen() {
				continue
			}
			if err := s.giveUpOn(ctx, w, look(ctx, w)); err != nil {
				return err
			}
		}
	}
	for _, w := range s.written {
		w.finish(s.journal)
	}
	return nil
}

// giveUpOn makes a gap of an error that leaves the transaction sound.
func (s *search) giveUpOn(ctx context.Context, w *writtenTable, err error) error {
	switch failed, onSecond := errors.AsType[secondFailed](err); {
	case err == nil || ctx.Err() != nil:
		return err
	case err == exact.ErrSameKey:
		w.gap = database.NoKeyGap(w.name)
	case onSecond:
		w.gap = "the old rows of '" + w.name + "' are read on a second connection, and " + string(failed)
	default:
		return err
	}
	return nil
}

// fromJournal follows the foreign keys of toolctl's own writes, and looks at their rows again where more was written.
func (s *search) fromJournal(ctx context.Context) error {
	pending, sizes := map[string][]source.Change{}, map[string]int{}
	for change, err := range s.journal.Changes() {
		if err != nil {
			return err
		} else if change.Table == nil || change.ThroughView {
			continue
		}
		name := change.Table.Qualified
		if pending[name], sizes[name] = append(pending[name], change), sizes[name]+change.Size(); sizes[name] >= database.SetBytes {
			if err := s.revisit(ctx, pending[name]); err != nil {
				return err
			}
			delete(pending, name)
			delete(sizes, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(pending)) {
		if err := s.revisit(ctx, pending[name]); err != nil {
			return err
		}
	}
	return nil
}

// revisit takes changes to one table.
func (s *search) revisit(ctx context.Context, changes []source.Change) error {
	t, err := s.tables.Table(ctx, schema.TableName{Name: changes[0].Table.Qualified})
	if t == nil || t.Key == nil {
		return err
	}
	var before, after []exact.Row
	var keys [][]string
	known := map[string]source.Change{}
	for _, change := range changes {
		before, after = append(before, t.RowOf(change.Before.Stored)), append(after, t.RowOf(change.After.Stored))
		if keys = append(keys, exact.Distinct([]exact.Row{before[len(before)-1], after[len(after)-1]}, t.Key)...); known[change.Key].Table == nil {
			known[change.Key] = change
		} else {
			known[change.Key] = source.Change{Table: change.Table} // it takes a new change to stand for both
		}
	}
	for _, w := range s.written {
		if w.Table != t || w.gap != "" {
			continue
		} else if !w.onlyGrew() || slices.ContainsFunc(before, func(row exact.Row) bool { return row != nil }) { // which may be a new row
			return s.giveUpOn(ctx, w, s.compare(ctx, w, keys, journaled, known))
		}
		for _, key := range keys {
			w.seen[source.Hash(source.JoinKey(key))] = true
		}
	}
	return s.follow(ctx, t, before, after)
}

// fromReturned reads each set of rows while it compares the one before.
func (s *search) fromReturned(ctx context.Context, w *writtenTable) error {
	if w.gap != "" || w.returned.Len() == 0 {
		return nil
	}
	const stopped secondFailed = ""
	withOld := w.needsOld(returned)
	for set, err := range source.Ahead(func(yield func(versionSet, error) bool) {
		var err error
		for w.returned.Len() > 0 && err == nil {
			err = s.readSets(ctx, w, w.returned.Pop(w.SetSize(s.conn)), returned, withOld, func(set versionSet) error {
				if !yield(set, nil) {
					return stopped
				}
				return nil
			})
		}
		if err = cmp.Or(err, source.SpoolError(w.returned.Err())); err != nil && err != stopped {
			yield(versionSet{}, err)
		}
	}, func(versionSet) int { return w.RowBytes() }) {
		if err = cmp.Or(err, s.addSet(ctx, w, set, returned, nil)); err != nil {
			return err
		}
	}
	return nil
}

func (s *search) followGuesses(ctx context.Context) error {
	for {
		i := slices.IndexFunc(s.written, func(w *writtenTable) bool { return w.isOpen() && w.guesses.Len() > 0 })
		if i < 0 {
			return nil
		}
		w := s.written[i]
		if err := s.giveUpOn(ctx, w, s.compare(ctx, w, w.guesses.Pop(w.SetSize(s.conn)), discovered, nil)); err != nil || w.guesses.Err() != nil {
			return cmp.Or(err, source.SpoolError(w.guesses.Err()))
		}
	}
}

// compare adds the changes to the rows that have these keys, as far as the transaction has written them. Known has those that
// the journal holds already.
func (s *search) compare(ctx context.Context, w *writtenTable, keys [][]string, from origin, known map[string]source.Change) error {
	return s.readSets(ctx, w, keys, from, w.needsOld(from), func(set versionSet) error { return s.addSet(ctx, w, set, from, known) })
}

func (w *writtenTable) needsOld(from origin) bool {
	return !w.onlyGrew() || w.doubtsNewRows || from == journaled
}

// readSets leaves out the rows that have been looked at.
func (s *search) readSets(ctx context.Context, w *writtenTable, keys [][]string, from origin, withOld bool, each func(versionSet) error) error {
	keys = slices.DeleteFunc(keys, func(key []string) bool {
		hash := source.Hash(source.JoinKey(key))
		defer func() { w.seen[hash] = true }()
		return w.seen[hash] && from != journaled || slices.Contains(key, "")
	})
	return exact.InSets(w.Table, s.conn, keys, func(keys [][]string) error {
		s.inUse.Lock()
		set, err := s.read(ctx, w.Table, keys, withOld, from != discovered)
		if s.inUse.Unlock(); err != nil {
			return err
		}
		return each(set)
	})
}

func (s *search) addSet(ctx context.Context, w *writtenTable, set versionSet, from origin, known map[string]source.Change) error {
	var allBefore, allAfter []exact.Row
	for _, values := range set.keys {
		key := source.JoinKey(values)
		before, after, earlier := set.old[key], set.now[key], known[key]
		if delete(known, key); from == journaled && earlier.Table == nil || from != journaled && !wasWritten(before, after) {
			continue
		}
		change := source.Change{Table: w.Info, ID: earlier.ID, Key: key}
		if before != nil || after != nil {
			change, allBefore, allAfter = w.Change(before, after), append(allBefore, before), append(allAfter, after)
		}
		if from != journaled || !isSame(change, earlier) {
			s.add(w, change, from)
		}
	}
	return s.follow(ctx, w.Table, allBefore, allAfter)
}

// isSame reports whether the journal's change is all that has happened to its row.
func isSame(now, earlier source.Change) bool {
	changed := now.Changed()
	return now.Action == earlier.Action && slices.Equal(changed, earlier.Changed()) && !slices.ContainsFunc(changed, func(name string) bool {
		return now.Before.Stored[name] != earlier.Before.Stored[name] || now.After.Stored[name] != earlier.After.Stored[name]
	})
}

func (s *search) add(w *writtenTable, change source.Change, from origin) {
	change.SinceBegin, change.Indirect = true, from != returned && !w.direct
	if from == journaled { // a statement may have written it too
		change.Indirect = !w.direct && w.own.returned == 0
	}
	if !w.setsAny {
		change.Triggered = exact.Unset(change, w.sets)
	}
	if from != journaled && w.unknown().Updated > 0 {
		change.Moved = change.Action == source.Create && w.unknown().Inserted == 0 || change.Action == source.Delete && w.unknown().Deleted == 0
	}
	isEmpty := change.IsEmpty()
	if from == discovered && (!isEmpty || !s.wroteEarlier) {
		w.discovered++
	}
	if from != journaled {
		w.found.Add(change.Action)
	}
	if !isEmpty || from == journaled || s.conn.Preview && !change.Indirect {
		s.journal.Add(change)
	}
}

// follow guesses at the rows that a cascade or a trigger wrote along with these: those that refer to them, and those that
// they refer to.
func (s *search) follow(ctx context.Context, t *exact.Table, before, after []exact.Row) error {
	for _, w := range s.written {
		if !w.isOpen() {
			continue
		}
		var err error
		for _, key := range w.ForeignKeys {
			if key.Target == t.TableName && err == nil {
				err = s.guess(ctx, w, key.Columns, t.Named(key.TargetColumns), before, after)
			}
		}
		for _, key := range t.ForeignKeys {
			if both := slices.Concat(before, after); key.Target == w.TableName && err == nil {
				err = s.guess(ctx, w, key.TargetColumns, t.Named(key.Columns), both, both)
			}
		}
		if err := s.giveUpOn(ctx, w, err); err != nil {
			return err
		}
	}
	return nil
}

// guess finds the rows of a table in which some columns held, or now hold, what other columns do in these rows.
func (s *search) guess(ctx context.Context, w *writtenTable, names []string, from []*exact.Column, before, after []exact.Row) error {
	columns := w.Named(names)
	if from == nil || columns == nil || !slices.ContainsFunc(names, func(name string) bool { return slices.Contains(w.indexed, name) }) {
		w.refersToNewRows = w.refersToNewRows || slices.ContainsFunc(before, func(row exact.Row) bool { return row == nil })
		return nil
	}
	s.inUse.Lock()
	defer s.inUse.Unlock()
	old, now := exact.Distinct(before, from), exact.Distinct(after, from)
	if slices.Equal(names, w.Info.Key) {
		for _, key := range slices.Concat(old, now) {
			w.guesses.Push(key)
		}
		return nil
	}
	if len(old) > 0 && !w.onlyGrew() {
		if err := s.oldKeys(ctx, w.Table, func(b *database.Builder) string { return exact.Match(b, columns, old) + " AND " + hasEnded }, w.guesses.Push); err != nil {
			return err
		}
	}
	if b := s.conn.Builder(); len(now) > 0 && w.unknown().Inserted+w.unknown().Updated > 0 {
		return w.ScanKeys(ctx, b, " FROM "+w.From+" WHERE "+exact.Match(b, columns, now)+" AND "+s.isOwn, w.guesses.Push)
	}
	return nil
}

// lookAtEnd finds new rows where keys rise, as those of most logs do.
func (s *search) lookAtEnd(ctx context.Context, w *writtenTable) error {
	const concurrentRows = 200
	if w.found.Inserted >= w.unknown().Inserted || !slices.Contains(w.indexed, w.Key[0].Name) {
		return nil
	}
	b := s.conn.Builder()
	first := b.Quote(w.Key[0].Name)
	last := fmt.Sprintf("SELECT %s, %s AS is_own FROM %s ORDER BY %s DESC LIMIT %d", w.KeyList(), s.isOwn, w.From, first, w.counted.Inserted+concurrentRows)
	return w.ScanKeys(ctx, b, " FROM ("+last+") AS last WHERE is_own ORDER BY "+first, w.guesses.Push)
}

// scan decides, whatever the counts say.
func (s *search) scan(ctx context.Context, w *writtenTable) error {
	if w.gap = s.conn.ScanGap(w.name, w.size); w.gap == "" && w.isLog() && w.size > maxLogScan && !w.refersToNewRows {
		w.gap = "a trigger inserted rows in '" + w.name + "', which is too large to search for them"
	}
	if w.gap != "" {
		return nil
	}
	w.scanned = true
	keys := new(spool.Queue)
	defer keys.Close()
	compareAll := func(err error) error {
		for keys.Len() > 0 && err == nil {
			err = s.compare(ctx, w, keys.Pop(w.SetSize(s.conn)), discovered, nil)
		}
		return cmp.Or(err, source.SpoolError(keys.Err()))
	}
	if unknown := w.unknown(); unknown.Inserted+unknown.Updated > 0 {
		order := "cmin::text::int8, ctid" // that in which they were written, as near as can be told
		if len(w.Key) == 1 && w.Key[0].Type == definitions.TypeInteger {
			order = w.KeyList()
		}
		err := w.ScanKeys(ctx, s.conn.Builder(), " FROM "+w.From+" WHERE "+s.isOwn+" ORDER BY "+order, keys.Push)
		w.doubtsNewRows = int64(keys.Len()) > w.counted.Total()
		if err := compareAll(err); err != nil {
			return err
		}
	}
	// Any lock leaves an xmax too, so first take only those that may be the transaction's own.
	for _, ended := range []string{s.endedLately, hasEnded + " AND NOT " + s.endedLately} {
		if w.found.Deleted < w.unknown().Deleted+w.movedIn() {
			if err := compareAll(s.oldKeys(ctx, w.Table, func(*database.Builder) string { return ended }, keys.Push)); err != nil {
				return err
			}
		}
	}
	return nil
}
