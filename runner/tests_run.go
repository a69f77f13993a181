package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"toolctl/definitions"
	"toolctl/runner/handler"
	"toolctl/runner/internal/expect"
	"toolctl/runner/internal/secrets"
	"toolctl/validation"
)

// TestResult says how a test went. Its text has the call's secrets masked.
type TestResult struct {
	Problems []string // none if it passed
	Preview  bool     // it ran as a preview
	DryRun   string   // if it ran as a dry run, a sentence that says so, and why
}

// Passed reports whether the call gave what the test expects.
func (r TestResult) Passed() bool { return len(r.Problems) == 0 }

// Run makes the test's call and checks its result. A tool that modifies runs as a preview or, if it has none, as a
// dry run. The test's `user` replaces the caller's account. Programs write their errors to stderr, which may be nil.
func (t Test) Run(ctx context.Context, caller Caller, stderr io.Writer) TestResult {
	if t.broken != nil {
		return TestResult{Problems: eachMistake(t.broken)}
	}
	if t.declared.User != "" {
		caller.Account = User(t.declared.User)
	}
	request := Request{
		Caller: caller, Arguments: []validation.Argument{validation.Document{Literal: t.declared.Inputs}},
		Dir: t.target.project.Root(), Streams: handler.Streams{Stderr: stderr},
		Preview: t.target.Operation.Modifies() || t.target.tool.Writes(nil).NoPreview != "", // so that even a read with lasting effects is not run
	}
	var outcome TestResult
	c := t.target.newCall(request)
	result, err := c.run(ctx)
	if refusal := previewRefusal(c, err); refusal != nil {
		outcome.DryRun = "Ran as a dry run. " + refusal.Message
		request.Preview, request.DryRun = false, true
		c = t.target.newCall(request)
		result, err = c.run(ctx)
	}
	outcome.Preview = request.Preview
	if ctx.Err() != nil { // or a test that expects a failure would pass
		outcome.Problems = []string{"The test was interrupted."}
	} else {
		outcome.Problems = t.check(c, result, err)
	}
	return outcome
}

func eachMistake(err error) (lines []string) {
	for _, mistake := range definitions.Mistakes(err) {
		lines = append(lines, mistake.Error())
	}
	if lines == nil { // a file that has gone since it was listed
		return []string{err.Error()}
	}
	return lines
}

// previewRefusal says why a call has no preview, even if it was refused for something else first.
func previewRefusal(c *call, err error) *Refusal {
	refusal, refused := errors.AsType[*Refusal](err)
	if !refused || !c.Preview || is[*handler.Failure](err) {
		return nil
	}
	if refusal.Type == PreviewUnavailable {
		return refusal
	}
	if reason := c.tool.Writes(c.given).NoPreview; reason != "" {
		return c.noPreview(reason)
	}
	return nil
}

func (t Test) check(c *call, result *Result, callErr error) (problems []string) {
	const maxShown = 10
	report, err := definitions.ParseStoredJSON(definitions.AppendJSON(nil, Report(result, callErr)))
	if err != nil {
		return []string{fmt.Sprintf("The result cannot be checked: %s.", err)}
	}
	mask := func(text string) string { // a refused call has no checked inputs
		return secrets.Mask(c.mask(text), c.tool.Inputs, c.given)
	}
	mismatches := expect.Match(t.expected(), report.(map[string]any))
	for _, mismatch := range mismatches[:min(len(mismatches), maxShown)] {
		problems = append(problems, mismatch.Describe(mask))
	}
	if len(mismatches) > maxShown {
		problems = append(problems, fmt.Sprintf("These are the first %d of %d mismatches.", maxShown, len(mismatches)))
	}
	switch {
	case mismatches == nil:
	case callErr != nil:
		problems = append(problems, callErr.Error())
	case c.DryRun && slices.ContainsFunc(mismatches, func(m expect.Mismatch) bool { return m.Missing && len(m.Path) == 1 }):
		problems = append(problems, "A dry run does not start the tool, so it has no outputs, changes or tables. Expect its inputs, its command or a refusal.")
	}
	return problems
}

// expected reads outputs and inputs by their declared types, so that a decimal needs no quotes.
func (t Test) expected() map[string]any {
	outputs, inputs := t.target.Outputs.AsMap(), t.target.Inputs.AsMap()
	outputs.Name, inputs.Name = "outputs", "inputs"
	expected, _ := t.declared.Expect.As(definitions.Values{outputs, inputs}.AsMap()).(map[string]any)
	return expected
}
