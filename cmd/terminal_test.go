//go:build unix

package cmd

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
)

// terminalTimeout only keeps a broken test from hanging.
const terminalTimeout = 30 * time.Second

// terminal is a command running on a pseudo-terminal of 80 columns.
type terminal struct {
	t       *testing.T
	command *exec.Cmd
	file    *os.File
	chunks  chan string
	raw     string // all that was printed, with its escape sequences
	matched int    // how much of the squeezed text waitFor has passed
}

// startTerminal runs a command in dir. Arguments before it of the form NAME=value go to its environment.
func startTerminal(t *testing.T, dir string, args ...string) *terminal {
	t.Helper()
	env := append(os.Environ(), "TERM=xterm", "NO_COLOR=", "HOME="+t.TempDir(), "GORACE=atexit_sleep_ms=0")
	for ; strings.Contains(args[0], "="); args = args[1:] {
		env = append(env, args[0])
	}
	command := exec.Command(args[0], args[1:]...)
	command.Dir, command.Env = dir, env
	file, err := pty.StartWithSize(command, &pty.Winsize{Cols: 80, Rows: 24})
	if err != nil {
		t.Fatal(err)
	}
	term := &terminal{t: t, command: command, file: file, chunks: make(chan string)}
	go func() {
		defer close(term.chunks)
		for buffer := make([]byte, 4096); ; {
			length, err := file.Read(buffer)
			if err != nil {
				return
			}
			select {
			case term.chunks <- string(buffer[:length]):
			case <-t.Context().Done():
				return
			}
		}
	}()
	t.Cleanup(func() {
		_ = command.Process.Kill() // it has usually exited
		_ = command.Wait()
		_ = file.Close()
	})
	return term
}

func (term *terminal) send(keys string) {
	term.t.Helper()
	if _, err := term.file.WriteString(keys); err != nil {
		term.t.Fatal(err)
	}
}

// text returns all that was printed, without escape sequences.
func (term *terminal) text() string {
	return regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b]*(\a|\x1b\\)|[0-Z])|\r`).ReplaceAllString(term.raw, "")
}

// waitFor waits for text to be printed after the last that it found. It ignores white space, which a program may
// draw by moving the cursor.
func (term *terminal) waitFor(text string) {
	term.t.Helper()
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	for deadline := time.After(terminalTimeout); ; {
		printed := squeeze(term.text())
		if at := strings.Index(printed[min(term.matched, len(printed)):], squeeze(text)); at >= 0 {
			term.matched += at + len(squeeze(text))
			return
		}
		if !term.read(deadline) {
			term.t.Fatalf("the command ended without printing %q:\n%s", text, term.text())
		}
	}
}

// waitForExit waits for the command to end with a status, as a shell would report it.
func (term *terminal) waitForExit(want int) {
	term.t.Helper()
	for deadline := time.After(terminalTimeout); term.read(deadline); {
	}
	_ = term.command.Wait() // the status says it all
	status := term.command.ProcessState.Sys().(syscall.WaitStatus)
	got := status.ExitStatus()
	if status.Signaled() {
		got = 128 + int(status.Signal())
	}
	if got != want {
		term.t.Fatalf("exit status %d, want %d:\n%s", got, want, term.text())
	}
}

// read reports whether there was more to read.
func (term *terminal) read(deadline <-chan time.Time) bool {
	term.t.Helper()
	select {
	case chunk, open := <-term.chunks:
		term.raw += chunk
		return open
	case <-deadline:
		term.t.Fatalf("gave up waiting after:\n%s", term.text())
		return false
	}
}

func TestOnATerminalTheListStartsWithTheProjectsTools(t *testing.T) {
	t.Parallel()
	term := startTerminal(t, newProject(t, nil), "toolctl", "list")
	for _, text := range []string{"greet", "word_count[_by_id]", "tool_belt:entity_create", "run its twin: word_count_by_id."} {
		term.waitFor(text)
	}
}

func TestOnATerminalEachViolationHasALine(t *testing.T) {
	t.Parallel()
	term := startTerminal(t, newProject(t, nil), "toolctl", "run", "greet", "word=Bye")
	term.waitForExit(1)
	wantText(t, term.text(), "'greet':\n  Input name: ", "\n  Input word: ")
}

func TestATableNamesTheColumnsThatDoNotFit(t *testing.T) {
	t.Parallel()
	columns := "1 as " + strings.Repeat("a", 70) + ", 2 as " + strings.Repeat("b", 20)
	root := newProject(t, map[string]string{
		"toolctl.yaml": `sources: {db: {url: "sqlite:empty.db"}}`, "empty.db": "",
		"tools/wide.yaml": readTool + "outputs: {rows: {type: map, multiple: true}}\nrun: {source: db, rows: rows, sql: 'select " + columns + "'}",
	})
	startTerminal(t, root, "toolctl", "run", "wide").waitFor("There is no room for bbb")
}
