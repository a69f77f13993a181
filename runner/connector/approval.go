package connector

import (
	"context"

	"toolctl/definitions"
	"toolctl/runner"
)

// CannotAsk returns the refusal for a call that needs approval when there is nobody to ask. It has the command that
// a person can run instead.
func CannotAsk(proposal *runner.Proposal) *runner.Refusal {
	refusal := runner.Refuse(runner.ConfirmationRequired,
		"Tool '%s' needs a person's approval, and this client cannot ask for it. Nothing was done.", proposal.Tool.ID)
	refusal.Hint = "A person can make the call with `toolctl run`, once the changes in its handles are saved."
	if command := proposal.CommandLine(); command != "" {
		refusal.Hint = "Ask a person to run: " + command
	}
	return refusal
}

// withApproval has the request ask before the calls that need it.
func (c *Connector) withApproval(request runner.Request) runner.Request {
	setting := c.project.AgentApproval()
	request.Approve, request.ApproveWrites = c.options.Approve, setting == definitions.ApproveModifying
	if request.Approve == nil && setting != definitions.ApproveNone {
		request.Approve = func(_ context.Context, proposal *runner.Proposal) error { return CannotAsk(proposal) }
	}
	return request
}
