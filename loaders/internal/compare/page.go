package compare

import (
	"bytes"
	"slices"

	"toolctl/definitions"
	"toolctl/loaders/source"
)

// ScanPage sorts entities by a rank, if there is one and the query has a sort field, and passes those on its page to each.
func ScanPage(query source.Query, entities []*definitions.Entity, rank func(*definitions.Entity) []byte, each func(*definitions.Entity) error) error {
	if query.SortField != "" && rank != nil {
		keys := make(map[*definitions.Entity][]byte, len(entities))
		for _, entity := range entities {
			keys[entity] = rank(entity)
		}
		// They come in the order of their IDs, which breaks ties.
		slices.SortStableFunc(entities, func(a, b *definitions.Entity) int {
			if query.Descending {
				a, b = b, a
			}
			return bytes.Compare(keys[a], keys[b])
		})
	}
	entities = entities[min(query.Offset, len(entities)):]
	if query.Limit > 0 {
		entities = entities[:min(query.Limit, len(entities))]
	}
	for _, entity := range entities {
		if err := each(entity); err != nil {
			return err
		}
	}
	return nil
}
