package cmd

import (
	"io"
	"strings"

	"github.com/spf13/cobra"

	"toolctl/completions"
	"toolctl/runner"
)

func newCompletionCommand(inv *invocation) *cobra.Command {
	named := strings.NewReplacer("PROGRAM", inv.Name).Replace
	return &cobra.Command{
		Use:   "completion " + strings.Join(completions.Shells(), "|"),
		Short: "Print the script that makes TAB work in a shell",
		Long: named(`Print the script that makes TAB complete tool IDs, inputs, entity types and
more. TAB runs no tool and opens no network connection. So for a database server
it offers no IDs, and the columns that types, introspect or init last saw.

To install it, add a line to your shell's start-up file and open a new shell:

  bash, in ~/.bashrc (the bash-completion package is not needed)
    eval "$(PROGRAM completion bash)"
  zsh, in ~/.zshrc, after any compinit
    source <(PROGRAM completion zsh)
  fish 3.4 or later, in ~/.config/fish/config.fish
    PROGRAM completion fish | source
  PowerShell, in $PROFILE
    PROGRAM completion powershell | Out-String | Invoke-Expression`),
		Example: named(`  eval "$(PROGRAM completion bash)"
  PROGRAM completion zsh > "${fpath[1]}/_PROGRAM"
  PROGRAM completion fish > ~/.config/fish/completions/PROGRAM.fish`),
		ValidArgs: completions.Shells(),
		Args:      takes(1, 1, "the name of a shell"),
		RunE: func(_ *cobra.Command, args []string) error {
			script, err := completions.Script(args[0], inv.Name)
			if err != nil {
				return runner.Refuse(runner.InvalidOption, "%w", err)
			}
			_, _ = io.WriteString(inv.stdout, script) // finish reports a failed write
			return nil
		},
	}
}
