package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"toolctl/cmd/internal/batch"
	"toolctl/cmd/internal/screen"
	"toolctl/definitions/jsonvalue"
	"toolctl/definitions/plural"
	"toolctl/runner"
	"toolctl/runner/columns"
	"toolctl/runner/handler"
	"toolctl/validation"
)

// maxFailedLines is how many bad lines an import lists.
const maxFailedLines = 100

type importOptions struct {
	runOptions
	key    []string
	bundle string
	prune  bool
}

func newImportCommand(inv *invocation) *cobra.Command {
	var options importOptions
	command := &cobra.Command{
		Use:   "import <type> <file> [field=value ...]",
		Short: "Update and create rows from CSV or JSON Lines, all or none",
		Long: `Read CSV, or JSON Lines as "get" prints them, from a file or from -. Each row is
found by --key, or else by _id or the primary key, and is updated or created.
Pairs give fields that the file lacks. If any line fails, nothing is kept, or
with --chunk only the chunks before it.`,
		Example: `  toolctl import product prices.csv --key sku
  toolctl import country countries.csv --prune --preview
  toolctl import customer people.csv --key email --column 'E-mail=email'`,
		Args: takes(2, -1, "a type and a file"),
	}
	command.Flags().StringSliceVar(&options.key, "key", nil, "find each row by these `fields`, which no two rows share")
	command.Flags().BoolVar(&options.prune, "prune", false, "delete the rows that the file lacks")
	addBundle(command, &options.bundle)
	addChunks(command.Flags())
	completesAs(command, "key", "key")
	listed := writeFlags("batch-format", "column", "ignore-unknown", "dates", "decimal-comma", "null", "encoding")
	return newShortCommand(inv, command, &options.runOptions, listed, func(ctx context.Context, args []string) error {
		for _, name := range []string{"batch", "jobs", "failed", "field"} {
			if command.Flags().Changed(name) {
				return runner.Refuse(runner.InvalidOption, "--%s does not go with an import, which reads one file in one transaction.", name)
			}
		}
		options.id, options.given["entity_type_id"], options.batch.file, options.batch.imports = builtin("entity_upsert"), args[0], args[1], true
		options.giveList("key", options.key)
		options.giveText("bundle", options.bundle)
		if err := cmp.Or(options.givePairs("fields", args[2:]), options.readChunks(command.Flags())); err != nil {
			return err
		}
		return runImport(ctx, inv, options)
	})
}

// importRun is a batch whose lines have no results of their own.
type importRun struct {
	batchRun
	failed    []failedLine
	previewed runner.BatchResult
	bar       *screen.Progress // may be nil
}

type failedLine struct {
	Line    int    `json:"line"`
	Message string `json:"message"`
}

func runImport(ctx context.Context, inv *invocation, options importOptions) error {
	tool, err := inv.tool(options.id)
	if err != nil {
		return err
	}
	request, err := newRequest(ctx, inv, tool, options.runOptions)
	if err != nil {
		return err
	}
	r := &importRun{batchRun: batchRun{inv: inv, options: options.batch, tool: tool}}
	if r.input, err = unlessInterrupted(ctx, func() (batchInput, error) { return openImport(&r.options, inv.stdin) }); err != nil {
		return err
	} else if err := r.options.check(false, options.format); err != nil {
		return err
	}
	request.Streams = handler.Streams{Stderr: inv.stderr.Raw}
	if request.Approve != nil {
		request.Approve = func(ctx context.Context, proposal *runner.Proposal) error { return r.confirm(ctx, proposal) }
	}
	b := runner.Batch{Request: request, Import: &runner.Import{Prune: options.prune}, FailFast: r.options.failFast}
	b.Start = func(_ string, b *runner.Batch) error { return r.start(ctx, b) }
	if r.options.isCSV() {
		b.Header = func(known *columns.Columns) error { return r.readHeader(ctx, known, options.raw) }
	}
	result, err := tool.RunBatch(ctx, b)
	if r.endBar(); result.Message == "" { // the preview in the question may have failed
		result = r.previewed
	}
	if options.format == formatJSON {
		return r.printJSON(result, err, options.dryRun)
	} else if err != nil {
		return r.printFailure(result, err, options.dryRun)
	}
	if result.Preview != nil {
		inv.stdout.Print(inv.stdout.Preview(result.Preview))
	} else if result.Saved != nil {
		inv.stdout.Print(inv.stdout.Saved(result.Saved))
	}
	inv.status(screen.Success, r.message(result, options.dryRun))
	r.printNotes(result)
	printPlanned(inv, result.Preview)
	printRecorded(inv, result.Recorded)
	return nil
}

func (r *importRun) message(result runner.BatchResult, dryRun bool) string {
	if dryRun {
		return fmt.Sprintf("Checked %s, of which %d failed. Nothing was run.", plural.Count(result.Succeeded+result.Failed, "line"), result.Failed)
	}
	return result.Message
}

