package cmd

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// smallDisk gives the store 1 MiB. It returns what holds a trial to that, and what makes room again.
func smallDisk(t *testing.T, root string) (confine func(*trial) *trial, enlarge func()) {
	folder := filepath.Dir(embeddedStore(root))
	must(t, os.Mkdir(folder, 0o777))
	if err := syscall.Mount("tmpfs", folder, "tmpfs", 0, "size=1m"); err != nil {
		t.Logf("using a limit on file size, as a tmpfs cannot be mounted: %v", err)
		return func(r *trial) *trial {
			r.Path, r.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -f 2048; exec "$@"`, "sh"}, r.Args...)
			return r
		}, func() {}
	}
	t.Cleanup(func() { must(t, syscall.Unmount(folder, syscall.MNT_DETACH)) })
	return func(r *trial) *trial { return r }, func() { must(t, syscall.Mount("", folder, "", syscall.MS_REMOUNT, "size=64m")) }
}

func TestFaultFullDiskInASingleCall(t *testing.T) {
	t.Parallel()
	root, titles := newProject(t, map[string]string{"large": strings.Repeat("x", 4<<20)}), pageTitles{}
	confine, enlarge := smallDisk(t, root)
	titles.acknowledge(confine(pageCreation(t, root, pagePairs("before")...)).exits(0))
	confine(pageCreation(t, root, "fields.title=large", "fields.body@=large")).failsSaying("store.db", "disk", "full")
	confine(newTrial(t, root, "tool_belt:entity_update", "entity_type_id=node", "entity_id=1", "fields.body@=large", "--json")).failsSaying("disk", "full")
	enlarge()
	titles.acknowledge(pageCreation(t, root, pagePairs("after")...).exits(0))
	titles.wantExactlyStored(t, root)
	wantSoundStore(t, root)
}

func TestFaultFullDiskInABatch(t *testing.T) {
	t.Parallel()
	root, titles, lines := newProject(t, nil), pageTitles{}, pageLines("line", faultCount(2500, 20000))
	confine, enlarge := smallDisk(t, root)
	batch := confine(pageCreation(t, root, pageBatch(t, lines), "--failed=retry")).exits(1)
	titles.acknowledge(batch)
	var failed strings.Builder
	for _, result := range batch.results() {
		if !result.Success {
			wantText(t, result.Message, "disk", "full")
			failed.WriteString(lines[result.Line-1])
		}
	}
	if len(titles) == 0 || len(batch.results()) != len(lines) || readFile(t, filepath.Join(root, "retry")) != failed.String() {
		t.Fatalf("%d lines gave %d results and %d pages, or the wrong lines to retry", len(lines), len(batch.results()), len(titles))
	}
	t.Logf("%d of %d lines fitted", len(titles), len(lines))
	enlarge()
	titles.wantExactlyStored(t, root)
	titles.acknowledge(pageCreation(t, root, "--batch=retry").exits(0))
	titles.wantExactlyStored(t, root)
	if len(titles) != len(lines) {
		t.Errorf("after the retry, %d lines have made %d pages", len(lines), len(titles))
	}
	wantSoundStore(t, root)
}

func TestFaultFullDiskInInit(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	out, _ := shell(t, root, "ulimit -f 0; toolctl init")
	wantText(t, out, "toolctl.yaml cannot be written: file too large")
	out, _ = shell(t, root, "toolctl init")
	wantText(t, out, "wrote toolctl.yaml")
}

func TestFaultFullOutput(t *testing.T) {
	t.Parallel()
	root := newProject(t, nil)
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	must(t, err)
	defer full.Close()
	for _, r := range []*trial{
		newTrial(t, root, "greet", "name=Ada"),
		pageCreation(t, root, pagePairs("single")...),
		pageCreation(t, root, pageBatch(t, pageLines("line", 3))),
	} {
		r.Stdout = full
		wantText(t, r.exits(1).stderr.String(), "Standard output could not be written: no space left")
	}
	single := pageCreation(t, root, "fields.title=t", "--json=false")
	single.Stdout = full
	wantText(t, single.exits(1).stderr.String(), "Created node")
	wantText(t, pageCreation(t, root, pageBatch(t, []string{"{}"}), "--failed=/dev/full").exits(1).stderr.String(), "no space left")

	// With no results to go by, the closing line alone says how far a batch got.
	batch := pageCreation(t, root, pageBatch(t, pageLines("line", 3000)), "--failed=retry")
	batch.Stdout = full
	wantText(t, batch.exits(1).stderr.String(), "succeeded", "retry has")
}

func TestFaultReadOnlyFolder(t *testing.T) {
	t.Parallel()
	folder, err := os.MkdirTemp("", "readonly") // another user cannot enter t.TempDir
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(folder)) })
	run := func(line string) {
		if out, status := shell(t, folder, line); status != 0 {
			t.Fatal(out)
		}
	}
	defer run("chmod -R u+w .")
	used, unused, titles := filepath.Join(folder, "used"), filepath.Join(folder, "unused"), pageTitles{}
	must(t, os.CopyFS(used, os.DirFS("starter")))
	must(t, os.CopyFS(unused, os.DirFS("starter")))
	titles.acknowledge(pageCreation(t, used, pagePairs("before")...).exits(0))
	run(`cp "$(command -v toolctl)" . && chmod -R a=rX .`)
	unprivileged := func(r *trial) *trial {
		r.Path = filepath.Join(folder, "toolctl")
		if os.Geteuid() == 0 {
			r.SysProcAttr.Credential = &syscall.Credential{Uid: 65534, Gid: 65534}
		}
		return r
	}

	unprivileged(newTrial(t, unused, "greet", "name=Ada")).exits(0)
	unprivileged(pageCreation(t, unused, "fields.title=x")).failsSaying("store.db", "permission denied")
	unprivileged(pageCreation(t, used, "fields.title=x")).failsSaying("store.db", "read-only")
	batch := unprivileged(pageCreation(t, used, "--batch=-"))
	batch.Stdin = strings.NewReader(pageLines("line", 1)[0])
	batch.failsSaying("store.db", "read-only")
	unprivileged(pageCreation(t, used, "--batch=-", "--failed=retry")).failsSaying("--failed=retry", "permission denied")
	run("chmod -R u+w .")
	titles.wantExactlyStored(t, used)
}
