//go:build unix

package cmd

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// faultCount picks the full count under `make stress`.
func faultCount(quick, full int) int {
	if os.Getenv("TOOLCTL_STRESS") == "1" {
		return full
	}
	return quick
}

// trial is one toolctl process, with no terminal.
type trial struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr strings.Builder
}

// trialResult is one line of a trial's output.
type trialResult struct {
	Line             int
	Success          bool
	Message, Failure string
	ErrorType        string `json:"error_type"`
	RolledBack       bool   `json:"rolled_back"`
	OutcomeUnknown   bool   `json:"outcome_unknown"`
	Outputs          struct {
		Created struct{ ID, Label string } `json:"created_entity"`
	}
}

// newTrial prepares `toolctl run`.
func newTrial(t *testing.T, root string, args ...string) *trial {
	r := &trial{t: t, Cmd: exec.CommandContext(t.Context(), "toolctl", append([]string{"run"}, args...)...)}
	r.Dir, r.Stdout, r.Stderr = root, &r.stdout, &r.stderr
	r.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	r.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return r
}

func pageCreation(t *testing.T, root string, args ...string) *trial {
	return newTrial(t, root, append([]string{"tool_belt:entity_create", "entity_type_id=node", "bundle=page", "--json"}, args...)...)
}

func pageListing(t *testing.T, root string, args ...string) *trial {
	return newTrial(t, root, append([]string{"tool_belt:entity_list", "entity_type_id=node", "--json"}, args...)...)
}

func (r *trial) start() *trial {
	r.t.Helper()
	must(r.t, r.Start())
	return r
}

// wait starts the trial if need be, and returns its exit status as a shell would report it.
func (r *trial) wait() int {
	r.t.Helper()
	if r.Process == nil {
		r.start()
	}
	_ = r.Wait()
	if status := r.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return r.ProcessState.ExitCode()
}

func (r *trial) exits(want int) *trial {
	r.t.Helper()
	if got := r.wait(); got != want {
		r.t.Fatalf("%v: exit status %d, want %d:\n%.2000s\n%s", r.Args, got, want, &r.stdout, &r.stderr)
	}
	return r
}

// results leaves out a last line that was cut off.
func (r *trial) results() (all []trialResult) {
	r.t.Helper()
	for line := range strings.Lines(r.stdout.String()) {
		if strings.HasSuffix(line, "\n") {
			var result trialResult
			must(r.t, json.Unmarshal([]byte(line), &result))
			all = append(all, result)
		}
	}
	return all
}

func (r *trial) onlyResult() trialResult {
	r.t.Helper()
	results := r.results()
	if len(results) != 1 {
		r.t.Fatalf("%v: want one line of JSON, got %q", r.Args, &r.stdout)
	}
	return results[0]
}

// failsSaying wants one failed result, whose message has each part.
func (r *trial) failsSaying(parts ...string) trialResult {
	r.t.Helper()
	result := r.exits(1).onlyResult()
	wantText(r.t, result.Message, parts...)
	return result
}

// pageBody follows from the title, so that a page shows whether it is whole.
func pageBody(title string) string { return strings.Repeat(title, 40) }

func pagePairs(title string) []string {
	return []string{"fields.title=" + title, "fields.body=" + pageBody(title)}
}

func pageLines(prefix string, count int) (lines []string) {
	for n := range count {
		title := fmt.Sprint(prefix, "-", n+1)
		lines = append(lines, fmt.Sprintf(`{"fields":{"title":%q,"body":%q}}`+"\n", title, pageBody(title)))
	}
	return lines
}

// pageBatch returns the flag that runs lines.
func pageBatch(t *testing.T, lines []string) string {
	path := filepath.Join(t.TempDir(), "batch.jsonl")
	writeFile(t, path, strings.Join(lines, ""))
	return "--batch=" + path
}

// pageTitles holds titles by ID.
type pageTitles map[string]string

// acknowledge adds the pages that a trial said it made.
func (titles pageTitles) acknowledge(r *trial) {
	r.t.Helper()
	for _, result := range slices.DeleteFunc(r.results(), func(result trialResult) bool { return !result.Success }) {
		page := result.Outputs.Created
		if titles[page.ID] != "" {
			r.t.Fatalf("the ID %s was given twice", page.ID)
		}
		titles[page.ID] = page.Label
	}
}

// wantStored checks, through toolctl, that these pages are all in the store and that every page there is whole.
// It returns how many others there are.
func (titles pageTitles) wantStored(t *testing.T, root string, args ...string) (others int) {
	t.Helper()
	var listing struct {
		Outputs struct {
			Results []struct {
				Title, Body string
				Metadata    struct{ ID string } `json:"_metadata"`
			}
		}
	}
	must(t, json.Unmarshal([]byte(pageListing(t, root, append(args, "amount=0")...).exits(0).stdout.String()), &listing))
	stored := pageTitles{}
	for _, page := range listing.Outputs.Results {
		stored[page.Metadata.ID] = page.Title
		if page.Body != pageBody(page.Title) {
			t.Fatalf("page %s is not whole: %+v", page.Metadata.ID, page)
		}
	}
	for id, title := range titles {
		if stored[id] != title {
			t.Fatalf("page %s was acknowledged as %q, but the store has %q", id, title, stored[id])
		}
	}
	return len(stored) - len(titles)
}

func (titles pageTitles) wantExactlyStored(t *testing.T, root string, args ...string) {
	t.Helper()
	if others := titles.wantStored(t, root, args...); others != 0 {
		t.Errorf("%d pages were stored but not acknowledged", others)
	}
}

func embeddedStore(root string) string { return filepath.Join(root, ".toolctl", "store.db") }

// askEmbeddedStore returns the one value that the last statement selects.
func askEmbeddedStore(t *testing.T, root, statements string) (text string) {
	t.Helper()
	db, err := sql.Open("sqlite", embeddedStore(root))
	must(t, err)
	defer db.Close()
	must(t, db.QueryRow(statements).Scan(&text))
	return text
}

func wantSoundStore(t *testing.T, root string) {
	t.Helper()
	if got := askEmbeddedStore(t, root, "PRAGMA integrity_check"); got != "ok" {
		t.Fatalf("the integrity check says: %s", got)
	}
}
