//go:build unix

package cmd

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestTheManualPrintsWhatItShows(t *testing.T) {
	for _, page := range manualPages(t) {
		text := readFile(t, page)
		if page != readme && !strings.Contains(text, "```console") {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			dir, commands := projectFor(t, page), 0
			for _, b := range blocksOf(text) {
				if b.file != "" {
					writeFile(t, filepath.Join(dir, b.file), b.text)
				} else if b.language == "console" {
					for _, exchange := range strings.Split("\n"+b.text, "\n$ ")[1:] {
						replay(t, dir, exchange)
						commands++
					}
				}
			}
			if commands == 0 {
				t.Error("no command was run")
			}
		})
	}
}

// replay runs the first line of an exchange on a terminal, and gives the answers that the rest shows. There, a line
// of three dots stands for any lines.
func replay(t *testing.T, dir, exchange string) {
	t.Helper()
	line, want, _ := strings.Cut(exchange, "\n")
	term := startTerminal(t, dir, "sh", "-c", line+"; true")
	for _, prompt := range regexp.MustCompile(`\[y/N\] (\w)`).FindAllStringSubmatch(want, -1) {
		term.answer("[y/N]", prompt[1]+"\r")
	}
	term.waitForExit(0)
	pattern := strings.ReplaceAll(regexp.QuoteMeta(stablePart(want)), `\.\.\.`+"\n", `(?:.*\n)*`)
	if !regexp.MustCompile(`\A` + pattern + `\z`).MatchString(stablePart(term.text())) {
		t.Errorf("$ %s\n%s\nThe manual shows:\n%s", line, term.text(), want)
	}
}

// stablePart removes what differs from run to run: times, the user's name, spacing, and a progress bar, which a
// real terminal erases.
func stablePart(text string) string {
	text = regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d +\S+| in [\d.]+[µm]?s|.*\[[=>-]+\] *\n`).ReplaceAllString(text, "")
	return regexp.MustCompile(` +`).ReplaceAllString(strings.TrimSpace(text), " ") + "\n"
}
