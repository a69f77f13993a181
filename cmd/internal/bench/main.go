// Command bench times whole toolctl processes beside the tools that people would use instead, and prints the tables of docs/performance.md.
//
//	go run ./cmd/internal/bench ./toolctl
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func main() {
	rounds := flag.Int("rounds", 40, "how many times to run each short command")
	only := flag.String("only", "", "run one part: tools, entities, tables, rows or history")
	flag.Parse()
	log.SetFlags(0)
	toolctl, err := filepath.Abs(flag.Arg(0))
	check(err)
	for _, peer := range []string{"just", "task", "time", "sqlite3", "sqlite-utils"} {
		if _, err := exec.LookPath(peer); err != nil {
			log.Fatalf("The benchmark needs %s on the PATH: see docs/performance.md.", peer)
		}
	}
	dir, err := os.MkdirTemp("", "toolctl-bench")
	check(err)
	defer func() { _ = os.RemoveAll(dir) }()
	check(os.Setenv("XDG_CACHE_HOME", filepath.Join(dir, "cache")))

	b := bench{dir: dir, toolctl: toolctl}
	for _, part := range []struct {
		name string
		run  func(rounds int)
	}{{"tools", b.tools}, {"entities", b.entities}, {"tables", b.tables}, {"rows", b.rows}, {"history", b.history}} {
		if *only == "" || *only == part.name {
			part.run(*rounds)
		}
	}
	b.print()
}

// check panics, so that the server is stopped and the files are removed on the way out.
func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

type bench struct {
	dir, toolctl string
	jobs         []*job
	ratios       []string
}

func (b *bench) job(name, dir string, want expectation, argv ...string) *job {
	j := &job{name: name, dir: dir, want: want, argv: argv}
	b.jobs = append(b.jobs, j)
	return j
}

func (b *bench) ratio(what string, got, most float64) {
	holds := "yes"
	if got > most {
		holds = "**no**"
	}
	b.ratios = append(b.ratios, fmt.Sprintf("| %s | %.3g | %.3g | %s |", what, got, most, holds))
}

func (b *bench) tools(rounds int) {
	greets := expectation{"hello\n", 1}
	run, just := map[int]*job{}, map[int]*job{}
	for _, count := range []int{1, 1000, 10000} {
		dir := b.toolProject(count)
		run[count] = b.job(fmt.Sprintf("`toolctl run` among %d", count), dir, greets, b.toolctl, "run", toolName(0), "text=hello")
		just[count] = b.job(fmt.Sprintf("`just` among %d", count), dir, greets, "just", toolName(0), "hello")
	}
	large, all := run[10000].dir, expectation{"Echoes its text.", 10000}
	task := b.job("`task` among 1", run[1].dir, greets, "task", toolName(0), "TEXT=hello")
	list := b.job("`toolctl list`, 10000 tools", large, all, b.toolctl, "list")
	justList := b.job("`just --list`, 10000 recipes", large, all, "just", "--list")
	tab := b.job("TAB, 10 of 10000 tools", large, expectation{all.text, 10}, b.toolctl, "__complete", "run", "echo-0123")
	b.job("TAB, all 10000 tools", large, all, b.toolctl, "__complete", "run", "")
	interleave(rounds, b.jobs...)

	b.ratio("`run` with 1 tool, to just", run[1].over(just[1]), 2.5)
	b.ratio("`run` with 1 tool, to Task", run[1].over(task), 1.0/3)
	b.ratio("`run` with 1,000 tools, to just", run[1000].over(just[1000]), 1)
	b.ratio("`run` with 10,000 tools, to just", run[10000].over(just[10000]), 0.2)
	b.ratio("`run` with 10,000 tools, to 1 tool", run[10000].over(run[1]), 1.15)
	b.ratio("`list` with 10,000 tools, to `just --list`", list.over(justList), 0.75)
	b.ratio("TAB on 10 of 10,000 tools, to `run` with 1 tool", tab.over(run[1]), 2)
}

func (b *bench) entities(rounds int) {
	create := []string{b.toolctl, "run", "tool_belt:entity_create", "entity_type_id=node", "bundle=page", "--json"}
	batches := map[int]*job{}
	for _, count := range []int{100, 20000, 100000, 1000000} {
		dir := b.entityProject(fmt.Sprint(count), count)
		batches[count] = b.job(fmt.Sprintf("Batch of %d creates", count), dir, expectation{`"success":true`, count}, append(create, "--batch=lines.jsonl")...)
		batches[count].before = func() { check(os.RemoveAll(filepath.Join(dir, ".toolctl"))) }
	}
	interleave(3, batches[100], batches[20000], batches[100000], batches[1000000])

	short := []*job{b.job("One create", b.entityProject("single", 0), expectation{`"success":true`, 1}, append(create, "fields.title=One")...)}
	for _, count := range []int{100, 1000000} {
		run := []string{b.toolctl, "run", "--json"}
		short = append(short,
			b.job(fmt.Sprintf("Load by ID among %d", count), batches[count].dir, expectation{fmt.Sprintf(`"title":"Page %d"`, count/2), 1},
				append(run, "tool_belt:entity_load_by_id", "entity_type_id=node", fmt.Sprint("entity_id=", count/2))...),
			b.job(fmt.Sprintf("First page among %d", count), batches[count].dir, expectation{`"_metadata"`, 10},
				append(run, "tool_belt:entity_list", "entity_type_id=node")...))
	}
	interleave(rounds, short...)

	b.ratio("Load by ID among 1,000,000, to 100", short[3].over(short[1]), 1.2)
	b.ratio("First page among 1,000,000, to 100", short[4].over(short[2]), 1.2)
	b.ratio("One line of a 20,000-line batch, to a single call", batches[20000].over(short[0])/20000, 0.01)
	b.ratio("Time of 1,000,000 lines, to 100,000", batches[1000000].over(batches[100000]), 11)
	b.ratio("Memory of 1,000,000 lines, to 100,000", batches[1000000].mebibytes/batches[100000].mebibytes, 1.2)
	b.ratio("Memory of 1,000,000 lines, in MiB", batches[1000000].mebibytes, 80)
}

func (b *bench) print() {
	fmt.Println("| Ratio | Measured | Target, at most | Holds |\n| --- | --- | --- | --- |\n" + strings.Join(b.ratios, "\n"))
	fmt.Println("\n| Process | Median, ms | Middle half, ms | Peak memory, MiB |\n| --- | --- | --- | --- |")
	for _, j := range b.jobs {
		digits, memory := 1, fmt.Sprintf("%.1f", j.mebibytes)
		if j.mebibytes == 0 { // a call to a running server
			digits, memory = 2, ""
		}
		fmt.Printf("| %s | %.*f | %.*f to %.*f | %s |\n", j.name, digits, j.quantile(0.5), digits, j.quantile(0.25), digits, j.quantile(0.75), memory)
	}
}
