package runner

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/history"
	"toolctl/loaders/source"
	"toolctl/runner/handler"
	"toolctl/runner/internal/batch"
	"toolctl/runner/internal/catalog"
	"toolctl/runner/internal/changes"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/job"
	"toolctl/runner/internal/policy"
	"toolctl/validation"
)

// Result is the answer to a call that succeeded.
type Result struct {
	Message string
	// Outputs are JSON values. Where an entity is declared there is a *definitions.Entity or, for an invoker
	// with EntitiesAsHandles, a handle.
	Outputs map[string]any
	// Stdout is what a tool with no outputs printed, when the request gave it no stream.
	Stdout *string

	// A dry run has, in place of outputs, the checked inputs and any argument list, with secrets masked.
	DryRun  bool
	Inputs  map[string]any
	Command []string

	// Preview is set if one was asked for. Nothing was then saved, and the entities in Outputs may not exist.
	Preview *Preview

	// Saved is set by Request.ListSaved, if the call ran in a transaction.
	Saved *Preview

	Recorded Recorded
	// Undo is nil unless the call took back a run.
	Undo *job.UndoReport

	tool    *catalog.Tool
	columns job.Columns
	notes   []string // for a batch to sum up; Message has them too
	updates job.UpdateCounts
}

type (
	// Recorded says where a call that has ended is in the history.
	Recorded = handler.Recorded
	// Gap is writes whose rows are not among the changes.
	Gap = source.Gap
	// Change is one row, or one statement, as an account may see it.
	Change = source.ChangeView
	// ChangeCounts counts changes by their action.
	ChangeCounts = source.ChangeCounts
)

// Preview is what a call or a batch would change.
type Preview struct {
	Changes []Change // in order; a batch has them in the result of each line
	// Limit has counted those that Request.Abridge left out.
	Limit *source.DiffLimit
	// Tables counts the rows written in each table of a source. For the store it is nil.
	Tables     source.TableCounts
	Unrecorded []Gap
	// Undoable says that the run could be undone, and WhyNot otherwise why not, as the end of a sentence.
	Undoable bool
	WhyNot   string
	// Plan is the file that it has been saved in, if any.
	Plan string

	breach   policy.Breach
	journal  *source.Journal
	expected *changes.Expected
	access   entities.Access
}

// Breach says, in whole sentences, why the project's policy would roll the run back. It is empty if it would not.
func (p *Preview) Breach() string {
	if p.breach == "" {
		return ""
	}
	return string(p.breach) + " So it can be made only by applying a --plan."
}

// All yields the Changes of a preview with those that Request.Abridge left out, which it reads again from a temporary file.
func (p *Preview) All() iter.Seq2[Change, error] {
	if p.Limit != nil && p.journal != nil {
		return changes.All(p.access, p.journal)
	}
	return func(yield func(Change, error) bool) {
		for i := 0; i < len(p.Changes) && yield(p.Changes[i], nil); {
			i++
		}
	}
}

// NothingSaved ends the sentence in which a preview sums up its changes.
const NothingSaved = batch.NothingSaved

// IsWorthSaying reports whether a reason against an undo is news to someone who has just seen a preview or a result.
func IsWorthSaying(whyNot string) bool {
	return !slices.Contains([]string{"", history.NoChanges, historyOff, ranCode}, whyNot)
}

// showAsPreview replaces the tool's own message, which would say that it was done. It also names by its ID each entity
// that the account may not view: a real write reports the label, but a preview must not be a way to read.
func (r *Result) showAsPreview(inBatch bool) {
	counts := ChangeCounts{}
	counts.Add(r.Preview.Changes)
	for _, left := range r.Preview.Limit.LeftOut() {
		counts.Merge(left)
	}
	if r.Message = "Preview: " + counts.String() + "."; !inBatch { // only the batch's own rollback, still to come, can tell that
		r.Message += NothingSaved
	}
	if r.Undo != nil {
		r.Message = strings.Join(append([]string{r.Message}, r.Undo.Notes...), "\n")
	}
	r.Outputs = validation.ReplaceEntities(r.tool.OutputMap, r.Outputs, func(entity *definitions.Entity) any {
		shown := *entity
		if shown.Redacted || !r.Preview.access.MayView(shown.Type) {
			shown.Label = shown.ID
		}
		return &shown
	}).(map[string]any)
}

// addToPreview gives a batch's line more changes and counts, and what the whole batch's preview says of an undo.
func (r *Result) addToPreview(changes []Change, counts source.TableCounts, whole *Preview) {
	own := r.Preview
	own.Changes, own.Unrecorded, own.Undoable, own.WhyNot = append(own.Changes, changes...), whole.Unrecorded, whole.Undoable, whole.WhyNot
	if own.breach = whole.breach; own.Tables != nil {
		own.Tables.Merge(counts, 1)
	}
	if r.tool.Operation.Modifies() {
		r.showAsPreview(true)
	}
}

func (r *Result) size() int {
	return len(r.Message) + len(jsonvalue.Encode(r.Shown())) + len(*cmp.Or(r.Stdout, new(string)))
}

// heldBytes is roughly the memory that its outputs and its changes take. It is 0 for nil.
func (r *Result) heldBytes() (size int) {
	if r == nil {
		return 0
	}
	for _, output := range r.Outputs {
		if entity, isEntity := output.(*definitions.Entity); isEntity {
			output = entity.Fields
		}
		size += jsonvalue.Size(output)
	}
	for i := 0; r.Preview != nil && i < len(r.Preview.Changes); i++ {
		size += jsonvalue.Size(r.Preview.Changes[i].Before) + jsonvalue.Size(r.Preview.Changes[i].After)
	}
	return size
}

// Columns returns the order of the members of an output's maps, where the tool has one that it does not declare.
func (r *Result) Columns(output string) []string { return r.columns[output] }

// HasOutputs reports whether the tool declares any. Outputs can be empty even so, if all are optional.
// A `sql` tool that declares none still has `rows` or `affected`.
func (r *Result) HasOutputs() bool { return r.tool.DeclaresOutputs() }

// Shown returns the outputs, or a dry run's inputs, as they are printed: in declared order, and with each entity
// as its reference.
func (r *Result) Shown() jsonvalue.Object {
	definition, values := r.tool.OutputMap, r.Outputs
	if r.DryRun {
		definition, values = r.tool.InputMap, r.Inputs
	}
	shown := validation.Shown(definition, values).(jsonvalue.Object)
	for i, output := range shown {
		shown[i].Value = r.ordered(output.Name, output.Value)
	}
	return shown
}

// ordered gives the maps at a path of the outputs, or below it, the order that the tool has for them.
func (r *Result) ordered(path string, value any) any {
	if columns := r.columns[path]; columns != nil {
		return inColumnOrder(value, columns)
	}
	members, isMap := value.(map[string]any)
	for other := range r.columns {
		if isMap && strings.HasPrefix(other, path+".") {
			sorted := jsonvalue.Sorted(members)
			for i, member := range sorted {
				sorted[i].Value = r.ordered(path+"."+member.Name, member.Value)
			}
			return sorted
		}
	}
	return value
}

func inColumnOrder(value any, columns []string) any {
	switch value := value.(type) {
	case map[string]any:
		return jsonvalue.Ordered(value, columns)
	case []any:
		rows := make([]any, len(value))
		for i, row := range value {
			rows[i] = inColumnOrder(row, columns)
		}
		return rows
	}
	return value
}