func (r *importRun) confirm(ctx context.Context, proposal *runner.Proposal) error {
	question := confirmation{tool: r.tool, proposal: proposal, command: "import"}
	question.preview = func(ctx context.Context) error {
		shown, err := proposal.PreviewBatch(ctx)
		if r.endBar(); err == nil {
			printForQuestion(r.inv, shown.Preview, shown.Message)
		} else {
			r.previewed = shown
		}
		return err
	}
	return question.ask(ctx, r.inv)
}

// start reads all of the input first, so that no transaction waits for it.
func (r *importRun) start(ctx context.Context, b *runner.Batch) error {
	if err := r.readAll(ctx); err != nil {
		return err
	}
	r.failed, r.bar = nil, r.inv.stderr.StartProgress("line", r.input.size, r.inv.stderr)
	if r.bar != nil {
		b.Stderr, b.Waiting = r.bar, waitNotice(r.inv.stderr, r.bar)
	}
	var bytes int64
	var done, failed int
	b.Lines, b.Finite, b.Report = r.lines(false), true, func(outcomes []runner.Outcome) error {
		for _, outcome := range outcomes {
			if bytes, done = bytes+int64(outcome.Line.Size), done+1; outcome.Err != nil {
				failed++
				r.noteFailure(outcome)
			}
		}
		if r.bar != nil {
			r.bar.Update(bytes, done, failed)
		}
		return nil
	}
	return nil
}

func (r *importRun) endBar() {
	if r.bar != nil {
		_ = r.bar.End() // the stream keeps its error
		r.bar = nil
	}
}

// noteFailure keeps the first lines of the file, though one that waited for its parent fails last.
func (r *importRun) noteFailure(outcome runner.Outcome) {
	message := outcome.Err.Error()
	if refusal, refused := outcome.Err.(*runner.Refusal); refused {
		message = r.inv.rewordRefusal("import", refusal, " ")
	}
	at, _ := slices.BinarySearchFunc(r.failed, outcome.Line.Number, func(f failedLine, line int) int { return f.Line - line })
	r.failed = slices.Insert(r.failed, at, failedLine{outcome.Line.Number, message})
	r.failed = r.failed[:min(len(r.failed), maxFailedLines)]
}

func (r *importRun) printFailure(result runner.BatchResult, err error, dryRun bool) error {
	if !errors.Is(err, runner.ErrLinesFailed) {
		return err
	}
	for _, failed := range r.failed {
		r.inv.stderr.Say(screen.Error, screen.Line(describeFailure(failed.Line, errors.New(failed.Message))))
	}
	if more := result.Failed - len(r.failed); more > 0 {
		r.inv.stderr.Say(screen.Error, fmt.Sprintf("… and %d more.", more))
	}
	r.inv.status(screen.Error, r.message(result, dryRun))
	if result.Recorded.Undoable { // by its earlier chunks
		printRecorded(r.inv, result.Recorded)
	}
	return alreadyReported{}
}

// printJSON leaves a refusal, which has no counts, to be printed as any other is.
func (r *importRun) printJSON(result runner.BatchResult, err error, dryRun bool) error {
	if _, ran := err.(*handler.Failure); err != nil && !ran {
		return err
	}
	report := jsonvalue.Object{{Name: "success", Value: err == nil}, {Name: "message", Value: r.message(result, dryRun)}}
	if counts := result.Imported; dryRun {
		report.Add("dry_run", true)
	} else {
		report.Add("created", counts.Created)
		report.Add("updated", counts.Updated)
		report.Add("unchanged", counts.Unchanged)
		report.Add("deleted", counts.Deleted)
	}
	if err != nil {
		report.Add("failed", append([]failedLine{}, r.failed...))
	}
	r.inv.stdout.JSON(screen.WithAllChanges(append(report, result.ReportDetails(err)...), result.Preview))
	if err != nil {
		return alreadyReported{}
	}
	return nil
}

// exportedRow reads a line of JSON as `get` prints it: fields, and _metadata.
func exportedRow(line batch.Line, row validation.Object) validation.Argument {
	inputs := validation.Members{"fields": map[string]any(row.Members)}
	metadata, _ := row.Members["_metadata"].(map[string]any)
	if id := cmp.Or(row.Members["_id"], metadata["id"]); id != nil {
		inputs["entity_id"] = jsonvalue.AsText(id)
	}
	if bundle := cmp.Or(row.Members["_bundle"], metadata["bundle"]); bundle != nil && jsonvalue.AsText(bundle) != metadata["type"] {
		inputs["bundle"] = bundle
	}
	for _, name := range []string{"_metadata", "_id", "_bundle"} {
		delete(row.Members, name)
	}
	return validation.Object{Members: inputs, Text: slices.Concat([]byte(`{"fields":`), line.Text, []byte("}"))}
}
