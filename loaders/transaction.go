package loaders

import (
	"context"

	"toolctl/loaders/internal/database"
)

type (
	// Database is a source that has transactions, or the store.
	Database = database.DB
	// TxOptions say how a transaction runs, and who reads its journal.
	TxOptions = database.TxOptions
	// LockWait says how a call waits for the locks of a source.
	LockWait = database.LockWait
)

// Transact makes all that work does under its context, in one database, a transaction: reads, entity writes and
// statements. It commits if work returns nil. Within another transaction it is a savepoint. The context is not for
// concurrent use.
//
// An error means that nothing was kept, unless source.MayHaveWritten says otherwise.
func Transact(ctx context.Context, options TxOptions, work func(context.Context) error) error {
	return database.Transact(ctx, options, work)
}

// IsAtomic reports whether a context is that of a transaction with TxOptions.Atomic.
func IsAtomic(ctx context.Context) bool { return database.IsAtomic(ctx) }

// Aborted reports, for the work of a transaction, whether the database has undone all of it, as after a deadlock.
func Aborted(ctx context.Context) bool { return database.Aborted(ctx) }

// WithLockWait applies to all that is done in a source under the context.
func WithLockWait(ctx context.Context, wait LockWait) context.Context {
	return database.WithLockWait(ctx, wait)
}

// WithRecentSchema lets reads outside a transaction go by a table's columns as they were up to a second ago, where each
// would otherwise ask the database whether they have changed. That halves the time of a batch of reads from a server.
func WithRecentSchema(ctx context.Context) context.Context { return database.WithRecentSchema(ctx) }
