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

// Fault is why some text cannot be used as a handle.
type Fault string

func (f Fault) Error() string { return string(f) }

// The faults.
const (
	Invalid    Fault = "is not a valid handle"
	Unknown    Fault = "does not exist or has expired"
	NotContent Fault = "does not reference a content entity"
)

// canonical returns the standard form of a handle, or "" if the text is none.
func canonical(text string) string {
	rest, found := strings.CutPrefix(text, validation.HandlePrefix)
	if id, err := uuid.Parse(rest); found && err == nil && len(rest) == len(id.String()) {
		return validation.HandlePrefix + id.String()
	}
	return ""
}

// Load returns the snapshot that a handle holds. The error may be a Fault.
func (m *Manager) Load(ctx context.Context, access entities.Access, path validation.Path, v *definitions.Value, given string) (*definitions.Entity, error) {
	handle := canonical(given)
	switch {
	case handle == "":
		return nil, Invalid
	case v.EntityType != "" && m.Registry.IsConfig(v.EntityType):
		return nil, NotContent
	case m.Registry.Project.Root == "":
		return nil, Unknown
	}
	entity, err := m.Registry.Sources.LoadHandle(ctx, access.Account.UID, handle)
	switch {
	case errors.Is(err, source.ErrNotFound):
		return nil, Unknown
	case err != nil:
		return nil, err
	case entity == nil || m.Registry.IsConfig(entity.Type):
		return nil, NotContent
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
