package cmd

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"toolctl/cmd/internal/screen"
	"toolctl/cmd/internal/testreport"
	"toolctl/runner"
)

const formatJUnit = "junit"

type testOptions struct {
	patterns []string
	format   string
}

func newTestCommand(inv *invocation) *cobra.Command {
	var options testOptions
	command := &cobra.Command{
		Use:   "test [id ...]",
		Short: "Run the tests in the manifests",
		Long: `Run the tests of the tools named, or of every tool. An ID may end in *.
The exit status is 1 if a test fails or none is found.

A manifest lists its tests, each a call and what its JSON result must hold:

  tests:
    - name: greets by name
      inputs: {name: Ada}
      expect: {outputs: {greeting: "Hello, Ada!"}}

Nothing is saved. A tool that modifies runs as a preview or, where it has none,
as a dry run. A tool that has a twin runs through it.`,
		Example: `  toolctl test
  toolctl test greet 'billing:*'
  toolctl @staging test --format=junit > junit.xml`,
		RunE: func(command *cobra.Command, args []string) error {
			options.patterns = args
			return runTests(inv.catchSignals(command), inv, options)
		},
	}
	addFormat(command, &options.format, formatJUnit)
	return command
}

func runTests(ctx context.Context, inv *invocation, options testOptions) error {
	project, caller, err := inv.openAsCaller()
	if err != nil {
		return err
	}
	tests, err := project.Tests(caller.Account, options.patterns...)
	if err != nil && options.format == formatJSON {
		refusal := runner.Report(nil, err)
		refusal.Add("tests", []any{})
		inv.stdout.JSON(refusal)
		return alreadyReported{}
	} else if err != nil {
		return err
	}

	report := testreport.Report{Found: len(tests)}
	for _, test := range tests {
		start := time.Now()
		result := test.Run(ctx, caller, inv.stderr.Raw)
		entry := testreport.Entry{Tool: test.Tool, Name: test.Name, TestResult: result, Took: time.Since(start)}
		report.Entries = append(report.Entries, entry)
		if options.format == formatTable {
			entry.Print(inv.stdout)
		}
		if report.Interrupted = ctx.Err() != nil; report.Interrupted {
			break
		}
	}
	return printTestReport(inv, report, options.format)
}

func printTestReport(inv *invocation, report testreport.Report, format string) (err error) {
	style := screen.Success
	if !report.Success() {
		style, err = screen.Error, alreadyReported{}
	}
	switch format {
	case formatJSON:
		inv.stdout.JSON(report.Document())
		return err
	case formatJUnit:
		inv.stdout.Println(report.JUnit())
	}
	inv.status(style, report.Summary())
	return err
}
