package database

import (
	"context"
	"fmt"
	"time"

	"toolctl/loaders/source"
)

const (
	// maxLockWait bounds the wait for an embedded database's lock, where no LockWait does.
	maxLockWait = 2 * time.Minute
	// lockNoticeAfter is how long a wait lasts before it is mentioned.
	lockNoticeAfter = time.Second
)

// LockWait says how a call waits for the locks of a source. The store keeps its own limit.
type LockWait struct {
	Limit time.Duration // 0 for ever
	// Chosen says that a user has set the limit. It then also shortens one of the server's own, which otherwise stands.
	Chosen bool
	// Notify, unless it is nil, gets a sentence that says what a statement is waiting for.
	Notify func(message string)
}

type lockWaitKey struct{}

// WithLockWait applies to the connections that are checked out under the context.
func WithLockWait(ctx context.Context, wait LockWait) context.Context {
	return context.WithValue(ctx, lockWaitKey{}, &wait)
}

func (db *DB) lockWait(ctx context.Context) *LockWait {
	if db.config.Format != nil {
		return nil
	}
	wait, _ := ctx.Value(lockWaitKey{}).(*LockWait)
	return wait
}

// Locker is a Dialect whose server does the waiting for a lock.
type Locker interface {
	// OwnLockLimit returns the limit that the URL or the server has set, or 0.
	OwnLockLimit(ctx context.Context, c *Conn) (time.Duration, error)
	// LimitLockWait is the statement that sets a limit, with 0 for none. It lasts until the transaction ends or, where
	// there is no Traits.Setup, until Traits.Restore.
	LimitLockWait(limit time.Duration) string
	// LockHolder says what a busy connection is waiting for, such as "the table 'a', held by process 7", or returns ""
	// if that is no lock. It asks on another connection.
	LockHolder(ctx context.Context, c *Conn) (string, error)
}

// lockSetup returns the statement that applies the connection's LockWait, or "" if none is needed.
func (c *Conn) lockSetup(ctx context.Context) (string, error) {
	locker, isServer := c.pool.dialect.(Locker)
	if c.lockWait == nil || !isServer {
		return "", nil
	}
	own := c.pool.ownLockLimit.Load()
	if own == nil {
		limit, err := locker.OwnLockLimit(ctx, c)
		if err != nil {
			return "", err
		}
		own = &limit
		c.pool.ownLockLimit.Store(own)
	}
	if wait := *c.lockWait; *own > 0 && (!wait.Chosen || wait.Limit == 0 || wait.Limit > *own) {
		wait.Limit = *own
		c.lockWait, c.serverLimitsLocks = &wait, true
	}
	return locker.LimitLockWait(c.lockWait.Limit), nil
}

// LiftLockLimit is for a statement that runs outside a transaction, such as one that builds an index.
func (c *Conn) LiftLockLimit(ctx context.Context) error {
	if c.lockWait == nil {
		return nil
	}
	c.lockWait, c.serverLimitsLocks = &LockWait{Notify: c.lockWait.Notify}, false
	if restore := c.pool.traits.Restore; restore != "" {
		return c.Exec(ctx, restore)
	}
	return nil
}

// watchLocks tells the user, once, of a lock that the running statement waits for. Call stop when that has ended.
func (c *Conn) watchLocks(ctx context.Context) (stop func()) {
	locker, isServer := c.pool.dialect.(Locker)
	if c.lockWait == nil || c.lockWait.Notify == nil || !isServer {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	timer := time.AfterFunc(lockNoticeAfter, func() {
		defer close(done)
		for ; ctx.Err() == nil; Sleep(ctx, lockNoticeAfter) {
			holder, err := locker.LockHolder(ctx, c)
			if err != nil && ctx.Err() == nil { // as when the user may not see other sessions
				c.lockWait.Notify("Waiting for " + c.pool.dialect.Title() + ", perhaps for a lock.")
				return
			} else if holder != "" {
				c.noteLockWait(holder)
				return
			}
		}
	})
	return func() {
		cancel()
		if !timer.Stop() {
			<-done
		}
	}
}

func (c *Conn) noteLockWait(holder string) {
	if c.lockWait == nil || c.lockWait.Notify == nil {
		return
	}
	message := "Waiting for a lock in " + c.pool.dialect.Title() + ": " + holder + "."
	if c.lockWait.Limit > 0 {
		message += fmt.Sprintf(" The limit is %s.", c.lockWait.Limit)
	}
	c.lockWait.Notify(message)
}

// checkLockWait returns an error once an embedded database has been locked for too long.
func (c *Conn) checkLockWait(waited time.Duration) error {
	switch {
	case c.lockWait == nil && waited > maxLockWait:
		return Unavailable("Another program has kept %s locked for %.0f minutes. Let it finish, then try again.", c.pool.dialect.Title(), maxLockWait.Minutes())
	case c.lockWait != nil && c.lockWait.Limit > 0 && waited > c.lockWait.Limit:
		return c.lockTimeout()
	}
	return nil
}

func (c *Conn) lockTimeout() error {
	message := "Gave up waiting for a lock in " + c.pool.dialect.Title() + ", which another transaction holds."
	switch {
	case c.serverLimitsLocks:
		message += fmt.Sprintf(" The server or the URL sets a limit of %s. Try again later.", c.lockWait.Limit)
	case c.lockWait != nil && c.lockWait.Limit > 0:
		message += fmt.Sprintf(" The limit is %s. Try again later, or wait longer with --lock-timeout.", c.lockWait.Limit)
	default:
		message += " Try again later."
	}
	return &source.LockTimeout{Message: message}
}
