package history

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/store"
	"toolctl/loaders/source"
)

// Filter chooses runs. What is empty does not limit them.
type Filter struct {
	Tool                 string
	EntityType, EntityID string // an entity that the run changed
	Limit                int
}

// Missing is the error for a run that is not in the environment's history. It says why.
type Missing string

func (e Missing) Error() string { return string(e) }

// List returns runs, newest first.
func (s *Store) List(ctx context.Context, filter Filter) (runs []*Run, err error) {
	err = s.read(ctx, func(b *database.Builder) (err error) {
		from, order := b.StoreTable("history_runs")+" LEFT JOIN "+s.expiredRuns(b)+" ON expired = id WHERE ", "id"
		if filter.EntityType != "" { // CROSS JOIN makes SQLite start from the entity
			from = b.StoreTable("history_entities") + " CROSS JOIN " + from + "id = run AND entity = " + b.Bind(entityKey(filter.EntityType, filter.EntityID)) + " AND "
			order = "run"
		}
		from += "environment = " + b.Bind(s.environment) + " AND expired IS NULL"
		if filter.Tool != "" {
			from += " AND tool = " + b.Bind(filter.Tool)
		}
		from += " ORDER BY " + order + " DESC"
		if filter.Limit > 0 {
			from += fmt.Sprint(" LIMIT ", filter.Limit)
		}
		runs, err = selectRuns(ctx, b, from)
		return err
	})
	if err == database.ErrNotCreated {
		return nil, nil
	}
	return runs, err
}

// Get returns one run, or Missing.
func (s *Store) Get(ctx context.Context, id int64) (run *Run, err error) {
	expired := Missing(fmt.Sprintf("Run %d is no longer in the history: it has expired, or was refused before it changed anything.", id))
	err = s.read(ctx, func(b *database.Builder) error {
		runs, err := selectRuns(ctx, b, b.StoreTable("history_runs")+" WHERE id = "+b.Bind(id))
		if err != nil {
			return err
		}
		b = b.Conn.Builder()
		if len(runs) > 0 {
			run = runs[0]
			past, err := b.Query(ctx, "SELECT 1 FROM "+s.expiredRuns(b)+" WHERE expired = "+b.Bind(id))
			if len(past) > 0 {
				return Missing(fmt.Sprintf("Run %d has expired.", id))
			}
			return err
		}
		given, err := b.Query(ctx, "SELECT 1 FROM "+b.StoreTable("history_counter")+" WHERE last_run >= "+b.Bind(id))
		if len(given) > 0 {
			return expired
		}
		return cmp.Or[error](err, database.ErrNotCreated)
	})
	switch {
	case err == database.ErrNotCreated:
		return nil, Missing(fmt.Sprintf("There is no run %d.", id))
	case err != nil:
		return nil, err
	case run.Environment == "" && s.environment != "":
		return nil, Missing(fmt.Sprintf("Run %d was made in no environment, so it does not belong to '%s'.", id, s.environment))
	case run.Environment != s.environment:
		return nil, Missing(fmt.Sprintf("Run %d belongs to the environment '%s'. Add --env=%[2]s.", id, run.Environment))
	}
	return run, nil
}

// Views returns the changes of one part of a run, counting from 1, as people see them.
func (s *Store) Views(ctx context.Context, run *Run, part int) ([]source.ChangeView, error) {
	return readPart(ctx, s, "changes", run, part, func(stored view) source.ChangeView { return source.ChangeView(stored) })
}

// Changes is like Views, for reversing a run that is not irreversible.
func (s *Store) Changes(ctx context.Context, run *Run, part int) ([]source.Change, error) {
	return readPart(ctx, s, "records", run, part, func(stored record) source.Change {
		return stored.change(cmp.Or(run.Written[stored.Type], &Writes{}).Place)
	})
}

func readPart[Stored, T any](ctx context.Context, s *Store, column string, run *Run, part int, convert func(Stored) T) (items []T, err error) {
	var rows [][]string
	ctx = s.db.OutsideTx(ctx)
	err = s.db.Read(ctx, func(conn *database.Conn) (err error) {
		b := conn.Builder()
		rows, err = conn.QueryTexts(ctx, fmt.Sprint("SELECT ", column, " FROM ", b.StoreTable("history_parts"), " WHERE run = ", run.ID, " AND part = ", part))
		return err
	})
	if len(rows) == 0 || rows[0][0] == "" {
		return nil, cmp.Or(err, damaged(errors.New("a part of the run is missing")))
	}
	for line := range strings.Lines(rows[0][0]) {
		var stored Stored
		if err := json.Unmarshal([]byte(line), &stored); err != nil {
			return nil, damaged(err)
		}
		items = append(items, convert(stored))
	}
	return items, nil
}

// read returns database.ErrNotCreated if nothing has ever been recorded.
func (s *Store) read(ctx context.Context, read func(*database.Builder) error) error {
	ctx = s.db.OutsideTx(ctx)
	if err := store.History().Open(ctx, s.db, false); err != nil {
		return err
	}
	return s.db.Read(ctx, func(conn *database.Conn) error { return read(conn.Builder()) })
}

func selectRuns(ctx context.Context, b *database.Builder, from string) (runs []*Run, err error) {
	rows, err := b.Query(ctx, "SELECT id, environment, tool, started, finished, coalesce(undone_by, 0), details, inputs FROM "+from)
	for _, row := range rows {
		run := &Run{Environment: database.DriverText(row[1]), Tool: database.DriverText(row[2])}
		run.ID, _ = row[0].(int64)
		run.Started, run.Finished = timeOf(row[3]), timeOf(row[4])
		run.UndoneBy, _ = row[5].(int64)
		details, inputs := []byte(database.DriverText(row[6])), []byte(database.DriverText(row[7]))
		if err := cmp.Or(json.Unmarshal(details, &run.Details), json.Unmarshal(inputs, &run.Inputs)); err != nil {
			return nil, damaged(err)
		}
		runs = append(runs, run)
	}
	return runs, err
}

func timeOf(stored any) time.Time {
	if milliseconds, ok := stored.(int64); ok {
		return time.UnixMilli(milliseconds)
	}
	return time.Time{}
}
