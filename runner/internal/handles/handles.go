// Package handles lets an invoker pass content entities as handle:<uuid>, each of which holds a snapshot in the store.
package handles

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
	"toolctl/runner/internal/entities"
	"toolctl/validation"
)

// Manager keeps the handles of one project. It is safe for concurrent use.
type Manager struct {
	Registry *entities.Registry
	TTL      time.Duration
	locked   sync.Map // handle to the channel that closes when its call ends
}

type (
	// Invalid is the runner.HandleError for text that has no UUID after the prefix.
	Invalid string
	// Unknown is the runner.HandleError for a handle that is unknown, has expired, or is another account's.
	Unknown string
	// NotContent is the runner.HandleError for a handle whose value, or whose input's type, is no content entity.
	NotContent string
)

func (h Invalid) Error() string    { return describe(h, "is not a valid handle") }
func (h Unknown) Error() string    { return describe(h, "does not exist or has expired") }
func (h NotContent) Error() string { return describe(h, "does not reference a content entity") }

// Handle implements runner.HandleError.
func (h Invalid) Handle() string { return string(h) }

// Handle implements runner.HandleError.
func (h Unknown) Handle() string { return string(h) }

// Handle implements runner.HandleError.
func (h NotContent) Handle() string { return string(h) }

func describe[H ~string](h H, fault string) string {
	return "The handle " + jsonvalue.Encode(string(h)) + " " + fault + "."
}

// canonical returns the standard form of a handle, or "" if the text is none.
func canonical(text string) string {
	rest, found := strings.CutPrefix(text, validation.HandlePrefix)
	if id, err := uuid.Parse(rest); found && err == nil && len(rest) == len(id.String()) {
		return validation.HandlePrefix + id.String()
	}
	return ""
}

// Load returns the snapshot that a handle holds. One of the errors above is the cause of a violation.
func (m *Manager) Load(ctx context.Context, access entities.Access, path validation.Path, v *definitions.Value, given string) (*definitions.Entity, error) {
	handle := canonical(given)
	violate := func(cause error) error {
		return validation.Violations{{Path: path.String(), Message: cause.Error(), Cause: cause}}
	}
	switch {
	case handle == "":
		return nil, violate(Invalid(given))
	case v.EntityType != "" && m.Registry.IsConfig(v.EntityType):
		return nil, violate(NotContent(given))
	case m.Registry.Project.Root == "":
		return nil, violate(Unknown(given))
	}
	entity, err := m.Registry.Sources.LoadHandle(ctx, access.Account.UID, handle)
	switch {
	case errors.Is(err, source.ErrNotFound):
		return nil, violate(Unknown(given))
	case err != nil:
		return nil, err
	case entity == nil || m.Registry.IsConfig(entity.Type):
		return nil, violate(NotContent(given))
	case entity.IsNew():
		return entity, nil
	}
	t, err := access.Open(path.String(), entity.Type, entities.View)
	if err != nil {
		return nil, err
	}
	for _, hidden := range t.Hidden { // it may have been hidden since
		delete(entity.Fields, hidden)
		delete(entity.Replaced, hidden)
	}
	return entity, nil
}
