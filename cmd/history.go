package cmd

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"toolctl/cmd/internal/screen"
	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
	"toolctl/runner"
)

type historyOptions struct {
	format, entity, since, by string
	filter                    runner.HistoryFilter
}

func newHistoryCommand(inv *invocation) *cobra.Command {
	var options historyOptions
	command := &cobra.Command{
		Use:   "history [run]",
		Short: "List the recorded runs, or show what one changed",
		Long: `List the runs that modified something in this environment, newest first. Give
the ID of a run to see who made it, and each of its changes.

Runs are recorded if toolctl.yaml says history: true.`,
		Example: `  toolctl history
  toolctl history 12
  toolctl history --entity=customer:2
  toolctl history --since=2h --by=sam
  toolctl @prod history --tool=refund --limit=100 --json`,
		Args: takes(0, 1, "the ID of one run, or none"),
		RunE: func(command *cobra.Command, args []string) error {
			for _, name := range []string{"limit", "tool", "entity", "since", "by"} {
				if flag := command.Flag(name); flag.Changed && len(args) > 0 {
					return runner.Refuse(runner.InvalidOption, "--%s is for the list of runs. Leave out it, or the run's ID.", name)
				} else if flag.Changed && flag.Value.String() == "" {
					return runner.Refuse(runner.InvalidOption, "--%s is empty. Give it a value, or leave it out.", name)
				}
			}
			history, err := inv.history()
			if err != nil {
				return err
			} else if len(args) > 0 {
				return showRun(inv.catchSignals(command), inv, history, args[0], options.format)
			}
			return listRuns(inv.catchSignals(command), inv, history, options)
		},
	}
	flags := command.Flags()
	flags.IntVar(&options.filter.Limit, "limit", 20, "list at most `N` runs; 0 for all")
	flags.StringVar(&options.filter.Tool, "tool", "", "only runs of the tool with this `id`")
	flags.StringVar(&options.entity, "entity", "", "only runs that changed this `type:id`, with its changes")
	flags.StringVar(&options.since, "since", "", "only runs since this `time`: a date, or a span such as 2h or 7d")
	flags.StringVar(&options.by, "by", "", "only runs of this `account`, by name or uid")
	addAllChanges(flags, inv)
	addFormat(command, &options.format)
	command.AddCommand(newForgetCommand(inv))
	return command
}

// history opens the project's, as the caller may see it.
func (inv *invocation) history() (*runner.History, error) {
	project, caller, err := inv.openAsCaller()
	if err != nil {
		return nil, err
	}
	return project.History(caller.Account)
}

func filterByEntity(filter *runner.HistoryFilter, entity string) error {
	var found bool
	if filter.EntityType, filter.EntityID, found = strings.Cut(entity, ":"); entity != "" && (filter.EntityType == "" || !found) {
		return runner.Refuse(runner.InvalidOption, "Write --entity as TYPE:ID, such as customer:2.")
	}
	return nil
}

// parseSince takes a date or a time with no offset in the local zone, which is the one that the list shows.
func parseSince(text string) (time.Time, error) {
	const maxDays = 100_000
	if days, err := strconv.ParseFloat(strings.TrimSuffix(text, "d"), 64); err == nil && days >= 0 && strings.HasSuffix(text, "d") {
		return time.Now().Add(-time.Duration(min(days, maxDays) * float64(24*time.Hour))), nil
	} else if span, err := time.ParseDuration(text); err == nil && span >= 0 {
		return time.Now().Add(-span), nil
	}
	for _, layout := range []string{time.DateOnly, "2006-01-02T15:04", "2006-01-02T15:04:05", time.RFC3339} {
		if since, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), time.Local); err == nil {
			return since, nil
		}
	}
	return time.Time{}, runner.Refuse(runner.InvalidOption, "--since cannot be '%s'. Give a date such as 2026-03-01, or a span such as 2h or 7d.", text)
}

func (o historyOptions) newFilter(history *runner.History) (filter runner.HistoryFilter, err error) {
	if filter = o.filter; filter.Limit < 0 {
		return filter, runner.Refuse(runner.InvalidOption, "--limit must be 0 or more, not %d.", filter.Limit)
	}
	if o.since != "" {
		filter.Since, err = parseSince(o.since)
	}
	if o.by != "" && err == nil {
		filter.UID = new(int)
		*filter.UID, err = history.UID(o.by)
	}
	err = cmp.Or(err, filterByEntity(&filter, o.entity))
	return filter, err
}

