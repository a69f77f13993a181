//go:build unix

package cmd

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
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
			dir, commands, variables := projectFor(t, page), 0, []string{}
			if strings.Contains(text, "DESK_URL") {
				variables = startHelpDesk(t)
			}
			for _, b := range blocksOf(text) {
				if b.file != "" {
					writeFile(t, filepath.Join(dir, b.file), b.text)
				} else if b.language == "console" {
					for _, exchange := range strings.Split("\n"+b.text, "\n$ ")[1:] {
						replay(t, dir, variables, exchange)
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

// startHelpDesk serves the API that a recipe calls, and returns the variables that lead to it.
func startHelpDesk(t *testing.T) []string {
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("needs curl")
	}
	desk := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		got := strings.Join([]string{r.Method, r.URL.Path, r.Header.Get("Authorization"), strings.TrimSpace(string(body))}, " ")
		if want := `POST /tickets Bearer made-up {"subject":"Invoice 2 is wrong"}`; got != want {
			t.Errorf("the help desk got %s, want %s", got, want)
		}
		_, _ = io.WriteString(w, `{"id": 82, "status": "open"}`)
	}))
	t.Cleanup(desk.Close)
	return []string{"DESK_URL=" + desk.URL, "DESK_TOKEN=made-up", "no_proxy=127.0.0.1"}
}

// replay runs the first line of an exchange on a terminal, and gives the answers that the rest shows. There, a line
// of three dots stands for any lines.
func replay(t *testing.T, dir string, variables []string, exchange string) {
	t.Helper()
	line, want, _ := strings.Cut(exchange, "\n")
	term := startTerminal(t, dir, append(variables, "sh", "-c", line+"; true")...)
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
