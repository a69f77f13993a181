package postgres

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/exact"
	"toolctl/loaders/internal/schema"
	"toolctl/loaders/source"
)

// writtenTable is a table that the transaction has written, and how far its rows have been found. Partitions count as the
// table that they are part of.
type writtenTable struct {
	*exact.Table // nil if it cannot be read
	*target
	name    string // as people see it
	counted source.RowCounts
	own     ownCounts
	size    int64
	indexed []string // the columns that an index starts with
	secured bool     // row-level security may hide rows

	seen       map[uint64]bool  // by the hash of its key, each row that has been looked at
	found      source.RowCounts // the changes that the search has added
	discovered int64            // the rows among those looked at that no statement reported
	scanned    bool
	// refersToNewRows says that an undo may have to delete some of its rows, and doubtsNewRows that more look new than are.
	refersToNewRows, doubtsNewRows bool
	gap                            string // why no more of its rows can be found
}

// missing counts the writes that nothing accounts for. A row that is written twice counts twice, so it may be too high.
func (w *writtenTable) missing() int64 {
	return w.counted.Total() - w.own.journaled.Total() - w.own.returned - w.discovered
}

// unknown counts what is left to find once toolctl's own writes are set aside.
func (w *writtenTable) unknown() source.RowCounts { return w.counted.Minus(w.own.journaled) }

// movedIn and movedOut count new keys, and old ones, that no insert or delete accounts for.
func (w *writtenTable) movedIn() int64  { return max(w.found.Inserted-w.unknown().Inserted, 0) }
func (w *writtenTable) movedOut() int64 { return max(w.found.Deleted-w.unknown().Deleted, 0) }

func (w *writtenTable) isComplete() bool {
	return w.scanned && !w.secured || w.missing() == 0 && w.movedIn()+w.movedOut() == 0
}

func (w *writtenTable) isOpen() bool { return w.gap == "" && !w.scanned && !w.isComplete() }

// onlyGrew reports whether all that is left to find is new rows.
func (w *writtenTable) onlyGrew() bool { return w.unknown().Updated+w.unknown().Deleted == 0 }

// isLog reports whether all that is missing was inserted by triggers.
func (w *writtenTable) isLog() bool {
	return w.onlyGrew() && !w.direct && w.returned.Len() == 0 && w.found.Total() >= w.own.returned
}

// selectWritten also finds the foreign tables that were opened for writing, which have no counts.
const selectWritten = `
	SELECT c.oid, n.nspname, c.relname, c.oid::regclass, has_schema_privilege(n.oid, 'USAGE')::int, c.relkind, rn.nspname, r.relname
	FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
		LEFT JOIN pg_class r ON c.relispartition AND r.oid = pg_partition_root(c.oid) LEFT JOIN pg_namespace rn ON rn.oid = r.relnamespace
	WHERE c.oid = ANY (string_to_array($1, ' ')::oid[] || ARRAY(
		SELECT ftrelid FROM pg_foreign_table WHERE ftrelid IN (SELECT relation FROM pg_locks WHERE pid = pg_backend_pid() AND mode = 'RowExclusiveLock')))
	ORDER BY 2, 3`

const selectTableFacts = `
	SELECT has_table_privilege(oid, 'SELECT')::int, row_security_active(oid)::int,
		CASE relkind WHEN 'p' THEN (SELECT sum(pg_relation_size(relid)) FROM pg_partition_tree(oid)) ELSE pg_relation_size(oid) END::int8,
		(SELECT string_agg(attname, chr(1)) FROM pg_index JOIN pg_attribute ON (attrelid, attnum) = (indrelid, indkey[0])
			WHERE indrelid = c.oid AND indisvalid AND (indpred IS NULL OR pg_get_expr(indpred, indrelid) = '(' || quote_ident(attname) || ' IS NOT NULL)'))
	FROM pg_class c WHERE oid = to_regclass($1)`