func listRuns(ctx context.Context, inv *invocation, history *runner.History, options historyOptions) error {
	filter, err := options.newFilter(history)
	if err != nil {
		return err
	}
	runs, err := history.List(ctx, filter)
	switch {
	case err != nil:
		return err
	case options.format == formatJSON:
		documents := make([]any, len(runs))
		for i, run := range runs {
			documents[i] = run.Document()
		}
		inv.stdout.JSON(documents)
	case len(runs) > 0:
		printRuns(inv.stdout, runs)
		for _, run := range runs {
			if len(run.Changes) > 0 {
				inv.stdout.Print("\n" + inv.stdout.Paint(screen.Faint, "Run "+run.ID+":") + "\n" + inv.stdout.Diff(run.Changes))
			}
		}
	case filter != runner.HistoryFilter{Limit: filter.Limit}:
		inv.status(screen.Plain, "No recorded run matches.")
	default:
		inv.status(screen.Plain, "No run has been recorded.")
	}
	if options.format != formatJSON && !inv.project.HistoryIsOn() {
		inv.stderr.Say(screen.Faint, "The history is off. To record runs, add `history: true` to toolctl.yaml.")
	}
	return nil
}

// printRuns leaves the provider out of a built-in tool's ID, so that what the run did fits in 80 columns.
func printRuns(stream *screen.Stream, runs []*runner.Run) {
	rows := make([][]string, len(runs))
	for i, run := range runs {
		tool := strings.TrimPrefix(run.Tool, definitions.BuiltinProvider+":")
		rows[i] = []string{run.ID, run.Started.Format("2006-01-02 15:04"), cmp.Or(run.OSUser, "?"), run.Account, cmp.Or(run.Invoker, "Go"), tool, run.Summary()}
	}
	stream.Table([]string{"RUN", "STARTED", "BY", "AS", "VIA", "TOOL", "WHAT"}, rows)
}

func showRun(ctx context.Context, inv *invocation, history *runner.History, id, format string) error {
	run, err := history.Run(ctx, id)
	if err != nil {
		return err
	}
	if format == formatJSON {
		return printRunAsJSON(ctx, inv.stdout, history, run)
	}
	inv.stdout.Values(runFacts(run))
	separator, limit := "\n", &source.DiffLimit{All: inv.allChanges}
	for changes, err := range history.Changes(ctx, run) {
		if err != nil || inv.stdout.Err() != nil {
			return err
		}
		inv.stdout.Print(separator + inv.stdout.Diff(limit.Filter(changes)))
		separator = ""
	}
	inv.stdout.Print(inv.stdout.LeftOut(limit) + inv.stdout.Unrecorded(run.Unrecorded, run.WhyNot))
	if run.WhyNot == "" {
		printRecorded(inv, runner.Recorded{Run: run.ID, Undoable: true})
	} else {
		inv.stderr.Say(screen.Faint, "It cannot be undone: "+run.WhyNot+".")
	}
	return nil
}

// printRunAsJSON prints the changes as it reads them, since they may be millions.
func printRunAsJSON(ctx context.Context, stream *screen.Stream, history *runner.History, run *runner.Run) error {
	text := append([]byte(strings.TrimSuffix(jsonvalue.Encode(run.Document()), "}")), `,"changes":[`...)
	separator := ""
	for changes, err := range history.Changes(ctx, run) {
		if err != nil && separator != "" {
			stream.Println("") // the error gets a line of its own
		}
		if err != nil || stream.Err() != nil {
			return err
		}
		for _, change := range changes {
			text, separator = jsonvalue.Append(append(text, separator...), change), ","
		}
		if separator != "" {
			_, _ = stream.Write(text) // the stream keeps its error
			text = text[:0]
		}
	}
	stream.Println(string(text) + "]}")
	return nil
}

func runFacts(run *runner.Run) (facts jsonvalue.Object) {
	facts.AddText("run", run.ID)
	facts.AddText("tool", run.Tool)
	facts.AddText("environment", run.Environment)
	facts.AddText("status", string(run.Status))
	started := run.Started.Format("2006-01-02 15:04:05 MST")
	if !run.Finished.IsZero() {
		started += ", for " + run.Finished.Sub(run.Started).Round(time.Millisecond).String()
	}
	facts.AddText("started", started)
	facts.AddText("by", fmt.Sprintf("%s on %s, as %s, through %s", cmp.Or(run.OSUser, "?"), cmp.Or(run.Host, "?"), run.Account, cmp.Or(run.Invoker, "Go code")))
	facts.AddText("reason", run.Reason)
	facts.AddText("plan", run.Plan)
	if len(run.Inputs) > 0 {
		facts.Add("inputs", screen.Abridged(run.Inputs))
	}
	facts.AddText("message", run.Message)
	facts.AddText("changes", run.Counts.String())
	return facts
}
