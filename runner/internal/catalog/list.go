package catalog

import (
	"cmp"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/twin"
)

// Summary is what a listing says of a tool.
type Summary struct {
	ID          string
	Label       string
	Description string
	Operation   definitions.Operation // empty if the manifest is broken
	Destructive bool
	Original    string // for a twin, the tool that it loads entities for
	Runnable    bool   // a caller that cannot pass entities can run it
	Instead     string // the tool that takes its entities by type and ID
	Unmet       string // what keeps it from running here: a requirement, or a definition error
	Allowed     bool   // the account holds its permission
}

// Document returns the summary as `toolctl list --json` prints it.
func (s Summary) Document() jsonvalue.Object {
	var requirements, document jsonvalue.Object
	requirements.Add("met", s.Unmet == "")
	requirements.Add("message", jsonvalue.NullIfEmpty(s.Unmet))
	document.Add("id", s.ID)
	document.Add("label", s.Label)
	document.Add("description", s.Description)
	document.Add("operation", jsonvalue.NullIfEmpty(string(s.Operation)))
	document.Add("destructive", s.Destructive)
	document.Add("provider", definitions.Provider(s.ID))
	document.Add("requirements", requirements)
	document.Add("runnable", s.Runnable)
	document.Add("instead", jsonvalue.NullIfEmpty(s.Instead))
	document.Add("allowed", s.Allowed)
	return document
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
