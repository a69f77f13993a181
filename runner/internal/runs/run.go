package runs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/history"
	"toolctl/runner/internal/entities"
)

// Permission is needed to read the history, and so to undo.
const Permission = "view history"

// FormatID returns a run's ID as people see it, and "" for none.
func FormatID(id int64) string {
	if id == 0 {
		return ""
	}
	return strconv.FormatInt(id, 10)
}

// Find returns the run that has an ID, or a history.Missing.
func Find(ctx context.Context, registry *entities.Registry, id string) (*history.Run, error) {
	number, err := strconv.ParseUint(id, 10, 63)
	if err != nil || number == 0 {
		return nil, history.Missing(fmt.Sprintf("There is no run %s: a run's ID is a number.", jsonvalue.Encode(id)))
	}
	return registry.Sources.History().Get(ctx, int64(number))
}

// WhyNot says why a run cannot be undone, as the end of a sentence, or returns "". It connects to nothing, so it knows
// nothing of later changes to the data.
func WhyNot(registry *entities.Registry, run *history.Run) string {
	switch {
	case run.UndoneBy != 0:
		return fmt.Sprintf("it has been undone already, by run %d", run.UndoneBy)
	case run.Status == history.Unknown && run.Finished.IsZero():
		return "it is still running, or toolctl died before it ended"
	case run.Status == history.Unknown:
		return "it is unknown whether one of its writes was made"
	case run.Irreversible != "":
		return run.Irreversible
	case len(run.Written) == 0:
		return "it changed nothing"
	}
	var home *entities.Type
	for _, id := range slices.Sorted(maps.Keys(run.Written)) {
		t, err := registry.Type(id)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return "the type " + id + " no longer exists"
		case err != nil:
			return "the file of the type " + id + " has mistakes"
		case !t.Writable:
			return "the type " + id + " is now read-only"
		case home != nil && home.Source != t.Source:
			return "it wrote to two databases, and an undo is one transaction"
		}
		home = t
		then := run.Written[id].Database
		if now, err := registry.Sources.Address(t.EntityType); err == nil && now != then { // an undo itself will meet the error
			return "the type " + id + " was in " + then + ", and now points to another database"
		}
	}
	return ""
}
