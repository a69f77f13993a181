//go:build unix

package cmd

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// atPrompt types a line into a shell with job control.
func atPrompt(t *testing.T, root, line string) *terminal {
	t.Helper()
	term := startTerminal(t, root, "PS1=ready>", "LESS=", "bash", "--norc", "--noediting", "-i")
	term.answer("ready>", "modes=$(stty -g)\n")
	term.answer("ready>", line+"\n")
	return term
}

// backAtPrompt wants the line's exit status, and the terminal as it was.
func (term *terminal) backAtPrompt(status int) {
	term.t.Helper()
	term.answer("ready>", `status=$?; [ "$modes" = "$(stty -g)" ] && exit $status; exit 99`+"\n")
	term.waitForExit(status)
}

func promptingProject(t *testing.T) string {
	files := slowTools()
	files["tools/login.yaml"] = readTool + `outputs: {word: {type: string}}
run: {stdout: word, script: 'stty -echo < /dev/tty; printf Password: > /dev/tty; read -r word < /dev/tty; stty echo < /dev/tty; echo "${#word} letters"'}`
	files["tools/ask.yaml"] = readTool + `run: {stdin: inherit, script: 'echo $$ > asking; echo Name:; read -r name; echo "Hello $name"'}`
	files["tools/wipe.yaml"] = "description: d\noperation: write\ndestructive: true\nrun: {command: [touch, marked]}"
	return newProject(t, files)
}

func TestFaultCtrlC(t *testing.T) {
	t.Parallel()
	for _, line := range []string{"toolctl run slow", "for n in 1 2; do toolctl run steps; done", "echo {} | toolctl run slow --batch=-"} {
		root := promptingProject(t)
		term := atPrompt(t, root, line)
		awaitPID(t, root+"/child1")
		term.send("\x03")
		term.waitFor("interrupted")
		term.backAtPrompt(130)
		wantCleanedUp(t, root, 1, "INT")
	}
}

func TestFaultCtrlZAndFg(t *testing.T) {
	t.Parallel()
	root := promptingProject(t)
	term := atPrompt(t, root, "toolctl run ask")
	term.answer("Name:", "\x1a")
	term.waitFor("Stopped")
	// The shell waits only for toolctl. Until the tool has stopped too, it could read the next line.
	eventually(t, "the tool to stop", func() bool {
		stat, err := os.ReadFile(fmt.Sprint("/proc/", awaitPID(t, root+"/asking"), "/stat"))
		return err != nil || strings.Contains(string(stat), ") T ")
	})
	term.answer("ready>", "fg\n")
	term.answer("toolctl run ask", "Ada\n")
	term.waitFor("Hello Ada")
	term.backAtPrompt(0)
}

func TestFaultToolThatPrompts(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		keys, says string
		status     int
	}{{"hunter2\n", "7 letters", 0}, {"hunter2\x03", "interrupted", 130}} {
		// The shell between keeps the outer one from mending the terminal itself.
		term := atPrompt(t, promptingProject(t), `sh -c 'trap : INT; toolctl run login; exit $?'`)
		term.answer("Password:", c.keys)
		term.waitFor(c.says)
		term.backAtPrompt(c.status)
		term.neverShowed("hunter2")
	}
}

func TestFaultConfirmation(t *testing.T) {
	t.Parallel()
	for keys, status := range map[string]int{"y\n": 0, "no\n": 1, "\n": 1, "\x04": 1, "y\x03": 130} {
		root := promptingProject(t)
		term := atPrompt(t, root, "toolctl run wipe")
		term.answer("[y/N]", keys)
		term.backAtPrompt(status)
		if _, err := os.Stat(root + "/marked"); (err == nil) != (status == 0) {
			t.Errorf("after %q, whether the tool ran is %v", keys, err == nil)
		}
	}
}

func TestFaultPager(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("less"); err != nil {
		t.Skip("needs less")
	}
	root := promptingProject(t)
	for args, shows := range map[string]string{"flood": "y y y", "tool_belt:entity_create entity_type_id=node bundle=page " + pageBatch(t, pageLines("line", 3000)): `"line":2,`} {
		term := atPrompt(t, root, "set -o pipefail; toolctl run "+args+" | less")
		term.answer(shows, "q")
		term.backAtPrompt(141)
	}
	if isRunning(awaitPID(t, root+"/child1")) {
		t.Error("the tool outlived the pager")
	}
}

