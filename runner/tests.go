package runner

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders"
	"toolctl/loaders/source"
	"toolctl/runner/handler"
	"toolctl/runner/internal/account"
	"toolctl/runner/internal/tests"
	"toolctl/validation"
)

// Test is one of the `tests` in a manifest. A broken manifest counts as one test, which fails.
type Test struct {
	Tool, Name string // Tool is the ID that the manifest declares

	declared definitions.Test
	target   *Tool // the tool, or its twin
	broken   error
}

// Tests returns the tests of the tools that the patterns name, or with none, of every tool. They are in order of
// ID, and then as declared. A pattern is an ID that may end in *. The error is a *Refusal.
func (p *Project) Tests(as Account, patterns ...string) (found []Test, err error) {
	if p.Root() == "" {
		return nil, noProject()
	}
	listed, err := p.List(as, "")
	if err != nil {
		return nil, err
	}
	if len(patterns) == 0 {
		patterns = []string{"*"}
	}
	var ids []string
	for _, pattern := range patterns {
		matched, err := p.declaredMatches(listed, pattern)
		if err != nil {
			return nil, err
		}
		ids = append(ids, matched...)
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		found = append(found, p.testsOf(id)...)
	}
	return found, nil
}

// declaredMatches returns the IDs that a pattern matches, with each twin's replaced by its original's.
func (p *Project) declaredMatches(listed []Summary, pattern string) (ids []string, err error) {
	for _, tool := range listed {
		if definitions.Matches(pattern, tool.ID) {
			ids = append(ids, cmp.Or(tool.Original, tool.ID))
		}
	}
	if ids != nil {
		return ids, nil
	}
	if strings.Contains(pattern, "*") {
		refusal := Refuse(ToolNotFound, "No tool matches '%s'.", pattern)
		refusal.Hint = "A * may stand only at the end of an ID. See the tools with `toolctl list`."
		return nil, refusal
	}
	if _, err := p.Tool(pattern); definitions.Mistakes(err) == nil {
		return nil, err
	}
	return []string{pattern}, nil // the twin of a broken manifest, which is not listed
}

func (p *Project) testsOf(id string) (found []Test) {
	tool, err := p.Tool(id)
	if err != nil {
		return []Test{{Tool: id, Name: "the manifest is valid", broken: err}}
	}
	tool = &Tool{tool.tool.Tested().Tool, p, tool.tool.Tested()}
	for _, test := range tool.Tests {
		found = append(found, Test{Tool: id, Name: test.Name, declared: test, target: tool})
	}
	return found
}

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
	}
	if !t.declared.HasSetup() {
		return t.call(ctx, request)
	}
	outcome, err := t.callAfterSetup(ctx, request)
	if definitions.Mistakes(err) != nil {
		outcome.Problems = eachMistake(err)
	} else if err != nil {
		outcome.Problems = []string{"The setup failed. " + err.Error()}
	}
	return outcome
}

// callAfterSetup runs the setup as uid 1, since the account that is tested may have no right to the tables.
func (t Test) callAfterSetup(ctx context.Context, request Request) (outcome TestResult, err error) {
	tool, err := t.target.tool.Setup(t.declared)
	if err != nil {
		return outcome, err
	}
	setup := (&Tool{tool.Tool, t.target.project, tool}).newCall(Request{Caller: Caller{Account: UID(account.Admin)}, Dir: request.Dir, Streams: request.Streams})
	setup.Preview = true
	if err := setup.admit(); err != nil {
		return outcome, err
	}
	options, errRollBack := setup.txOptions(nil), errors.New("The test has ended.")
	options.Review = func(*source.Journal) error { return nil } // so that it keeps a journal, for the call's preview to start from
	err = loaders.Transact(setup.withLockWait(ctx), options, func(ctx context.Context) error {
		if err := setup.timed(ctx, setup.prepare, setup.execute); err != nil {
			return err
		}
		request.Arguments, request.Inputs = nil, setup.reply.Outputs[definitions.SetupOutput].(map[string]any)
		outcome = t.call(ctx, request)
		return errRollBack
	})
	if err == errRollBack {
		return outcome, nil
	}
	return outcome, err
}

func (t Test) call(ctx context.Context, request Request) (outcome TestResult) {
	request.Preview = t.target.Operation.Modifies() || t.target.tool.Writes(nil).NoPreview != "" // so that even a read with lasting effects is not run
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
		outcome.Problems = tests.Check(t.target.Tool, t.declared, Report(result, err), err, c.mask)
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
