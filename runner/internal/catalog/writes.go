package catalog

import (
	"cmp"
	"maps"
	"slices"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/definitions/sqltext"
	"toolctl/loaders"
	"toolctl/loaders/source"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/steps"
	"toolctl/runner/internal/toolbelt"
)

// Writes is what the manifests show of where and how a tool writes. The loaders refuse what only a run can show.
type Writes struct {
	// NotAtomic and NoPreview say why the tool cannot be part of a transaction, or be previewed, as the end of a
	// sentence. Each is empty if nothing is known against it.
	NotAtomic, NoPreview string
	// NoUndo likewise says why its run could not be undone.
	NoUndo string
	// OnlyMaintains says that all of its SQL is such as VACUUM.
	OnlyMaintains bool

	// WritesLoaded has the type of each entity that a step deletes or saves, or "" where the manifest does not show it.
	WritesLoaded []string

	database *database // the one that it writes to
	queried  string    // a source on which it runs a query, whose functions may write
	at       definitions.Position
}

// database is a source, or for "" the store.
type database string

func (d database) String() string {
	if d == "" {
		return "the store"
	}
	return "the source '" + string(d) + "'"
}

// MayWriteLoaded reports whether a step may delete or save entities of a type, in the tool's one transaction.
func (w Writes) MayWriteLoaded(t *entities.Type) bool {
	return w.database != nil && *w.database == database(t.Source) && (slices.Contains(w.WritesLoaded, t.ID) || slices.Contains(w.WritesLoaded, ""))
}

// Home returns the database for the tool's transaction, or nil if that is not known.
func (w Writes) Home(sources *loaders.Sources) *loaders.Database {
	if w.database != nil {
		return sources.Database(string(*w.database))
	} else if w.queried != "" {
		return sources.Database(w.queried)
	}
	return nil
}

// Writes takes the inputs that are known, of which the built-in tools need their entity type or their SQL.
func (t *Tool) Writes(inputs map[string]any) Writes {
	if t.Handler.RawSQL != nil && t.Steps == nil {
		return t.scriptWrites(inputs)
	} else if !t.IsEntityTool() || !t.Operation.Modifies() {
		return t.writes()
	}
	_, entityType, _ := t.Permission.Subject(inputs)
	switch found, err := t.catalog.Registry.Type(entityType); {
	case err != nil || found.IsConfig():
		return Writes{}
	case found.Resource != "":
		return notAtomic("a write to Drupal cannot be rolled back")
	default:
		return Writes{database: new(database(found.Source))}
	}
}

func notAtomic(reason string) Writes {
	return Writes{NotAtomic: reason, NoPreview: reason, NoUndo: reason}
}

func (t *Tool) findWrites() (w Writes) {
	switch {
	case !t.Operation.Modifies():
		return Writes{NoPreview: t.whyOutlivesRollback()}
	case t.Handler.Atomic:
		return w
	case t.Steps != nil:
		w = t.stepWrites()
	case t.Query != nil:
		w = t.statementWrites()
	case t.Program != nil:
		w = notAtomic("'" + t.ID + "' runs a program, whose changes cannot be rolled back")
	default:
		w = notAtomic("'" + t.ID + "' runs a Go function, whose changes cannot be rolled back")
	}
	if t.NoPreview && t.Operation == definitions.Trigger {
		w.NoPreview = cmp.Or(w.NoPreview, "'"+t.ID+"' is a trigger, and its manifest does not say `preview: true`")
	} else if t.NoPreview {
		w.NoPreview = cmp.Or(w.NoPreview, "the manifest of '"+t.ID+"' says `preview: false`")
	}
	return w
}

// whyOutlivesRollback finds SQL with such effects in the tool or its steps. Even a tool that only reads can have them.
func (t *Tool) whyOutlivesRollback() (reason string) {
	if t.Query != nil && !t.PreviewDeclared {
		kind, _ := t.catalog.Registry.Sources.Kind(t.Query.Source)
		if reason := lastingEffect(t.Query.Text, kind); reason != "" {
			return reason + ". If it is harmless here, say `preview: true` in the manifest of '" + t.ID + "'"
		}
	} else if t.Steps != nil {
		for _, step := range t.Steps.Calls {
			reason = cmp.Or(reason, t.Callee(step).whyOutlivesRollback())
		}
	}
	return reason
}

func lastingEffect(text string, kind definitions.Kind) string {
	if effect := sqltext.LastingEffect(text, kind); effect != "" {
		return "what " + effect + " does outlives a rollback"
	}
	return ""
}

// whyNoUndo is for a statement that does more than write rows.
func whyNoUndo(text string, kind definitions.Kind) string {
	if sqltext.WhyNoPreview(text, kind) == "" {
		return ""
	}
	return source.StatementGap(sqltext.FirstKeyword(text, kind))
}

