package cmd

import (
	"context"
	"fmt"
	"io"
	"strings"

	"toolctl/cmd/internal/screen"
	"toolctl/definitions"
	"toolctl/runner"
)

// confirm asks before a destructive tool runs. With no terminal it refuses, and never waits.
func confirm(ctx context.Context, inv *invocation, tool *runner.Tool, subjects []*definitions.Entity) error {
	if !inv.hasTerminal() {
		return runner.Refuse(runner.ConfirmationRequired, "Tool '%s' is destructive, and there is no terminal to ask on. Pass --yes to run it.", tool.ID)
	}
	question := fmt.Sprintf("%s is destructive. Run it%s?", tool.ID, onSubjects(subjects))
	_, _ = io.WriteString(inv.stderr, inv.stderr.Paint(screen.Warning, screen.Line(question))+" [y/N] ")
	answer, err := unlessInterrupted(ctx, func() (string, error) {
		line := make([]byte, 256)
		length, _ := inv.stdin.Read(line) // a terminal gives one line to a read; its end is a no
		return string(line[:length]), nil
	})
	if !strings.HasSuffix(answer, "\n") {
		inv.stderr.Println("")
	}
	answer = strings.ToLower(strings.TrimSpace(answer))
	if err == nil && answer != "y" && answer != "yes" {
		return runner.Refuse(runner.ConfirmationRequired, "Not confirmed, so nothing was done.")
	}
	return err
}

func onSubjects(subjects []*definitions.Entity) string {
	switch len(subjects) {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf(" on %s %s (%s)", subjects[0].Type, subjects[0].ID, subjects[0].Label)
	}
	return fmt.Sprintf(" on %d entities", len(subjects))
}
