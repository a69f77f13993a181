package cmd

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"toolctl/runner/handler"
)

// newManCommand is for packagers. Cobra has a generator, but its Markdown parser would slow every start.
func newManCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "man <folder>",
		Short:   "Write the man pages into a folder",
		Example: "  toolctl man /usr/local/share/man/man1",
		Hidden:  true,
		Args:    takes(1, 1, "one folder"),
		RunE: func(man *cobra.Command, args []string) error {
			err := os.MkdirAll(args[0], 0o777)
			for _, command := range append(documented(man.Root()), man.Root()) {
				if err == nil {
					err = os.WriteFile(filepath.Join(args[0], manName(command)+".1"), []byte(manPage(command)), 0o666)
				}
			}
			if err != nil {
				return handler.Fail(handler.Runtime, "The man pages cannot be written: %w.", err)
			}
			return nil
		},
	}
}

func documented(root *cobra.Command) []*cobra.Command {
	return slices.DeleteFunc(slices.Clone(root.Commands()), func(command *cobra.Command) bool { return !command.IsAvailableCommand() })
}

func manName(command *cobra.Command) string {
	return strings.ReplaceAll(command.CommandPath(), " ", "-")
}

func flagNames(flag *pflag.Flag) string {
	return strings.TrimPrefix("-"+flag.Shorthand+", --"+flag.Name, "-, ")
}

func manPage(command *cobra.Command) string {
	var page strings.Builder
	fmt.Fprintf(&page, ".TH %s 1\n.SH NAME\n%s \\- %s\n", strings.ToUpper(manName(command)), manName(command), roff(command.Short))
	fmt.Fprintf(&page, ".SH SYNOPSIS\n%s\n.SH DESCRIPTION\n.nf\n%s\n.fi\n", roff(command.UseLine()), roff(cmp.Or(command.Long, command.Short+".")))
	if command.Aliases != nil {
		fmt.Fprintf(&page, ".SH ALIASES\n%s\n", roff(strings.Join(command.Aliases, ", ")))
	}
	page.WriteString(".SH OPTIONS\n")
	option := func(flag *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(flag)
		fmt.Fprintf(&page, ".TP\n\\fB%s\\fR \\fI%s\\fR\n%s\n", roff(flagNames(flag)), value, roff(usage))
	}
	command.LocalFlags().VisitAll(option)
	command.InheritedFlags().VisitAll(option)
	fmt.Fprintf(&page, ".SH EXAMPLES\n.nf\n%s\n.fi\n.SH SEE ALSO\n", roff(command.Example))
	related := documented(command)
	if command.HasParent() {
		related = append(related, command.Parent())
	}
	for _, other := range related {
		fmt.Fprintf(&page, ".TP\n\\fB%s\\fR(1)\n%s\n", manName(other), roff(other.Short))
	}
	return page.String()
}

// roff keeps text from being read as requests, and keeps dashes and quotes fit to paste.
func roff(text string) string {
	return `\&` + strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`, "\n", "\n\\&").Replace(text)
}
