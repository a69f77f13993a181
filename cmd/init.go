package cmd

import (
	"cmp"
	"embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"toolctl/cmd/internal/screen"
	"toolctl/definitions"
	"toolctl/runner/handler"
)

//go:embed starter
var starter embed.FS

func newInitCommand(inv *invocation) *cobra.Command {
	var format string
	command := &cobra.Command{
		Use:   "init",
		Short: "Start a project in this folder",
		Long: `Start a project: its settings, the entity type node, two tools to learn from and
a rule that keeps the store out of git. Files that exist are left as they are.`,
		Example: `  toolctl init
  toolctl init -C ops`,
		Args: takes(0, 0, "no arguments; to start a project elsewhere, use -C"),
		RunE: func(*cobra.Command, []string) error { return runInit(inv, format) },
	}
	addFormat(command, &format)
	return command
}

func runInit(inv *invocation, format string) error {
	root := cmp.Or(inv.settings.GetString("project"), ".")
	written, kept := []string{}, []string{}
	for _, name := range []string{definitions.SettingsFile, "entities/node.yaml", "tools/greet.yaml", "tools/word_count.yaml", ".gitignore"} {
		write := writeStarter
		if name == ".gitignore" {
			write = ignoreStore
		}
		switch err := write(root, name); {
		case errors.Is(err, fs.ErrExist):
			kept = append(kept, name)
		case err != nil:
			return handler.Fail(handler.Runtime, "%s cannot be written: %w.", filepath.Join(root, name), definitions.WithoutPath(err))
		default:
			written = append(written, name)
		}
	}
	if format == formatJSON {
		inv.stdout.JSON(definitions.Object{{Name: "success", Value: true}, {Name: "written", Value: written}, {Name: "kept", Value: kept}})
		return nil
	}
	for _, name := range written {
		inv.stdout.Println("wrote " + name)
	}
	for _, name := range kept {
		inv.stdout.Println("kept  " + name)
	}
	next := []string{inv.Name, "run", "greet", "name=Ada"}
	if root != "." {
		next = append(next, "-C", root)
	}
	inv.stderr.Println("Try: " + screen.Line(shellescape.QuoteCommand(next)))
	return nil
}

func writeStarter(root, name string) error {
	path := filepath.Join(root, name)
	if _, err := os.Lstat(strings.TrimSuffix(path, ".yaml") + ".yml"); err == nil && name != definitions.SettingsFile {
		return fs.ErrExist
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	content, _ := starter.ReadFile("starter/" + name)
	return appendWhole(path, os.O_EXCL, 0, string(content))
}

func ignoreStore(root, name string) error {
	path := filepath.Join(root, name)
	rules, _ := os.ReadFile(path)
	for line := range strings.Lines(string(rules)) {
		if strings.Trim(line, "/ \r\n") == ".toolctl" {
			return fs.ErrExist
		}
	}
	rule := ".toolctl/\n"
	if len(rules) > 0 && rules[len(rules)-1] != '\n' {
		rule = "\n" + rule
	}
	return appendWhole(path, os.O_APPEND, len(rules), rule)
}

// appendWhole adds all of the text to a file of that size, or none: the next init would keep half a file.
func appendWhole(path string, mode, size int, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err = cmp.Or(err, file.Close()); err != nil && size == 0 {
		_ = os.Remove(path)
	} else if err != nil {
		_ = os.Truncate(path, int64(size))
	}
	return err
}
