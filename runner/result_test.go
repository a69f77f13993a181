package runner_test

import (
	"errors"
	"fmt"
	"testing"

	"toolctl/definitions/jsonvalue"
	"toolctl/runner"
	"toolctl/runner/handler"
)

func TestAWrappedErrorIsReportedAsItself(t *testing.T) {
	refusal := runner.Refuse(runner.AccessDenied, "Denied.")
	failure := handler.Fail(handler.Input, "Step 2 failed: %w", refusal)
	failure.OutcomeUnknown = true
	for _, c := range []struct{ wrapped, want error }{
		{fmt.Errorf("importing: %w", failure), failure},
		{fmt.Errorf("importing: %w", refusal), refusal},
		{errors.Join(refusal, failure), failure},
	} {
		if got, want := jsonvalue.Encode(runner.Report(nil, c.wrapped)), jsonvalue.Encode(runner.Report(nil, c.want)); got != want {
			t.Errorf("%q is reported as %s, want %s", c.wrapped, got, want)
		}
		if got, want := handler.CategoryOf(c.wrapped), handler.CategoryOf(c.want); got != want {
			t.Errorf("%q has the category %s, want %s", c.wrapped, got, want)
		}
	}
}
