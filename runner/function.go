package runner

import (
	"context"
	"fmt"

	"toolctl/definitions"
	"toolctl/runner/handler"
	"toolctl/runner/internal/function"
	"toolctl/runner/internal/job"
)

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
