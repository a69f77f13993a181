package cmd

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// indexed is a project large enough to be indexed, with a cache folder of its own.
type indexed struct {
	*testing.T
	root, cache string
}

func newIndexed(t *testing.T) indexed {
	t.Parallel()
	files := map[string]string{"tools/chain.yaml": readTool + "run: {steps: [{name: s, tool: t00}]}"}
	for n := range 40 {
		files[fmt.Sprintf("tools/t%02d.yaml", n)] = "description: Old\noperation: read\nrun: {command: [echo]}"
	}
	p := indexed{t, newProject(t, files), t.TempDir()}
	p.awaitIndex()
	return p
}

func (p indexed) answers(home string) string {
	out, _ := shell(p.T, p.root, "export HOME='"+home+"' XDG_CACHE_HOME=; toolctl __complete run t; toolctl list --json; toolctl search new")
	return out
}

func (p indexed) file() (path string) {
	_ = filepath.WalkDir(p.cache, func(name string, _ os.DirEntry, _ error) error {
		if strings.HasSuffix(name, ".index") {
			path = name
		}
		return nil
	})
	return path
}

// awaitIndex lists until every file has stood still long enough to be in the index.
func (p indexed) awaitIndex() {
	eventually(p.T, "a full index", func() bool {
		p.answers(p.cache)
		text, _ := os.ReadFile(p.file())
		return strings.Contains(string(text), "chain")
	})
}

// agrees checks the answers against those given with no cache folder at all.
func (p indexed) agrees(parts ...string) {
	p.Helper()
	got := p.answers(p.cache)
	if want := p.answers(""); got != want {
		p.Errorf("with the index:\n%s\nwithout:\n%s", got, want)
	}
	wantText(p.T, got, parts...)
}

func TestAnEditShowsAtOnce(t *testing.T) {
	for name, c := range map[string]struct{ edit, shows string }{
		"same size and time": {`cp -p tools/t05.yaml old && sed s/Old/New/ old > tools/t05.yaml && touch -r old tools/t05.yaml`, `"description":"New"`},
		"renamed":            {"mv tools/t05.yaml tools/u.yaml", `"id":"u"`},
		"second ending":      {"cp tools/t05.yaml tools/t05.yml", "Remove one of the two"},
		"a step's tool":      {"rm tools/t00.yaml", "There is no tool 't00'"},
		"an entity type":     {"rm entities/node.yaml", "Unknown entity type 'node'"},
		"a twin's place":     {"cp tools/t05.yaml tools/word_count_by_id.yaml", `"label":"word_count_by_id"`},
		"the account":        {"echo 'roles: {}' > toolctl.yaml", `"allowed":false`},
	} {
		t.Run(name, func(t *testing.T) {
			p := newIndexed(t)
			if out, status := shell(t, p.root, c.edit); status != 0 {
				t.Fatal(out)
			}
			p.agrees(c.shows)
		})
	}
}

func TestABadIndexChangesNoAnswer(t *testing.T) {
	p := newIndexed(t)
	path := p.file()
	sound := readFile(t, path)
	for _, damaged := range []string{"", sound[:len(sound)/2], strings.ReplaceAll(sound, "Old", "New"), "x" + sound[1:]} {
		writeFile(t, path, damaged)
		p.agrees(`"description":"Old"`)
	}

	// Not even root can write a file where a folder is.
	must(t, os.Remove(path))
	must(t, os.Mkdir(path, 0o777))
	p.agrees(`"description":"Old"`)
	if left, _ := os.ReadDir(filepath.Dir(path)); len(left) != 1 || !left[0].IsDir() {
		t.Errorf("the cache holds %v", left)
	}
}

func TestRunAndMCPKeepNoIndex(t *testing.T) {
	p := newIndexed(t)
	must(t, os.Remove(p.file()))
	out, _ := shell(t, p.root, "export HOME='"+p.cache+"' XDG_CACHE_HOME=; toolctl run chain; toolctl mcp < /dev/null")
	wantText(t, out, "Done.")
	if p.file() != "" {
		t.Error("an index was made")
	}
}
