package cmd

import (
	"context"
	"errors"
	"io"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"toolctl/cmd/internal/rows"
	"toolctl/cmd/internal/screen"
	"toolctl/definitions"
	"toolctl/runner"
	"toolctl/runner/handler"
	"toolctl/validation"
)

type runOptions struct {
	id          string
	pairs       []string
	inputs      []string
	format      string
	formatGiven bool
	raw         bool
	field       string
	timeout     string
	reason      string
	volatile    []string
	dryRun      bool
	preview     bool
	plan        string
	yes         bool
	batch       batchOptions

	// The rest is set by a short command.
	command    string         // its name
	given      map[string]any // the inputs that its flags and arguments give, beside the pairs
	stdinTaken string
	chunks     *runner.Chunks
	print      func(*runner.Result) error // for people, in place of the outputs; may be nil
}

func newRunCommand(inv *invocation) *cobra.Command {
	var options runOptions
	command := &cobra.Command{
		Use:     "run <id> [value ...] [name=value ...]",
		Aliases: []string{"tool:run", "trun"},
		Short:   "Run a tool",
		Long: `Run a tool. Give its inputs as pairs, or as JSON with --input:

  name=value        read by the input's declared type
  name@=file        the same, with the value taken from a file
  name:=JSON        JSON whatever the type, as in city:=null
  map.member=value  one member of a map
  tag=a tag=b       the items of a list

Values before the first pair go to the required inputs, in order. A built-in
tool needs no tool_belt: before its name.

The shell cannot pass entities. Run a tool's twin, <id>_by_id, to give an entity
type and ID instead. Add --help after an ID to see that tool's inputs.`,
		Example: `  toolctl run greet name=Ada
  toolctl run greet --input='{"name":"Ada"}' --json
  toolctl run merge_by_id 3 1
  toolctl run entity_update node --batch=edited.csv
  toolctl run deploy --input=@staging.yaml token@=token.txt --dry-run
  toolctl run greet --batch=people.jsonl --jobs=4 --failed=retry.jsonl
  toolctl @prod run refund invoice=98 --preview
  toolctl run refund --batch=refunds.jsonl --atomic`,
		Args: takes(1, -1, "the ID of a tool"),
		RunE: func(command *cobra.Command, args []string) error {
			options.id, options.pairs, options.formatGiven = args[0], args[1:], command.Flags().Changed("format")
			return runTool(inv.catchSignals(command), inv, options)
		},
	}
	flags := command.Flags()
	addRunFlags(inv, command, &options, formatMarkdown, formatCSV, formatJSONL)
	command.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return runFlagError(inv, command, err) })
	command.SetHelpFunc(func(_ *cobra.Command, args []string) {
		if flags.NArg() == 0 {
			command.Root().HelpFunc()(command, args)
			return
		}
		command.PreRun(command, nil)
		inv.helpErr = runDescribe(inv, describeOptions{flags.Arg(0), options.format})
	})
	return command
}

// addRunFlags takes the formats besides table and json.
func addRunFlags(inv *invocation, command *cobra.Command, options *runOptions, formats ...string) {
	flags := command.Flags()
	flags.StringArrayVarP(&options.inputs, "input", "i", nil, "give `inputs` as a JSON object, @file, - or name=value")
	flags.StringVar(&options.field, "field", "", "print only this `output`, such as created_entity.id")
	flags.StringVar(&options.timeout, "timeout", "", "end the call after this `time`, such as 30s")
	flags.BoolVar(&options.dryRun, "dry-run", false, "make every check, and run nothing")
	addPreview(flags, &options.preview, &options.plan)
	addAllChanges(flags, inv)
	addVolatile(flags, &options.volatile)
	addYes(flags, &options.yes)
	addReason(flags, &options.reason)
	options.batch.addTo(command)
	addFormat(command, &options.format, formats...)
	flags.BoolVar(&options.raw, "raw", false, "in CSV, leave out _rev, and do not add or remove the ' that keeps a spreadsheet from running a formula")
}

