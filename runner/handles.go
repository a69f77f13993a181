package runner

import (
	"context"
	"reflect"
	"strings"

	"toolctl/definitions"
	"toolctl/runner/handler"
	"toolctl/runner/internal/handles"
	"toolctl/validation"
)

// HandleError is an error about a handle in a call's inputs. It is always the cause of an input violation, which
// the caller can correct; find it in a Refusal with errors.As.
type HandleError interface {
	error
	// Handle returns the text that was given as a handle.
	Handle() string
}

type (
	// InvalidHandle is the HandleError for text that has no UUID after the prefix.
	InvalidHandle = handles.Invalid
	// UnknownHandle is the HandleError for a handle that is unknown, has expired, or is another account's.
	UnknownHandle = handles.Unknown
	// NotContentHandle is the HandleError for a handle whose value, or whose input's type, is no content entity.
	NotContentHandle = handles.NotContent
)

func (c *call) usesHandles() bool { return c.Invoker.Can(EntitiesAsHandles) }

// lockHandles locks the handles among the inputs, if the call may rewrite them.
func (c *call) lockHandles(ctx context.Context) (err error) {
	mayRewrite := c.tool.Outputs.Contains((*definitions.Value).IsEntity) || c.tool.Operation.Modifies() && c.tool.Program == nil
	if c.usesHandles() && mayRewrite && c.tool.TakesEntities() {
		c.unlock, err = c.project.handles.Lock(ctx, c.tool.InputMap, c.given)
	}
	return err
}

func (c *call) unlockHandles() (wereLocked bool) {
	if c.unlock == nil {
		return false
	}
	c.unlock()
	c.unlock = nil
	return true
}

// checkHandlesUnchanged refuses the call if another has changed one of its handles since they were loaded.
func (c *call) checkHandlesUnchanged(ctx context.Context) error {
	inputs, err := c.loadInputs(ctx)
	if err == nil && !reflect.DeepEqual(validation.Entities(c.tool.InputMap, inputs), c.inputEntities()) {
		return Refuse(ConfirmationRequired, "A handle was changed while the call waited for approval, so nothing was done. Make the call again.")
	}
	return err
}

// publishHandles puts handles in place of a result's entities. What a tool has changed stays changed, so for one
// that modifies this outlasts the context, and its own failure is only a warning.
func (c *call) publishHandles(ctx context.Context, result *Result) error {
	if !c.usesHandles() || c.previews() || c.inBatch { // a handle must not hold what may be rolled back
		return nil
	}
	modifies := c.tool.Operation.Modifies()
	if modifies {
		ctx = context.WithoutCancel(ctx)
	}
	outputs, hints, err := c.project.handles.Publish(ctx, handles.Call{
		UID: c.access.Account.UID, Given: c.inputEntities(), Saved: c.log.listSaved(), Outputs: c.tool.OutputMap, Mask: c.mask,
	}, result.Outputs)
	if err != nil && !modifies {
		return handler.Fail(handler.Runtime, "Tool '%s' ran, but its handles could not be kept: %s", c.tool.ID, err.Error())
	} else if err != nil {
		hints = []string{"The change was made, but its handles could not be kept. Load its entities again before you use them. " + err.Error()}
	}
	result.Outputs, result.Message = outputs, strings.Join(append([]string{result.Message}, hints...), "\n")
	return nil
}
