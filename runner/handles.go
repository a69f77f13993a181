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

// InvalidHandle is the HandleError for text that has no UUID after the prefix.
type InvalidHandle string

// UnknownHandle is the HandleError for a handle that is unknown, has expired, or is another account's.
type UnknownHandle string

// NotContentHandle is the HandleError for a handle whose value, or whose input's type, is no content entity.
type NotContentHandle string

func (h InvalidHandle) Error() string    { return describeHandle(h, handles.Invalid) }
func (h UnknownHandle) Error() string    { return describeHandle(h, handles.Unknown) }
func (h NotContentHandle) Error() string { return describeHandle(h, handles.NotContent) }

// Handle implements HandleError.
func (h InvalidHandle) Handle() string { return string(h) }

// Handle implements HandleError.
func (h UnknownHandle) Handle() string { return string(h) }

// Handle implements HandleError.
func (h NotContentHandle) Handle() string { return string(h) }

func describeHandle(h HandleError, fault handles.Fault) string {
	return "The handle " + definitions.JSON(h.Handle()) + " " + string(fault) + "."
}

func (c *call) loadHandle(ctx context.Context, path validation.Path, v *definitions.Value, text string) (*definitions.Entity, error) {
	entity, err := c.project.handles.Load(ctx, c.access, path, v, text)
	switch err {
	case handles.Invalid:
		err = InvalidHandle(text)
	case handles.Unknown:
		err = UnknownHandle(text)
	case handles.NotContent:
		err = NotContentHandle(text)
	default:
		return entity, err
	}
	return nil, validation.Violations{{Path: path.String(), Message: err.Error(), Cause: err}}
}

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

// relockHandles refuses the call if another has changed one of its handles since they were loaded.
func (c *call) relockHandles(ctx context.Context) error {
	if err := c.lockHandles(ctx); err != nil {
		return err
	}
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
		UID: c.access.Account.UID, Given: c.inputEntities(), Changes: c.log.listChanges(), Outputs: c.tool.OutputMap, Mask: c.mask,
	}, result.Outputs)
	if err != nil && !modifies {
		return handler.Fail(handler.Runtime, "Tool '%s' ran, but its handles could not be kept: %s", c.tool.ID, err.Error())
	} else if err != nil {
		hints = []string{"The change was made, but its handles could not be kept. Load its entities again before you use them. " + err.Error()}
	}
	result.Outputs, result.Message = outputs, strings.Join(append([]string{result.Message}, hints...), "\n")
	return nil
}
