package history

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/store"
	"toolctl/loaders/source"
)

// Filter chooses runs. What is empty does not limit them.
type Filter struct {
	Tool                 string
	EntityType, EntityID string // an entity that the run changed; a table's name will do for its type
	Since                time.Time
	UID                  *int
	Invoker              *string // goes with UID
	Limit                int
}

// Missing is the error for a run that is not in the environment's history. It says why.
type Missing string

func (e Missing) Error() string { return string(e) }

// List returns runs, newest first.
func (s *Store) List(ctx context.Context, filter Filter) (runs []*Run, err error) {
	err = s.read(ctx, func(b *database.Builder) (err error) {
		from := b.StoreTable("history_runs") + " WHERE environment = " + b.Bind(s.environment) + " AND NOT " + s.hasExpired(b)
		if filter.EntityType != "" {
			from += " AND id IN (SELECT run FROM " + b.StoreTable("history_rows") + " WHERE " + isAnyEntity(b, withGroups(s.entityKeys(filter))) + ")"
		}
		if filter.Tool != "" {
			from += " AND tool = " + b.Bind(filter.Tool)
		}
		if !filter.Since.IsZero() {
			from += " AND started >= " + b.Bind(filter.Since.UnixMilli())
		}
		if filter.UID != nil {
			from += " AND details LIKE " + b.Bind(fmt.Sprintf(`{"uid":%d,%%`, *filter.UID))
		}
		if filter.Invoker != nil {
			start, operator := fmt.Sprintf(`{"uid":%d,"invoker":`, *filter.UID), " <> "
			if *filter.Invoker != "" {
				start, operator = start+jsonvalue.Encode(*filter.Invoker), " = "
			}
			from += fmt.Sprint(" AND substr(details, 1, ", utf8.RuneCountInString(start), ")", operator, b.Bind(start))
		}
		from += " ORDER BY id DESC"
		if filter.Limit > 0 && filter.EntityType == "" {
			from += fmt.Sprint(" LIMIT ", filter.Limit)
		}
		runs, err = selectRuns(ctx, b, from)
		return err
	})
	if err == database.ErrNotCreated {
		return nil, nil
	} else if filter.EntityType == "" || err != nil {
		return runs, err
	}
	var found []*Run
	for i := 0; i < len(runs) && (filter.Limit <= 0 || len(found) < filter.Limit); i++ {
		if has, err := s.hasEntity(ctx, runs[i], filter); err != nil {
			return nil, err
		} else if has {
			found = append(found, runs[i])
		}
	}
	return found, nil
}

// Get returns one run of the environment, or Missing.
func (s *Store) Get(ctx context.Context, id int64) (*Run, error) {
	switch run, err := s.GetAny(ctx, id); {
	case err != nil:
		return nil, err
	case run.Environment == "" && s.environment != "":
		return nil, Missing(fmt.Sprintf("Run %d was made in no environment, so it does not belong to '%s'.", id, s.environment))
	case run.Environment != s.environment:
		return nil, Missing(fmt.Sprintf("Run %d belongs to the environment '%s'. Add --env=%[2]s.", id, run.Environment))
	default:
		return run, nil
	}
}

// GetAny is Get, whatever the run's environment.
func (s *Store) GetAny(ctx context.Context, id int64) (run *Run, err error) {
	expired := Missing(fmt.Sprintf("Run %d is no longer in the history: it has expired, or was refused before it changed anything.", id))
	err = s.read(ctx, func(b *database.Builder) error {
		runs, err := selectRuns(ctx, b, b.StoreTable("history_runs")+" WHERE id = "+b.Bind(id))
		if err != nil {
			return err
		}
		b = b.Conn.Builder()
		if len(runs) > 0 {
			run = runs[0]
			past, err := b.Query(ctx, "SELECT 1 FROM "+b.StoreTable("history_runs")+" WHERE id = "+b.Bind(id)+" AND "+s.hasExpired(b))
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
	if err == database.ErrNotCreated {
		return nil, Missing(fmt.Sprintf("There is no run %d.", id))
	} else if err != nil {
		return nil, err
	}
	return run, nil
}

// Views returns the changes of one part of a run, counting from 1, as people see them.
func (s *Store) Views(ctx context.Context, run *Run, part int) ([]source.ChangeView, error) {
	return readPart(ctx, s, "changes", run, part, "", asView)
}

func asView(stored view) (source.ChangeView, error) { return source.ChangeView(stored), nil }

// Changes is like Views, for undoing a run that is not irreversible. They have only stored values. A sealed one that cannot be
// opened is a *source.Irreversible.
func (s *Store) Changes(ctx context.Context, run *Run, part int) ([]source.Change, error) {
	reader := recordReader{run: run, key: s.Key}
	return readPart(ctx, s, "records", run, part, "", func(stored record) (source.Change, error) {
		change, err := reader.change(stored)
		change.Run, change.Unconfirmed = run.ID, anyHas(run.Unconfirmed, part)
		return change, err
	})
}

// readPart passes over the lines that lack some text.
func readPart[Stored, T any](ctx context.Context, s *Store, column string, run *Run, part int, text string, convert func(Stored) (T, error)) (items []T, err error) {
	if anyHas(run.Dropped, part) {
		return nil, nil
	}
	var rows [][]string
	ctx = s.db.OutsideTx(ctx)
	err = s.db.Read(ctx, func(conn *database.Conn) (err error) {
		b := conn.Builder()
		rows, err = conn.QueryTexts(ctx, fmt.Sprint("SELECT ", column, " FROM ", b.StoreTable("history_parts"), " WHERE run = ", run.ID, " AND part = ", part))
		return err
	})
	if err != nil || len(rows) == 0 && anyHas(run.Unconfirmed, part) {
		return nil, err
	} else if len(rows) == 0 {
		return nil, damaged(errors.New("a part of the run is missing"))
	}
	items = make([]T, 0, strings.Count(rows[0][0], "\n"))
	for line := range strings.Lines(rows[0][0]) {
		var stored Stored
		if !strings.Contains(line, text) {
			continue
		} else if err := jsonv2.Unmarshal([]byte(line), &stored, jsontext.AllowDuplicateNames(true)); err != nil { // which is thrice as fast
			return nil, damaged(err)
		}
		item, err := convert(stored)
		if items = append(items, item); err != nil {
			return nil, err
		}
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
	rows, err := b.Query(ctx, "SELECT id, environment, tool, started, finished, coalesce(undone_by, 0), details, inputs, coalesce(alive, started) FROM "+from)
	for _, row := range rows {
		run := &Run{Environment: database.DriverText(row[1]), Tool: database.DriverText(row[2])}
		run.ID, _ = row[0].(int64)
		run.Started, run.Finished, run.Alive = timeOf(row[3]), timeOf(row[4]), timeOf(row[8])
		run.UndoneBy, _ = row[5].(int64)
		details, inputs := []byte(database.DriverText(row[6])), []byte(database.DriverText(row[7]))
		if err := cmp.Or(run.readDetails(details), json.Unmarshal(inputs, &run.Inputs)); err != nil {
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
