// Package lint checks every definition of a project. It runs nothing, and opens a network connection only if asked to.
package lint

import (
	"cmp"
	"context"
	"regexp"
	"slices"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/definitions/suggest"
	"toolctl/runner/internal/account"
	"toolctl/runner/internal/catalog"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/query"
	"toolctl/runner/internal/twin"
	"toolctl/validation"
)

type linter struct {
	*catalog.Catalog
	admin            entities.Access
	connect          bool
	usable           map[string]bool // by the name of each source that has been tried
	timedOut         bool
	errors, warnings definitions.Errors
}

// Run returns what it finds, in no particular order.
func Run(ctx context.Context, tools *catalog.Catalog, connect bool) (errors, warnings definitions.Errors) {
	l := linter{
		Catalog: tools, connect: connect, usable: map[string]bool{},
		admin: entities.Access{Registry: tools.Registry, Account: &account.Account{UID: account.Admin}, Offline: true},
	}
	for _, environment := range l.Files.Settings.Environments {
		l.errors = append(l.errors, environment.Mistakes...)
	}
	l.openSources(ctx)
	typeIDs := l.Files.EntityTypeIDs()
	for _, file := range l.Files.EntityTypeFiles() {
		if slices.Contains(typeIDs, file.ID) {
			l.checkEntityType(ctx, file.ID)
		} else {
			l.errors = append(l.errors, misnamed(file, "no entity type"))
		}
	}
	for _, id := range l.RegisteredIDs() {
		l.checkTool(ctx, id)
	}
	for _, file := range l.Files.ToolFiles("") {
		switch {
		case !definitions.IsToolID(file.ID):
			l.warnings = append(l.warnings, misnamed(file, "no tool"))
		case definitions.Provider(file.ID) == definitions.BuiltinProvider: // a built-in tool would hide it
			_, err := l.Files.Tool(file.ID, nil)
			l.errors = append(l.errors, definitions.Mistakes(err)...)
		default:
			l.checkTool(ctx, file.ID)
		}
	}
	return l.errors, l.warnings
}

func misnamed(file definitions.File, what string) *definitions.Error {
	return definitions.Position{File: file.Path}.Errorf("The file declares %s, as its name is no ID. An ID %s.", what, definitions.IDRule)
}

func (l *linter) warn(at definitions.Position, format string, args ...any) {
	l.warnings = append(l.warnings, at.Errorf(format, args...))
}

// checkEntityType also holds a type to its files, or to a source that is open.
func (l *linter) checkEntityType(ctx context.Context, id string) {
	t, err := l.Registry.Type(id)
	if err == nil && t.Source != "" {
		l.checkAgainstSource(ctx, t)
	}
	l.errors = append(l.errors, definitions.Mistakes(err)...)
	if err != nil || !t.IsConfig() || t.Hidden == nil {
		return
	}
	unhidden := *t.EntityType
	unhidden.Hidden = nil
	fields, _ := l.Registry.Sources.Repository(&unhidden).Fields(ctx, "")
	for _, name := range t.Hidden {
		if !fields.Open && fields.Values.Get(name) == nil {
			l.warn(t.Keys["hidden"], "No file has the top-level key '%s', so it hides nothing. %s", name, suggest.Sentence(name, fields.Values.Names()))
		}
	}
}

func (l *linter) checkTool(ctx context.Context, id string) {
	t, err := l.Tool(id)
	if t != nil {
		l.checkTests(ctx, t)
	}
	if err != nil {
		l.errors = append(l.errors, definitions.Mistakes(err)...)
		return
	}
	file := t.Keys["description"].File
	l.checkNames(t, file)
	t.Inputs.Contains(func(v *definitions.Value) bool {
		if v.Default != nil && regexp.MustCompile(`\$\{\w+(:-[^}]*)?\}`).MatchString(jsonvalue.Encode(v.Default)) {
			l.warn(v.At.Default, "The default of '%s' is taken as it is written: a variable in it is not filled in. "+
				"Make the input optional, and read the variable in the tool.", v.Name)
		}
		return false
	})
	slices.Concat(t.Inputs, t.Outputs).Contains(func(v *definitions.Value) bool {
		if piece := validation.Unportable(v.Pattern); piece != "" {
			l.warn(v.At.Name, "The pattern of '%s' holds %s, which validators in other languages may not read.", v.Name, piece)
		}
		return false
	})
	for _, permission := range t.Permissions {
		if settings := l.Files.Settings; settings.HasAccounts && !settings.Grants(permission) {
			l.warn(cmp.Or(t.Keys["permission"], definitions.Position{File: file}), "No role grants the permission '%s', so only uid 1 can run the tool.", permission)
		}
	}
	l.checkHandler(ctx, t, l.connect)
}

// checkNames warns of names for which some clients and model APIs refuse every tool of the server.
func (l *linter) checkNames(t *catalog.Tool, file string) {
	const maxLength = 64
	name, inputs := catalog.FunctionName(t.ID), t.Inputs
	if t.HasTwin() {
		name = catalog.FunctionName(t.InsteadID())
		inputs, _ = twin.Inputs(t.Inputs)
	}
	if len(name) > maxLength {
		l.warn(definitions.Position{File: file}, "The MCP name %s is too long for clients, many of which allow %d characters. Shorten the tool's path.", name, maxLength)
	}
	for _, v := range inputs {
		if len(v.Name) > maxLength {
			l.warn(v.At.Name, "The input name %s is too long for some model APIs, which allow %d characters. Shorten it.", v.Name, maxLength)
		}
	}
}

// checkHandler has the database parse a statement only if asked to.
func (l *linter) checkHandler(ctx context.Context, t *catalog.Tool, parse bool) {
	if t.Program != nil {
		l.checkArguments(t.Program)
	}
	if t.Query != nil {
		for _, name := range t.Query.ParametersInBlock(t.Inputs) {
			l.warn(t.Query.At, "PostgreSQL takes no parameters in a DO block, so :%s is not filled in. Write plain statements as steps, or call a function.", name)
		}
	}
	if t.Query != nil && parse {
		l.checkSource(ctx, t.Query.Source, t.Query.At, func(ctx context.Context) error { return query.Parse(ctx, l.Registry.Sources, t.Tool) })
	}
	if t.Steps == nil {
		return
	}
	for _, step := range t.Steps.Calls {
		callee := t.Callee(step)
		if step.Inline == nil {
			l.checkStep(ctx, step, callee)
		} else {
			l.checkHandler(ctx, callee, parse)
		}
		parse = parse && callee.Writes(nil).NoPreview == "" // after a change of schema, later statements may well not parse yet
	}
}

func (l *linter) checkArguments(program *definitions.Program) {
	for _, group := range program.Arguments {
		for _, p := range slices.Concat(group.Arguments...).Placeholders() {
			if p.Value.Contains((*definitions.Value).IsSecret) {
				l.warn(p.At, "The secret %s is in an argument, where other users of the machine can see it. Pass it through 'env' or `stdin: json`.", p)
			}
		}
	}
}
