package definitions

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"toolctl/definitions/suggest"

	"go.yaml.in/yaml/v4"
)

func toolKeys() []string {
	return []string{
		"label", "description", "operation", "destructive", "permission", "requires", "inputs", "outputs", "run",
		"message", "instead", "preview", "volatile", "tests",
	}
}

// toolReader reads one manifest, checking what it names against the rest of the project.
type toolReader struct {
	*reader
	project *Project
	tool    *Tool
	find    Finder // nil for a tool written in Go

	inLoop   bool        // it is reading a step that has `for_each`
	stepUses *[][]string // the path of each placeholder that names a step
}

// Tool reads the manifest of that ID, and returns fs.ErrNotExist if there is none. Along with definition errors
// it returns as much of the tool as could be read.
func (p *Project) Tool(id string, find Finder) (*Tool, error) {
	if !IsToolID(id) {
		return nil, fs.ErrNotExist
	}
	file, text, err := p.readDefinition(toolStem(id))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, err
	case err != nil:
		return newTool(id), err
	case Provider(id) == BuiltinProvider:
		return newTool(id), Position{File: file}.Errorf("The provider %s is reserved for the built-in tools. Rename the folder.", BuiltinProvider)
	}
	return p.parseTool(id, file, text, find)
}

// IsUnchanged reads a tool's manifest, and reports whether it still has the same text.
func (p *Project) IsUnchanged(t *Tool) bool {
	_, text, err := p.readDefinition(toolStem(t.ID))
	return err == nil && string(text) == t.text
}

// HasTool reports whether there is a manifest of that ID, without reading it.
func (p *Project) HasTool(id string) bool {
	return p.Root != "" && IsToolID(id) && slices.ContainsFunc([]string{".yaml", ".yml"}, func(ending string) bool {
		_, err := os.Stat(filepath.Join(p.Root, toolStem(id)+ending))
		return err == nil
	})
}

func toolStem(id string) string { return toolsFolder + "/" + strings.ReplaceAll(id, ":", "/") }

// Signature reads the manifest of a tool written in Go, which has no `run`. Errors name its ID as their file.
func (p *Project) Signature(id string, manifest []byte) (*Tool, error) {
	return p.parseTool(id, id, manifest, nil)
}

func newTool(id string) *Tool { return &Tool{ID: id, Label: id, Permissions: []string{"run " + id}} }

func (p *Project) parseTool(id, file string, text []byte, find Finder) (*Tool, error) {
	t := newTool(id)
	t.text = string(text)
	r := &toolReader{reader: newReader(file, text), project: p, tool: t, find: find, stepUses: new([][]string)}
	root := r.parse(text, maxDefinitionBytes)
	if root == nil && len(r.errs) > 0 {
		return t, r.err()
	}
	s := r.section(root, "A manifest", toolKeys())
	r.readHead(s)
	t.Inputs = s.namedValues("inputs", asInput)
	t.Outputs = s.namedValues("outputs", asOutput)
	t.Keys, t.Tests = s.positions(), s.tests(t.Inputs)
	r.checkEntityTypes(slices.Concat(t.Inputs, t.Outputs))
	if !t.TakesEntities() {
		s.forbid("is only for a tool that has an entity input", "instead")
	}
	if t.Instead = s.text("instead"); s.has("instead") && (!IsToolID(t.Instead) || t.Instead == id) {
		s.fail(s.values["instead"], "'instead' must be the ID of another tool.")
		t.Instead = ""
	}

	scope := scope{"inputs": t.Inputs.AsMap()}
	if find != nil {
		s.need("run", "{command: [echo, hello]}")
		r.readRun(s.values["run"], scope)
	} else {
		s.forbid("does not apply to a tool written in Go", "run")
	}
	scope["outputs"] = t.Outputs.AsMap()
	t.Message = r.template(s.values["message"], "'message'", scope)
	if t.Steps != nil {
		dropUnusedOutputs(t.Steps, *r.stepUses)
	}
	return t, r.err()
}

func (s section) positions() map[string]Position {
	positions := make(map[string]Position, len(s.values))
	for key, node := range s.values {
		positions[key] = s.at(node)
	}
	return positions
}

