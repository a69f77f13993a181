package cmd

import (
	"cmp"
	"context"
	"io"
	"os"
	"strings"

	tea "charm.land/bubbletea/v2"

	"toolctl/cmd/internal/screen"
	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/runner"
)

// confirmation is a question about a call or a batch that is ready to run.
type confirmation struct {
	tool     *runner.Tool
	proposal *runner.Proposal
	command  string                      // the short command that was typed, which shows the preview at once; or ""
	size     string                      // a batch's, in words
	preview  func(context.Context) error // prints one; nil if there is none
}

func confirmCall(ctx context.Context, inv *invocation, tool *runner.Tool, proposal *runner.Proposal, command string) error {
	question := confirmation{tool: tool, proposal: proposal, command: command, preview: previewOf(inv, tool, proposal)}
	if command != "" && proposal.Preview != nil {
		question.preview = func(ctx context.Context) error {
			result, err := proposal.Preview(ctx)
			if err == nil {
				printForQuestion(inv, result.Preview, result.Message)
			}
			return err
		}
	}
	return question.ask(ctx, inv)
}

// printForQuestion prints the preview that a short command's question is about.
func printForQuestion(inv *invocation, preview *runner.Preview, message string) {
	inv.stderr.Print(inv.stderr.Preview(preview))
	if message = strings.TrimSuffix(message, runner.NothingSaved); preview.Undoable {
		message += " This can be undone."
	}
	inv.status(screen.Plain, message)
}

// previewOf returns what prints a proposal's preview, or nil if it has none.
func previewOf(inv *invocation, tool *runner.Tool, proposal *runner.Proposal) func(context.Context) error {
	if proposal.Preview == nil {
		return nil
	}
	return func(ctx context.Context) error {
		result, err := proposal.Preview(ctx)
		if err == nil {
			printPreviewForQuestion(inv, tool, result)
		}
		return err
	}
}

// ask returns nil for a yes. With no terminal it refuses, and never waits.
func (c confirmation) ask(ctx context.Context, inv *invocation) error {
	environment := inv.project.Environment()
	reason := "is destructive"
	if !c.proposal.Destructive {
		reason = "modifies the protected environment '" + environment.Name + "'"
	}
	if !inv.canAsk() {
		return runner.Refuse(runner.ConfirmationRequired, "Tool '%s' %s, and there is no terminal to ask on. Pass --yes to run it.", c.tool.ID, reason)
	}
	if c.command == "" {
		inv.stderr.Values(c.facts(environment))
		inv.stderr.Say(screen.Warning, c.tool.ID+" "+reason+".")
	} else if err := c.showPreview(ctx, inv); err != nil {
		return err
	}
	if c.proposal.NoUndo != "" {
		inv.stderr.Say(screen.Warning, screen.Line("It cannot be undone: "+c.proposal.NoUndo+"."))
	}
	question := "Run it" + screen.OnSubjects(c.proposal.Subjects)
	if (c.tool.Destructive || c.command != "") && environment.Name != "" {
		question += " in '" + environment.Name + "'"
	}
	return askToConfirm(ctx, inv, question+"?", c.preview)
}

// showPreview is for a short command. A call whose preview fails is not worth a question, but one that has none is.
func (c *confirmation) showPreview(ctx context.Context, inv *invocation) error {
	preview, notice := c.preview, "This has no preview."
	if c.preview = nil; preview != nil {
		err := preview(ctx)
		if !refusedAs(err, runner.PreviewUnavailable) {
			return err
		}
		notice = inv.reword(c.command, err.Error())
		c.proposal.NoUndo = cmp.Or(c.proposal.NoUndo, "what a preview cannot show is not recorded")
	}
	inv.stderr.Values(c.facts(inv.project.Environment())[1:]) // all but the tool
	inv.stderr.Say(screen.Warning, notice)
	return nil
}

// askToConfirm returns nil for a yes. It offers the preview, unless that is nil.
func askToConfirm(ctx context.Context, inv *invocation, question string, preview func(context.Context) error) error {
	if preview != nil {
		inv.stderr.Say(screen.Faint, "Answer p to see what it would change.")
	}
	for {
		switch answer, err := readAnswer(ctx, inv, inv.stderr.Paint(screen.Warning, screen.Line(question))+" [y/N] "); {
		case err != nil, answer == "y", answer == "yes":
			return err
		case preview == nil || answer != "p" && answer != "preview":
			return runner.Refuse(runner.ConfirmationRequired, "Not confirmed, so nothing was done.")
		}
		if err := preview(ctx); ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		} else if err != nil {
			inv.printError(err, false)
		}
	}
}

func (c confirmation) facts(environment definitions.Environment) jsonvalue.Object {
	facts := jsonvalue.Object{{Name: "tool", Value: c.tool.ID}}
	facts.AddText("environment", environment.Name)
	if len(c.proposal.Inputs) > 0 {
		facts.Add("inputs", screen.Abridged(c.proposal.Inputs))
	}
	facts.AddText("batch", c.size)
	return facts
}

func readAnswer(ctx context.Context, inv *invocation, prompt string) (string, error) {
	inv.stderr.Print(prompt)
	answer, err := unlessInterrupted(ctx, func() (string, error) { return inv.readTypedLine(), nil })
	if !strings.HasSuffix(answer, "\n") {
		inv.stderr.Println("")
	}
	return strings.ToLower(strings.TrimSpace(answer)), err
}

// canAsk reports whether there is a person to ask. Standard input that is redirected for no use of toolctl's is the
// sign of a script, which must not wait.
func (inv *invocation) canAsk() bool {
	return inv.hasTerminal() || inv.stdinHasData && inv.stderr.IsTerminal()
}

// readTypedLine reads from the terminal that shows the question. Its end gives "", which is a no.
func (inv *invocation) readTypedLine() string {
	terminal := inv.stdin
	if !screen.IsTerminal(terminal) {
		terminal = inv.stderr.Raw.(*os.File)
	}
	line := make([]byte, 256)
	length, err := terminal.Read(line) // a terminal gives one line to a read
	if err != nil && err != io.EOF {   // it is open only for writing, as after 2>/dev/tty
		if in, _, err := tea.OpenTTY(); err == nil {
			defer in.Close()
			length, _ = in.Read(line)
		}
	}
	return string(line[:length])
}
