package catalog

import (
	"cmp"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/twin"
)

// Summary converts to runner.Summary, where its fields are explained.
type Summary struct {
	ID, Label, Description string
	Operation              definitions.Operation
	Destructive            bool
	Original               string
	Runnable               bool
	Instead, Unmet         string
	Allowed                bool
}

// entry is the part of a Summary that depends on the project's files alone.
type entry struct {
	Summary
	Permission entities.Permission
	Requires   definitions.Requirements
}

// List returns the tools whose ID starts with prefix, twins and broken manifests among them, sorted by ID.
func (c *Catalog) List(access entities.Access, prefix string) []Summary {
	ids := c.goToolIDs(originalPrefix(prefix))
	records := make([]record, len(ids))
	inParallel(len(ids), func(i int) { records[i] = c.record(ids[i]) })
	records = append(records, c.manifestRecords(originalPrefix(prefix))...)

	searches := map[string]error{}
	summaries := make([]Summary, 0, len(records))
	for _, r := range records {
		for _, e := range r.Entries {
			if strings.HasPrefix(e.ID, prefix) {
				summaries = append(summaries, c.summary(e, access, searches))
			}
		}
	}
	slices.SortFunc(summaries, func(a, b Summary) int { return cmp.Compare(a.ID, b.ID) })
	return slices.CompactFunc(summaries, func(a, b Summary) bool { return a.ID == b.ID })
}

// originalPrefix shortens a prefix that may reach into a twin's suffix, so that it covers the original.
func originalPrefix(prefix string) string {
	for length := len(twin.Suffix); length > 0; length-- {
		if shorter, found := strings.CutSuffix(prefix, twin.Suffix[:length]); found {
			return shorter
		}
	}
	return prefix
}

// record describes a declared tool and its twin.
func (c *Catalog) record(id string) record {
	tool, err := c.newResolver().declared(id)
	switch {
	case tool == nil:
		return record{ID: id, Linked: true}
	case err != nil:
		broken := Summary{ID: id, Label: tool.Label, Description: tool.Description, Unmet: err.Error()}
		return record{ID: id, Linked: true, Entries: []entry{{Summary: broken, Permission: tool.Permission}}}
	}
	r := record{ID: id, Linked: tool.Steps != nil || tool.TakesEntities()}
	for _, t := range c.withTwin(tool) {
		r.Entries = append(r.Entries, t.entry())
	}
	return r
}

func (t *Tool) entry() entry {
	e := entry{Permission: t.Permission, Requires: t.Requires, Summary: Summary{
		ID: t.ID, Label: t.Label, Description: t.Description, Operation: t.Operation, Destructive: t.Destructive,
		Runnable: !t.NeedsEntity(), Instead: t.InsteadID(),
	}}
	if t.IsTwin() {
		e.Original = t.Original.ID
	}
	return e
}

// Summary describes the tool as one account sees it.
func (t *Tool) Summary(access entities.Access) Summary {
	return t.catalog.summary(t.entry(), access, map[string]error{})
}

func (c *Catalog) summary(e entry, access entities.Access, searches map[string]error) Summary {
	e.Allowed = e.Permission.CheckAny(access) == nil
	e.Unmet = cmp.Or(e.Unmet, c.unmet(e.Requires, searches))
	return e.Summary
}
