package runs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/history"
	"toolctl/runner/internal/entities"
)

// Permission is needed to read the history, and so to undo.
const Permission = "view history"

// ForgetPermission is needed to erase a run's values.
const ForgetPermission = "forget history"

// FormatID returns a run's ID as people see it, and "" for none.
func FormatID(id int64) string {
	if id == 0 {
		return ""
	}
	return strconv.FormatInt(id, 10)
}

// FormatIDs joins the IDs of runs.
func FormatIDs(ids []int64, separator string) string {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = FormatID(id)
	}
	return strings.Join(texts, separator)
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
	case !run.HasEnded():
		return "it is still running"
	case run.Finished.IsZero() && (run.IsFormat1() || run.RunsCode):
		return "toolctl died before it ended, and not all that it did is recorded"
	case run.Status == history.Unknown && !run.Finished.IsZero() && run.Unconfirmed == nil:
		return "it is unknown whether one of its writes was made"
	case run.Irreversible != "":
		return run.Irreversible
	case !run.HasRowsToUndo():
		return history.NoChanges
	case len(run.Databases) != 1:
		return "it wrote to two databases, and an undo is one transaction"
	}
	_, reason := Home(registry, run)
	return cmp.Or(reason, registry.Sources.History().Key.WhyNot(run.SealedWith))
}

// Home returns the source that now leads to a run's one database, or "" for the store. Otherwise it says why there is none.
func Home(registry *entities.Registry, run *history.Run) (home, whyNot string) {
	then := run.Databases[0]
	home, subject := then.Source, "the source '"+then.Source+"'"
	for _, id := range slices.Sorted(maps.Keys(run.Written)) {
		t, err := registry.Type(id)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return "", "the type " + id + " no longer exists"
		case err != nil:
			return "", "the file of the type " + id + " has mistakes"
		case !t.Writable:
			return "", "the type " + id + " is now read-only"
		}
		home, subject = t.Source, "the type "+id
		if whyNot := whyMoved(registry, run, home, subject); whyNot != "" {
			return "", whyNot
		}
	}
	return home, whyMoved(registry, run, home, subject)
}

func whyMoved(registry *entities.Registry, run *history.Run, source, subject string) string {
	then := run.Databases[0]
	switch now, err := registry.Sources.Locate(source); {
	case errors.Is(err, fs.ErrNotExist):
		return subject + " no longer exists"
	case err != nil: // an undo itself will meet it
	case now.Address != then.Address:
		return subject + " was in " + then.Address + ", and now points to another database"
	case now.Identity != "" && now.Identity != then.Identity && !run.IsFormat1():
		return "it was made in another file than the one that " + now.Address + " now leads to"
	}
	return ""
}
