package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// job is a script being run in a workspace.
type job struct {
	*transcript
	dir    string
	cancel context.CancelCauseFunc
	done   <-chan struct{}
	exit   Exit
	err    error
}

// startJob runs spec, sending any output that it leaves unset to the transcript.
func startJob(t *testing.T, spec Spec) *job {
	t.Helper()
	ctx, cancel := context.WithCancelCause(t.Context())
	j := &job{transcript: &transcript{t: t}, cancel: cancel}
	spec.Dir, spec.Env = workspace(t)
	j.dir, spec.Stderr = spec.Dir, j.transcript
	if spec.Stdout == nil {
		spec.Stdout = j.transcript
	}
	j.done = inBackground(func() { j.exit, j.err = Run(ctx, spec) })
	return j
}

func (j *job) wantResult(exit Exit, err error) {
	j.t.Helper()
	if !closesWithin(j.done, testTimeout) {
		j.t.Fatalf("Run never returned; output:\n%s", j)
	}
	if j.exit != exit || !errors.Is(j.err, err) {
		j.t.Fatalf("got %+v, %v; want %+v, %v; output:\n%s", j.exit, j.err, exit, err, j)
	}
}

func (j *job) stop(cause error) {
	j.t.Helper()
	j.cancel(cause)
	j.wantResult(Exit{}, cause)
}

func TestExitIsReported(t *testing.T) {
	t.Parallel()
	startJob(t, bashSpec("true")).wantResult(Exit{}, nil)
	startJob(t, bashSpec("exit 3")).wantResult(Exit{Code: 3}, nil)
	startJob(t, bashSpec("kill -KILL $$")).wantResult(Exit{Code: 137, Signal: syscall.SIGKILL}, nil)
}

