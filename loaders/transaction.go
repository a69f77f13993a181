package loaders

import (
	"context"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

// Transact makes all that work does under its context, in one database, a transaction: reads, entity writes and
// statements. It commits if work returns nil. Within another transaction it is a savepoint. The context is not for
// concurrent use.
//
// An error means that nothing was kept, unless it is a *source.OutcomeUnknown or a *source.NotRolledBack.
func Transact(ctx context.Context, work func(context.Context) error) error {
	return database.Transact(ctx, work)
}

// InTransaction reports whether a context is that of the work of Transact.
func InTransaction(ctx context.Context) bool { return database.InTransaction(ctx) }

// Atomic says how a transaction that spans a whole operation runs.
type Atomic struct {
	// Source names the database that it will write to, if that is known, unless it is the Store. Reads there are then
	// part of it from the start, and queries elsewhere may not write.
	Source string
	Store  bool

	CountRows bool // makes RowsWritten work
	Preview   bool // it is rolled back even if all is well
	Shared    bool // its writes only share a commit, and get the isolation that each would have alone
}

// Atomically is Transact for work that must be kept or undone whole. Whatever would escape its rollback, such as a
// write to a second database, is refused with a *source.NotAtomic.
func (s *Sources) Atomically(ctx context.Context, options Atomic, work func(context.Context) error) error {
	home := s.databases[options.Source]
	if options.Store {
		home = s.store
	}
	return database.Atomically(ctx, database.Atomic{Home: home, CountRows: options.CountRows, Preview: options.Preview, Shared: options.Shared}, work)
}

// IsAtomic reports whether a context is that of the work of Atomically.
func IsAtomic(ctx context.Context) bool { return database.IsAtomic(ctx) }

// RowsWritten counts, for the work of Atomically, the rows written so far in each table, by cascades and triggers too.
// What was rolled back to a savepoint stays counted. It returns nil for MySQL and the store, which do not count.
func RowsWritten(ctx context.Context) (source.TableCounts, error) { return database.RowsWritten(ctx) }

// CheckDeferred makes, for the work of Atomically, the checks that would wait for the commit.
func CheckDeferred(ctx context.Context) error { return database.CheckDeferred(ctx) }

// Aborted reports, for the work of a transaction, whether the database has undone all of it, as after a deadlock.
func Aborted(ctx context.Context) bool { return database.Aborted(ctx) }

// LockWait says how a call waits for the locks of a source.
type LockWait = database.LockWait

// WithLockWait applies to all that is done in a source under the context.
func WithLockWait(ctx context.Context, wait LockWait) context.Context {
	return database.WithLockWait(ctx, wait)
}

// WithRecentSchema lets reads outside a transaction go by a table's columns as they were up to a second ago, where each
// would otherwise ask the database whether they have changed.
func WithRecentSchema(ctx context.Context) context.Context { return database.WithRecentSchema(ctx) }
