package handles

import (
	"context"
	"slices"

	"toolctl/definitions"
	"toolctl/validation"
)

// Lock makes calls that are given the same handle take turns, so that an agent's parallel changes to one entity
// all count, and parallel saves make one entity. Call unlock even after an error.
func (m *Manager) Lock(ctx context.Context, inputs *definitions.Value, given map[string]any) (unlock func(), err error) {
	var handles, held []string
	validation.Rewrite(inputs, validation.Coerce(inputs, given), func(_ validation.Path, v *definitions.Value, value any) any {
		if text, ok := value.(string); ok && v.IsEntity() && canonical(text) != "" {
			handles = append(handles, canonical(text))
		}
		return value
	})
	slices.Sort(handles) // one order for all, so that no two calls wait for each other

	ended := make(chan struct{})
	unlock = func() {
		for _, handle := range held {
			m.locked.Delete(handle)
		}
		close(ended)
	}
	for _, handle := range slices.Compact(handles) {
		for {
			other, busy := m.locked.LoadOrStore(handle, ended)
			if !busy {
				break
			}
			select {
			case <-other.(chan struct{}):
			case <-ctx.Done():
				return unlock, ctx.Err()
			}
		}
		held = append(held, handle)
	}
	return unlock, nil
}