func TestMissingProgramIsAStartError(t *testing.T) {
	t.Parallel()
	_, err := Run(t.Context(), Spec{Path: filepath.Join(t.TempDir(), "absent"), Stdin: zeros{}, Stdout: io.Discard})
	if _, ok := errors.AsType[*StartError](err); !ok || !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestEndedContextStartsNothing(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Run(ctx, Spec{Path: "absent"}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestToolGetsItsArgumentsFolderEnvironmentAndInput(t *testing.T) {
	t.Parallel()
	spec := bashSpec(`echo "$0 $PWD $HOME $(cat)"`)
	spec.Stdin = strings.NewReader("input")
	j := startJob(t, spec)
	j.wantResult(Exit{}, nil)
	if want := fmt.Sprintf("bash %s %s input\n", j.dir, j.dir); j.String() != want {
		t.Errorf("got %q, want %q", j, want)
	}
}

func TestFilesArePassedAsTheyAreAndNilIsTheNullDevice(t *testing.T) {
	t.Parallel()
	file, err := os.Create(filepath.Join(t.TempDir(), "file"))
	must(t, err)
	spec := bashSpec("[[ -f /dev/stdout && /dev/stdin -ef /dev/null && /dev/stderr -ef /dev/null ]]")
	spec.Stdout = file
	if exit, err := Run(t.Context(), spec); exit.Code != 0 || err != nil {
		t.Errorf("got %+v, %v", exit, err)
	}
	must(t, file.Close())
}

func TestUnreadInputNeitherBlocksNorFails(t *testing.T) {
	t.Parallel()
	silent, writer := io.Pipe()
	for _, input := range []io.Reader{zeros{}, silent} {
		spec := bashSpec("true")
		spec.Stdin = input
		startJob(t, spec).wantResult(Exit{}, nil)
	}
	must(t, writer.Close())
}

func TestOneWriterForBothStreamsKeepsTheirOrder(t *testing.T) {
	t.Parallel()
	j := startJob(t, bashSpec("for i in {1..200}; do printf o; printf e >&2; done"))
	j.wantResult(Exit{}, nil)
	j.wantCount("oe", 200)
}

func TestWriterErrorStopsTheTool(t *testing.T) {
	t.Parallel()
	spec := bashSpec(`trap 'head -c 200000 /dev/zero && echo cleaned >&2; exit' TERM; yes & wait`)
	spec.Stdout = writerFunc(func([]byte) (int, error) { return 0, syscall.EPIPE })
	j := startJob(t, spec)
	j.wantResult(Exit{}, syscall.EPIPE)
	j.wantCount("cleaned", 1)
}

func TestWriterErrorAfterTheToolHasExitedIsReported(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	spec := bashSpec("echo last; echo tool=$$. >&2")
	spec.Stdout = writerFunc(func([]byte) (int, error) { <-release; return 0, syscall.ENOSPC })
	j := startJob(t, spec)
	tool := j.pid("tool")
	eventually(func() bool { return !isAlive(tool) })
	close(release)
	j.wantResult(Exit{}, syscall.ENOSPC)
}

func TestBlockedWriterDoesNotDefeatATimeout(t *testing.T) {
	t.Parallel()
	spec := bashSpec("echo stuck; echo ready >&2; sleep 60")
	spec.Stdout = writerFunc(func(p []byte) (int, error) { <-t.Context().Done(); return len(p), nil })
	j := startJob(t, spec)
	j.await("ready")
	j.stop(context.DeadlineExceeded)
}

func TestCauseChoosesTheSignal(t *testing.T) {
	t.Parallel()
	for name, cause := range map[string]error{
		"TERM": context.DeadlineExceeded,
		"HUP":  fmt.Errorf("wrapped: %w", caughtSignal(syscall.SIGHUP)),
	} {
		j := startJob(t, bashSpec("trap 'echo heard; exit' "+name+"; echo ready; read <>gate"))
		j.await("ready")
		j.stop(cause)
		j.wantCount("heard", 1)
	}
}

func TestEveryDescendantHearsOnceAndIsThenKilled(t *testing.T) {
	t.Parallel()
	j := startJob(t, bashSpec(`
		listener child &
		(env -i "$PWD/listener" orphan &)
		(setsid listener daemon &)
		setsid env -i "$PWD/listener" loner &
		exec listener tool`))
	names := []string{"child", "orphan", "daemon", "loner", "tool"}
	var pids []int
	for _, name := range names {
		pids = append(pids, j.pid(name))
	}
	j.stop(context.DeadlineExceeded)
	for _, name := range names {
		j.wantCount(name+" heard terminated", 1)
	}
	wantGone(t, pids...)
}

func TestChildMayCleanUpAfterTheLeaderHasGone(t *testing.T) {
	t.Parallel()
	j := startJob(t, bashSpec(`
		echo tool=$$.
		(trap 'read <gate; echo cleaned; exit' TERM; echo ready; sleep 60 & wait) &
		wait`))
	tool := j.pid("tool")
	j.await("ready")
	j.cancel(context.Canceled)
	eventually(func() bool { return !isAlive(tool) })
	openGate(t, j.dir)
	j.wantResult(Exit{}, context.Canceled)
	j.wantCount("cleaned", 1)
}

func TestZombieCountsAsGone(t *testing.T) {
	t.Parallel()
	j := startJob(t, bashSpec(`(read <gate) & echo child=$!.; exec sleep 60`))
	child := j.pid("child")
	p, _ := readEntry(child)
	eventually(func() bool { return string(readProcFile(p.parent, "comm")) == "sleep\n" })
	openGate(t, j.dir)
	awaitState(t, child, "Z")
	wantGone(t, child)
	j.stop(context.Canceled)
}

func TestStoppedToolIsContinuedToHear(t *testing.T) {
	t.Parallel()
	j := startJob(t, bashSpec(`trap 'echo heard; exit' TERM; echo tool=$$.; kill -STOP $$`))
	awaitState(t, j.pid("tool"), "T")
	j.stop(context.Canceled)
	j.wantCount("heard", 1)
}

func TestCancelEndsOnlyItsOwnTree(t *testing.T) {
	t.Parallel()
	const script = `(sleep 60 & echo orphan=$!.); read <gate; exit 7`
	cancelled, spared := startJob(t, bashSpec(script)), startJob(t, bashSpec(script))
	cancelledOrphan, sparedOrphan := cancelled.pid("orphan"), spared.pid("orphan")
	cancelled.stop(context.Canceled)
	wantGone(t, cancelledOrphan)
	openGate(t, spared.dir)
	spared.wantResult(Exit{Code: 7}, nil)
	if !isAlive(sparedOrphan) {
		t.Error("the other run's child has gone")
	}
}

func TestChattyBackgroundChildDoesNotHoldUpTheResult(t *testing.T) {
	t.Parallel()
	spec := bashSpec(`yes & echo child=$!. >&2`)
	spec.Stdout = io.Discard
	j := startJob(t, spec)
	j.pid("child")
	j.wantResult(Exit{}, nil)
}

func TestSlowWriterGetsEverythingDespiteABackgroundChild(t *testing.T) {
	t.Parallel()
	release, received := make(chan struct{}), 0
	spec := bashSpec(`sleep 60 & echo child=$!. tool=$$. >&2; head -c 60000 /dev/zero`)
	spec.Stdout = writerFunc(func(p []byte) (int, error) { <-release; received += len(p); return len(p), nil })
	j := startJob(t, spec)
	j.pid("child")
	tool := j.pid("tool")
	eventually(func() bool { return readProcFile(tool, "stat") == nil })
	close(release)
	j.wantResult(Exit{}, nil)
	if received != 60000 {
		t.Errorf("received %d bytes", received)
	}
}
