package compare

import (
	"strings"

	"toolctl/loaders/source"
)

// ChangedSince is the error for a write that cannot be reversed, because these fields were edited after it.
func ChangedSince(fields []string) error {
	return inTheWay("It has changed since (" + strings.Join(fields, ", ") + ").")
}

// DeletedSince is likewise for an entity that is gone.
func DeletedSince() error { return inTheWay("It has been deleted since.") }

// IDInUse is likewise for a delete whose ID another entity has taken.
func IDInUse() error { return inTheWay("Its ID is in use again.") }

func inTheWay(message string) error {
	return &source.Rejected{Problems: []source.Problem{{Message: message}}}
}
