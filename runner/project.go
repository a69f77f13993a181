// Package runner finds, checks and runs a project's tools. Every caller, from the shell to a Go program, goes
// through the same Run, and differs only in the Invoker that it passes.
package runner

import (
	"cmp"
	"os"
	"path/filepath"
	"sync"
	"time"

	"toolctl/definitions"
	"toolctl/loaders"
	"toolctl/runner/internal/entities"
)

// Project is a folder of tools and entity types, ready to run. It is safe for concurrent use.
type Project struct {
	files    *definitions.Project
	settings *definitions.Settings
	sources  *loaders.Sources
	registry *entities.Registry

	functions   sync.Map // ID to *Function
	busyHandles sync.Map // handle to the channel that closes when its call ends
}

// Options replace settings of the project's toolctl.yaml, where they are not zero.
type Options struct {
	Store     string // a path or URL, as in the file
	HandleTTL time.Duration
	Timeout   *time.Duration // for tools that set none; 0 for no limit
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
	files, err := readProject(root)
	if err != nil {
		return nil, err
	}
	p := newProject(files, options)
	if err := p.sources.Check().Err(); err != nil {
		return nil, Refuse(InvalidDefinition, "%w", err)
	}
	return p, nil
}

// readProject returns what it could read of a project along with any definition errors.
func readProject(root string) (*definitions.Project, error) {
	if root != "" {
		absolute, err := filepath.Abs(root)
		if err != nil {
			return nil, Refuse(InvalidOption, "The project's folder cannot be found: %w.", err)
		}
		root = absolute
	}
	files, err := definitions.ReadProject(root)
	if files == nil {
		return nil, Refuse(InvalidOption, "%w", err)
	} else if err != nil {
		return files, Refuse(InvalidDefinition, "%w", err)
	}
	return files, nil
}

func newProject(files *definitions.Project, options Options) *Project {
	settings := files.Settings
	settings.Store = cmp.Or(options.Store, settings.Store)
	settings.HandleTTL = cmp.Or(options.HandleTTL, settings.HandleTTL)
	if options.Timeout != nil {
		settings.Timeout = *options.Timeout
	}
	sources := loaders.New(files.Root, settings)
	return &Project{files: files, settings: settings, sources: sources, registry: entities.NewRegistry(files, sources)}
}

// Root returns the project's folder, or "" outside any project.
func (p *Project) Root() string { return p.files.Root }

// AgentTools returns the patterns of the `mcp.tools` setting, or nil if it is not set.
func (p *Project) AgentTools() []string { return p.settings.AgentTools }

// Close closes the connections that calls have opened.
func (p *Project) Close() error { return p.sources.Close() }
