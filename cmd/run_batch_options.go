package cmd

import (
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"toolctl/cmd/internal/batch"
	"toolctl/runner"
	"toolctl/runner/columns"
)

const maxJobs = 1024

type batchOptions struct {
	flags            *pflag.FlagSet
	file, failed     string
	jobs             int
	failFast, atomic bool
	imports          bool // the file is that of `import`
	looksLikeCSV     bool
	format           string
	columns          []string
	ignoreUnknown    bool

	dates, null, encodingName string
	decimalComma              bool
	encoding                  encoding.Encoding // set by check
}

// formatMySQL is what `mysql --batch` prints.
const formatMySQL = "mysql"

func (o *batchOptions) addTo(command *cobra.Command) {
	flags := command.Flags()
	o.flags = flags
	flags.StringVar(&o.file, "batch", "", "run once for each JSON line or CSV row of this `file`, or -")
	addChoice(command, &o.format, "batch-format", "the batch's `format`, if its name does not say", formatJSONL, formatCSV, formatMySQL)
	flags.StringArrayVar(&o.columns, "column", nil, "in a CSV batch, a `mapping`: header=input, or header= to skip it")
	flags.BoolVar(&o.ignoreUnknown, "ignore-unknown", false, "in a CSV batch, skip columns that name no input")
	addChoice(command, &o.dates, "dates", "in a CSV batch, the `order` in a date such as 03/04/2025", "dmy", "mdy")
	flags.BoolVar(&o.decimalComma, "decimal-comma", false, "in a CSV batch, 1,5 is one and a half; with =false, 1,500 is fifteen hundred")
	flags.StringVar(&o.null, "null", "", "in a CSV batch, the `word` for null, such as NULL; empty if there is none")
	flags.StringVar(&o.encodingName, "encoding", "", "in a CSV batch, the file's `encoding`, such as windows-1252 (default UTF-8)")
	flags.IntVar(&o.jobs, "jobs", 1, "in a batch, run `N` lines at once")
	flags.BoolVar(&o.failFast, "fail-fast", false, "in a batch, start no line after a failure")
	flags.BoolVar(&o.atomic, "atomic", false, "in a batch, keep every line's writes or none")
	flags.StringVar(&o.failed, "failed", "", "in a batch, keep lines to retry in this `file`")
}

func (o *batchOptions) wanted() bool { return o.imports || o.flags.Changed("batch") }

// name is what messages call the file.
func (o *batchOptions) name() string {
	if o.imports {
		return "The file " + o.file
	}
	return "--batch=" + o.file
}

func (o *batchOptions) isCSV() bool {
	ending := strings.ToLower(filepath.Ext(o.file))
	return o.format == formatCSV || o.format == formatMySQL || o.format == "" && (o.looksLikeCSV || ending == ".csv" || ending == ".tsv")
}

// header returns what the flags say of a batch of CSV.
func (o *batchOptions) header() batch.HeaderOptions {
	options := batch.HeaderOptions{
		Mappings: o.mappings(), IgnoreUnknown: o.ignoreUnknown, Cells: columns.Format{Dates: columns.DateOrder(o.dates)},
		Escaped: o.format == formatMySQL, MayBeEscaped: o.format == "", Decoded: o.encoding != encoding.Nop,
	}
	if o.flags.Changed("decimal-comma") {
		options.Cells.DecimalComma = &o.decimalComma
	}
	if o.flags.Changed("null") {
		options.Cells.Null = &o.null
	} else if options.Escaped {
		options.Cells.Null = new("NULL")
	}
	return options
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
	forCSV := []string{"column", "ignore-unknown", "dates", "decimal-comma", "null", "encoding"}
	for _, name := range append([]string{"jobs", "fail-fast", "failed", "atomic", "batch-format"}, forCSV...) {
		if o.flags.Changed(name) && !o.wanted() {
			return runner.Refuse(runner.InvalidOption, "--%s is for a batch. Add --batch=FILE, or leave it out.", name)
		} else if o.flags.Changed(name) && slices.Contains(forCSV, name) && !o.isCSV() {
			return runner.Refuse(runner.InvalidOption, "--%s is for a batch of CSV. If it is one, add --batch-format=csv.", name)
		}
	}
	if err := o.findEncoding(); err != nil {
		return err
	}
	switch {
	case o.jobs < 1 || o.jobs > maxJobs:
		return runner.Refuse(runner.InvalidOption, "--jobs must be from 1 to %d, not %d.", maxJobs, o.jobs)
	case o.wanted() && o.flags.Changed("field"):
		return runner.Refuse(runner.InvalidOption, "Give --field or --batch, not both: a batch prints whole results.")
	case o.wanted() && (format == formatCSV || format == formatMarkdown):
		return runner.Refuse(runner.InvalidOption, "A batch prints its results as JSON or in words, not with --format=%s. To say what it reads, use --batch-format.", format)
	case slices.ContainsFunc(o.columns, func(column string) bool { return !strings.Contains(column, "=") }):
		return runner.Refuse(runner.InvalidOption, "--column takes HEADER=INPUT, or HEADER= to skip that column.")
	case o.flags.Changed("failed") && (o.atomic || preview):
		return runner.Refuse(runner.InvalidOption, "--failed does not go with --atomic or --preview: where a line fails, they keep nothing, so every line is still to run.")
	case o.flags.Changed("failed") && (o.failed == "" || o.failed == "-"):
		return runner.Refuse(runner.InvalidOption, "--failed needs the name of a file.")
	}
	return nil
}

func (o *batchOptions) findEncoding() error {
	if o.encoding = encoding.Nop; !o.flags.Changed("encoding") {
		return nil
	}
	found, err := htmlindex.Get(o.encodingName)
	if err != nil || found == encoding.Replacement {
		return runner.Refuse(runner.InvalidOption, "--encoding=%s names no encoding that can be read. Give a WHATWG name, such as windows-1252, macintosh or shift_jis.", o.encodingName)
	}
	if found != unicode.UTF8 { // whose decoder would replace bad bytes in silence
		o.encoding = found
	}
	return nil
}
