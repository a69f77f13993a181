package changes

import (
	"strings"

	"toolctl/loaders/source"
	"toolctl/runner/internal/entities"
)

// Hidden is what a plan must know of the hidden columns in a journal, so as to hold none of their values.
type Hidden struct {
	// InSQL says that a statement which no manifest declares may hold one.
	InSQL bool
	// values has the hashPair of each column and its values, and of no name and each long value that is written.
	values map[uint64]bool
}

// HasValues reports whether Holds could be true of any input.
func (h Hidden) HasValues() bool { return len(h.values) > 0 }

// Holds reports whether an input's text is a hidden value. One that is short, or only was there, counts if the input is named as its column.
func (h Hidden) Holds(input, text string) bool {
	return h.values[hashPair("", text)] || h.values[hashPair(strings.ToLower(input), text)]
}

// CheckForPlan returns a denial if the account may not view every row. Those that triggers inserted show no values in any case.
func CheckForPlan(access entities.Access, journal *source.Journal) (Hidden, error) {
	hidden := Hidden{values: map[uint64]bool{}}
	for change, err := range journal.Net() {
		if err != nil {
			return hidden, err
		}
		hidden.InSQL = hidden.InSQL || change.AdHoc && journal.SetsHidden
		if change.Table == nil || change.Action == "" {
			continue
		} else if needed := viewPermission(change.Table.EntityType, change.Table.Source); !change.IsTriggerInsert() && !access.Account.May(needed) {
			denied := access.Account.Deny(needed)
			denied.Hint = "A plan holds the values of its rows, so only an account that may view them can make one."
			return hidden, denied
		}
		hidden.add(change)
	}
	return hidden, nil
}

func (h Hidden) add(change source.Change) {
	const minLength = 4 // a shorter value may equal any input by chance
	for _, name := range change.Table.Hidden {
		before, after := change.Before.Stored[name], change.After.Stored[name]
		for _, stored := range []string{before, after} {
			if stored != "" {
				h.values[hashPair(strings.ToLower(name), stored[1:])] = true
			}
		}
		if after != before && len(after[min(1, len(after)):]) >= minLength && !change.Indirect {
			h.values[hashPair("", after[1:])] = true
		}
	}
}
