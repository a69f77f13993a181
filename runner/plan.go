package runner

import (
	"cmp"
	"errors"
	"iter"
	"os/user"
	"slices"
	"time"

	"toolctl/definitions"
	"toolctl/loaders/history"
	"toolctl/runner/internal/changes"
	"toolctl/runner/internal/plan"
	"toolctl/runner/internal/secrets"
	"toolctl/validation"
)

// checkPlanFile refuses a Request.Plan that could not be written, before its preview is made.
func (c *call) checkPlanFile() error {
	switch {
	case c.Plan == "" || c.isLine:
		return nil
	case c.DryRun:
		return Refuse(InvalidOption, "Give --dry-run or --plan, not both.")
	case !c.tool.Operation.Modifies():
		return Refuse(InvalidOption, "This changes nothing, so there is nothing to plan. Leave out --plan.")
	}
	return c.cannotWritePlan(plan.CheckPath(c.Plan))
}

func (c *call) cannotWritePlan(err error) error {
	if err == nil {
		return nil
	}
	return Refuse(InvalidOption, "--plan=%s cannot be written: %w.", c.Plan, err)
}

func (c *call) noPlan(reason, hint string) *Refusal {
	refusal := Refuse(PreviewUnavailable, "This call can have no plan: %s.", reason)
	refusal.Hint = hint
	return refusal
}

// writePlan saves the preview of a call or a batch.
func (c *call) writePlan(preview *Preview) error {
	hidden, err := changes.CheckForPlan(c.access, preview.journal)
	if err != nil {
		return err
	} else if hidden.InSQL || c.shared.mayHoldHidden.Load() {
		return c.noPlan("its SQL may hold the value of a hidden column", "Put the SQL in a tool, and give any such value as a secret input.")
	}
	header := plan.Header{
		Tool: c.tool.ID, Environment: c.project.Environment().Name, Made: preview.expected.Started.UTC().Truncate(time.Microsecond), Reason: c.mask(c.Reason),
		Account: c.access.Project.Settings.AccountName(c.access.Account.UID), Volatile: slices.Compact(slices.Sorted(slices.Values(c.volatile()))), WhyNot: preview.WhyNot, Breach: string(preview.breach),
	}
	if current, err := user.Current(); err == nil {
		header.OSUser = current.Username
	}
	for _, gap := range preview.Unrecorded {
		if !gap.HasItsRows { // WhyNot has all that there is to say of the others
			header.Unrecorded = append(header.Unrecorded, history.Gap(gap))
		}
	}
	if header.Arguments, header.Secret, err = c.plannedArguments(c.Arguments, hidden); err != nil {
		return err
	}
	switch {
	case c.imports:
		header.Kind, header.Prune = plan.Import, c.prunes
	case c.lines != nil:
		header.Kind = plan.Batch
	case c.undoes() != nil && definitions.Provider(c.tool.ID) != definitions.BuiltinProvider:
		header.Kind = plan.Undo
	}
	err = plan.Write(c.Plan, header, c.plannedLines(hidden), changes.All(c.access, preview.journal))
	if fileErr, ok := errors.AsType[plan.FileError](err); ok {
		return c.cannotWritePlan(fileErr)
	} else if err == nil {
		preview.Plan = c.Plan
	}
	return err
}

// plannedArguments leaves out the secret inputs, and returns their paths.
func (c *call) plannedArguments(arguments []validation.Argument, hidden changes.Hidden) (_ []validation.Argument, secret []string, err error) {
	inputs, takesSecrets := cmp.Or(c.tool.Base, c.tool).InputMap, c.tool.InputMap.Contains((*definitions.Value).IsSecret)
	if !hidden.HasValues() && !takesSecrets && !c.tool.TakesEntities() {
		return arguments, nil, nil
	}
	given, err := validation.Assemble(inputs, arguments)
	if err != nil {
		return nil, nil, err
	} else if c.tool.TakesEntities() && c.inputEntities() != nil {
		return nil, nil, c.noPlan("it takes an entity, which a file cannot hold", "Use a tool that takes its type and ID.")
	}
	if c.tool.Base == nil {
		secret = secrets.Remove(inputs, given)
	} else if c.secrets() != nil { // they are within its one list
		secret, given = inputs.Properties.Names(), map[string]any{}
	}
	if takesSecrets { // even one that a later argument has replaced
		arguments = []validation.Argument{validation.Members(given)}
	}
	for name, value := range given {
		if slices.ContainsFunc(validation.Secrets(&definitions.Value{Secret: true}, value), func(text string) bool { return hidden.Holds(name, text) }) {
			return nil, nil, c.noPlan("its input '"+name+"' holds the value of a hidden column", "Give that value as an input that has `secret: true`. A plan leaves those out.")
		}
	}
	return arguments, secret, nil
}

// plannedLines reads those of a batch once more. It yields none for a call.
func (c *call) plannedLines(hidden changes.Hidden) iter.Seq2[plan.Line, error] {
	return func(yield func(plan.Line, error) bool) {
		if c.lines == nil {
			return
		}
		for line, err := range c.lines {
			var secret []string
			planned := plan.Line{Number: line.Number}
			if err == nil {
				planned.Arguments, err = withInputs(line.Inputs, line.Arguments)
			}
			if err == nil {
				planned.Arguments, secret, err = c.plannedArguments(planned.Arguments, hidden)
			}
			if secret != nil {
				err = c.noPlan("its lines give the secret input '"+secret[0]+"'", "Give that as a pair, for all the lines. `apply` takes it again.")
			}
			if !yield(planned, err) {
				return
			}
		}
	}
}
