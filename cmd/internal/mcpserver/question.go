package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"toolctl/cmd/internal/screen"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
	"toolctl/runner"
)

// How much of a call fits in a client's dialog.
const (
	maxInputBytes = 8 << 10
	maxChanges    = 20
)

// question returns what a person is shown of a call. The error is that of a preview which failed, as the call would.
func question(ctx context.Context, proposal *runner.Proposal) (string, error) {
	changes, err := describeChanges(ctx, proposal)
	if err != nil {
		return "", err
	}
	heading := "An agent asks to run " + proposal.Tool.ID + screen.OnSubjects(proposal.Subjects)
	if proposal.Tool.Destructive {
		heading += ". It is destructive"
	}
	facts := jsonvalue.Object{{Name: "description", Value: screen.OneLine(proposal.Tool.Description, 200)}}
	if proposal.Environment != "" {
		facts.Add("environment", proposal.Environment)
	}
	if proposal.Reason != "" {
		facts.Add("reason", screen.OneLine(proposal.Reason, 200))
	}
	if len(jsonvalue.Encode(proposal.Inputs)) > maxInputBytes {
		facts.Add("inputs (cut short)", screen.Abridged(proposal.Inputs))
	} else if len(proposal.Inputs) > 0 {
		facts.Add("inputs", proposal.Inputs)
	}
	if noUndo := proposal.NoUndo; noUndo != "" {
		changes += "It cannot be undone: " + screen.Line(noUndo) + ".\n"
	}
	return heading + ".\n\n" + plainText().Outline(facts) + "\n\n" + changes + "\nAnswer yes to run it once.", nil
}

// plainText formats as for a terminal with no colour, so that no value can pass for a line of the question itself.
func plainText() *screen.Stream { return screen.New(io.Discard) }

func describeChanges(ctx context.Context, proposal *runner.Proposal) (string, error) {
	if proposal.Preview == nil {
		return withoutPreview(proposal), nil
	}
	result, err := proposal.Preview(ctx)
	if refusal, ok := errors.AsType[*runner.Refusal](err); ok && refusal.Type == runner.PreviewUnavailable {
		return withoutPreview(proposal), nil
	} else if err != nil {
		return "", err
	}
	changes, counts := result.Preview.Changes, runner.ChangeCounts{}
	counts.Add(changes)
	var text strings.Builder
	fmt.Fprintf(&text, "Preview: %s.\n%s", counts, plainText().Diff(changes[:min(len(changes), maxChanges)]))
	if len(changes) > maxChanges {
		fmt.Fprintf(&text, "… and %d more\n", len(changes)-maxChanges)
	}
	return text.String() + plainText().Totals(result.Preview), nil
}

// withoutPreview shows the edits that handles carry, which the inputs do not.
func withoutPreview(proposal *runner.Proposal) string {
	var edits []runner.Change
	for _, entity := range proposal.Subjects {
		edit := runner.Change{Action: source.Create, EntityType: entity.Type, ID: entity.ID, Label: entity.Label}
		if entity.IsNew() {
			edit.After = jsonvalue.Ordered(entity.Fields, entity.FieldOrder)
		} else {
			edit.Action, edit.Before = source.Update, jsonvalue.Sorted(entity.Replaced)
			for _, field := range slices.Sorted(maps.Keys(entity.Replaced)) {
				edit.After.Add(field, entity.Fields[field])
			}
		}
		if entity.IsUnsaved() {
			edits = append(edits, edit)
		}
	}
	if edits == nil {
		return "This call has no preview.\n"
	}
	return "This call has no preview. Its entities have these unsaved changes:\n" + plainText().Diff(edits)
}