func (r *toolReader) readHead(s section) {
	t := r.tool
	t.Label = cmp.Or(s.text("label"), t.ID)
	s.need("description", "Says what the tool does.")
	if t.Description = strings.TrimSpace(s.text("description")); t.Description == "" && s.has("description") && s.values["description"].Kind == yaml.ScalarNode {
		s.fail(s.values["description"], "The description is empty. Say what the tool does.")
	}
	s.need("operation", "read")
	t.Operation = Operation(s.choice("operation", Operations()...))
	t.Destructive = s.flag("destructive", false)
	if t.Operation.Modifies() {
		s.need("destructive", "false")
	} else if t.Destructive && t.Operation != "" {
		s.fail(s.values["destructive"], "Only a tool that modifies can be destructive. Make its operation write or trigger.")
	}

	t.NoPreview = !s.flag("preview", t.Operation != Trigger)
	t.PreviewDeclared = s.has("preview") && !t.NoPreview
	t.Volatile = s.texts("volatile")
	if i := slices.IndexFunc(t.Volatile, func(name string) bool { return !IsTableField(name) }); i >= 0 {
		s.fail(s.values["volatile"], "Write each item of 'volatile' as table.field, such as session.token, not '%s'.", t.Volatile[i])
	}

	if permissions := s.texts("permission"); len(permissions) > 0 {
		t.Permissions = permissions
	}
	requires := s.section(s.values["requires"], "'requires'", []string{"commands", "env"})
	t.Requires = Requirements{Commands: requires.texts("commands"), Env: requires.texts("env")}
}

func (r *toolReader) readRun(node *yaml.Node, scope scope) {
	if node == nil {
		return
	}
	handlers := map[string][]string{"command": programKeys(), "script": programKeys(), "sql": queryKeys(), "steps": stepsKeys()}
	s, handler := r.handlerSection(node, "'run'", handlers, "timeout", "as")
	if s.has("as") {
		uid, err := r.project.Settings.FindAccount(s.text("as"))
		if r.tool.RunAs = &uid; err != nil {
			s.fail(s.values["as"], "%v", err)
		}
	}
	if s.has("timeout") {
		r.tool.Timeout = new(s.duration("timeout"))
	}
	switch handler {
	case "steps":
		r.tool.Steps = r.readSteps(s, scope)
	case "sql":
		r.tool.Query = r.readQuery(s, scope)
	case "command", "script":
		r.tool.Program = r.readProgram(s, scope)
	}
}

// handlerSection reads a map that names one of some handlers, and holds that one's keys and any shared ones. With a
// mistake in that, the handler is "".
func (r *reader) handlerSection(node *yaml.Node, what string, handlers map[string][]string, shared ...string) (s section, handler string) {
	names := slices.Sorted(maps.Keys(handlers))
	var keys []string
	for _, name := range names {
		keys = append(keys, slices.DeleteFunc(slices.Clone(handlers[name]), func(key string) bool { return slices.Contains(keys, key) })...)
	}
	s = r.section(node, what, slices.Concat(names, keys, shared))
	given := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !s.has(name) })
	if len(given) != 1 {
		if len(given) > 1 || len(s.suggested) == 0 {
			s.fail(node, "%s must hold exactly one of: %s.", what, strings.Join(names, ", "))
		}
		return s, ""
	}
	s.forbid("does not apply to "+quoted(given[0]), slices.DeleteFunc(keys, func(key string) bool { return slices.Contains(handlers[given[0]], key) })...)
	return s, given[0]
}

// checkFilled reports each required output but those named, which are all that the handler can fill.
func (r *toolReader) checkFilled(wayOut string, filled ...string) {
	for _, output := range r.tool.Outputs {
		if output.Required() && !slices.Contains(filled, output.Name) {
			r.failAt(output.At.Name, "Nothing fills the output '%s'. %s", output.Name, wayOut)
		}
	}
}

// checkEntityTypes reports entity types and bundles that the project does not have.
func (r *toolReader) checkEntityTypes(values Values) {
	for _, v := range values {
		v = v.Leaf()
		r.checkEntityTypes(v.Properties)
		if v.EntityType == "" {
			continue
		}
		t, err := r.project.entityType(v.EntityType)
		if errors.Is(err, fs.ErrNotExist) {
			r.failAt(v.At.typeName, "Unknown entity type '%s': there is no %s/%s.yaml. %s",
				v.EntityType, entitiesFolder, v.EntityType, suggest.Sentence(v.EntityType, r.project.EntityTypeIDs()))
		}
		r.errs = append(r.errs, Mistakes(err)...)
		if err != nil || t.Resource != "" {
			continue // only a Drupal site knows its bundles
		}
		for _, bundle := range v.Bundles {
			if !slices.Contains(t.bundleIDs(), bundle) {
				r.failAt(v.At.bundles, "The type %s has no bundle '%s'. %s", t.ID, bundle, suggest.Sentence(bundle, t.bundleIDs()))
			}
		}
	}
}
