package runner

import (
	"context"
	"strings"

	"toolctl/definitions"
	"toolctl/runner/handler"
	"toolctl/runner/internal/handles"
)

// HandleError is an error about a handle in a call's inputs. It is always the cause of an input violation, which
// the caller can correct; find it in a Refusal with errors.As.
type HandleError interface {
	error
	// Handle returns the text that was given as a handle.
	Handle() string
}

// The kinds of HandleError. Each is the text that was given.
type (
	// InvalidHandle has no UUID after the prefix.
	InvalidHandle = handles.InvalidHandle
	// UnknownHandle is unknown, has expired, or is another account's.
	UnknownHandle = handles.UnknownHandle
	// NotContentHandle has a value, or is given for an input, that is no content entity.
	NotContentHandle = handles.NotContentHandle
)

func (c *call) usesHandles() bool { return c.Invoker.Can(EntitiesAsHandles) }

// lockHandles locks the handles among the inputs, if the call may rewrite them.
func (c *call) lockHandles(ctx context.Context) (unlock func(), err error) {
	mayRewrite := c.tool.Outputs.Contains((*definitions.Value).IsEntity) || c.tool.Operation.Modifies() && c.tool.Program == nil
	if !c.usesHandles() || !mayRewrite {
		return func() {}, nil
	}
	return c.project.handles.Lock(ctx, c.tool.Inputs.AsMap(), c.given)
}

// publishHandles puts handles in place of a result's entities. What a tool has changed stays changed, so for one
// that modifies this outlasts the context, and its own failure is only a warning.
func (c *call) publishHandles(ctx context.Context, result *Result) error {
	if !c.usesHandles() {
		return nil
	}
	modifies := c.tool.Operation.Modifies()
	if modifies {
		ctx = context.WithoutCancel(ctx)
	}
	outputs, hints, err := c.project.handles.Publish(ctx, handles.Call{
		UID: c.access.Account.UID, Given: c.inputEntities(), Changes: c.log.committed(), Outputs: c.tool.Outputs.AsMap(), Mask: c.mask,
	}, result.Outputs)
	if err != nil && !modifies {
		return handler.Fail(handler.Runtime, "Tool '%s' ran, but its handles could not be kept: %s", c.tool.ID, err.Error())
	} else if err != nil {
		hints = []string{"The change was made, but its handles could not be kept. Load its entities again before you use them. " + err.Error()}
	}
	result.Outputs, result.Message = outputs, strings.Join(append([]string{result.Message}, hints...), "\n")
	return nil
}
