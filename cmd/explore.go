package cmd

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"toolctl/cmd/internal/form"
	"toolctl/cmd/internal/screen"
	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/runner"
)

func newExploreCommand(inv *invocation) *cobra.Command {
	var options runOptions
	command := &cobra.Command{
		Use:   "explore [id]",
		Short: "Pick a tool, fill in a form and run it",
		Long: `Pick a tool, fill in its inputs and run it. The form asks for each required
input, then lists them all: pick one to change it, or Run. You pick an entity by
searching its label, so the form also runs the tools that the shell cannot.

Preview shows what a tool would change; Run then saves only that.
After the result comes the "toolctl run" line that repeats the call.`,
		Example: `  toolctl explore
  toolctl explore word_count
  toolctl explore entity_create --user=editor`,
		Args: takes(0, 1, "at most the ID of a tool"),
		RunE: func(command *cobra.Command, args []string) error {
			options.id = strings.Join(args, "")
			err := runExplore(inv.catchSignals(command), inv, options)
			if errors.Is(err, form.Quit) {
				return interruption(syscall.SIGINT) // in the form, Ctrl-C is a key like any other
			}
			return err
		},
	}
	addPreview(command.Flags(), &options.preview, &options.plan)
	addAllChanges(command.Flags(), inv)
	addVolatile(command.Flags(), &options.volatile)
	addReason(command.Flags(), &options.reason)
	addFormat(command, &options.format)
	return command
}

func runExplore(ctx context.Context, inv *invocation, options runOptions) error {
	id := options.id
	if !inv.hasTerminal() || os.Getenv("TERM") == "dumb" {
		return runner.Refuse(runner.InvalidOption, "`%s explore` needs a terminal. Without one, use `%[1]s run %s name=value ...`.", inv.Name, cmp.Or(id, "<id>"))
	}
	project, caller, err := inv.openAsCaller()
	if err != nil {
		return err
	}
	questions := &form.Form{In: inv.stdin.(*os.File), Out: inv.stderr, Rules: rulesForForm}
	if questions.Entities, err = project.Entities(caller.Account); err != nil {
		return err
	}
	if id == "" {
		if id, err = pickTool(ctx, questions, project, caller.Account); err != nil {
			return err
		}
	}
	tool, err := inv.tool(id)
	if err != nil {
		return err
	}
	request, err := newRequest(ctx, inv, tool, options)
	if err != nil {
		return err
	}
	request.Invoker = runner.Invoker{Name: "explore"}
	// Nobody should fill in a form for nothing. Confirmation waits until there is something to confirm.
	if err := tool.Admit(ctx, runner.Request{Caller: request.Caller, Preview: request.Preview, Plan: request.Plan, Reason: request.Reason}); err != nil {
		return err
	}
	questions.CanPreview = func(inputs map[string]any) bool {
		return !request.Preview && tool.CanPreview(runner.Request{Caller: request.Caller, Inputs: inputs})
	}
	return fillAndRun(ctx, inv, questions, tool, request, options.format)
}

// rulesForForm leaves out the choices, which the form lists anyway.
func rulesForForm(v *definitions.Value) string {
	unlisted := *v
	unlisted.Choices = nil
	return strings.Join(append([]string{typeInWords(v)}, rules(&unlisted)...), ", ")
}

func pickTool(ctx context.Context, questions *form.Form, project *runner.Project, as runner.Account) (string, error) {
	summaries, err := project.List(as, "")
	if err != nil {
		return "", err
	}
	var rows []form.Row
	for _, tool := range summaries {
		if tool.Allowed && tool.Unmet == "" && tool.Original == "" {
			rows = append(rows, form.Row{Name: tool.ID, Detail: cmp.Or(tool.Description, tool.Label)})
		}
	}
	if len(rows) == 0 {
		return "", runner.Refuse(runner.ToolNotFound, "There is no tool that this account can run here. `toolctl list` shows why.")
	}
	picked, err := questions.Pick(ctx, "Which tool?", rows)
	return rows[picked].Name, err
}

func fillAndRun(ctx context.Context, inv *invocation, questions *form.Form, tool *runner.Tool, request runner.Request, format string) (err error) {
	var shown *runner.Preview
	var shownFor string // the inputs of that preview, as JSON
	for problem := ""; ; {
		var preview bool
		if request.Inputs, preview, err = questions.Fill(ctx, tool, problem); err != nil {
			return err
		}
		if preview {
			shown, problem = previewInForm(ctx, inv, tool, request)
			shownFor = jsonvalue.Encode(request.Inputs)
			continue
		}
		request.Expect = nil
		if shownFor == jsonvalue.Encode(request.Inputs) {
			request.Expect = shown
		}
		result, err := tool.Run(ctx, request)
		switch {
		case refusedAs(err, runner.InvalidInput):
			problem = err.Error()
			continue
		case refusedAs(err, runner.ConfirmationRequired):
			return err
		case err != nil:
			inv.printError(err, format == formatJSON)
			err = alreadyReported{}
		default:
			printResult(inv, tool, result, runOptions{format: format})
		}
		if line := tool.CommandLine(request); line != "" {
			inv.stderr.Println(inv.stderr.Paint(screen.Heading, "To run it again:") + "\n" + screen.Line(line))
		}
		return err
	}
}

// previewInForm prints a preview above the form, or else returns the problem to show in it.
func previewInForm(ctx context.Context, inv *invocation, tool *runner.Tool, request runner.Request) (shown *runner.Preview, problem string) {
	request.Preview, request.Expect = true, nil
	result, err := tool.Run(ctx, request)
	if err != nil {
		return nil, err.Error()
	}
	printPreviewForQuestion(inv, tool, result)
	return result.Preview, ""
}

func refusedAs(err error, errorType runner.ErrorType) bool {
	refusal, ok := err.(*runner.Refusal)
	return ok && refusal.Type == errorType
}
