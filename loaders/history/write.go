package history

import (
	"cmp"
	"context"
	"math"
	"time"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/database"
)

// Store is the history of one environment. Its statements are no part of a transaction on another database.
type Store struct {
	Key *Key

	db          *database.DB
	environment string
	keep        time.Duration // the term of the runs that it records; 0 for ever
	isOwn       bool          // the store is a file within the project
	entityTypes func() ([]*definitions.EntityType, bool)
}

// New is for package loaders. Use Sources.History.
func New(db *database.DB, project *definitions.Project, isOwn bool) *Store {
	settings := project.Settings
	return &Store{
		Key: NewKey(project.Root, settings.Variables, db.IsEmbedded), db: db, environment: settings.Environment.Name, keep: settings.History.Keep, isOwn: isOwn,
		entityTypes: project.EntityTypes,
	}
}

// SharesTx reports whether its statements go through the connection of the context's transaction.
func (s *Store) SharesTx(ctx context.Context) bool { return s.db.OutsideTx(ctx) == ctx }

// write goes on for a few seconds after ctx has ended, since it may tell of changes that have been made.
func (s *Store) write(ctx context.Context, write func(context.Context, *database.Conn) error) error {
	ctx, stop := database.WithGracePeriod(s.db.OutsideTx(ctx))
	defer stop()
	err := s.db.Write(ctx, func(conn *database.Conn) error { return write(ctx, conn) })
	if err == database.ErrNotCreated {
		return database.Unavailable("The run is no longer in the store, or has been undone meanwhile.")
	}
	return err
}

func (s *Store) delete(ctx context.Context, id int64) error {
	return s.write(ctx, func(ctx context.Context, conn *database.Conn) error {
		b := conn.Builder()
		if _, err := b.Exec(ctx, "DELETE FROM "+b.StoreTable("history_runs")+" WHERE id = "+b.Bind(id)); err != nil {
			return err
		}
		return deleteParts(ctx, conn, id, Span{1, math.MaxInt32})
	})
}

func saveDetails(ctx context.Context, conn *database.Conn, run *Run) error {
	b := conn.Builder()
	_, err := b.Exec(ctx, "UPDATE "+b.StoreTable("history_runs")+" SET details = "+b.Bind(jsonvalue.Encode(run.Details))+" WHERE id = "+b.Bind(run.ID))
	return err
}

// NoteRefusal keeps the reason why a run that has ended could not be undone.
func (s *Store) NoteRefusal(ctx context.Context, id int64, reason string) error {
	run, err := s.Get(ctx, id)
	if err != nil {
		return err
	}
	run.Refused = reason
	return s.write(ctx, func(ctx context.Context, conn *database.Conn) error { return saveDetails(ctx, conn, run) })
}

// Forget erases the changes, inputs and messages of runs that have ended. It keeps who ran what and when.
func (s *Store) Forget(ctx context.Context, runs []*Run) error {
	err := s.write(ctx, func(ctx context.Context, conn *database.Conn) error {
		for _, run := range runs {
			run.Message, run.Parts, run.Unconfirmed, run.Dropped, run.Irreversible = "", 0, nil, nil, "its values have been forgotten"
			b := conn.Builder()
			_, err := b.Exec(ctx, "UPDATE "+b.StoreTable("history_runs")+" SET inputs = '{}', details = "+b.Bind(jsonvalue.Encode(run.Details))+" WHERE id = "+b.Bind(run.ID))
			if err = cmp.Or(err, deleteParts(ctx, conn, run.ID, Span{1, math.MaxInt32})); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.db.Read(ctx, func(conn *database.Conn) error { return conn.Store().EraseDeleted(ctx, conn) })
}
