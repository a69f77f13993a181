package cmd

import (
	"encoding/json"
	"strings"

	"github.com/spf13/cobra"

	"toolctl/definitions"
	"toolctl/definitions/suggest"
	"toolctl/runner"
)

func newSchemaCommand(inv *invocation) *cobra.Command {
	var format string
	kinds := []string{"tool", "entity", "settings"}
	command := &cobra.Command{
		Use:   "schema " + strings.Join(kinds, "|"),
		Short: "Print the JSON Schema of a kind of file, for editors",
		Long: `Print the JSON Schema of a manifest, an entity type or toolctl.yaml. An editor
that has it completes keys, explains them and marks mistakes as you type.`,
		Example:   "  toolctl schema tool > .schemas/tool.json",
		ValidArgs: kinds,
		Args:      takes(1, 1, "one kind of file"),
		RunE: func(_ *cobra.Command, args []string) error {
			schema := definitions.FileSchema(args[0])
			if schema == nil {
				return runner.Refuse(runner.InvalidOption, "Unknown kind of file '%s'. %s", args[0], suggest.Sentence(args[0], kinds))
			}
			encoder := json.NewEncoder(inv.stdout)
			encoder.SetEscapeHTML(false)
			if format != formatJSON {
				encoder.SetIndent("", "  ")
			}
			_ = encoder.Encode(schema) // the stream keeps a write's error
			return nil
		},
	}
	addFormat(command, &format)
	return command
}
