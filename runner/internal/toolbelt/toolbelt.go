// Package toolbelt holds the built-in tools. Each is declared in manifests/, as a project's tools are.
package toolbelt

import (
	"context"
	"embed"
	"strings"

	"toolctl/definitions"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/job"
	"toolctl/runner/internal/undo"
)

//go:embed manifests
var manifests embed.FS

const prefix = definitions.BuiltinProvider + ":"

// The inputs that mean the same in every built-in tool that has them.
const (
	EntityInput = "entity"
	TypeInput   = "entity_type_id"
	IDInput     = "entity_id"
	BundleInput = "bundle"
	FieldsInput = "fields"
)

// UpsertID is the tool that an import calls for each line.
const UpsertID = prefix + "entity_upsert"

// CreateID is the only one that writes and never overwrites.
const CreateID = prefix + "entity_create"

// WritesLoaded reports whether a built-in tool takes an entity that was loaded earlier, and fails if that has changed.
func WritesLoaded(id string) bool { return id == prefix+"entity_delete" || id == prefix+"entity_save" }

type builtin struct {
	verb     entities.Verb // empty if the tool takes no entity type
	also     []entities.Verb
	onSource entities.Verb // empty unless it takes SQL
	prepare  func(context.Context, *call) (work, error)
	writes   bool
	unsaved  bool // it takes an entity that may be new
}

// work is what remains of a call once it has been checked.
type work func(context.Context) (job.Reply, error)

func builtins() map[string]builtin {
	return map[string]builtin{
		"entity_type_list":               {prepare: listTypes},
		"entity_field_value_definitions": {verb: entities.View, prepare: describeFields},
		"entity_list":                    {verb: entities.View, prepare: list},
		"entity_load_by_id":              {verb: entities.View, prepare: loadByID},
		"entity_load_by_property":        {verb: entities.View, prepare: loadByProperty},
		"entity_field_values":            {verb: entities.View, prepare: readValues},
		"entity_stub":                    {verb: entities.Create, prepare: stub},
		"field_set_value":                {verb: entities.Update, prepare: setField, unsaved: true},
		"entity_save":                    {verb: entities.Update, prepare: save, unsaved: true, writes: true},
		"entity_create":                  {verb: entities.Create, prepare: create, writes: true},
		"entity_update":                  {verb: entities.Update, prepare: update, writes: true},
		"entity_delete":                  {verb: entities.Delete, prepare: remove, writes: true},
		"entity_aggregate":               {verb: entities.View, prepare: aggregate},
		"entity_upsert":                  {verb: entities.Update, also: []entities.Verb{entities.Create}, prepare: upsert, writes: true},
		"entity_update_many":             {verb: entities.Update, also: []entities.Verb{entities.View}, prepare: updateMany, writes: true},
		"entity_delete_many":             {verb: entities.Delete, also: []entities.Verb{entities.View}, prepare: deleteMany, writes: true},
		"history_list":                   {prepare: listRuns},
		"history_undo":                   {},
		"transaction":                    {},
		"sql_query":                      {onSource: entities.Query, prepare: sqlQuery},
		"sql_execute":                    {onSource: entities.Execute, prepare: sqlExecute, writes: true},
	}
}

// IDs returns the ID of every built-in tool but the twins, in no particular order.
func IDs() (ids []string) {
	for name := range builtins() {
		ids = append(ids, prefix+name)
	}
	return ids
}

// Find returns the built-in tool of that ID, or nil.
func Find(id string) *job.GoTool {
	name, isBuiltin := strings.CutPrefix(id, prefix)
	if !isBuiltin {
		return nil
	}
	manifest, err := manifests.ReadFile("manifests/" + name + ".yaml")
	if err != nil {
		return nil
	}
	b := builtins()[name]
	handler := job.Handler{Prepare: b.prepareCall, Transactional: b.writes, Permission: b.permission(), Narrow: b.narrow}
	if b.verb == entities.Create || b.verb == entities.Update {
		handler.MarkSecrets, handler.FieldsInput = b.markSecrets, FieldsInput
	}
	somePair := map[string]any{"FIELD": "VALUE"}
	switch name {
	case "entity_list":
		handler.FieldsInput = "filter"
		handler.Rows = "results"
		handler.AskForLess = "Ask for less: give a smaller `amount` and page with `offset`, name the `fields` that you need, or narrow it with `where`."
	case "entity_aggregate":
		handler.FieldsInput, handler.Rows = "filter", "results"
		handler.AskForLess = "Ask for fewer groups: leave a field out of `by`, or narrow it with `where`."
	case "entity_update_many":
		handler.Atomic, handler.InChunks, handler.Example = true, true, map[string]any{"filter": somePair, FieldsInput: somePair}
	case "entity_delete_many":
		handler.Atomic, handler.InChunks, handler.FieldsInput, handler.Example = true, true, "filter", map[string]any{"filter": somePair}
	case "sql_query":
		handler.Rows, handler.RawSQL = "rows", []string{SQLInput, ParamsInput}
		handler.AskForLess = "Select fewer columns, or add a LIMIT."
	case "sql_execute":
		handler.RawSQL = []string{SQLInput, ParamsInput}
	case "history_undo":
		handler.Prepare, handler.Atomic, handler.Alone = undo.PrepareOwn, true, true
	case "transaction": // the runner makes a tool of its calls
		handler.Atomic, handler.Alone, handler.TakesCalls = true, true, true
	case "entity_load_by_property", "history_list":
		handler.AskForLess = "Give a smaller `limit`."
	case "entity_create", "entity_update", "entity_upsert", "entity_delete":
		handler.WritesOne = true
	case "field_set_value":
		handler.Steer = steerField
	case "entity_save":
		handler.ShellCall = saveFromShell
	}
	return &job.GoTool{Manifest: string(manifest), Handler: handler}
}

func (b builtin) permission() *entities.Permission {
	return &entities.Permission{
		Verb: b.verb, Also: b.also, OrCreate: b.unsaved, EntityInput: EntityInput, TypeInput: TypeInput, SourceVerb: b.onSource, SourceInput: SourceInput,
	}
}

// prepareCall makes the checks that depend on the entity type and on stored data.
func (b builtin) prepareCall(ctx context.Context, given *job.Call) (_ *job.Prepared, err error) {
	c := &call{Call: given}
	if b.verb != "" {
		if c.entityType, err = c.Access.Open(b.permission().Subject(c.Inputs)); err != nil {
			return nil, err
		}
	}
	if err := b.permission().Check(c.Access, c.Inputs); err != nil { // which validation may have changed, or a handle supplied
		return nil, err
	}
	run, err := b.prepare(ctx, c)
	return &job.Prepared{Run: run, Write: c.single, InChunks: c.inChunks, NamesHidden: c.namesHidden}, err
}