// remaining is the text that is left once the bar has erased what it takes for its own line.
func (term *terminal) remaining() string {
	var left string
	for i, part := range strings.Split(term.raw, "\x1b[1A\x1b[J") {
		if i > 0 {
			left = left[:max(strings.LastIndex(left, "\n"), 0)]
			left = left[:strings.LastIndex(left, "\n")+1]
		}
		left += part
	}
	return left
}

// gatedBatch has 30 lines, of which every tenth fails. The last waits for the file `go`.
func gatedBatch(t *testing.T) string {
	var lines strings.Builder
	for n := range 30 {
		fmt.Fprintf(&lines, `{"n":%d}`+"\n", n+1)
	}
	return newProject(t, map[string]string{"lines": lines.String(), "tools/gated.yaml": readTool + `inputs: {n: {type: integer}}
run:
  script: |
    trap 'exit 1' INT
    printf '<note %s>' "$INPUT_N" >&2
    if [ "$INPUT_N" = 30 ]; then
      echo $$ > pid
      until [ -e go ]; do sleep 0.01; done
    fi
    [ $((INPUT_N % 10)) != 5 ]`})
}

func TestFaultProgressBarLosesNothing(t *testing.T) {
	t.Parallel()
	for keys, status := range map[string]int{"": 1, "\x03": 130} {
		root := gatedBatch(t)
		term := atPrompt(t, root, "toolctl run gated --batch=lines --json")
		awaitPID(t, root+"/pid")
		term.waitFor("29 lines,")
		term.answer("/s, 3 failed", "\x1a")
		term.waitFor("Stopped")
		term.answer("ready>", "fg\n")
		term.waitFor("/s, 3 failed")
		term.send(keys)
		if keys == "" {
			writeFile(t, root+"/go", "")
		}
		term.backAtPrompt(status)
		left := term.remaining()
		for n := 1; n <= 30; n++ {
			wantText(t, left, fmt.Sprintf("\n"+`{"line":%d,`, n), fmt.Sprintf("<note %d>", n))
		}
		wantText(t, left, "Ran 30 lines")
		if strings.Contains(left[strings.LastIndex(left, "ready>fg"):], "/s,") {
			t.Errorf("the bar is still there:\n%s", left)
		}
	}
}

func TestFaultProgressBarLeavesTheTerminalToAPipeline(t *testing.T) {
	t.Parallel()
	root := gatedBatch(t)
	// The pause gives a bar, if there were one, the time to be drawn.
	term := atPrompt(t, root, "toolctl run gated --batch=lines | { sleep 0.4; cat; }")
	term.waitFor(`{"line":29,`)
	writeFile(t, root+"/go", "")
	term.backAtPrompt(0)
	for n := 1; n <= 30; n++ {
		wantText(t, term.remaining(), fmt.Sprintf(`{"line":%d,`, n))
	}
}

func TestFaultTerminalHangsUpUnderTheProgressBar(t *testing.T) {
	t.Parallel()
	root := gatedBatch(t)
	writeFile(t, root+"/lines", `{"n":30}`)
	controller, device, err := pty.Open()
	must(t, err)
	defer device.Close()
	// The terminal is not its own, so only a failed write tells it that the result was lost.
	batch := newTrial(t, root, "gated", "--batch=lines", "--json")
	batch.Stdout, batch.Stderr = device, device
	batch.start()
	awaitPID(t, root+"/pid")
	must(t, controller.Close())
	writeFile(t, root+"/go", "")
	batch.exits(1)
}

func TestFaultResultsReachTheirOwnTerminal(t *testing.T) {
	t.Parallel()
	root := gatedBatch(t)
	writeFile(t, root+"/go", "")
	other := atPrompt(t, root, "tty > name; echo $$ > shell")
	awaitPID(t, root+"/shell")
	atPrompt(t, root, `toolctl run gated --batch=lines --json > "$(cat name)"`).backAtPrompt(1)
	other.waitFor(`{"line":30,`)
}
