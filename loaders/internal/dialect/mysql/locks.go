package mysql

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"toolctl/loaders/internal/database"
)

// OwnLockLimit takes the built-in 50 seconds for no choice of anyone's.
func (*dialect) OwnLockLimit(ctx context.Context, conn *database.Conn) (time.Duration, error) {
	rows, err := conn.QueryTexts(ctx, "SELECT NULLIF(@toolctl_row_lock_wait, 50) + 0")
	if err != nil {
		return 0, err
	}
	seconds, _ := strconv.Atoi(rows[0][0])
	return time.Duration(seconds) * time.Second, nil
}

// LimitLockWait sets the limits for rows and for tables, which count whole seconds, up to a year. The one for tables is
// built in as a day or more, and stays if the server has a shorter one.
func (*dialect) LimitLockWait(limit time.Duration) string {
	const year = 365 * 24 * time.Hour
	seconds := (min(cmp.Or(limit, year), year) + time.Second - 1) / time.Second
	return fmt.Sprintf("SET innodb_lock_wait_timeout = %d, lock_wait_timeout = CAST(IF(@toolctl_table_lock_wait < 86400, LEAST(@toolctl_table_lock_wait, %[1]d), %[1]d) AS UNSIGNED)", seconds)
}

// LockHolder needs no privilege to see a wait for a table. For a row it needs PROCESS, and the right to read sys.
func (d *dialect) LockHolder(ctx context.Context, conn *database.Conn) (string, error) {
	holder, err := d.DescribeLock(ctx, fmt.Sprintf("SELECT '', '', '' FROM information_schema.processlist WHERE id = %d AND state LIKE 'Waiting for %%lock'", conn.SessionID))
	if holder != "" || err != nil {
		return holder, err
	}
	return d.DescribeLock(ctx, fmt.Sprintf("SELECT locked_table, blocking_pid, CONCAT('in a transaction for ', blocking_trx_age) FROM sys.innodb_lock_waits WHERE waiting_pid = %d", conn.SessionID))
}
