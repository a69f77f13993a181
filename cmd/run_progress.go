package cmd

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"toolctl/cmd/internal/screen"
	"toolctl/definitions"
	"toolctl/runner"
)

// stepProgress prints a line as each step starts, and one a second within a loop. It redraws nothing, since a step's
// program may be writing to the same terminal.
func stepProgress(stream *screen.Stream, tool *runner.Tool) func(step definitions.Step, item, items int) {
	var shown int
	var shownAt time.Time
	return func(step definitions.Step, item, items int) {
		if item > 1 && step.Number == shown && time.Since(shownAt) < time.Second {
			return
		}
		shown, shownAt = step.Number, time.Now()
		line := fmt.Sprintf("[%d/%d] %s", step.Number, len(tool.Steps.Calls), stepTitle(step))
		if items > 0 {
			line += fmt.Sprintf(" (item %d of %d)", item, items)
		}
		stream.Println(stream.Paint(screen.Faint, screen.Line(line)))
	}
}

// waitNotice returns the Waiting of a request, which only a terminal gets. It writes the stream's text to a writer.
func waitNotice(stream *screen.Stream, to io.Writer) func(message string) {
	if !stream.IsTerminal() {
		return nil
	}
	return func(message string) { _, _ = fmt.Fprintln(to, stream.Sentence(screen.Faint, message)) }
}

func stepTitle(step definitions.Step) string {
	const maxLength = 50
	switch {
	case step.Name != "" || step.Inline == nil:
		return cmp.Or(step.Name, step.Tool)
	case step.Inline.Query != nil:
		return screen.OneLine(step.Inline.Query.Text, maxLength)
	}
	program, _ := step.Inline.Program.Arguments[0].Arguments[0].Literal()
	return program
}
