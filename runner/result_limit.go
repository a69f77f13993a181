package runner

import (
	"cmp"

	"github.com/dustin/go-humanize"

	"toolctl/definitions"
	"toolctl/runner/handler"
	"toolctl/runner/internal/job"
)

// resultLimit is 0 for none. A tool that modifies has none, as a failure would hide that it has made its change.
func (c *call) resultLimit() int {
	if c.tool.Operation.Modifies() {
		return 0
	}
	return c.MaxResult
}

// stepLimit is the MaxResult of a step, which may read far more than the call returns.
func (c *call) stepLimit() int {
	if c.resultLimit() == 0 {
		return 0
	}
	return max(c.resultLimit(), definitions.MaxOutputBytes)
}

// checkSize measures a result whole. Handlers only estimate it, so as to stop early.
func (c *call) checkSize(result *Result) error {
	if c.resultLimit() == 0 || c.parent != nil {
		return nil
	}
	size := len(result.Message) + len(definitions.JSON(result.Shown()))
	if result.Stdout != nil {
		size += len(*result.Stdout)
	}
	if size > c.resultLimit() {
		return job.ErrResultTooLarge
	}
	return nil
}

func (c *call) resultTooLarge() *handler.Failure {
	return handler.Fail(handler.Input, "The result of tool '%s' is larger than the limit of %s. %s", c.tool.ID, humanize.IBytes(uint64(c.resultLimit())),
		cmp.Or(c.tool.Handler.AskForLess, "Give inputs that select less, or use a tool that returns a page at a time."))
}
