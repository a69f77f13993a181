package lint

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/suggest"
	"toolctl/runner/internal/catalog"
	"toolctl/runner/internal/steps"
	"toolctl/validation"
)

// checkStep validates a step's literal inputs. What only the project's entity types rule out is a warning, since
// their sources may change before it runs.
func (l *linter) checkStep(ctx context.Context, step definitions.Step, called *catalog.Tool) {
	timeout := fileTimeout
	if l.timedOut { // or each step would wait for the same lock
		timeout = 0
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	narrowed, _ := called.Narrow(ctx, l.admin, steps.KnownInputs(step, nil))
	for name, expression := range step.With.Members {
		if mistakes := checkLiterals(validation.Path{name}, expression, called.Inputs.Get(name), true); mistakes != nil {
			l.errors = append(l.errors, mistakes...)
		} else {
			l.warnings = append(l.warnings, checkLiterals(validation.Path{name}, expression, narrowed.Get(name), false)...)
		}
	}
}

// checkLiterals checks the parts of an expression that hold no placeholder. With whole, a literal map must also
// have every required member.
func checkLiterals(path validation.Path, e definitions.Expression, v *definitions.Value, whole bool) (mistakes definitions.Errors) {
	value, isLiteral := steps.Evaluate(e, nil)
	if isLiteral && (whole || e.Members == nil) {
		_, err := validation.Compile(v, validation.View{}).Check(value)
		violations, _ := errors.AsType[validation.Violations](err)
		for _, violation := range violations {
			mistakes = append(mistakes, e.At.Errorf("Input %s: %s", strings.TrimSuffix(path.With(violation.Path).String(), "."), violation.Message))
		}
		return mistakes
	}
	for i, item := range e.Items {
		mistakes = append(mistakes, checkLiterals(path.With(strconv.Itoa(i)), item, v.Item(), whole)...)
	}
	for name, member := range e.Members {
		if known := v.Leaf().Properties; known != nil && known.Get(name) == nil {
			mistakes = append(mistakes, member.At.Errorf("Input %s: Unknown name. %s", path.With(name), suggest.Sentence(name, known.Names())))
		}
		mistakes = append(mistakes, checkLiterals(path.With(name), member, v.Leaf().Member(name), whole)...)
	}
	return mistakes
}
