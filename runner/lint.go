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

// Lint reads every definition of the project at root with the checks that a run makes. It runs nothing and opens
// no network connection. The error is a *Refusal, for a folder that is no project.
func Lint(ctx context.Context, root string, functions ...Function) (Findings, error) {
	if root == "" {
		return Findings{}, Refuse(InvalidOption, "This folder is in no project. Make one with `toolctl init`, or name one with --project.")
	}
	p, inSettings, err := open(root, Options{})
	if err != nil {
		return Findings{}, err
	}
	defer func() { _ = p.Close() }()
	for _, function := range functions {
		if err := p.Register(function); err != nil {
			return Findings{}, Refuse(InvalidDefinition, "%w", err)
		}
	}
	mistakes, warnings := lint.Run(ctx, p.catalog)
	return Findings{Errors: definitions.Mistakes(append(inSettings, mistakes...).Err()), Warnings: definitions.Mistakes(warnings.Err())}, nil
}
