package runner

import (
	"context"

	"toolctl/definitions"
	"toolctl/runner/internal/lint"
)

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
