package postgres

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"toolctl/loaders/internal/database"
)

// OwnLockLimit reads a setting such as 500ms, 2min or 1d.
func (*dialect) OwnLockLimit(ctx context.Context, conn *database.Conn) (time.Duration, error) {
	rows, err := conn.QueryTexts(ctx, "SHOW lock_timeout")
	if err != nil {
		return 0, err
	}
	if days, inDays := strings.CutSuffix(rows[0][0], "d"); inDays {
		return time.Duration(number(days)) * 24 * time.Hour, nil
	}
	return time.ParseDuration(strings.TrimSuffix(rows[0][0], "in"))
}

func (*dialect) LimitLockWait(limit time.Duration) string {
	return fmt.Sprint("SET LOCAL lock_timeout = ", min((limit+time.Millisecond-1).Milliseconds(), math.MaxInt32))
}

// selectLockHolder finds the waiting session by its process or, as a pooler gives out numbers of its own, by its name.
// It leaves out the holder's statement, which may hold a secret.
const selectLockHolder = `SELECT (SELECT relation::regclass::text FROM pg_locks WHERE pid = w.pid AND (locktype = 'tuple' OR NOT granted) AND relation IS NOT NULL LIMIT 1),
		h.pid, concat_ws(', ', 'user ' || h.usename, nullif(h.application_name, ''), h.state || ' for ' || extract(epoch FROM now() - h.state_change)::int || 's')
	FROM pg_stat_activity w JOIN pg_stat_activity h ON h.pid = ANY (pg_blocking_pids(w.pid))
	WHERE w.wait_event_type = 'Lock' AND (w.pid = %d OR NOT EXISTS (SELECT FROM pg_stat_activity WHERE pid = %[1]d)
		AND (w.datname, w.usename, w.application_name) = (current_database(), session_user, current_setting('application_name')))
	ORDER BY w.query_start DESC, h.xact_start LIMIT 1`

func (d *dialect) LockHolder(ctx context.Context, conn *database.Conn) (string, error) {
	// An interrupted query would send a cancel request and not wait for it, which crashes PgBouncer.
	ctx, stop := database.WithGracePeriod(ctx)
	defer stop()
	return d.DescribeLock(ctx, fmt.Sprintf(selectLockHolder, int32(conn.SessionID)))
}