func runTool(ctx context.Context, inv *invocation, options runOptions) error {
	tool, err := inv.tool(options.id)
	if err != nil {
		return err
	}
	if err := options.batch.check(options.preview || options.plan != "", options.format); err != nil {
		return err
	}
	request, err := newRequest(ctx, inv, tool, options)
	if err != nil {
		return err
	}
	if options.batch.wanted() {
		return runBatch(ctx, inv, tool, request, options)
	}
	if request.Chunks != nil {
		showChunks(inv.stderr, &request)
	}
	if options.format == formatJSON {
		return runForJSON(ctx, inv, tool, request)
	}
	out, err := chooseRows(inv, tool, options)
	if err != nil {
		return err
	}
	if out != nil {
		request.Rows = out.stream(options)
	}
	result, err := tool.Run(ctx, request)
	switch {
	case len(tool.Outputs) == 0 && errors.Is(err, syscall.EPIPE):
		return interruption(syscall.SIGPIPE)
	case err != nil && out != nil:
		return out.abort(inv, withPairHint(err, tool, options.pairs))
	case err != nil:
		return withPairHint(err, tool, options.pairs)
	case out != nil && !result.DryRun:
		return out.print(inv, tool, result, options)
	}
	return printOutputs(inv, tool, result, options)
}

// runForJSON keeps a tool's rows as text, if it can stream them.
func runForJSON(ctx context.Context, inv *invocation, tool *runner.Tool, request runner.Request) error {
	held, output := rows.NewJSON(inv.stdout), tool.StreamedOutput()
	request.Rows = &runner.RowStream{Output: output, Writer: held, Items: true, Held: true}
	result, err := tool.Run(ctx, request)
	if err == nil {
		held.Print(screen.WithAllChanges(runner.Report(result, nil), result.Preview), "outputs", output)
	}
	return err
}

func newRequest(ctx context.Context, inv *invocation, tool *runner.Tool, options runOptions) (request runner.Request, err error) {
	request = runner.Request{
		DryRun: options.dryRun, Preview: options.preview || options.plan != "", Plan: options.plan, Reason: options.reason, Volatile: options.volatile, Chunks: options.chunks,
		Streams: handler.Streams{Stdin: inv.stdin, Stderr: inv.stderr.Raw, Terminal: true}, Waiting: waitNotice(inv.stderr, inv.stderr.Raw),
	}
	if options.format != formatJSON {
		request.Stdout = inv.stdout.Raw
	}
	forPeople := options.format != formatJSON && !printsOnlyRows(options.format) && options.field == ""
	request.Inputs, request.Abridge = options.given, !inv.allChanges
	request.ListSaved = options.command != "" && tool.Operation.Modifies() && forPeople && (options.batch.imports || !options.batch.wanted())
	if !options.yes {
		request.Approve = func(ctx context.Context, proposal *runner.Proposal) error {
			return confirmCall(ctx, inv, tool, proposal, options.command)
		}
	}
	if tool.Steps != nil && inv.stderr.IsTerminal() {
		request.Progress = stepProgress(inv.stderr, tool)
	}
	if request.Caller, err = inv.caller(); err != nil {
		return request, err
	}
	if request.Timeout, err = duration("--timeout", options.timeout); err != nil {
		return request, err
	}
	if options.field != "" {
		if _, err := findField(tool, options); err != nil {
			return request, err
		}
	}
	reader := inputReader{tool: tool, stdin: inv.stdin, stdinTaken: options.stdinTaken, room: definitions.MaxInputBytes}
	if options.batch.file == "-" {
		reader.stdinTaken = options.batch.name()
	}
	if request.Arguments, err = unlessInterrupted(ctx, func() ([]validation.Argument, error) { return reader.read(options.inputs, options.pairs) }); err != nil {
		return request, err
	}
	request.StdinTaken = reader.stdinTaken
	inv.stdinHasData = reader.stdinTaken != "" || tool.Program != nil && tool.Program.Stdin == definitions.StdinInherit
	return request, nil
}

// runFlagError keeps the order of checks: the tool comes before its options.
func runFlagError(inv *invocation, command *cobra.Command, err error) error {
	refusal := flagError(command, err).(*runner.Refusal)
	lenient := pflag.NewFlagSet("", pflag.ContinueOnError) // finds --project even after the fault
	lenient.ParseErrorsAllowlist.UnknownFlags = true
	lenient.AddFlagSet(inv.globalFlags)
	lenient.SetOutput(io.Discard)
	_ = lenient.Parse(inv.args)
	if command.Flags().NArg() == 0 {
		return refusal
	}
	tool, toolErr := inv.tool(command.Flags().Arg(0))
	if toolErr != nil {
		return toolErr
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		if input := tool.Inputs.Get(strings.ReplaceAll(unknown.GetSpecifiedName(), "-", "_")); input != nil {
			refusal.Hint = "Inputs are pairs, not flags: write " + input.Name + "=VALUE."
		}
	}
	return refusal
}
