package mysql

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"toolctl/definitions/sqltext"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/exact"
	"toolctl/loaders/internal/schema"
	"toolctl/loaders/internal/spool"
	"toolctl/loaders/source"
)

// parameterMark stands for each parameter in the text that is parsed.
const parameterMark = " ? "

// statementCapture finds the rows of a tool's INSERT, UPDATE or DELETE by the statement's own words.
type statementCapture struct {
	*reach
	capture   *capture
	statement source.Statement
	text      string
	write     sqltext.Write
	table     *exact.Table

	newKeys spool.Queue // those that an UPDATE gives its rows
	// region is the condition that the new rows of an INSERT will meet.
	region func(*database.Builder) string
	err    error // that of binding a parameter
}

// before reads the rows that the statement will change. It returns the reason if they cannot be found.
func (s *statementCapture) before(ctx context.Context) (reason string, err error) {
	writes := sqltext.Writes(s.text, sqltext.MySQL)
	if len(writes) != 1 {
		return "a function wrote rows that MySQL and MariaDB give no way to find", nil
	}
	s.write = writes[0]
	if s.write.Joins || s.write.Verb == "REPLACE" || strings.Contains(strings.Join(sqltext.Words(s.text, sqltext.MySQL), ""), ":=") {
		return "on MySQL and MariaDB, only an INSERT, UPDATE or DELETE of one table is recorded, if it sets no variable", nil
	}
	if s.table, err = s.capture.tables.Table(ctx, schema.TableName{Schema: s.write.Schema, Name: s.write.Table}); s.table == nil {
		return database.UnreadableGap(s.write.Table), err
	}
	if reason, err := s.capture.whyNotRecorded(ctx, s.table); reason != "" || err != nil {
		return reason, err
	}
	s.reach = s.capture.newReach(ctx, source.ActionOf(s.write.Verb))
	if err := s.noteWhatMayVary(ctx); err != nil {
		return "", err
	}
	reaches := s.action
	if s.write.Upserts {
		reaches = source.Update
	}
	if err := s.checkUnseenCascades(ctx, s.table, reaches, s.sets()); err != nil {
		return "", err
	}
	read := s.readSelection
	if s.action == source.Create {
		read = s.readRegion
	}
	if s.callsRoutine { // which may write, and is about to be called twice
		if err := s.conn.Exec(ctx, "SAVEPOINT capture"); err != nil {
			return "", err
		}
		defer func() { err = cmp.Or(err, s.conn.CleanUp(ctx, "ROLLBACK TO capture")) }()
	}
	reason, err = read(ctx)
	if ends := errors.As(err, new(*source.Conflict)) || errors.As(err, new(*source.LockTimeout)); cmp.Or(err, s.err) != nil && !ends && !s.conn.Lost && ctx.Err() == nil {
		return "its rows could not be read before the statement", nil // which will most likely fail too, and say why
	}
	return reason, err
}

func (s *statementCapture) noteWhatMayVary(ctx context.Context) error {
	words, calls := sqltext.Words(s.write.Selection.Of(s.text), sqltext.MySQL), sqltext.Calls(s.text, sqltext.MySQL)
	if calls != nil {
		rows, err := s.conn.Query(ctx, "SELECT 1 FROM information_schema.routines WHERE FIND_IN_SET(UPPER(routine_name), ?) AND routine_schema <> 'sys' LIMIT 1", strings.Join(calls, ","))
		if s.callsRoutine = len(rows) > 0; err != nil {
			return err
		}
	}
	has := func(word string) bool { return slices.Contains(words, word) }
	s.mayVary = has("RAND") || has("UUID") || has("LIMIT") && !has("ORDER")
	s.hasSubquery = slices.Contains(sqltext.Words(s.text, sqltext.MySQL), "SELECT")
	return nil
}

// part returns some of the statement's text, with its parameters bound.
func (s *statementCapture) part(ctx context.Context, b *database.Builder, span sqltext.Span) string {
	var text strings.Builder
	next, at := span.Start, 0
	for i, parameter := range s.statement.Parameters {
		if at += len(s.statement.Parts[i]) + 1; at >= span.Start && at < span.End {
			value, err := s.dialect.bindParameter(ctx, b, parameter)
			text.WriteString(s.text[next:at] + value)
			next, s.err = at+1, cmp.Or(s.err, err)
		}
		at += len(parameterMark) - 1
	}
	return " " + text.String() + s.text[next:span.End] + "\n"
}

