package cmd

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// These start the manifest of a tool that changes nothing, and of one that does.
const (
	readTool  = "description: d\noperation: read\n"
	writeTool = "description: d\noperation: write\ndestructive: false\n"
)

// newProject returns the root of the starter project, with these files laid over it.
func newProject(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	must(t, os.CopyFS(root, os.DirFS("starter")))
	for name, text := range files {
		writeFile(t, filepath.Join(root, name), text)
	}
	return root
}

// newModule returns the folder of the Go module opsctl, which is one program that imports toolctl.
func newModule(t *testing.T, program string) string {
	t.Helper()
	checkout, err := filepath.Abs("..")
	must(t, err)
	module := t.TempDir()
	writeFile(t, filepath.Join(module, "main.go"), program)
	writeFile(t, filepath.Join(module, "go.sum"), readFile(t, "../go.sum"))
	writeFile(t, filepath.Join(module, "go.mod"), strings.Replace(readFile(t, "../go.mod"), "module toolctl", "module opsctl", 1)+
		fmt.Sprintf("\nrequire toolctl v0.0.0\nreplace toolctl => %q\n", checkout))
	return module
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

func writeFile(t testing.TB, path, text string) {
	t.Helper()
	must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)))
}

// shell runs a line with sh, and returns all that it printed and its exit status.
func shell(t *testing.T, dir, line string) (string, int) {
	t.Helper()
	sh := exec.CommandContext(t.Context(), "sh", "-c", line)
	sh.Dir = dir
	out, _ := sh.CombinedOutput()
	return string(out), sh.ProcessState.ExitCode()
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q lacks %q", text, part)
		}
	}
}

// eventually waits for something that must happen. Its deadline only keeps a broken test from hanging.
func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// awaitPID waits for a tool to write a process ID into a file.
func awaitPID(t *testing.T, path string) (pid int) {
	t.Helper()
	eventually(t, path, func() bool {
		text, _ := os.ReadFile(path)
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid > 0
	})
	return pid
}

// isRunning counts a zombie as ended, since in a container nothing may reap it.
func isRunning(pid int) bool {
	process, err := os.FindProcess(pid)
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	return err == nil && process.Signal(syscall.Signal(0)) == nil && !strings.Contains(string(stat), ") Z ")
}
