package cmd

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// block is a fenced block of a Markdown page. It is a file if it names one, after its language or in a first comment.
type block struct {
	language, file, text string
}

func blocksOf(page string) []block {
	var blocks []block
	for _, match := range regexp.MustCompile("(?ms)^```(\\w+)(?:(?: |\n# )(\\S+\\.\\w+))?\n(.*?)^```$").FindAllStringSubmatch(page, -1) {
		blocks = append(blocks, block{language: match[1], file: match[2], text: match[3]})
	}
	return blocks
}

const readme = "../README.md"

func manualPages(t *testing.T) []string {
	pages, err := filepath.Glob("../docs/*.md")
	must(t, err)
	return append(pages, readme)
}

// projectFor returns the folder in which a reader follows a page. It has the sample database and, unless the page
// makes its own, the README's project with the starter's tools.
func projectFor(t *testing.T, page string) string {
	t.Helper()
	dir, text := t.TempDir(), readFile(t, page)
	writeFile(t, filepath.Join(dir, "shop.sqlite"), readFile(t, "../docs/shop.sqlite"))
	line := "toolctl init --source shop=sqlite:shop.sqlite --writable && toolctl init"
	switch {
	case page == readme:
		return dir
	case strings.Contains(text, "# toolctl.yaml") && !strings.Contains(text, "shop"):
		line = "toolctl init"
	}
	if out, status := shell(t, dir, line); status != 0 {
		t.Fatal(out)
	}
	return dir
}

func TestEveryLinkOfTheManualLeadsSomewhere(t *testing.T) {
	for _, page := range manualPages(t) {
		for _, link := range regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(readFile(t, page), -1) {
			target, anchor := page, link[2]
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			text, err := os.ReadFile(target)
			if err != nil || anchor != "" && !slices.Contains(anchorsOf(string(text)), anchor) {
				t.Errorf("%s: %s leads nowhere", page, link[0])
			}
		}
		if page != readme && !strings.Contains(readFile(t, readme), "(docs/"+filepath.Base(page)+")") {
			t.Errorf("the README does not list %s", page)
		}
	}
}

func TestEveryFileInTheMapOfTheCodeExists(t *testing.T) {
	var files []string
	must(t, filepath.WalkDir("..", func(path string, _ os.DirEntry, err error) error {
		files = append(files, filepath.ToSlash(path))
		return err
	}))
	for _, named := range regexp.MustCompile("`([\\w/]+\\.(?:go|yaml))`").FindAllStringSubmatch(readFile(t, "../docs/code.md"), -1) {
		if !slices.ContainsFunc(files, func(file string) bool { return strings.HasSuffix(file, "/"+named[1]) }) {
			t.Errorf("there is no %s", named[1])
		}
	}
}

func anchorsOf(page string) (anchors []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(page, -1) {
		words := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

func TestTheGoCodeOfTheManualCompiles(t *testing.T) {
	t.Parallel()
	program := `package main
import ("context"; "encoding/json"; "strings"; "toolctl/cmd"; "toolctl/definitions"; "toolctl/runner"; "toolctl/runner/connector"; "toolctl/runner/handler")
`
	for _, page := range manualPages(t) {
		for _, b := range blocksOf(readFile(t, page)) {
			if b.language == "go" {
				program += b.text
			}
		}
	}
	if out, status := shell(t, newModule(t, program), "go vet"); status != 0 {
		t.Error(out)
	}
}

func TestTheDemoTellsTheStoryOfTheReadme(t *testing.T) {
	t.Parallel()
	out, status := shell(t, ".", "sh ../testdata/demo.sh")
	if status != 0 || strings.Count(out, "\n") > 60 {
		t.Fatalf("exit status %d, after %d lines:\n%s", status, strings.Count(out, "\n"), out)
	}
	wantText(t, out, "grace@example.com", "delete invoice 2 (by a cascade or trigger)", "Undid run 1 with 2 creates", "cannot pass entities", "19.90")
	forAPipe := regexp.MustCompile(` (--preview|--yes >/dev/null|--format=table)$`)
	for _, command := range regexp.MustCompile(`(?m)^\$ .*$`).FindAllString(out, -1) {
		if !strings.Contains(readFile(t, readme), forAPipe.ReplaceAllString(command, "")+"\n") {
			t.Errorf("the README does not have %q", command)
		}
	}
}
