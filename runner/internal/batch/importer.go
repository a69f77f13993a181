package batch

import (
	"errors"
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

// Importer is what an import remembers from line to line: which entities they were for, and which lines came before their parent.
type Importer[L any] struct {
	ImportCounts
	lineOf    map[uint64]int // by the hash of an entity's ID
	postponed []L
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

// Has reports whether a line was for the entity of that ID.
func (im *Importer[L]) Has(id string) bool {
	_, has := im.lineOf[source.Hash(id)]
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

// RunPostponed runs those lines again, each as soon as its parent is there, and passes them to report. Run returns the line's entity.
func (im *Importer[L]) RunPostponed(run func(L) (*definitions.Entity, error), report func(L)) {
	queue, waiting := im.postponed, map[string][]L{}
	keys := map[string][]string{} // the fields by which parents are named
	nameOf := func(fields []string, values map[string]any) string {
		texts := slices.Clone(fields)
		for _, field := range fields {
			texts = append(texts, jsonvalue.AsText(values[field]))
		}
		return source.JoinKey(texts)
	}
	for made := true; made; { // a second round is for a reference that is spelt otherwise than its target
		made = false
		for ; len(queue) > 0; queue = queue[1:] {
			entity, err := run(queue[0])
			if parent := missingParent(err); parent != nil {
				fields := slices.Sorted(maps.Keys(parent))
				name := nameOf(fields, parent)
				keys[source.JoinKey(fields)], waiting[name] = fields, append(waiting[name], queue[0])
				continue
			}
			if report(queue[0]); err != nil {
				continue
			}
			made = true
			for _, key := range slices.Sorted(maps.Keys(keys)) {
				name := nameOf(keys[key], entity.Fields)
				queue = append(queue, waiting[name]...)
				delete(waiting, name)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(waiting)) {
			queue = append(queue, waiting[name]...)
		}
		clear(waiting)
	}
	for _, line := range queue {
		report(line)
	}
	im.postponed = nil
}
