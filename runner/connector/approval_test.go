package connector_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"toolctl/runner"
	"toolctl/runner/connector"
)

func TestTheApprovalFunctionDecides(t *testing.T) {
	root := t.TempDir()
	if err := os.CopyFS(root, os.DirFS("../../cmd/starter")); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(root, "toolctl.yaml"), []byte(`mcp: {tools: ["*"], approve: modifying}`), 0o666); err != nil {
		t.Fatal(err)
	}
	project, err := runner.Open(root, runner.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = project.Close() }()

	onlyGoodTitles := func(ctx context.Context, proposal *runner.Proposal) error {
		result, err := proposal.Preview(ctx)
		if err == nil && result.Preview.Changes[0].Label != "Good" {
			return runner.Refuse(runner.ConfirmationRequired, "Declined.")
		}
		return err
	}
	never := func(context.Context, *runner.Proposal) error { return errors.New("no") }
	for _, e := range []struct {
		options     connector.Options
		title, want string
	}{
		{connector.Options{}, "Good", "Ask a person to run: toolctl run tool_belt:entity_create"},
		{connector.Options{Approve: onlyGoodTitles}, "Bad", "Declined."},
		{connector.Options{Approve: never}, "Good", "Ask a person to run: toolctl run tool_belt:entity_create"},
		{connector.Options{Approve: onlyGoodTitles}, "Good", "Created node 1."},
	} {
		c, err := connector.New(project, e.options)
		if err != nil {
			t.Fatal(err)
		}
		arguments := `{"entity_type_id":"node","bundle":"page","fields":{"title":"` + e.title + `"}}`
		if reply, _ := c.Call(t.Context(), "tool_belt__entity_create", []byte(arguments)).MarshalJSON(); !strings.Contains(string(reply), e.want) {
			t.Errorf("%s lacks %q", reply, e.want)
		}
	}
}
