package runner

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/runner/handler"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/job"
	"toolctl/runner/internal/secrets"
	"toolctl/runner/internal/twin"
	"toolctl/validation"
)

// withInputs returns the arguments, laid over inputs that are Go values.
func withInputs(inputs map[string]any, arguments []validation.Argument) ([]validation.Argument, error) {
	if inputs == nil {
		return arguments, nil
	}
	members, err := validation.FromGo(inputs)
	if err != nil {
		return nil, Refuse(InvalidOption, "An input cannot be used: %w.", err)
	}
	return append([]validation.Argument{validation.Members(members)}, arguments...), nil
}

// loadInputs returns the inputs for the handler, with a real entity wherever one is declared.
func (c *call) loadInputs(ctx context.Context) (map[string]any, error) {
	if c.tool.IsTwin() {
		return twin.Load(ctx, c.acting(), c.tool.Original.Inputs, c.checked)
	}
	return entities.Resolve(c.tool.Inputs, c.checked, func(path validation.Path, v *definitions.Value, value any) (*definitions.Entity, error) {
		if entity, ok := value.(*definitions.Entity); ok {
			return entity, entities.CheckVisible(entity)
		}
		// Past validation, only an invoker with handles can have given anything but an entity.
		if text, _ := value.(string); strings.HasPrefix(text, validation.HandlePrefix) {
			return c.project.handles.Load(ctx, c.access, path, v, text)
		}
		return nil, validation.Violations{c.tool.View(c.Invoker.Name, c.usesHandles(), false).NotAnEntity(path, v)}
	})
}

func (c *call) inputs() map[string]any {
	inputs, _ := c.scope["inputs"].(map[string]any)
	return inputs
}

// knownInputs are those that were given, until the call has been prepared. A batch never is.
func (c *call) knownInputs() map[string]any {
	if c.prepared == nil {
		return c.given
	}
	return c.inputs()
}

func (c *call) inputEntities() []*definitions.Entity {
	return validation.Entities(c.tool.Original.InputMap, c.scope["inputs"])
}

// blameTwin moves the violations that a handler found in an entity to the twin's input that named it.
func (c *call) blameTwin(err error) error {
	if violations, ok := errors.AsType[validation.Violations](err); ok && c.tool.IsTwin() && !is[*handler.Failure](err) {
		for i, violation := range violations {
			violations[i].Path = twin.Path(c.tool.Original.Inputs, strings.Split(violation.Path, ".")).String()
		}
	}
	return err
}

// checkOutputs holds a handler's outputs to their schema, and loads afresh each entity that they refer to.
func (c *call) checkOutputs(ctx context.Context, outputs map[string]any) (map[string]any, error) {
	if len(c.tool.Outputs) == 0 {
		return map[string]any{}, nil
	}
	checked, err := c.tool.Checker("", false, true).Check(outputs)
	if err == nil {
		outputs, err = entities.Resolve(c.tool.Outputs, checked.(map[string]any), func(path validation.Path, v *definitions.Value, value any) (*definitions.Entity, error) {
			reference, isReference := value.(map[string]any)
			if !isReference {
				return value.(*definitions.Entity), nil
			}
			t, err := c.acting().Open(path.String(), cmp.Or(jsonvalue.AsText(reference["entity_type"]), v.EntityType), entities.View)
			if err != nil {
				return nil, err
			}
			return t.Load(ctx, path.String(), jsonvalue.AsText(reference["id"]))
		})
	}
	if err == nil {
		return outputs, nil
	} else if invalid := job.InvalidOutputs(c.tool.ID, err); invalid != nil {
		return nil, invalid
	} else if errorType, _ := errorTypeOf(err); errorType == AccessDenied {
		return nil, handler.Fail(handler.Access, "Tool '%s' ran, but returned an entity that the account may not view: %w", c.tool.ID, err)
	}
	return nil, handler.Fail(handler.Runtime, "Tool '%s' ran, but an entity that it returned could not be loaded: %w", c.tool.ID, err)
}

// inputsWithSecrets returns the definitions by which the call's inputs are masked. A built-in tool's depend on the
// entity type, whose password field is a secret.
func (c *call) inputsWithSecrets() definitions.Values {
	if mark := c.tool.Handler.MarkSecrets; mark != nil {
		return mark(c.project.catalog.Registry, c.tool.Inputs, c.given)
	}
	return c.tool.Inputs
}

// masked returns inputs with a mask in place of each secret.
func (c *call) masked(inputs map[string]any) map[string]any {
	return validation.Masked(c.inputsWithSecrets().AsMap(), inputs).(map[string]any)
}

// mask hides each of the call's secrets in text that came from the tool, a source or the caller.
func (c *call) mask(text string) string {
	if c.checked == nil { // it is a batch, or was refused
		return secrets.Mask(text, c.inputsWithSecrets(), c.given)
	}
	return secrets.Mask(text, c.inputsWithSecrets(), c.checked)
}

// secrets returns those of this call, and of the calls that it is a step of.
func (c *call) secrets() (all []string) {
	for outer := c; outer != nil; outer = outer.parent {
		if inputs := outer.inputsWithSecrets(); inputs.Contains((*definitions.Value).IsSecret) {
			all = append(all, secrets.Find(inputs, outer.checked)...)
		}
	}
	return all
}
