package cmd

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"toolctl/cmd/internal/screen"
	"toolctl/definitions"
	"toolctl/runner"
	"toolctl/runner/handler"
	"toolctl/validation"
)

// alreadyReported is the error of a command that has printed what went wrong itself.
type alreadyReported struct{}

func (alreadyReported) Error() string { return "already reported" }

// finish is the one place where errors are printed and become an exit status. A signal decides the status only of
// a command that failed: one that came too late to stop a write must not hide that it was made.
func (inv *invocation) finish(command *cobra.Command, err error) int {
	caught, silent := err.(interruption)
	if err != nil && !silent && !errors.Is(inv.stdout.Err(), syscall.EPIPE) && !errors.Is(err, alreadyReported{}) {
		isBatch := command.Flags().Changed("batch") && !printsWords(inv, command.Flag("format").Value.String(), command.Flags().Changed("format"))
		inv.printError(err, command.Name() != "mcp" && (asksForJSON(inv.args) || isBatch))
	}
	if ctx := command.Context(); ctx != nil && ctx.Err() != nil {
		caught, _ = context.Cause(ctx).(interruption)
	}
	switch {
	case err == nil && inv.stdout.Err() == nil:
		return 0
	case caught != 0:
		return caught.exitStatus()
	case errors.Is(inv.stdout.Err(), syscall.EPIPE):
		return interruption(syscall.SIGPIPE).exitStatus()
	case inv.stdout.Err() != nil:
		inv.stderr.Say(screen.Error, "Standard output could not be written: "+definitions.WithoutPath(inv.stdout.Err()).Error()+".")
	}
	return 1
}

// exit ends the process. A shell stops a loop on Ctrl-C only if the signal itself ended the program.
func exit(status int) {
	if status == interruption(syscall.SIGINT).exitStatus() && (screen.IsTerminal(os.Stdin) || screen.IsTerminal(os.Stderr)) {
		signal.Reset(os.Interrupt)
		if self, err := os.FindProcess(os.Getpid()); err == nil && self.Signal(os.Interrupt) == nil {
			time.Sleep(time.Second) // for another thread to take it
		}
	}
	os.Exit(status)
}

func (inv *invocation) printError(err error, asJSON bool) {
	if asJSON {
		inv.stdout.JSON(runner.Report(nil, err))
		return
	}
	failure, ran := errors.AsType[*handler.Failure](err)
	refusal, refused := errors.AsType[*runner.Refusal](err)
	refused = refused && !ran // a failure may wrap the refusal of a step
	mistakes := definitions.Mistakes(err)
	switch {
	case !refused:
		inv.status(screen.Error, err.Error())
	case len(refusal.Violations) > 1 && inv.stderr.IsTerminal():
		inv.stderr.Say(screen.Error, listViolations(refusal))
	case refusal.Type != runner.InvalidDefinition || mistakes == nil:
		inv.stderr.Say(screen.Error, err.Error())
	default:
		for _, mistake := range mistakes {
			inv.stderr.Mistake(screen.Error, mistake)
		}
	}
	if refused && refusal.Instead != nil {
		inv.stderr.Println(inv.stderr.Paint(screen.Heading, "Try:") + " " + screen.Line(refusal.Instead.Command))
	}
	if refused && refusal.Hint != "" {
		inv.stderr.Say(screen.Plain, refusal.Hint)
	}
	if ran && failure.RolledBack {
		inv.stderr.Say(screen.Plain, "Nothing was changed.")
	} else if ran {
		printRecorded(inv, failure.Recorded)
	}
}

// listViolations returns a refusal's message, with each violation on a line of its own.
func listViolations(refusal *runner.Refusal) string {
	text := refusal.Message
	for _, violation := range refusal.Violations {
		sentence := validation.Violations{violation}.Error()
		text = strings.Replace(text, " "+sentence, "\n"+sentence, 1)
	}
	return text
}
