package process

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"
)

// testTimeout only keeps a broken test from hanging.
const testTimeout = 30 * time.Second

// TestMain lets the test binary play other programs, by the name it is given.
func TestMain(m *testing.M) {
	switch filepath.Base(os.Args[0]) {
	case "toolctl":
		playToolctl(os.Args[1])
	case "listener":
		playListener(os.Args[1])
	default:
		// These tests wait rather than compute, so cores are no limit.
		_ = flag.Set("test.parallel", "16")
		// Under "&" or nohup, children would inherit these as ignored.
		for _, inherited := range []os.Signal{syscall.SIGINT, syscall.SIGHUP} {
			if signal.Ignored(inherited) {
				signal.Notify(make(chan os.Signal, 1), inherited)
			}
		}
		m.Run()
	}
}

type caughtSignal syscall.Signal

func (s caughtSignal) Error() string          { return "caught " + syscall.Signal(s).String() }
func (s caughtSignal) Signal() syscall.Signal { return syscall.Signal(s) }

// playToolctl runs a script with piped input and output, and dies of any
// signal that it caught. SIGUSR1 stands for a timeout.
func playToolctl(script string) {
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGUSR1)
	go func() {
		if caught := <-signals; caught != syscall.SIGUSR1 {
			cancel(caughtSignal(caught.(syscall.Signal)))
		}
		cancel(context.DeadlineExceeded)
	}()

	spec := bashSpec(script)
	spec.Alone = os.Getenv("BATCH") == ""
	spec.Stdin, spec.Stdout, spec.Stderr = zeros{}, writerFunc(os.Stdout.Write), os.Stderr
	exit, err := Run(ctx, spec)
	fmt.Fprintf(os.Stderr, "result: %d %v\n", exit.Code, err)
	if caught, ok := errors.AsType[caughtSignal](err); ok {
		signal.Reset()
		_ = syscall.Kill(os.Getpid(), caught.Signal())
		time.Sleep(testTimeout)
	}
	syscall.Exit(exit.Code) // os.Exit pauses for a second under the race detector
}

// playListener reports each signal that it hears, until it is killed.
func playListener(name string) {
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	fmt.Printf("%s=%d.\n", name, os.Getpid())
	for {
		select {
		case heard := <-signals:
			fmt.Printf("%s heard %v\n", name, heard)
		case <-time.After(testTimeout):
			return
		}
	}
}

func bashSpec(script string) Spec {
	return Spec{Path: "/bin/bash", Args: []string{"bash", "-c", script}}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

type zeros struct{}

func (zeros) Read(p []byte) (int, error) { clear(p); return len(p), nil }

// transcript collects output for a test to wait on.
type transcript struct {
	t    *testing.T
	mu   sync.Mutex
	text []byte
}

func (s *transcript) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.text = append(s.text, p...)
	return len(p), nil
}

func (s *transcript) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return string(s.text)
}

func (s *transcript) await(pattern string) (match []string) {
	s.t.Helper()
	expression := regexp.MustCompile(pattern)
	if !eventually(func() bool { match = expression.FindStringSubmatch(s.String()); return match != nil }) {
		s.t.Fatalf("never saw %q in:\n%s", pattern, s)
	}
	return match
}

// pid waits for "name=123." and sees to it that the process ends with the test.
func (s *transcript) pid(name string) int {
	s.t.Helper()
	pid, _ := strconv.Atoi(s.await(name + `=(\d+)\.`)[1])
	if p, err := os.FindProcess(pid); err == nil {
		s.t.Cleanup(func() { _ = p.Kill() })
	}
	return pid
}

func (s *transcript) wantCount(pattern string, want int) {
	s.t.Helper()
	if got := len(regexp.MustCompile(pattern).FindAllString(s.String(), -1)); got != want {
		s.t.Errorf("saw %q %d times, want %d, in:\n%s", pattern, got, want, s)
	}
}

func eventually(holds func() bool) bool {
	for deadline := time.Now().Add(testTimeout); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if holds() {
			return true
		}
	}
	return false
}

func isAlive(pid int) bool {
	_, alive := readEntry(pid)
	return alive
}

func wantGone(t *testing.T, pids ...int) {
	t.Helper()
	for _, pid := range pids {
		if isAlive(pid) {
			t.Errorf("process %d is still running", pid)
		}
	}
}

func awaitState(t *testing.T, pid int, state string) {
	t.Helper()
	inState := regexp.MustCompile(`\) ` + state)
	if !eventually(func() bool { return inState.Match(readProcFile(pid, "stat")) }) {
		t.Fatalf("process %d never reached state %s", pid, state)
	}
}

// workspace makes a folder holding the played programs and a pipe named gate,
// and returns it with an environment that finds them.
func workspace(t *testing.T) (dir string, env []string) {
	t.Helper()
	dir = t.TempDir()
	self, err := os.Executable()
	must(t, err)
	must(t, os.Symlink(self, filepath.Join(dir, "toolctl")))
	must(t, os.Symlink(self, filepath.Join(dir, "listener")))
	must(t, syscall.Mkfifo(filepath.Join(dir, "gate"), 0o600))
	return dir, []string{"PATH=" + dir + ":" + os.Getenv("PATH"), "HOME=" + dir, "HISTFILE=", "TERM=xterm"}
}

// openGate releases a script that waits in "read <gate".
func openGate(t *testing.T, dir string) {
	t.Helper()
	if !eventually(func() bool {
		gate, err := os.OpenFile(filepath.Join(dir, "gate"), os.O_WRONLY|syscall.O_NONBLOCK, 0)
		return err == nil && gate.Close() == nil
	}) {
		t.Fatal("nothing waits at the gate")
	}
}

func awaitFile(t *testing.T, dir, name string) {
	t.Helper()
	if !eventually(func() bool { _, err := os.Stat(filepath.Join(dir, name)); return err == nil }) {
		t.Fatalf("%s was never written", name)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
