package cmd

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"toolctl/cmd/internal/batch"
	"toolctl/cmd/internal/screen"
	"toolctl/definitions"
	"toolctl/runner"
	"toolctl/validation"
)

// readHeader reads the start of a batch of CSV. Where it can, it first looks through the rest for what is ambiguous.
func (r *batchRun) readHeader(ctx context.Context, raw bool) error {
	columns, err := r.tool.Columns(ctx, r.request)
	if err != nil {
		return err
	}
	options := r.options.header()
	options.Columns, options.Raw, options.HasSecrets = columns, raw, r.tool.Inputs.Contains((*definitions.Value).IsSecret)
	r.header, err = unlessInterrupted(ctx, func() (*batch.Header, error) {
		if r.input.again != nil {
			if err := r.input.again.CheckUnambiguous(options); err != nil {
				return nil, err
			}
		}
		return r.input.ReadHeader(options)
	})
	if err != nil {
		return err
	}
	for _, number := range r.header.Titles {
		r.inv.stderr.Say(screen.Plain, fmt.Sprintf("Skipped line %d as a title. The header is on line %d.", number, r.header.Number))
	}
	return nil
}

// arguments lays a line over the arguments that all share.
func (r *batchRun) arguments(line batch.Line) ([]validation.Argument, error) {
	switch {
	case r.header != nil:
		return r.header.Arguments(r.request.Arguments, line)
	case line.TooLong():
		return nil, runner.Refuse(runner.InvalidOption, "The line cannot be read: %w.", definitions.ErrTooLarge)
	}
	inputs, err := jsonObject(line.Text, "The line")
	if err != nil {
		return nil, runner.Refuse(runner.InvalidOption, "%w%s", err, jsonLinesHint(line.Text))
	}
	return append(slices.Clip(r.request.Arguments), inputs), nil
}

// printsWords reports whether a batch's results are for a person to read: on a terminal, or by --format=table.
func printsWords(inv *invocation, format string, formatGiven bool) bool {
	return format == formatTable && (formatGiven || inv.stdout.IsTerminal())
}

// inWordsFor returns the format that gives each failure, and what a line printed. It gives the outputs only of a tool
// that does not modify, which is run for them.
func (r *batchRun) inWordsFor(stream *screen.Stream) func([]byte, batch.Line, runner.Outcome) []byte {
	return func(text []byte, line batch.Line, outcome runner.Outcome) []byte {
		result := outcome.Result
		switch {
		case outcome.Err != nil:
			return fmt.Appendln(text, stream.Sentence(screen.Error, screen.Line(describeFailure(line, outcome.Err))))
		case showsDiff(r.tool, result):
			return append(text, stream.Diff(result.Preview.Changes)...)
		case result.Stdout != nil && *result.Stdout != "":
			return fmt.Appendln(text, screen.Lines(definitions.TrimLastNewline(*result.Stdout)))
		case len(result.Outputs) > 0 && !r.tool.Operation.Modifies():
			return fmt.Appendln(text, stream.Outline(definitions.Object{{Name: fmt.Sprint("Line ", line.Number), Value: result.Shown()}}))
		}
		return text
	}
}

// describeFailure leaves out the tool's name, which is the same for every line.
func describeFailure(line batch.Line, err error) string {
	message := err.Error()
	if refusal, refused := err.(*runner.Refusal); refused && refusal.Violations != nil {
		message = refusal.Violations.Error()
	}
	if strings.HasPrefix(message, batch.RowPrefix) {
		return message
	}
	return fmt.Sprintf("Line %d: %s", line.Number, message)
}
