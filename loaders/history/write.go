package history

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/store"
)

// Store is the history of one environment. Its statements are no part of a transaction on another database.
type Store struct {
	db          *database.DB
	environment string
	keep        time.Duration // the term of the runs that it records; 0 for ever
	isOwn       bool          // the store is a file within the project
}

// New is for package loaders. Use Sources.History.
func New(db *database.DB, environment string, keep time.Duration, isOwn bool) *Store {
	return &Store{db: db, environment: environment, keep: keep, isOwn: isOwn}
}

// Begin records a run that is about to start, and gives it its ID and its time.
func (s *Store) Begin(ctx context.Context, run *Run) error {
	ctx = s.db.OutsideTx(ctx)
	if err := store.History().Open(ctx, s.db, true); err != nil {
		return err
	}
	run.Environment, run.Started, run.Status = s.environment, time.Now(), Unknown
	return s.db.Write(ctx, func(conn *database.Conn) error {
		b := conn.Builder()
		rows, err := b.Query(ctx, "UPDATE "+b.StoreTable("history_counter")+" SET last_run = last_run + 1 RETURNING last_run")
		if len(rows) == 0 {
			return cmp.Or(err, damaged(errors.New("it has lost its count of runs")))
		}
		run.ID = rows[0][0].(int64)
		b = conn.Builder()
		_, err = b.Exec(ctx, "INSERT INTO "+b.StoreTable("history_runs")+" (id, environment, tool, started, details, inputs) VALUES ("+
			b.Bind(run.ID, run.Environment, run.Tool, run.Started.UnixMilli(), jsonvalue.Encode(run.Details), jsonvalue.Encode(run.Inputs))+")")
		if err != nil {
			return err
		}
		return s.startTerm(ctx, conn, run)
	})
}

// Save adds a part to a run, and stores the run as it is now. It goes on for a few seconds after ctx has ended, since
// the changes have been made.
func (s *Store) Save(ctx context.Context, run *Run, part Part) error {
	ctx, stop := database.WithGracePeriod(s.db.OutsideTx(ctx))
	defer stop()
	run.Merge(part.Summary)
	if part.Size > 0 {
		run.Parts++
	}
	var finished any
	if !run.Finished.IsZero() {
		finished = run.Finished.UnixMilli()
	}
	err := s.db.Write(ctx, func(conn *database.Conn) error {
		b := conn.Builder()
		rows, err := b.Query(ctx, "UPDATE "+b.StoreTable("history_runs")+" SET finished = "+b.Bind(finished)+", details = "+b.Bind(jsonvalue.Encode(run.Details))+
			" WHERE id = "+b.Bind(run.ID)+" AND started = "+b.Bind(run.Started.UnixMilli())+" RETURNING id")
		if len(rows) == 0 {
			return cmp.Or[error](err, database.ErrNotCreated)
		}
		if run.Undoes != 0 && run.Status == Succeeded {
			b = conn.Builder()
			_, err = b.Exec(ctx, "UPDATE "+b.StoreTable("history_runs")+" SET undone_by = "+b.Bind(run.ID)+" WHERE id = "+b.Bind(run.Undoes))
		}
		if err == nil && !run.Finished.IsZero() {
			err = s.restartTerm(ctx, conn, run)
		}
		if err != nil || part.Size == 0 {
			return err
		}
		return insertPart(ctx, conn, run, part)
	})
	if err == database.ErrNotCreated {
		return database.Unavailable("The run is no longer in the store.")
	}
	return err
}

func insertPart(ctx context.Context, conn *database.Conn, run *Run, part Part) error {
	const entitiesPerInsert = 200
	if run.Irreversible != "" {
		part.Records = nil
	}
	b := conn.Builder()
	_, err := b.Exec(ctx, "INSERT INTO "+b.StoreTable("history_parts")+" (run, part, records, changes) VALUES ("+
		b.Bind(run.ID, int64(run.Parts), string(part.Records), string(part.Changes))+")")
	if err != nil {
		return err
	}
	for keys := range slices.Chunk(part.Entities, entitiesPerInsert) {
		b, rows := conn.Builder(), make([]string, len(keys))
		for i, key := range keys {
			rows[i] = "(" + b.Bind(key) + ", " + strconv.FormatInt(run.ID, 10) + ")"
		}
		_, err := b.Exec(ctx, "INSERT INTO "+b.StoreTable("history_entities")+" (entity, run) VALUES "+strings.Join(rows, ", ")+" ON CONFLICT DO NOTHING")
		if err != nil {
			return err
		}
	}
	return nil
}

// Delete removes a run. Like Save, it outlasts ctx.
func (s *Store) Delete(ctx context.Context, id int64) error {
	ctx, stop := database.WithGracePeriod(s.db.OutsideTx(ctx))
	defer stop()
	return s.db.Write(ctx, func(conn *database.Conn) error {
		for _, rows := range []string{"history_runs WHERE id", "history_parts WHERE run", "history_entities WHERE run"} {
			b := conn.Builder()
			if _, err := b.Exec(ctx, "DELETE FROM "+b.StoreTable(rows)+" = "+b.Bind(id)); err != nil {
				return err
			}
		}
		return nil
	})
}
