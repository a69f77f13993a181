package connector

import (
	"cmp"
	"context"
	"errors"

	"toolctl/definitions"
	"toolctl/runner"
	"toolctl/runner/handler"
)

// CannotAsk returns the refusal for a call that needs approval when there is nobody to ask. It has the command that
// a person can run instead.
func CannotAsk(proposal *runner.Proposal) *runner.Refusal {
	return withCommand(runner.Refuse(runner.ConfirmationRequired,
		"Tool '%s' needs a person's approval, and this client cannot ask for it. Nothing was done.", proposal.Tool.ID), proposal)
}

// withCommand returns a copy of the refusal, with the command that a person can run instead. A hint that it has stays.
func withCommand(refusal *runner.Refusal, proposal *runner.Proposal) *runner.Refusal {
	hint := "A person can make the call with `toolctl run`, once the changes in its handles are saved."
	if command := proposal.CommandLine(); command != "" {
		hint = "Ask a person to run: " + command
	}
	own := *refusal
	own.Hint = cmp.Or(own.Hint, hint)
	return &own
}

// withApproval has the request ask before the calls that need it.
func (c *Connector) withApproval(request runner.Request) runner.Request {
	setting := c.project.AgentApproval()
	request.ApproveWrites = setting == definitions.ApproveModifying
	if c.options.Approve != nil || setting != definitions.ApproveNone {
		request.Approve = c.approve
	}
	return request
}

// approve gives every call that is not approved the command for a person. Other errors, as of its preview, pass.
func (c *Connector) approve(ctx context.Context, proposal *runner.Proposal) error {
	if c.options.Approve == nil {
		return CannotAsk(proposal)
	}
	err := c.options.Approve(ctx, proposal)
	if _, failed := errors.AsType[*handler.Failure](err); err == nil || failed {
		return err
	}
	refusal, worded := errors.AsType[*runner.Refusal](err)
	if !worded {
		refusal = runner.Refuse(runner.ConfirmationRequired, "%w", err)
	}
	if refusal.Type != runner.ConfirmationRequired {
		return err
	}
	return withCommand(refusal, proposal)
}
