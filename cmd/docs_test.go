package cmd

import (
	"database/sql"
	"errors"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// block is a fenced block of a Markdown page. One that starts with a comment naming a YAML file is that file.
type block struct {
	language, file, text string
}

func blocksOf(page string) []block {
	var blocks []block
	for _, match := range regexp.MustCompile("(?ms)^```(\\w+)\n((?:# (\\S+\\.yaml)\n)?.*?)^```$").FindAllStringSubmatch(page, -1) {
		blocks = append(blocks, block{language: match[1], text: match[2], file: match[3]})
	}
	return blocks
}

func TestTheReadmeWalkthroughPrintsWhatItShows(t *testing.T) {
	_, walkthrough, _ := strings.Cut(readFile(t, "../README.md"), "## Your own tool in five steps\n")
	walkthrough, _, _ = strings.Cut(walkthrough, "\n## ")
	dir, commands := t.TempDir(), 0
	for _, b := range blocksOf(walkthrough) {
		switch b.language {
		case "yaml":
			writeFile(t, filepath.Join(dir, b.file), b.text)
		case "sql":
			db, err := sql.Open("sqlite", filepath.Join(dir, "shop.sqlite"))
			if err == nil {
				_, err = db.Exec(b.text)
				err = errors.Join(err, db.Close())
			}
			if err != nil {
				t.Fatal(err)
			}
		case "console":
			for _, exchange := range strings.Split("\n"+b.text, "\n$ ")[1:] {
				line, want, _ := strings.Cut(exchange, "\n")
				got, _ := shell(t, dir, line)
				commands++
				if strings.TrimSpace(got) != strings.TrimSpace(want) {
					t.Errorf("$ %s\n%s\nThe README shows:\n%s", line, got, want)
				}
			}
		}
	}
	if commands < 4 {
		t.Errorf("the walkthrough has only %d commands", commands)
	}
}

func TestEachHelpHasAnExample(t *testing.T) {
	t.Parallel()
	for _, command := range newRootCommand(&invocation{}).Commands() {
		out, _ := shell(t, t.TempDir(), "toolctl "+command.Name()+" --help")
		wantText(t, out, "\nExamples:\n  ")
	}
}
