package cmd

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"toolctl/cmd/internal/batch"
	"toolctl/runner"
)

const maxJobs = 1024

type batchOptions struct {
	flags            *pflag.FlagSet
	file, failed     string
	jobs             int
	failFast, atomic bool
	format           string
	columns          []string
	ignoreUnknown    bool
}

func (o *batchOptions) addTo(command *cobra.Command) {
	flags := command.Flags()
	o.flags = flags
	flags.StringVar(&o.file, "batch", "", "run once for each JSON line or CSV row of this `file`, or -")
	addChoice(command, &o.format, "batch-format", "the batch's `format`, if its name does not say", formatJSONL, formatCSV)
	flags.StringArrayVar(&o.columns, "column", nil, "in a CSV batch, a `mapping`: header=input, or header= to skip it")
	flags.BoolVar(&o.ignoreUnknown, "ignore-unknown", false, "in a CSV batch, skip columns that name no input")
	flags.IntVar(&o.jobs, "jobs", 1, "in a batch, run `N` lines at once")
	flags.BoolVar(&o.failFast, "fail-fast", false, "in a batch, start no line after a failure")
	flags.BoolVar(&o.atomic, "atomic", false, "in a batch, keep every line's writes or none")
	flags.StringVar(&o.failed, "failed", "", "in a batch, keep lines to retry in this `file`")
}

func (o *batchOptions) wanted() bool { return o.flags.Changed("batch") }

func (o *batchOptions) isCSV() bool {
	ending := strings.ToLower(filepath.Ext(o.file))
	return o.format == formatCSV || o.format == "" && (ending == ".csv" || ending == ".tsv")
}

// mappings splits at the last =, since a header may hold one.
func (o *batchOptions) mappings() (mappings []batch.Mapping) {
	for _, column := range o.columns {
		i := strings.LastIndexByte(column, '=')
		mappings = append(mappings, batch.Mapping{Header: column[:i], Input: strings.TrimSpace(column[i+1:])})
	}
	return mappings
}

func (o *batchOptions) check(preview bool, format string) error {
	for _, name := range []string{"jobs", "fail-fast", "failed", "atomic", "batch-format", "column", "ignore-unknown"} {
		if o.flags.Changed(name) && !o.wanted() {
			return runner.Refuse(runner.InvalidOption, "--%s is for a batch. Add --batch=FILE, or leave it out.", name)
		}
	}
	switch {
	case o.jobs < 1 || o.jobs > maxJobs:
		return runner.Refuse(runner.InvalidOption, "--jobs must be from 1 to %d, not %d.", maxJobs, o.jobs)
	case o.wanted() && o.flags.Changed("field"):
		return runner.Refuse(runner.InvalidOption, "Give --field or --batch, not both: a batch prints whole results.")
	case o.wanted() && (format == formatCSV || format == formatMarkdown):
		return runner.Refuse(runner.InvalidOption, "A batch prints its results as JSON or in words, not with --format=%s. To say what it reads, use --batch-format.", format)
	case (o.columns != nil || o.ignoreUnknown) && !o.isCSV():
		return runner.Refuse(runner.InvalidOption, "--column and --ignore-unknown are for a batch of CSV. If it is one, add --batch-format=csv.")
	case slices.ContainsFunc(o.columns, func(column string) bool { return !strings.Contains(column, "=") }):
		return runner.Refuse(runner.InvalidOption, "--column takes HEADER=INPUT, or HEADER= to skip that column.")
	case o.flags.Changed("failed") && (o.atomic || preview):
		return runner.Refuse(runner.InvalidOption, "--failed does not go with --atomic or --preview: where a line fails, they keep nothing, so every line is still to run.")
	case o.flags.Changed("failed") && (o.failed == "" || o.failed == "-"):
		return runner.Refuse(runner.InvalidOption, "--failed needs the name of a file.")
	}
	return nil
}
