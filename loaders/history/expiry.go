package history

import (
	"context"
	"fmt"
	"time"

	"toolctl/loaders/internal/database"
)

// Projects that share a store may keep runs for different times, so each run has its own expiry. That is a row of
// history_entities, whose index finds the expired runs without reading the others, and needs no new format. A run
// from before there were such rows goes by the project's term in its own store. Elsewhere it may be any project's, and stays.

// expiryPrefix starts no entity's key, as a type's ID has no space.
const expiryPrefix = "expires "

// neverExpires sorts after every time.
const neverExpires = expiryPrefix + "999999999999999"

// expiryKey has a fixed width, so that keys sort by time.
func expiryKey(at time.Time) string { return fmt.Sprintf("%s%015d", expiryPrefix, at.UnixMilli()) }

// startTerm counts from the run's start, so that one which never ends expires too.
func (s *Store) startTerm(ctx context.Context, conn *database.Conn, run *Run) error {
	b, key := conn.Builder(), neverExpires
	if s.keep != 0 {
		key = expiryKey(run.Started.Add(s.keep))
	}
	_, err := b.Exec(ctx, "INSERT INTO "+b.StoreTable("history_entities")+" (entity, run) VALUES ("+b.Bind(key, run.ID)+")")
	return err
}

// restartTerm counts from the run's end.
func (s *Store) restartTerm(ctx context.Context, conn *database.Conn, run *Run) error {
	if s.keep == 0 {
		return nil
	}
	b := conn.Builder()
	_, err := b.Exec(ctx, "UPDATE "+b.StoreTable("history_entities")+" SET entity = "+b.Bind(expiryKey(run.Finished.Add(s.keep)))+
		" WHERE entity = "+b.Bind(expiryKey(run.Started.Add(s.keep)))+" AND run = "+b.Bind(run.ID))
	return err
}

// expiredRuns is a subquery with the one column `expired`. LIKE is for a collation that passes over spaces and colons,
// and so sorts entities among the keys.
func (s *Store) expiredRuns(b *database.Builder) string {
	keys := b.StoreTable("history_entities") + " WHERE entity LIKE '" + expiryPrefix + "%'"
	query := "SELECT DISTINCT run AS expired FROM " + keys + " AND entity >= " + b.Bind(expiryKey(time.UnixMilli(0))) + " AND entity < " + b.Bind(expiryKey(time.Now()))
	if oldest := time.Now().Add(-s.keep).UnixMilli(); s.keep != 0 && s.isOwn {
		query += " UNION SELECT id FROM " + b.StoreTable("history_runs") + " WHERE environment = " + b.Bind(s.environment) + " AND started < " + b.Bind(oldest) +
			" AND coalesce(finished, started) < " + b.Bind(oldest) + " AND NOT EXISTS (SELECT 1 FROM " + keys + " AND run = id)"
	}
	return "(" + query + ") AS past"
}

// Expire removes the oldest of the runs that are past their time, whoever recorded them. It takes only so many, so that
// no one call waits long.
func (s *Store) Expire(ctx context.Context) error {
	const maxRuns = 100
	var rows [][]any
	err := s.db.Read(s.db.OutsideTx(ctx), func(conn *database.Conn) (err error) {
		b := conn.Builder()
		rows, err = b.Query(ctx, fmt.Sprint("SELECT expired FROM ", s.expiredRuns(b), " ORDER BY expired LIMIT ", maxRuns))
		return err
	})
	for _, row := range rows {
		if err == nil {
			err = s.Delete(ctx, row[0].(int64))
		}
	}
	return err
}
