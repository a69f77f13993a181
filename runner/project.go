package runner

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"toolctl/definitions"
	"toolctl/loaders"
	"toolctl/runner/handler"
	"toolctl/runner/internal/catalog"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/function"
	"toolctl/runner/internal/handles"
	"toolctl/runner/internal/job"
	"toolctl/runner/internal/lint"
)

// Project is a folder of tools and entity types, ready to run. It is safe for concurrent use.
type Project struct {
	catalog  *catalog.Catalog
	handles  *handles.Manager
	warnings definitions.Errors
}

// Options replace settings of the project's toolctl.yaml, where they are not zero.
type Options struct {
	Store     string // a path or URL, as in the file
	HandleTTL time.Duration
	Timeout   *time.Duration // for tools that set none; 0 for no limit
	// LockTimeout is how long a write or a preview waits for a lock; 0 for ever.
	LockTimeout *time.Duration
	// Environment names one of the project's environments. Default: the one in TOOLCTL_ENV, or else in the file.
	Environment string
}

// FindRoot returns the nearest folder at or above the working one that has a toolctl.yaml, or "".
func FindRoot() string {
	dir, err := os.Getwd()
	if err != nil {
		return ""
	}
	return definitions.FindRoot(dir)
}

// Open reads the settings of the project at root, and connects to nothing. With "" for a root there are the
// built-in tools and no entity types. The error is a *Refusal.
func Open(root string, options Options) (*Project, error) {
	p, mistakes, err := open(root, options)
	if err := cmp.Or(err, refuse(mistakes.Err())); err != nil {
		return nil, err
	}
	return p, nil
}

// open returns a project even if its settings have mistakes.
func open(root string, options Options) (p *Project, mistakes definitions.Errors, err error) {
	if root != "" {
		if root, err = filepath.Abs(root); err != nil {
			return nil, nil, Refuse(InvalidOption, "The project's folder cannot be found: %w.", err)
		}
	}
	files, err := definitions.ReadProject(root)
	if files == nil {
		return nil, nil, Refuse(InvalidOption, "%w", err)
	}
	mistakes = definitions.Mistakes(err)
	warnings, err := files.UseEnvironment(options.Environment)
	if err != nil && mistakes == nil && !is[*definitions.Error](err) {
		return nil, nil, Refuse(InvalidOption, "%w", err)
	}
	settings := files.Settings
	settings.Store = cmp.Or(options.Store, settings.Store)
	settings.Timeout = *cmp.Or(options.Timeout, &settings.Timeout)
	settings.LockTimeout = cmp.Or(options.LockTimeout, settings.LockTimeout)
	registry := entities.NewRegistry(files, loaders.New(files))
	p = &Project{
		catalog:  &catalog.Catalog{Files: files, Registry: registry},
		handles:  &handles.Manager{Registry: registry, TTL: cmp.Or(options.HandleTTL, settings.HandleTTL)},
		warnings: warnings,
	}
	return p, slices.Concat(mistakes, definitions.Mistakes(err), registry.Sources.Check()), nil
}

// Root returns the project's folder, or "" outside any project.
func (p *Project) Root() string { return p.catalog.Files.Root }

// Environment returns the environment in use. Its name is empty if there is none.
func (p *Project) Environment() definitions.Environment { return p.catalog.Files.Settings.Environment }

// Warnings returns what Open passed over, such as an environment's dotenv file that is missing.
func (p *Project) Warnings() definitions.Errors { return p.warnings }

// AgentTools returns the patterns of the `mcp.tools` setting, or nil if it is not set.
func (p *Project) AgentTools() []string { return p.catalog.Files.Settings.AgentTools }

// AgentApproval returns the `mcp.approve` setting, which a protected environment raises to ApproveModifying.
func (p *Project) AgentApproval() definitions.Approval {
	if p.Environment().Protected {
		return definitions.ApproveModifying
	}
	return p.catalog.Files.Settings.Approve
}

// AgentMaxResult returns the `mcp.max_result` setting, in bytes.
func (p *Project) AgentMaxResult() int { return p.catalog.Files.Settings.MaxResult }

// Close closes the connections that calls have opened.
func (p *Project) Close() error { return p.catalog.Registry.Sources.Close() }

func noProject() *Refusal {
	return Refuse(InvalidOption, "This folder is in no project. Make one with `toolctl init`, or name one with --project.")
}

// Function is a tool whose handler is Go code.
type Function struct {
	ID string
	// Manifest declares the tool in YAML, as a file under tools/ would, but with no `run`.
	Manifest string
	// Run returns the outputs, as any Go values that have a JSON form, and *definitions.Entity values. An error
	// is a runtime failure unless it comes from handler.Fail. Run may be called concurrently, and should return
	// when ctx ends.
	Run func(ctx context.Context, call *handler.Call) (map[string]any, error)
}

// Register adds a tool to the project. As with a file, a mistake in its manifest is an error of whatever uses it.
func (p *Project) Register(f Function) error {
	switch {
	case !definitions.IsToolID(f.ID):
		return fmt.Errorf("'%s' cannot be the ID of a tool: each part %s.", f.ID, definitions.IDRule)
	case definitions.Provider(f.ID) == definitions.BuiltinProvider:
		return fmt.Errorf("'%s' cannot be the ID of a tool: its provider is reserved for the built-in tools.", f.ID)
	case f.Run == nil:
		return fmt.Errorf("The tool '%s' has no Run.", f.ID)
	}
	if !p.catalog.Register(f.ID, &job.GoTool{Manifest: f.Manifest, Handler: function.Func(f.Run).Handler()}) {
		return fmt.Errorf("The tool '%s' is registered already.", f.ID)
	}
	return nil
}

// Findings are what Lint found, in file order.
type Findings struct {
	Errors, Warnings definitions.Errors
}

// LintOptions are the choices of Lint.
type LintOptions struct {
	// Connect also opens each source, checks each entity type against it, and has the database parse each statement.
	Connect     bool
	Functions   []Function
	Environment string // as in Options
}

// Lint reads every definition of the project at root with the checks that a run makes. It runs nothing and opens
// no network connection. The error is a *Refusal, for a folder that is no project.
func Lint(ctx context.Context, root string, options LintOptions) (Findings, error) {
	if root == "" {
		return Findings{}, noProject()
	}
	p, inSettings, err := open(root, Options{Environment: options.Environment})
	if err != nil {
		return Findings{}, err
	}
	defer func() { _ = p.Close() }()
	for _, function := range options.Functions {
		if err := p.Register(function); err != nil {
			return Findings{}, Refuse(InvalidDefinition, "%w", err)
		}
	}
	mistakes, warnings := lint.Run(ctx, p.catalog, options.Connect)
	return Findings{Errors: definitions.Mistakes(append(inSettings, mistakes...).Err()), Warnings: definitions.Mistakes(append(warnings, p.warnings...).Err())}, nil
}
