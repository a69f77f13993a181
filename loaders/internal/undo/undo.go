// Package undo takes back recorded runs, in a transaction that captures its own rows.
//
// It first merges the runs' records into one change for each row (load.go), and checks each against the row as it is now and
// against later runs (check.go, later.go). It then writes, in an order that foreign keys allow (write.go), and finds a way for
// the rows that no order suits (stuck.go). Triggers fire meanwhile, so last it corrects what they did (repair.go).
package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"toolctl/definitions"
	"toolctl/loaders/history"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/exact"
	"toolctl/loaders/internal/store"
	"toolctl/loaders/source"
)

// Request says what to take back.
type Request struct {
	Runs []*history.Run // oldest first
	// Types has those that the built-in tools wrote, by their IDs.
	Types       map[string]*definitions.EntityType
	SkipChanged bool
}

// maxNamed is how many conflicts a result describes.
const maxNamed = 5

// undo is what holds for every attempt.
type undo struct {
	Request
	db      *database.DB
	conn    *database.Conn
	history *history.Store
	catalog *exact.Catalog

	tables []*table // each after those that it refers to
	// logged has, by RowHash, the digest of each row that the runs' triggers inserted.
	logged map[uint64]string
	later  *laterRuns
	// late has, by RowHash, why an earlier attempt could not write a row.
	late map[uint64]string
}

// attempt is one try. One that finds a conflict only by writing is rolled back, and the next leaves that row out from the start.
type attempt struct {
	*undo
	result   source.UndoResult
	journal  *source.Journal
	hasLate  bool
	rows     rowPlans
	replaced map[uint64]bool // by RowHash, deleted rows that it does not make again, as another has their key
	plans    map[*table]*tablePlan
	names    nameSets

	stuck []*item
	// contested are updates whose triggered fields others have changed since, with only those fields.
	contested  []source.Change
	overridden map[uint64][]string // by RowHash, the fields that a trigger will not let it write
	// ownChanges and statements count what it has written itself. needsRepair says that a row may not hold its right values.
	ownChanges, statements int
	needsRepair            bool
}

const errTryAgain source.Sentinel = "The undo must start again."

// Run takes the runs back, within the context's transaction. An error that is a *source.Irreversible names its run.
func Run(ctx context.Context, db *database.DB, store *history.Store, request Request) (result source.UndoResult, err error) {
	u := &undo{Request: request, db: db, history: store, logged: map[uint64]string{}, late: map[uint64]string{}}
	err = db.Write(ctx, func(conn *database.Conn) error {
		u.conn, u.catalog = conn, exact.NewCatalog(conn)
		changes := source.NewJournal(nil)
		defer changes.Close()
		if err := u.load(ctx, changes); err != nil {
			return err
		}
		for {
			a := &attempt{
				undo: u, rows: rowPlans{map[uint64]*rowPlan{}, map[string]*rowPlan{}},
				replaced: map[uint64]bool{}, plans: map[*table]*tablePlan{}, names: nameSets{}, overridden: map[uint64][]string{},
			}
			err := database.Transact(ctx, database.TxOptions{}, func(ctx context.Context) error { return a.run(ctx, changes) })
			if result = a.result; err != errTryAgain {
				return err
			}
		}
	})
	newest := request.Runs[len(request.Runs)-1].ID
	if notAtomic, ok := errors.AsType[*source.NotAtomic](err); ok {
		err = &source.Irreversible{Reason: notAtomic.Reason}
	}
	if irreversible, ok := errors.AsType[*source.Irreversible](err); ok {
		irreversible.Run = cmp.Or(irreversible.Run, newest)
	}
	return result, err
}

func (a *attempt) run(ctx context.Context, changes *source.Journal) error {
	a.journal, a.result.Counts = database.JournalOf(ctx), source.ChangeCounts{}
	return a.db.Write(ctx, func(*database.Conn) error {
		if a.conn.Config().Format != nil {
			return a.reverseEntities(ctx, changes)
		}
		scratch := source.NewJournal(nil)
		defer scratch.Close()
		for _, t := range a.tables {
			a.plans[t] = newTablePlan(scratch)
			if err := a.check(ctx, t); err != nil {
				return err
			}
		}
		if err := a.writeAll(ctx); err != nil {
			return err
		}
		if !a.hasLate && (a.SkipChanged || a.result.InConflict == 0) {
			if err := a.repair(ctx); err != nil {
				return err
			}
		}
		if a.hasLate && a.SkipChanged {
			return errTryAgain
		}
		return nil
	})
}

// reverseEntities is for the store, which has no constraints or triggers.
func (a *attempt) reverseEntities(ctx context.Context, changes *source.Journal) error {
	for change, err := range changes.Net() {
		if err != nil {
			return err
		}
		var made source.Change
		why := interleavedConflict(change.Interleaved)
		if change.Action != "" && why == "" && !change.IsEmpty() {
			made, err = store.Reverse(ctx, a.conn, a.Types[change.Table.EntityType], change, a.later.conflict(change, []string{change.Table.EntityType}))
		}
		if rejected, ok := errors.AsType[*source.Rejected](err); ok {
			why, err = rejected.Error(), nil
		}
		switch {
		case err != nil:
			return err
		case why != "":
			a.addConflict(change, why)
		case made.Action != "":
			a.journal.Add(made)
			a.result.Counts[made.Action]++
		}
	}
	return nil
}

func (a *attempt) addConflict(change source.Change, why string) {
	if a.result.InConflict++; a.result.InConflict <= maxNamed {
		a.result.Conflicts = append(a.result.Conflicts, fmt.Sprintf("The %s of %s in run %d cannot be undone. %s",
			cmp.Or(change.Action, source.Create), describe(change), change.Run, why))
	}
}

// addLateConflict is for one that shows only once other rows have been written.
func (a *attempt) addLateConflict(change source.Change, why string) error {
	if a.rows.get(change.RowHash()).action == "" || change.Run == 0 || a.late[change.RowHash()] != "" { // leaving it out would not help
		return database.Reject("", fmt.Sprintf("The undo would also change %s, through a trigger or a cascade, and cannot put it back. %s", describe(change), why))
	}
	a.addConflict(change, why)
	a.late[change.RowHash()], a.hasLate = why, true
	delete(a.rows.rows, change.RowHash())
	return nil
}

func describe(change source.Change) string { return change.Table.Title() + " " + change.ID }
