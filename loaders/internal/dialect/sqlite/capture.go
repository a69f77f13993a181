package sqlite

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"toolctl/definitions/sqltext"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/exact"
	"toolctl/loaders/internal/schema"
	"toolctl/loaders/internal/spool"
	"toolctl/loaders/source"

	codes "modernc.org/sqlite/lib"

	"modernc.org/libc"
	"modernc.org/sqlite"
)

// capture takes each row from SQLite's pre-update hook. The hook cannot ask for a table's columns, so its rows wait in a
// spool until the statement has ended.
type capture struct {
	database.Immediate
	conn   *database.Conn
	tables *exact.Catalog
	kinds  map[string]string // by name, each table's type in pragma_table_list
	// standIns names, by a table or view, those that its triggers write in its place.
	standIns map[string][]string
}

func (*dialect) NewCapture(conn *database.Conn) database.Capture {
	c := &capture{conn: conn, tables: exact.NewCatalog(conn), kinds: map[string]string{}, standIns: map[string][]string{}}
	c.tables.Omit = func(column *schema.Column) bool { return column.Virtual }
	return c
}

func (c *capture) Statement(ctx context.Context, statement source.Statement, _ *database.Result, execute func(source.Statement) error) (bool, error) {
	journal, target := database.JournalOf(ctx), ""
	if writes := sqltext.Writes(statement.Text, sqltext.SQLite); writes != nil {
		target = writes[0].Table
	}
	events := new(spool.Queue)
	defer events.Close()
	if err := c.watch(ctx, events, func() error { return execute(statement) }); err != nil || target == "" {
		return !statement.IsQuery, err
	}
	if kind, err := c.kindOf(ctx, target); err != nil {
		return false, err
	} else if kind == "virtual" || kind == "shadow" || strings.HasPrefix(strings.ToLower(target), "sqlite_") {
		journal.AddGap(source.Gap{Table: target, Reason: database.OpaqueGap(target)})
	}
	return true, c.addEvents(ctx, events, target, nil)
}

func (c *capture) Write(ctx context.Context, write database.RowWrite, run func() (database.Written, error)) (err error) {
	var written database.Written
	events := new(spool.Queue)
	defer events.Close()
	if !write.Spreads {
		written, err = run()
	} else {
		err = c.watch(ctx, events, func() (err error) {
			written, err = run()
			return err
		})
	}
	if err != nil {
		return err
	}
	changes := written.AddTo(database.JournalOf(ctx), write)
	if events.Len() == 0 {
		return nil
	}
	own := map[uint64]bool{} // those were read back, and so have all that triggers did to them
	for _, change := range changes {
		own[change.RowHash()] = true
	}
	return c.addEvents(ctx, events, write.Table.Name, own)
}

// The parts of an event. The row's values follow, as they were and then as they will be.
const (
	eventTable = iota
	eventAction
	eventOrigin // "" for the statement itself
	eventOldRowID
	eventNewRowID
	eventValues
)

func (c *capture) watch(ctx context.Context, events *spool.Queue, run func() error) error {
	values, journal := hookValues{tls: libc.NewTLS()}, database.JournalOf(ctx)
	defer values.tls.Close()
	actions := map[int32]source.Action{codes.SQLITE_INSERT: source.Create, codes.SQLITE_UPDATE: source.Update, codes.SQLITE_DELETE: source.Delete}
	return withHook(c.conn, func(handle uintptr, write sqlite.SQLitePreUpdateData) {
		if write.DatabaseName != "main" { // a temporary table, as nothing can be attached in a transaction
			return
		}
		event := []string{write.TableName, string(actions[write.Op]), "", database.FormatExact(write.OldRowID), database.FormatExact(write.NewRowID)}
		if write.Depth() > 0 {
			event[eventOrigin] = "indirect"
		}
		if write.Op != codes.SQLITE_INSERT {
			event = values.append(event, handle, write.Count(), codes.Xsqlite3_preupdate_old)
		}
		if write.Op != codes.SQLITE_DELETE {
			event = values.append(event, handle, write.Count(), codes.Xsqlite3_preupdate_new)
		}
		if events.Push(event); values.failed {
			journal.AddGap(source.Gap{Table: write.TableName, Reason: "SQLite could not read a row of '" + write.TableName + "'"})
			values.failed = false
		}
	}, run)
}

