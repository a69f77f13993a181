package batch

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
	"toolctl/runner/handler"
)

// ImportCounts say what an import did, or would do, with the rows of its file and of its table.
type ImportCounts struct {
	Created, Updated, Unchanged, Deleted int
}

func (c ImportCounts) String() string {
	text := fmt.Sprintf("%d created, %d updated, %d unchanged", c.Created, c.Updated, c.Unchanged)
	if c.Deleted > 0 {
		text += fmt.Sprintf(", %d deleted", c.Deleted)
	}
	return text
}

// Importer is what an import remembers from line to line: which entities they were for, and which lines came before their parent.
type Importer[L any] struct {
	ImportCounts
	lineOf    map[uint64]int      // by the hash of an entity's ID
	postponed []L                 // to be run again
	waiting   map[string][]L      // by its name, those that wait for a parent
	keys      map[string][]string // the fields by which parents are named
	made      bool                // some line has succeeded since all that waited were last tried
}

// Note counts a line that has succeeded. It fails if an earlier one was for the same entity.
func (im *Importer[L]) Note(line int, entity *definitions.Entity, action string) error {
	if im.lineOf == nil {
		im.lineOf = map[uint64]int{}
	}
	hash := source.Hash(entity.ID)
	if other, taken := im.lineOf[hash]; taken {
		return handler.Fail(handler.Input, "Lines %d and %d are both for %s %s. Keep one of them.", min(other, line), max(other, line), entity.Type, entity.ID)
	}
	im.lineOf[hash] = line
	switch action {
	case "created":
		im.Created++
	case "updated":
		im.Updated++
	default:
		im.Unchanged++
	}
	return nil
}

// Has reports whether a line was for the entity.
func (im *Importer[L]) Has(entity *definitions.Entity) bool {
	_, has := im.lineOf[source.Hash(entity.ID)]
	return has
}

// Postpone keeps a line that has failed only for want of its parent, and reports whether it is one.
func (im *Importer[L]) Postpone(line L, err error) bool {
	if missingParent(err) == nil {
		return false
	}
	im.postponed = append(im.postponed, line)
	return true
}

func missingParent(err error) map[string]any {
	if rejected, ok := errors.AsType[*source.Rejected](err); ok {
		return rejected.MissingParent
	}
	return nil
}

// RunPostponed runs those lines again, each as soon as its parent is there, and passes them to report. Run returns the line's
// entity. It stops once it has reported so many, and says whether any are left.
func (im *Importer[L]) RunPostponed(most int, run func(L) (*definitions.Entity, error), report func(L)) (more bool) {
	if im.waiting == nil {
		im.waiting, im.keys = map[string][]L{}, map[string][]string{}
	}
	nameOf := func(fields []string, values map[string]any) string {
		texts := slices.Clone(fields)
		for _, field := range fields {
			texts = append(texts, jsonvalue.AsText(values[field]))
		}
		return source.JoinKey(texts)
	}
	for len(im.postponed) > 0 && most > 0 {
		line := im.postponed[0]
		im.postponed = im.postponed[1:]
		entity, err := run(line)
		if parent := missingParent(err); parent != nil {
			fields := slices.Sorted(maps.Keys(parent))
			name := nameOf(fields, parent)
			im.keys[source.JoinKey(fields)], im.waiting[name] = fields, append(im.waiting[name], line)
		} else if report(line); err == nil {
			im.made, most = true, most-1
			for _, key := range slices.Sorted(maps.Keys(im.keys)) {
				im.wake(nameOf(im.keys[key], entity.Fields))
			}
		}
		if len(im.postponed) == 0 {
			im.wake(slices.Sorted(maps.Keys(im.waiting))...)
			if !im.made { // or else they get another round, for a reference that is spelt otherwise than its target
				for _, line := range im.postponed {
					report(line)
				}
				im.postponed = nil
			}
			im.made = false
		}
	}
	return len(im.postponed) > 0
}

func (im *Importer[L]) wake(parents ...string) {
	for _, name := range parents {
		im.postponed = append(im.postponed, im.waiting[name]...)
		delete(im.waiting, name)
	}
}
