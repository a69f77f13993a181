package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"toolctl/cmd/internal/screen"
	"toolctl/definitions"
	"toolctl/definitions/plural"
	"toolctl/runner"
)

func newLintCommand(inv *invocation) *cobra.Command {
	var format string
	var connect bool
	command := &cobra.Command{
		Use:   "lint",
		Short: "Check every definition in the project",
		Long: `Check the settings, entity types and manifests, as a run would.
The exit status is 1 if there is an error; warnings leave it 0.

It opens no network connection unless --connect is given. That also opens each
source, checks each entity type against it, and has the database parse each sql
statement without running it.`,
		Example: `  toolctl lint
  toolctl lint --connect
  toolctl lint --json`,
		Args: takes(0, 0, "no arguments: it checks the whole project"),
		RunE: func(command *cobra.Command, _ []string) error {
			return runLint(command.Context(), inv, format, connect)
		},
	}
	command.Flags().BoolVar(&connect, "connect", false, "also check against the sources")
	addFormat(command, &format)
	return command
}

func runLint(ctx context.Context, inv *invocation, format string, connect bool) error {
	root, err := inv.projectRoot()
	if err != nil {
		return err
	}
	environment, err := inv.environment()
	if err != nil {
		return err
	}
	found, err := runner.Lint(ctx, root, runner.LintOptions{Connect: connect, Environment: environment, Functions: inv.Functions})
	if err != nil {
		return err
	}
	summary := "Found " + plural.Count(len(found.Errors), "error") + " and " + plural.Count(len(found.Warnings), "warning") + "."
	if format == formatJSON {
		inv.stdout.JSON(lintReport{len(found.Errors) == 0, summary, findings(found.Errors), findings(found.Warnings)})
	} else {
		for _, warning := range found.Warnings {
			inv.stdout.Mistake(screen.Warning, warning.Position.Errorf("warning: %s", warning.Message))
		}
		for _, mistake := range found.Errors {
			inv.stdout.Mistake(screen.Error, mistake)
		}
		inv.stderr.Say(screen.Plain, summary)
	}
	if len(found.Errors) > 0 {
		return alreadyReported{}
	}
	return nil
}

type lintReport struct {
	Success  bool      `json:"success"`
	Message  string    `json:"message"`
	Errors   []finding `json:"errors"`
	Warnings []finding `json:"warnings"`
}

type finding struct {
	Position string `json:"position"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	Column   int    `json:"column"`
	Message  string `json:"message"`
}

func findings(mistakes definitions.Errors) []finding {
	all := make([]finding, len(mistakes))
	for i, mistake := range mistakes {
		at := mistake.Position
		all[i] = finding{at.String(), at.File, max(at.Line, 1), max(at.Column, 1), mistake.Message}
	}
	return all
}
