package cmd

import (
	"context"
	"fmt"
	"iter"

	"toolctl/cmd/internal/batch"
	"toolctl/cmd/internal/screen"
	"toolctl/definitions"
	"toolctl/runner"
	"toolctl/runner/columns"
	"toolctl/validation"
)

// readHeader reads the start of a batch of CSV. Where it can, it first looks through the rest for what is ambiguous.
func (r *batchRun) readHeader(ctx context.Context, known *columns.Columns, raw bool) (err error) {
	options := r.options.header()
	options.Columns, options.Raw, options.HasSecrets = known, raw, r.tool.Inputs.Contains((*definitions.Value).IsSecret)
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

// lines parses the input, from its start if it has been read to its end before.
func (r *batchRun) lines(keepWhole bool) iter.Seq2[runner.Line, error] {
	return func(yield func(runner.Line, error) bool) {
		input := r.input.Input
		if r.spool != nil {
			input = r.spool.Input()
		}
		for line, err := range input.Lines(keepWhole) {
			parsed := runner.Line{Number: line.Number, Size: len(line.Text), Source: &line}
			if err == nil {
				parsed.Arguments, parsed.Err = r.arguments(line)
			}
			if !yield(parsed, err) {
				return
			}
		}
	}
}

func (r *batchRun) arguments(line batch.Line) ([]validation.Argument, error) {
	switch {
	case r.header != nil:
		return r.header.Arguments(line)
	case line.TooLong():
		return nil, runner.Refuse(runner.InvalidOption, "The line cannot be read: %w.", definitions.ErrTooLarge)
	}
	inputs, err := jsonObject(line.Text, "The line")
	if err != nil {
		return nil, runner.Refuse(runner.InvalidOption, "%w%s", err, jsonLinesHint(line.Text))
	}
	if r.options.imports {
		inputs = exportedRow(line, inputs.(validation.Object))
	}
	return []validation.Argument{inputs}, nil
}
