package runner

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"toolctl/definitions"
	"toolctl/runner/handler"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/job"
	"toolctl/runner/internal/twin"
	"toolctl/validation"
)

// loadInputs returns the inputs for the handler, with a real entity wherever one is declared.
func (c *call) loadInputs(ctx context.Context) (map[string]any, error) {
	if c.tool.IsTwin() {
		return twin.Load(ctx, c.access, c.tool.Original.Inputs, c.checked)
	}
	return entities.Resolve(c.tool.Inputs, c.checked, func(path validation.Path, v *definitions.Value, value any) (*definitions.Entity, error) {
		if entity, ok := value.(*definitions.Entity); ok {
			return entity, entities.CheckVisible(entity)
		}
		// Past validation, only an invoker with handles can have given anything but an entity.
		if text, _ := value.(string); strings.HasPrefix(text, validation.HandlePrefix) {
			return c.loadHandle(ctx, path, v, text)
		}
		return nil, validation.Violations{c.tool.View(c.Invoker.Name, c.usesHandles(), false).NotAnEntity(path, v)}
	})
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
	if c.isWritten() { // they are one entity, as the source has just returned it
		return outputs, nil
	}
	checked, err := c.tool.Checker("", false, true).Check(outputs)
	if err == nil {
		outputs, err = entities.Resolve(c.tool.Outputs, checked.(map[string]any), func(path validation.Path, v *definitions.Value, value any) (*definitions.Entity, error) {
			reference, isReference := value.(map[string]any)
			if !isReference {
				return value.(*definitions.Entity), nil
			}
			t, err := c.access.Open(path.String(), cmp.Or(definitions.AsText(reference["entity_type"]), v.EntityType), entities.View)
			if err != nil {
				return nil, err
			}
			return t.Load(ctx, path.String(), definitions.AsText(reference["id"]))
		})
	}
	if err != nil {
		return nil, c.badOutputs(err)
	}
	return outputs, nil
}

// badOutputs words the failure of a check of the outputs.
func (c *call) badOutputs(err error) error {
	switch errorType, _ := errorTypeOf(err); errorType {
	case InvalidInput:
		violations, _ := errors.AsType[validation.Violations](err)
		return job.BadOutput("Output validation failed for tool '%s': %s", c.tool.ID, violations.Describe("Output"))
	case InvalidOption:
		return job.BadOutput("The output of tool '%s' is past a limit: %w.", c.tool.ID, err)
	case AccessDenied:
		return handler.Fail(handler.Access, "Tool '%s' ran, but returned an entity that the account may not view: %w", c.tool.ID, err)
	}
	return handler.Fail(handler.Runtime, "Tool '%s' ran, but an entity that it returned could not be loaded: %w", c.tool.ID, err)
}
