package cmd

import (
	"strings"
	"testing"
)

func TestExecuteUsesOnlyTheStreamsThatItIsGiven(t *testing.T) {
	root := newProject(t, nil)
	for _, c := range []struct {
		line, stdin    string
		status         int
		stdout, stderr string
	}{
		{line: "run greet --help", stdout: "toolctl run greet name="},
		{line: "run nope --help", status: 1, stderr: "Tool 'nope' not found."},
		{line: "serach", status: 1, stderr: "Did you mean search?"},
		{line: "run greet --input=-", stdin: `{"name":"Ada"}`, stdout: "Ada"},
		{line: "run greet --batch=-", stdin: "{\"name\":\"Ada\"}\n{}\n", status: 1, stdout: `"line":2,"success":false`, stderr: "1 succeeded, 1 failed"},
	} {
		t.Run(c.line, func(t *testing.T) {
			var stdout, stderr strings.Builder
			if status := execute(Options{}, append(strings.Fields(c.line), "--project="+root), strings.NewReader(c.stdin), &stdout, &stderr); status != c.status {
				t.Errorf("the exit status is %d, want %d", status, c.status)
			}
			wantText(t, stdout.String(), c.stdout)
			wantText(t, stderr.String(), c.stderr)
		})
	}
}
