package history

import (
	"context"
	"fmt"
	"time"

	"toolctl/loaders/internal/database"
)

// Projects that share a store may keep runs for different times, so each run has its own expiry. A run from before there
// was one goes by the project's term in its own store. Elsewhere it may be any project's, and stays.

// never is the expiry of a run that is kept for ever.
const never int64 = 999_999_999_999_999

// expiry counts from a run's end or, so that one which never ends expires too, from its start.
func (s *Store) expiry(from time.Time) int64 {
	if s.keep == 0 {
		return never
	}
	return from.Add(s.keep).UnixMilli()
}

// hasExpired is a condition on history_runs, which is never null.
func (s *Store) hasExpired(b *database.Builder) string {
	condition := "expires IS NOT NULL AND expires < " + b.Bind(time.Now().UnixMilli())
	if s.keep != 0 && s.isOwn {
		condition += " OR expires IS NULL AND environment = " + b.Bind(s.environment) + " AND coalesce(finished, started) < " + b.Bind(time.Now().Add(-s.keep).UnixMilli())
	}
	return "(" + condition + ")"
}

// Expire removes the oldest of the runs that are past their time, whoever recorded them. It takes only so many, so that
// no one call waits long.
func (s *Store) Expire(ctx context.Context) error {
	const maxRuns = 100
	var rows [][]any
	ctx = s.db.OutsideTx(ctx)
	err := s.db.Read(ctx, func(conn *database.Conn) (err error) {
		b := conn.Builder()
		rows, err = b.Query(ctx, fmt.Sprint("SELECT id FROM ", b.StoreTable("history_runs"), " WHERE ", s.hasExpired(b), " ORDER BY expires LIMIT ", maxRuns))
		return err
	})
	for _, row := range rows {
		if err == nil {
			err = s.delete(ctx, row[0].(int64))
		}
	}
	return err
}
