package runner

import (
	"context"
	"sync/atomic"
	"time"

	"toolctl/definitions"
	"toolctl/runner/handler"
	"toolctl/validation"
)

// Request is one call of a tool. The zero Request has no inputs and no invoker, and runs as the default account.
type Request struct {
	Caller

	// Inputs hold any Go values that have a JSON form, and a *definitions.Entity wherever one is declared.
	Inputs map[string]any
	// Arguments are inputs as a shell gives them. They are laid over Inputs, in order.
	Arguments []validation.Argument

	Dir     string         // where relative paths start; default: the working folder
	Timeout *time.Duration // replaces the tool's own; 0 for no limit
	DryRun  bool

	// Preview runs a tool that modifies in a transaction, reports what changed, and rolls back.
	Preview bool
	// Expect is an earlier preview of this call. If the call would now do anything else, it is rolled back and fails.
	Expect *Preview

	// Reason says why the call is made, for the history.
	Reason string
	// Recording makes the call part of a run that Tool.Record has started. With nil, it is a run of its own.
	Recording *Recording

	// Approve is asked before a tool that NeedsConfirmation runs; an error refuses the call. With nil, confirming is
	// left to the caller.
	Approve func(ctx context.Context, proposal *Proposal) error
	// ApproveWrites has Approve asked before any tool that modifies.
	ApproveWrites bool
	// Confirm is Approve for a caller that wants only the entities that the tool will get.
	Confirm func(ctx context.Context, subjects []*definitions.Entity) error
	// Progress is told of each of the tool's own steps as it starts, and of each item of a loop, counting from 1.
	Progress func(step definitions.Step, item, items int)

	// Waiting gets a sentence that says what the call is waiting for, once it has waited a second for a lock.
	Waiting func(message string)

	// MaxResult, unless it is 0, is the most bytes that a tool which does not modify may return. Past that, the tool is
	// stopped, and the call fails with the category input.
	MaxResult int
	// Rows takes the rows of one output as they are read, if the tool can give them so.
	Rows *RowStream

	handler.Streams
	// OneOfMany says that calls like it follow one another at once. A built-in tool that writes nothing then checks a
	// table's columns once a second, rather than in each call.
	OneOfMany bool
	// StdinTaken says what else uses the caller's standard input, such as "--batch". A tool that needs it is refused.
	StdinTaken string

	prepared *atomic.Pointer[call] // see Tool.Prepare
}