// sets returns the columns of the assignments, in the table's own case.
func (s *statementCapture) sets() []string { return s.inOwnCase(s.write.Sets()) }

func (s *statementCapture) inOwnCase(names []string) []string {
	names = slices.Clone(names)
	for _, column := range s.table.Columns {
		if i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, column.Name) }); i >= 0 {
			names[i] = column.Name
		}
	}
	return names
}

// readSelection locks the rows of an UPDATE or a DELETE. If it sets their key, it also reads what to.
func (s *statementCapture) readSelection(ctx context.Context) (string, error) {
	t, b := s.table, s.conn.Builder()
	text, movesKeys := s.part(ctx, b, s.write.With)+"SELECT "+t.List, false
	for _, column := range t.Key {
		if i := slices.Index(s.sets(), column.Name); i >= 0 {
			text, movesKeys = text+", "+s.part(ctx, b, s.write.Assignments[i].Value), true
		} else {
			text += ", " + column.Exact()
		}
	}
	text += " FROM" + s.part(ctx, b, s.write.Target) + s.part(ctx, b, s.write.Selection) + s.conn.Traits().RowLock
	return "", s.keepAll(ctx, b, text, func(row exact.Row) {
		if movesKeys {
			s.newKeys.Push(t.DecodeKey(row[len(row)-len(t.Key):]))
		}
	})
}

// keepAll keeps the rows of a query, and those that their write will cascade to.
func (s *statementCapture) keepAll(ctx context.Context, b *database.Builder, query string, each func(exact.Row)) error {
	action, into, rows := s.action, s.imagesOf(s.table, false, s.sets()), new(spool.Queue)
	if action == source.Create {
		action = source.Update
	}
	err := b.Select(ctx, query, func(row []any) error {
		each(row)
		s.keep(into, row)
		rows.Push(exact.Row(row).Encode())
		return nil
	})
	return cmp.Or(err, s.inSets(s.table, rows, func(rows []exact.Row) error { return s.followCascades(ctx, s.table, rows, action, s.sets()) }))
}

func (s *statementCapture) after(ctx context.Context, counted counters, affected int64) error {
	defer s.newKeys.Close()
	t, outer := s.table, s.journal
	s.journal = source.NewJournal(outer)
	if b := s.conn.Builder(); s.region != nil && affected > 0 {
		if err := t.ScanKeys(ctx, b, " FROM "+t.From+" WHERE "+s.region(b), s.newKeys.Push); err != nil {
			return err
		}
	}
	for s.newKeys.Len() > 0 {
		if err := exact.InSets(t, s.conn, s.newKeys.Pop(t.SetSize(s.conn)), func(keys [][]string) error { return s.addNew(ctx, keys) }); err != nil {
			return err
		}
	}
	if s.write.Upserts {
		s.duplicates = s.direct.read
	}
	if err := cmp.Or(source.SpoolError(s.newKeys.Err()), s.finish(ctx, counted, t.Listed)); err != nil {
		return err
	}
	// An upsert reports 1 for a row that it inserts or leaves, and 2 for one that it changes.
	found := s.direct.found
	if least := found.Inserted + 2*found.Updated; s.action == source.Create && (affected < least || affected > least+s.direct.read-found.Updated) {
		outer.AddGap(source.Gap{Table: t.Listed, Reason: database.CountsGap(t.Listed)}) // and the rows may be another client's
		return nil
	}
	outer.Append(s.journal)
	return nil
}

// addNew adds the rows that have these keys, and were not there before.
func (s *statementCapture) addNew(ctx context.Context, keys [][]string) error {
	t := s.table
	keys = slices.DeleteFunc(slices.Clone(keys), func(key []string) bool { return s.seen[t.Info.RowHash(source.JoinKey(key))] })
	found, err := t.Read(ctx, s.conn, keys, "", "")
	if err != nil {
		return err
	}
	var rows []exact.Row
	for _, key := range keys {
		if row := found[source.JoinKey(key)]; row != nil && s.see(t, row) {
			rows = append(rows, row)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(found)) { // where the column stores a key in another form than it was given
		if s.see(t, found[key]) {
			rows = append(rows, found[key])
		}
	}
	for _, row := range rows {
		s.add(t.Change(nil, row), false, nil)
	}
	if s.action != source.Update {
		return nil
	}
	return s.findMoved(ctx, t, rows, s.sets())
}
