package runner

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"os"
	"time"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders"
	"toolctl/loaders/source"
	"toolctl/runner/columns"
	"toolctl/runner/handler"
	"toolctl/runner/internal/batch"
	"toolctl/runner/internal/job"
	"toolctl/validation"
)

// Batch is many calls of one tool. They are confirmed once, and are one run in the history.
type Batch struct {
	// Request is what the lines share. Its Preview, Expect, Approve and Reason are for the whole batch.
	Request
	// Lines is read ahead on another goroutine. It is read once more for Chunks or a Plan, and for each preview that Approve asks for. An error ends the batch.
	Lines iter.Seq2[Line, error]
	// Report gets the outcomes in order, some at a time, in a slice that is used again. An error ends the batch. In one
	// transaction, a success stands only once the BatchResult says Committed.
	Report func([]Outcome) error

	Import   *Import // nil for any other batch
	Commit   CommitPolicy
	FailFast bool // no line starts after one has failed
	Jobs     int  // how many lines may run at once, where they share no transaction; default 1
	// Finite says that Lines never waits for long, as for a file. More lines then share a commit. Without it, Lines may
	// still be waiting after RunBatch has returned.
	Finite bool

	// Skip, unless it is nil, gets each line that was never started.
	Skip func(Line) error
	// Header, unless it is nil, gets what the columns of a table can name, before the batch is confirmed.
	Header func(*columns.Columns) error
	// Start, unless it is nil, is called just before the lines are read, with the run's ID in the history or "". It may
	// still set how they are read and reported.
	Start func(run string, batch *Batch) error
}

// CommitPolicy says which of a batch's lines are kept if others fail.
type CommitPolicy int

const (
	// CommitEach keeps each line that succeeds.
	CommitEach CommitPolicy = iota
	// CommitAll runs all the lines in one transaction, and keeps all of them or none.
	CommitAll
)

// Line is one call of a batch. Its Inputs, and then its Arguments, are laid over those of the batch.
type Line struct {
	Number    int // for messages
	Inputs    map[string]any
	Arguments []validation.Argument
	Err       error // says that the line could not be read, and is its outcome

	// Size is that of its text, by which RunBatch bounds its memory. Source is only handed back.
	Size   int
	Source io.WriterTo
}

// Outcome is what Run would have returned for a line.
type Outcome struct {
	Line   Line
	Result *Result
	Err    error
}

// BatchResult says what has become of a batch.
type BatchResult struct {
	Message string // a closing line; empty if the batch was refused, or its preview failed as a whole
	batch.Tally
	Committed bool     // the lines that succeeded are kept
	ReadAll   bool     // every line has gone to Report or Skip
	Preview   *Preview // if one was asked for. The changes are in the results of the lines
	Saved     *Preview // as in a Result, for a batch in one transaction
	Imported  batch.ImportCounts
	Recorded  Recorded
}

// ReportDetails returns what the JSON result of a call has besides its message and outputs, for a batch that has ended with err.
func (r BatchResult) ReportDetails(err error) jsonvalue.Object {
	var report jsonvalue.Object
	if failure, ran := err.(*handler.Failure); ran {
		reportCause(&report, failure)
	} else if r.Preview != nil {
		report.Add("preview", true)
		reportChanges(&report, r.Preview)
	}
	reportRecorded(&report, r.Recorded)
	return report
}

// ErrLinesFailed is the cause of the failure of a batch in which some lines have failed.
const ErrLinesFailed = batch.ErrLinesFailed

// RunBatch runs the tool for each line. The error is nil only if every line has succeeded. It is that of Run, and comes
// with a result too. A preview, and a run that is held to one, are in one transaction whatever the policy.
func (t *Tool) RunBatch(ctx context.Context, b Batch) (result BatchResult, err error) {
	c := t.newCall(b.Request)
	c.imports = b.Import != nil
	c.previewBatch = func(ctx context.Context) (BatchResult, error) {
		trial := t.newCall(c.Request)
		trial.access, trial.given, trial.imports, trial.Preview, trial.Expect = c.access, c.given, c.imports, true, nil
		shown, err := trial.runLines(ctx, b)
		if shown.Preview != nil && shown.Preview.breach != "" { // which nobody need be asked about
			shown.Message, err = "", c.classify(ctx, shown.Preview.breach.Err())
		}
		if c.Chunks == nil {
			c.Expect = cmp.Or(shown.Preview, c.Expect)
		}
		return shown, err
	}
	if err := c.admitBatch(ctx, b); err != nil {
		return result, c.classify(ctx, err)
	}
	recorded, err := c.withHistory(ctx, func() (string, error) {
		result, err = c.runLines(ctx, b)
		return result.Message, err
	})
	if result.Recorded = recorded; c.Plan != "" && err == nil {
		if err = c.classify(ctx, c.writePlan(result.Preview)); err != nil {
			result.Message = ""
		}
	} else if c.Plan != "" && result.Message != "" {
		result.Message += " No plan was written."
	}
	return result, err
}