// addEvents adds what a write to the target did to any rows but its own.
func (c *capture) addEvents(ctx context.Context, events *spool.Queue, target string, own map[uint64]bool) error {
	standIns, err := c.standInsOf(ctx, target)
	if err != nil {
		return err
	}
	journal := database.JournalOf(ctx)
	for events.Len() > 0 {
		for _, event := range events.Pop(1) {
			changes, err := c.changesOf(ctx, event)
			if err != nil {
				return cmp.Or(ctx.Err(), err)
			}
			for _, change := range changes {
				change.Indirect = event[eventOrigin] != "" && !slices.Contains(standIns, strings.ToUpper(event[eventTable]))
				if !own[change.RowHash()] && (!change.IsEmpty() || c.conn.Preview && !change.Indirect) {
					journal.Add(change)
				}
			}
		}
	}
	return source.SpoolError(events.Err())
}

func (c *capture) changesOf(ctx context.Context, event []string) ([]source.Change, error) {
	name, action, values := event[eventTable], source.Action(event[eventAction]), event[eventValues:]
	if kind, err := c.kindOf(ctx, name); err != nil || kind != "table" { // a virtual table's own business
		return nil, err
	}
	t, err := c.tables.Table(ctx, schema.TableName{Name: name})
	if err != nil {
		return nil, err
	}
	var before, after exact.Row
	if action != source.Create {
		before, err = c.rowOf(ctx, t, values, event[eventOldRowID])
	}
	if action != source.Delete && err == nil {
		after, err = c.rowOf(ctx, t, values[len(values)-len(t.Table.Columns):], event[eventNewRowID])
	}
	if err != nil {
		return nil, err
	}
	if before != nil && !t.HasKey(before) || after != nil && !t.HasKey(after) {
		gap := source.Gap{Table: name, Reason: database.NoKeyGap(name), OnlyTriggerInserts: action == source.Create && event[eventOrigin] != ""}
		gap.Rows.Add(action)
		database.JournalOf(ctx).AddGap(gap)
		return nil, nil
	}
	return t.Changes(before, after), nil
}

func (c *capture) rowOf(ctx context.Context, t *exact.Table, values []string, rowID string) (exact.Row, error) {
	stored := make(source.Stored, len(values)+1)
	stored[source.RowIDColumn] = rowID
	for i, column := range t.Table.Columns {
		stored[column.Name] = values[i]
	}
	row := t.RowOf(stored)
	for _, column := range t.Columns {
		if blob, isBlob := row[column.At].([]byte); isBlob && column.JSON { // only SQLite can read its JSONB
			rows, err := c.conn.Query(ctx, "SELECT "+jsonText("?1"), blob)
			if err != nil {
				return nil, err
			}
			row[column.At] = rows[0][0]
		}
	}
	return row, nil
}

func (c *capture) kindOf(ctx context.Context, table string) (string, error) {
	if _, known := c.kinds[table]; !known {
		rows, err := c.conn.QueryTexts(ctx, "SELECT coalesce(max(type), '') FROM pragma_table_list(?) WHERE schema = 'main' AND name NOT GLOB 'sqlite_*'", table)
		if err != nil {
			return "", err
		}
		c.kinds[table] = rows[0][0]
	}
	return c.kinds[table], nil
}

// standInsOf returns, in upper case, the names in those triggers of a table that may skip its row. For a view it is the names
// that its triggers share with its own query, which leaves out a log.
func (c *capture) standInsOf(ctx context.Context, target string) ([]string, error) {
	if names, known := c.standIns[target]; known {
		return names, nil
	}
	rows, err := c.conn.QueryTexts(ctx, "SELECT type, sql FROM sqlite_schema WHERE tbl_name = ? COLLATE NOCASE AND type IN ('view', 'trigger') ORDER BY type DESC", target)
	var viewed, written []string
	for _, row := range rows {
		if words := sqltext.Words(row[1], sqltext.SQLite); row[0] == "view" {
			viewed = words
		} else if viewed != nil || strings.Contains(strings.Join(words, " "), "RAISE ( IGNORE") {
			written = append(written, targetsIn(words)...)
		}
	}
	written = slices.DeleteFunc(written, func(name string) bool { return strings.EqualFold(name, target) })
	if shared := slices.DeleteFunc(slices.Clone(written), func(name string) bool { return !slices.Contains(viewed, name) }); len(shared) > 0 {
		written = shared
	}
	c.standIns[target] = written
	return written, err
}

// targetsIn finds the tables that the words of a trigger write to.
func targetsIn(words []string) (names []string) {
	for i := max(slices.Index(words, "BEGIN"), 1); i+1 < len(words); i++ {
		if words[i] == "INTO" || words[i] == "FROM" && words[i-1] == "DELETE" {
			names = append(names, words[i+1])
		} else if words[i+1] == "SET" {
			names = append(names, words[i])
		}
	}
	return names
}