// writtenTables returns those that toolctl's own writes do not account for, the smallest first.
func (c *capture) writtenTables(ctx context.Context, counts tableCounts) (tables []*writtenTable, err error) {
	const firstUserOID, largeObjects = 16384, 2613
	journal := database.JournalOf(ctx)
	var oids []string
	for oid := range counts {
		if oid >= firstUserOID {
			oids = append(oids, strconv.FormatInt(oid, 10))
		} else if oid == largeObjects {
			journal.AddGap(source.Gap{Reason: "it wrote large objects, which are not recorded"})
		}
	}
	rows, err := c.conn.QueryTexts(ctx, selectWritten, strings.Join(oids, " "))
	byName := map[schema.TableName]*writtenTable{}
	for _, row := range rows {
		oid, _ := strconv.ParseInt(row[0], 10, 64)
		if row[5] != "r" {
			journal.AddGap(source.Gap{Table: row[3], Reason: database.OpaqueGap(row[3]), Rows: counts[oid]})
			continue
		}
		w := &writtenTable{name: row[3], seen: map[uint64]bool{}}
		name, root := schema.TableName{Schema: row[1], Name: row[2]}, schema.TableName{Schema: row[6], Name: row[7]}
		if row[4] == "1" {
			if name, err = c.open(ctx, w, name, root); err != nil {
				return nil, err
			}
		}
		if byName[name] == nil {
			w.target, w.own = c.target(name), c.own[name.Qualified()]
			byName[name], tables = w, append(tables, w)
		}
		w = byName[name]
		w.counted, w.direct, w.setsAny = w.counted.Plus(counts[oid]), w.direct || c.opaque[oid], w.setsAny || c.opaque[oid]
	}
	tables = slices.DeleteFunc(tables, func(w *writtenTable) bool { return w.counted == w.own.journaled })
	for i := 0; i < len(tables) && err == nil; i++ {
		err = c.readFacts(ctx, tables[i])
	}
	slices.SortStableFunc(tables, func(a, b *writtenTable) int { return cmp.Compare(a.size, b.size) })
	return tables, err
}

// open takes a partition's root in its place, unless the partition itself was named or only it has a key.
func (c *capture) open(ctx context.Context, w *writtenTable, name, root schema.TableName) (_ schema.TableName, err error) {
	if root.Name != "" && !c.target(name).named {
		if w.Table, err = c.tables.Table(ctx, root); err != nil || w.Table != nil && w.Key != nil {
			return root, err
		}
		own, shared := c.target(name), c.target(root)
		own.direct, own.sets = own.direct || shared.direct, shared.sets
	}
	w.Table, err = c.tables.Table(ctx, name)
	return name, err
}

func (c *capture) readFacts(ctx context.Context, w *writtenTable) error {
	if w.Table == nil {
		w.gap = database.UnreadableGap(w.name)
		return nil
	}
	rows, err := c.conn.QueryTexts(ctx, selectTableFacts, w.Quoted)
	if err != nil {
		return err
	}
	w.name, w.secured, w.indexed = w.Listed, rows[0][1] == "1", strings.Split(rows[0][3], "\x01")
	w.size, _ = strconv.ParseInt(rows[0][2], 10, 64)
	if rows[0][0] != "1" {
		w.gap = database.UnreadableGap(w.name)
	} else if w.Key == nil {
		w.gap = database.NoKeyGap(w.name)
	}
	// A row that was deleted and inserted again has no SET that says what is the statement's own.
	w.setsAny = w.setsAny || w.counted.Inserted > 0 && w.counted.Deleted > 0
	return nil
}

// finish adds the table's counts, and names what the search has not found, if anything.
func (w *writtenTable) finish(journal *source.Journal) {
	w.guesses.Close()
	journal.AddCounts(source.TableCounts{w.name: w.unknown().Minus(w.own.counted)})
	switch {
	case w.gap != "":
	case !w.isComplete() && w.secured:
		w.gap = "row-level security may hide rows of '" + w.name + "'"
	case w.movedOut() > 0 && w.found.Inserted == 0, w.movedIn() > 0 && w.unknown().Inserted > 0 && !w.direct:
		w.gap = database.CountsGap(w.name)
	default:
		return
	}
	left := w.unknown().Minus(w.found)
	left = source.RowCounts{Inserted: max(left.Inserted, 0), Updated: max(left.Updated, 0), Deleted: max(left.Deleted, 0)}
	journal.AddCounts(source.TableCounts{w.name: source.RowCounts{}.Minus(left)})
	journal.AddGap(source.Gap{Table: w.name, Reason: w.gap, Rows: left, OnlyTriggerInserts: w.isLog()})
}
