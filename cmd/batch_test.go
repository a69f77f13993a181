package cmd

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// startBatch starts a batch that reads standard input, and returns that and a function that waits for a result.
func startBatch(t *testing.T, root string, args ...string) (lines io.Writer, next func() string) {
	command := exec.CommandContext(t.Context(), "toolctl", append([]string{"run", "--batch=-", "-C", root}, args...)...)
	in, _ := command.StdinPipe()
	out, _ := command.StdoutPipe()
	must(t, command.Start())
	t.Cleanup(func() { _ = command.Wait() })
	results := bufio.NewReader(out)
	return in, func() string {
		line, err := results.ReadString('\n')
		must(t, err)
		return line
	}
}

func TestASlowProducerGetsEachAnswerOnceItIsStored(t *testing.T) {
	t.Parallel()
	root := newProject(t, nil)
	lines, next := startBatch(t, root, "tool_belt:entity_create", "entity_type_id=node", "bundle=page")
	for _, id := range []string{"1", "3", "5"} {
		_, _ = fmt.Fprintln(lines, `{"fields":{"title":"Slow"}}`)
		wantText(t, next(), `"id":"`+id+`"`)
		// While the batch waits, another process can read that entity and take a turn at writing.
		out, _ := shell(t, root, "toolctl run word_count_by_id node_id="+id+" && toolctl run tool_belt:entity_create entity_type_id=node bundle=page fields.title=x")
		wantText(t, out, "words: 1", "Created node")
	}
}

func TestABatchReadsItsManifestOnce(t *testing.T) {
	t.Parallel()
	root := newProject(t, nil)
	lines, next := startBatch(t, root, "greet")
	for range 2 {
		_, _ = fmt.Fprintln(lines, `{"name":"Ada"}`)
		wantText(t, next(), "Hello, Ada!")
		must(t, os.RemoveAll(filepath.Join(root, "tools")))
	}
}

func TestALinePastTheLimitIsRefusedBeforeItEnds(t *testing.T) {
	t.Parallel()
	for _, filler := range []string{"x", "\r"} {
		lines, next := startBatch(t, newProject(t, nil), "greet")
		_, _ = io.WriteString(lines, strings.Repeat(filler, 17<<20))
		wantText(t, next(), `{"line":1,"success":false`, "16 MiB")
		_, _ = fmt.Fprintln(lines, "the end of line 1\n"+`{"name":"Ada"}`)
		wantText(t, next(), `{"line":2,"success":true`)
	}
}

func TestJobsRunAheadOfASlowLineOnlySoFar(t *testing.T) {
	t.Parallel()
	root := newProject(t, map[string]string{"tools/mark.yaml": readTool + `inputs: {n: {type: integer}}
run:
  script: |
    touch "started-$INPUT_N"
    if [ "$INPUT_N" = 1 ]; then
      until [ -e started-8 ]; do sleep 0.01; done
      sleep 0.2
      ls started-* | wc -l
    fi`})
	lines, next := startBatch(t, root, "mark", "--jobs=2")
	for n := range 20 {
		_, _ = fmt.Fprintf(lines, `{"n":%d}`+"\n", n+1)
	}
	wantText(t, strings.ReplaceAll(next(), " ", ""), `{"line":1,`, `"stdout":"8\n"`)
	for n := 2; n <= 20; n++ {
		wantText(t, next(), fmt.Sprintf(`{"line":%d,"success":true`, n))
	}
}

func TestAnAtomicBatchStartsOnlyAtTheEndOfItsInput(t *testing.T) {
	t.Parallel()
	root := newProject(t, nil)
	lines, next := startBatch(t, root, "tool_belt:entity_create", "entity_type_id=node", "bundle=page", "--atomic")
	_, _ = fmt.Fprintln(lines, `{"fields":{"title":"Sent first"}}`)
	out, _ := shell(t, root, "toolctl run tool_belt:entity_create entity_type_id=node bundle=page fields.title=x")
	wantText(t, out, "Created node 1")
	must(t, lines.(io.Closer).Close())
	wantText(t, next(), "Created node 2")
}

func TestAKilledBatchLeavesNoTemporaryFile(t *testing.T) {
	t.Parallel()
	root := newProject(t, map[string]string{
		"tools/hang.yaml": readTool + `run: {script: "echo $PPID > pid; exec sleep 5"}`,
		"in/lines.jsonl":  "{}\n",
	})
	batch := exec.CommandContext(t.Context(), "toolctl", "run", "hang", "--batch=in/lines.jsonl", "--failed=in/lines.jsonl")
	batch.Dir = root
	must(t, batch.Start())
	awaitPID(t, filepath.Join(root, "pid"))
	must(t, batch.Process.Kill())
	_ = batch.Wait()
	if left, _ := shell(t, root, "ls -A in; cat in/*"); left != "lines.jsonl\n{}\n" {
		t.Errorf("the folder holds %q", left)
	}
}
