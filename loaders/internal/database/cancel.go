package database

import (
	"context"
	"time"
)

const (
	// gracePeriod is how long a database has to answer once the caller has given up.
	gracePeriod = 3 * time.Second
	// cancelInterval comes before each cancel request. Most statements end by themselves within it, which matters
	// on SQLite, where interrupting a write undoes the whole transaction.
	cancelInterval = 50 * time.Millisecond
)

// WithGracePeriod returns a context for cleaning up, which outlasts ctx by a few seconds.
func WithGracePeriod(ctx context.Context) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(gracePeriod, cancel) })
	return longer, func() {
		stop()
		cancel()
	}
}

// cancellable has the database cancel the statement when ctx ends, and waits for its answer. A driver would only
// hang up, which leaves the statement running; that is the last resort.
func (c *Conn) cancellable(ctx context.Context, statement func(context.Context) error) error {
	driverCtx, hangUp := context.Background(), func() {}
	if !c.pool.traits.Embedded {
		driverCtx, hangUp = context.WithCancel(driverCtx)
		defer hangUp()
	}
	finished, cancelled := make(chan struct{}), make(chan bool, 1)
	stop := context.AfterFunc(ctx, func() { cancelled <- c.cancelUntil(finished, hangUp) })
	err := statement(driverCtx)
	close(finished)
	if stop() || !<-cancelled {
		return err
	}
	c.discard = true // a request may still be on its way
	if err == nil && !c.MayHaveCommitted {
		return errCancelled // MySQL cuts a SLEEP short and calls that a success
	}
	return err
}

// cancelUntil repeats its request, as one may overtake its statement. It reports whether it made any.
func (c *Conn) cancelUntil(finished <-chan struct{}, hangUp func()) (requested bool) {
	ctx, stop := context.WithTimeout(context.Background(), gracePeriod)
	defer stop()
	for ctx.Err() == nil {
		select {
		case <-finished:
			return requested
		case <-time.After(cancelInterval):
			c.cancel(ctx)
			requested = true
		}
	}
	hangUp()
	return true
}

// Sleep pauses, but no longer than ctx lasts.
func Sleep(ctx context.Context, pause time.Duration) {
	select {
	case <-time.After(pause):
	case <-ctx.Done():
	}
}