// scriptWrites is for a tool that takes its SQL as an input, whose mistakes are left to its handler.
func (t *Tool) scriptWrites(inputs map[string]any) (w Writes) {
	script, _ := toolbelt.ReadScript(t.catalog.Registry, inputs)
	if script.Source != "" && t.Operation.Modifies() {
		w.database = new(database(script.Source))
	}
	w.OnlyMaintains = !slices.ContainsFunc(script.Statements, func(s sqltext.Statement) bool { return !sqltext.OnlyMaintains(s.Text, script.Kind) }) && script.Statements != nil
	for _, statement := range script.Statements {
		text, kind := statement.Text, script.Kind
		if t.Operation.Modifies() {
			w.NotAtomic, w.NoUndo = cmp.Or(w.NotAtomic, sqltext.WhyNotAtomic(text, kind)), cmp.Or(w.NoUndo, whyNoUndo(text, kind))
			w.NoPreview = cmp.Or(w.NoPreview, sqltext.WhyNoPreview(text, kind))
		}
		w.NoPreview = cmp.Or(w.NoPreview, lastingEffect(text, kind))
	}
	return w
}

// statementWrites judges NotAtomic by the settings' own text, so that no variable makes or mends a definition error.
func (t *Tool) statementWrites() Writes {
	query := t.Query
	kind, _ := t.catalog.Registry.Sources.Kind(query.Source)
	w := Writes{
		NotAtomic: sqltext.WhyNotAtomic(query.Text, definitions.KindOf(t.catalog.Files.Settings.Sources[query.Source].URL)),
		NoPreview: cmp.Or(sqltext.WhyNoPreview(query.Text, kind), t.whyOutlivesRollback()),
		NoUndo:    whyNoUndo(query.Text, kind), OnlyMaintains: sqltext.OnlyMaintains(query.Text, kind),
	}
	if sqltext.OnlyReads(query.Text, kind) {
		w.queried = query.Source
	} else {
		w.database = new(database(query.Source))
	}
	return w
}

func (t *Tool) stepWrites() (all Writes) {
	entityTypes := map[string]string{} // by the name of a step, the type that it works on
	for _, step := range t.Steps.Calls {
		entityTypes[step.Name] = stepEntityType(step, entityTypes)
		known := map[string]any{}
		maps.Copy(known, steps.KnownInputs(step, nil))
		known[toolbelt.TypeInput] = entityTypes[step.Name]
		w := t.Callee(step).Writes(known)
		if w.NotAtomic == "" && w.database != nil && all.database != nil && *w.database != *all.database {
			w = notAtomic("'" + t.ID + "' writes to both " + all.database.String() + " and " + w.database.String())
		}
		all.WritesLoaded = append(all.WritesLoaded, w.WritesLoaded...)
		if toolbelt.WritesLoaded(step.Tool) {
			all.WritesLoaded = append(all.WritesLoaded, entityTypes[step.Name])
		}
		if all.NotAtomic == "" {
			all.NotAtomic, all.at = w.NotAtomic, step.At
		}
		if all.queried == "" || w.queried != "" && w.queried == t.Steps.Source {
			all.queried = w.queried
		}
		all.NoUndo = cmp.Or(all.NoUndo, w.NoUndo)
		all.NoPreview, all.database = cmp.Or(all.NoPreview, w.NoPreview), cmp.Or(all.database, w.database)
	}
	return all
}

// stepEntityType returns the type that a step gives a built-in tool, if the manifest shows it.
func stepEntityType(step definitions.Step, earlier map[string]string) string {
	entity := step.With.Members[toolbelt.EntityInput].Template.Alone()
	switch {
	case definitions.Provider(step.Tool) != definitions.BuiltinProvider:
		return ""
	case entity == nil:
		return jsonvalue.AsText(step.With.Members[toolbelt.TypeInput].Literal)
	case entity.Value.EntityType == "" && entity.Path[0] == "steps" && len(entity.Path) > 1:
		return earlier[entity.Path[1]]
	}
	return entity.Value.EntityType
}

// AllVolatile returns the fields that the manifest, or that of any step, calls volatile.
func (t *Tool) AllVolatile() []string {
	fields := t.Original.Volatile
	if t.Steps != nil {
		for _, step := range t.Steps.Calls {
			fields = slices.Concat(fields, t.Callee(step).AllVolatile())
		}
	}
	return fields
}

func (t *Tool) checkAtomic() definitions.Errors {
	w := t.writes()
	if w.NotAtomic == "" {
		return nil
	}
	return definitions.Errors{w.at.Errorf("This step cannot be part of an atomic tool: %s. "+
		"Move it to a tool that is not atomic, and call this one from there.", w.NotAtomic)}
}
