package cmd

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"toolctl/cmd/internal/batch"
	"toolctl/cmd/internal/screen"
	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
	"toolctl/runner"
)

// batchOutput prints a batch's results, and keeps its lines to retry.
type batchOutput struct {
	tool                     *runner.Tool
	stream                   *screen.Stream
	inWords, dryRun, preview bool
	run                      string // its ID in the history
	limit                    source.DiffLimit

	results io.Writer        // the stream, or the way to it past the bar
	bar     *screen.Progress // may be nil
	retry   *retryFile       // may be nil
	// In one transaction, these wait for its end. No result is true before the commit, and a slow reader must not keep
	// the transaction open.
	allResults, failedResults, failedLines *batch.Spool

	text               []byte
	bytes              int64
	done, failed, kept int
}

// printsWords reports whether a batch's results are for a person to read: on a terminal, or by --format=table.
func printsWords(inv *invocation, format string, formatGiven bool) bool {
	return format == formatTable && (formatGiven || inv.stdout.IsTerminal())
}

// hold is for a batch that runs in one transaction.
func (o *batchOutput) hold() (err error) {
	for _, spool := range []**batch.Spool{&o.allResults, &o.failedResults, &o.failedLines} {
		if *spool, err = batch.NewSpool(); err != nil {
			return cannotSpool(err)
		}
	}
	return nil
}

func cannotSpool(err error) error {
	if err == nil {
		return nil
	}
	return runner.Refuse(runner.ExecutionFailed, "The batch's temporary file cannot be used: %w. Make room, or set TMPDIR to another folder.", definitions.WithoutPath(err))
}

// report writes at once, since a result that cannot be kept must stop the batch, and any commit that is still to come.
func (o *batchOutput) report(outcomes []runner.Outcome) (err error) {
	var failures []byte
	o.text = o.text[:0]
	for _, outcome := range outcomes {
		start := len(o.text)
		o.text, o.bytes, o.done = o.appendResult(o.text, outcome), o.bytes+int64(outcome.Line.Size), o.done+1
		if outcome.Err != nil {
			failures, o.failed, err = append(failures, o.text[start:]...), o.failed+1, cmp.Or(err, o.keep(outcome.Line))
		}
	}
	if o.bar != nil {
		o.bar.Update(o.bytes, o.done, o.failed)
	}
	if o.allResults != nil {
		_, allErr := o.allResults.Write(o.text)
		_, failedErr := o.failedResults.Write(failures)
		return cannotSpool(cmp.Or(err, allErr, failedErr))
	}
	if o.retry != nil {
		err = cmp.Or(err, o.retry.Flush())
	}
	_, printErr := o.results.Write(o.text)
	return cmp.Or(err, printErr)
}

// keep takes a line that has failed, or was never started.
func (o *batchOutput) keep(line runner.Line) (err error) {
	if o.retry == nil {
		return nil
	} else if o.kept++; o.failedLines != nil {
		_, err = line.Source.WriteTo(o.failedLines)
	} else {
		_, err = line.Source.WriteTo(o.retry)
	}
	return err
}

// end takes the bar away, and writes out what has waited. If the transaction was rolled back, those are the failures
// alone, and every line of the input is to retry.
func (o *batchOutput) end(result runner.BatchResult, input *batch.Spool) (err error) {
	if o.bar != nil {
		err = o.bar.End()
	}
	if o.failedLines != nil {
		results, lines := o.allResults, o.failedLines
		if !result.Committed && !o.preview {
			results, lines, result.ReadAll = o.failedResults, input, true
		}
		_, _ = io.Copy(o.stream, results.Reader()) // the stream keeps its error
		if o.retry != nil {
			_, copyErr := io.Copy(o.retry, lines.Reader())
			err = cmp.Or(err, copyErr)
		}
	}
	if o.retry != nil {
		err = cmp.Or(err, o.retry.finish(result.ReadAll && err == nil))
	}
	return err
}

// appendResult gives a line of JSON or else, in words, a failure and what a line printed. Words have the outputs only of
// a tool that does not modify, which is run for them.
func (o *batchOutput) appendResult(text []byte, outcome runner.Outcome) []byte {
	result, number := outcome.Result, outcome.Line.Number
	switch {
	case !o.inWords:
		report := append(jsonvalue.Object{{Name: "line", Value: number}}, runner.Report(result, outcome.Err)...)
		if o.run != "" {
			report.Add("run", o.run)
		}
		return append(jsonvalue.Append(text, report), '\n')
	case outcome.Err != nil:
		return fmt.Appendln(text, o.stream.Sentence(screen.Error, screen.Line(describeFailure(number, outcome.Err))))
	case showsDiff(o.tool, result):
		return append(text, o.stream.Diff(o.limit.Filter(result.Preview.Changes))...)
	case result.Stdout != nil && *result.Stdout != "":
		return fmt.Appendln(text, screen.Lines(definitions.TrimLastNewline(*result.Stdout)))
	case len(result.Outputs) > 0 && !o.tool.Operation.Modifies():
		return fmt.Appendln(text, o.stream.Outline(jsonvalue.Object{{Name: fmt.Sprint("Line ", number), Value: result.Shown()}}))
	}
	return text
}

// describeFailure leaves out the tool's name, which is the same for every line.
func describeFailure(line int, err error) string {
	message := err.Error()
	if refusal, refused := err.(*runner.Refusal); refused && refusal.Violations != nil {
		message = refusal.Violations.Error()
	}
	if strings.HasPrefix(message, batch.RowPrefix) {
		return message
	}
	return fmt.Sprintf("Line %d: %s", line, message)
}