// admitBatch makes, once, the checks that the lines share.
func (c *call) admitBatch(ctx context.Context, b Batch) error {
	if c.tool.Handler.Alone {
		return Refuse(InvalidOption, "Tool '%s' cannot run in a batch. Give one call all that it is to do.", c.tool.ID)
	} else if err := c.admitAny(); err != nil {
		return err
	}
	if b.Import != nil {
		if err := c.timed(ctx, func(ctx context.Context) error { return c.admitImport(ctx, b) }); err != nil {
			return err
		}
	} else if c.Chunks != nil {
		return Refuse(InvalidOption, "--chunk does not go with --batch, whose lines commit as they go.")
	} else if reason := c.tool.Writes(c.given).NotAtomic; reason != "" && b.Commit == CommitAll {
		return Refuse(InvalidOption, "Tool '%s' cannot run in one transaction: %s. Leave out --atomic.", c.tool.ID, reason)
	}
	if b.Header != nil {
		var all *columns.Columns
		err := c.timed(ctx, func(ctx context.Context) (err error) {
			inputs := c.inputsWithSecrets()
			if b.Import != nil { // no column may give a line another type or key
				inputs = nil
			}
			all, err = columns.New(ctx, c.access, c.tool, inputs, c.given)
			return err
		})
		if err != nil {
			return err
		} else if err := b.Header(all); err != nil {
			return err
		}
	}
	return c.confirm(ctx)
}

func (c *call) runLines(ctx context.Context, b Batch) (result BatchResult, err error) {
	if b.Request = c.Request; b.Start != nil {
		if err := b.Start(c.recorder.RunID(), &b); err != nil {
			return result, c.classify(ctx, err)
		}
	}
	if c.lines = b.Lines; b.Finite && c.tool.IsEntityTool() && (c.DryRun || !c.tool.Operation.Modifies()) {
		ctx = loaders.WithRecentSchema(ctx)
	}
	r := &batchRun{Batch: b, call: c, counted: source.TableCounts{}}
	if r.Dir == "" {
		r.Dir, _ = os.Getwd() // once; if it fails, so does each line, saying why
	}
	r.Expect, r.Approve, r.Chunks, r.ListSaved, r.Abridge = nil, nil, nil, false, false // which are not for the lines
	r.mayShare, c.inBatch = c.tool.IsEntityTool() && c.tool.Operation.Modifies() && !c.DryRun && !c.usesHandles(), true
	lineCount := 0
	if c.Chunks != nil {
		if lineCount, err = r.checkKeys(ctx); err != nil {
			c.started, err = errors.Is(err, ErrLinesFailed), c.classify(ctx, err)
			r.result.Message = r.result.ImportMessage(r.kept, c.Preview, err)
			return r.result, err
		}
	}
	inOneTx := !c.DryRun && (b.Commit == CommitAll || c.imports || c.Preview || c.Expect != nil)
	r.inOneTx = inOneTx
	engine := batch.Batch[*batchLine]{
		Lines: r.lines(ctx, r.mayShare), Finite: b.Finite, Jobs: max(b.Jobs, 1), FailFast: b.FailFast, InOneTx: inOneTx,
		KeepSuccesses: b.Commit == CommitEach || c.Preview, Transact: r.transact, WriteSet: r.writeSet, Report: r.report,
	}
	if c.imports {
		engine.KeepSuccesses, engine.Finish = false, r.finishImport
	}
	if c.Chunks != nil {
		engine.Chunk, engine.NextChunk = c.Chunks.Size, r.nextChunk
	}
	c.ListSaved = c.ListSaved && inOneTx
	if b.Skip != nil {
		engine.Skip = func(line *batchLine) error { return b.Skip(line.outcome.Line) }
	}
	start := time.Now()
	end := engine.Run(ctx)
	end.Err = cmp.Or(end.Err, r.reportLastLines())
	result, c.started = r.result, r.result.Succeeded+r.result.Failed > 0
	result.ReadAll, result.Committed = end.ReadAll, end.TxErr == nil && !c.Preview
	if end.TxErr == nil && inOneTx && result.Failed == 0 { // so every line has run, and an interruption came too late to stop the commit
		end.Stopped = false
	}
	if result.Imported = r.kept; end.TxErr == nil {
		result.Imported, result.Saved = r.importer.ImportCounts, c.saved
	}
	switch {
	case end.TxErr != nil:
		c.started = true
		err = c.classify(ctx, end.TxErr)
	case end.Err != nil:
		err = job.Failed("", end.Err)
	case result.Failed > 0:
		err = handler.Fail(handler.Input, "%w", ErrLinesFailed)
	case end.Stopped:
		err = c.contextFailure(ctx)
	}
	if c.imports && !c.DryRun {
		result.Message, err = r.describeImport(result, lineCount, err)
	} else if c.Preview {
		result.Message = result.PreviewMessage(end)
	} else {
		result.Message = result.ClosingMessage(end, time.Since(start), err)
	}
	return result, err
}
