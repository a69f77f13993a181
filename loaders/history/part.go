package history

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/source"
)

// The size at which a part is full.
const (
	changesPerPart = 1000
	bytesPerPart   = 1 << 20
)

// Part is changes that follow one another in a run. They share a row of the store, which is far quicker than one each.
type Part struct {
	Summary
	Size     int      // how many changes it has
	Changes  []byte   // a line of JSON for each, to show
	Records  []byte   // and one to reverse it
	Entities []string // see entityKey
}

// change is source.Change as it is stored.
type change struct {
	Action     source.Action      `json:"action"`
	EntityType string             `json:"entity_type,omitempty"`
	ID         string             `json:"id,omitempty"`
	Redacted   bool               `json:"-"`
	Label      string             `json:"label,omitempty"`
	Before     definitions.Object `json:"before,omitzero"`
	After      definitions.Object `json:"after,omitzero"`
	Source     string             `json:"source,omitempty"`
	Statement  string             `json:"statement,omitempty"`
	Affected   int64              `json:"affected,omitempty"`
}

// Add appends a change. A statement has no record.
func (p *Part) Add(shown source.Change, record *source.Record) {
	p.Size++
	p.Changes = append(definitions.AppendJSON(p.Changes, change(shown)), '\n')
	if shown.Action == source.SQL {
		p.Statements++
		p.Irreversible = cmp.Or(p.Irreversible, "it wrote by an `sql` statement, whose rows are not recorded")
		return
	}
	p.count(shown.EntityType, record.Place, shown.Action, 1)
	p.Entities = append(p.Entities, entityKey(shown.EntityType, shown.ID))
	p.Irreversible = cmp.Or(p.Irreversible, record.Irreversible)
	if p.Irreversible == "" {
		p.Records = append(definitions.AppendJSON(p.Records, record), '\n')
	}
}

// IsFull reports whether it is time to save the part.
func (p *Part) IsFull() bool { return p.Size >= changesPerPart || len(p.Changes) >= bytesPerPart }

// entityKey is what an entity is indexed by. It is a digest for an ID that an index of PostgreSQL might not hold.
func entityKey(entityType, id string) string {
	const maxLength = 256
	key := entityType + ":" + id
	if len(key) > maxLength || strings.Contains(key, "\x00") {
		return fmt.Sprintf("%x", sha256.Sum256([]byte(key)))
	}
	return strings.ToValidUTF8(key, "\uFFFD")
}

func decodeLines[T any](text string) (items []T, err error) {
	for line := range strings.Lines(text) {
		var item T
		if err := json.Unmarshal([]byte(line), &item); err != nil {
			return nil, damaged(err)
		}
		items = append(items, item)
	}
	return items, nil
}

func damaged(cause error) error {
	return &source.Unavailable{Message: fmt.Sprintf("The history in the store is damaged: %v. Restore it from a backup.", cause)}
}
