// Package testreport prints the results of `toolctl test`: in words, as JSON and as JUnit XML.
package testreport

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"toolctl/cmd/internal/screen"
	"toolctl/definitions/jsonvalue"
	"toolctl/definitions/plural"
	"toolctl/runner"
)

// Report is one run of a project's tests.
type Report struct {
	Found       int // more than there are entries, if the run was cut short
	Entries     []Entry
	Interrupted bool
}

// Entry is a test that has run.
type Entry struct {
	Tool, Name string
	runner.TestResult
	Took time.Duration
}

// Success reports whether there were tests, and all of them ran and passed.
func (r Report) Success() bool { return r.Found > 0 && !r.Interrupted && r.failures() == 0 }

func (r Report) failures() int { return r.count(func(e Entry) bool { return !e.Passed() }) }

func (r Report) count(is func(Entry) bool) (n int) {
	for _, entry := range r.Entries {
		if is(entry) {
			n++
		}
	}
	return n
}

// Summary says how the run went.
func (r Report) Summary() string {
	if r.Found == 0 {
		return "No tests were found. Add `tests` to a tool's manifest, as `toolctl test --help` shows."
	}
	summary := plural.Count(len(r.Entries)-r.failures(), "test") + " passed"
	if r.failures() > 0 {
		summary += fmt.Sprintf(" and %d failed", r.failures())
	}
	summary += "."
	if dry := r.count(func(e Entry) bool { return e.DryRun != "" }); dry > 0 {
		summary += fmt.Sprintf(" %d ran only as a dry run.", dry)
	}
	if r.Interrupted {
		summary += " Interrupted, with " + plural.Count(r.Found-len(r.Entries), "test") + " left to run."
	}
	return summary
}

// Document returns the report as --json prints it.
func (r Report) Document() jsonvalue.Object {
	tests := make([]any, len(r.Entries))
	for i, entry := range r.Entries {
		var test jsonvalue.Object
		test.Add("tool", entry.Tool)
		test.Add("name", entry.Name)
		test.Add("passed", entry.Passed())
		test.Add("message", entry.message())
		tests[i] = test
	}
	return jsonvalue.Object{{Name: "success", Value: r.Success()}, {Name: "message", Value: r.Summary()}, {Name: "tests", Value: tests}}
}

// details returns what went wrong, and why the test was a dry run.
func (e Entry) details() []string {
	if e.DryRun == "" {
		return e.Problems
	}
	return append(slices.Clip(e.Problems), e.DryRun)
}

func (e Entry) message() string {
	switch {
	case !e.Passed():
		return strings.Join(e.details(), " ")
	case e.DryRun != "":
		return "Passed. " + e.DryRun
	case e.Preview:
		return "Passed. Ran as a preview."
	}
	return "Passed."
}

// Print writes a line for the test, and under a failure its details.
func (e Entry) Print(stream *screen.Stream) {
	verdict, details := stream.Paint(screen.Success, "ok  "), []string{}
	if !e.Passed() {
		verdict, details = stream.Paint(screen.Error, "FAIL"), e.details()
	}
	line := verdict + "  " + stream.Paint(screen.Name, e.Tool) + "  " + screen.Line(e.Name)
	if e.DryRun != "" {
		line += " " + stream.Paint(screen.Warning, "(dry run)")
	} else if e.Preview {
		line += " " + stream.Paint(screen.Faint, "(preview)")
	}
	stream.Println(line)
	for _, detail := range details {
		stream.Indented(screen.Plain, screen.Line(detail))
	}
}
