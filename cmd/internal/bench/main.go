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
)

func main() {
	rounds := flag.Int("rounds", 40, "how many times to run each short command")
	only := flag.String("only", "", "run one part: tools, entities, tables, rows, bulk, history or capture")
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
	}{{"tools", b.tools}, {"entities", b.entities}, {"tables", b.tables}, {"rows", b.rows}, {"bulk", b.bulk}, {"history", b.history}, {"capture", b.capture}} {
		if *only == "" || *only == part.name {
			b.jobs = nil
			part.run(*rounds)
			b.print()
		}
	}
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
}

func (b *bench) job(name, dir string, want expectation, argv ...string) *job {
	j := &job{name: name, dir: dir, want: want, argv: argv}
	b.jobs = append(b.jobs, j)
	return j
}

func (b *bench) tools(rounds int) {
	greets := expectation{"hello\n", 1}
	projects := map[int]string{}
	for _, count := range []int{1, 1000, 10000} {
		dir := b.toolProject(count)
		projects[count] = dir
		b.job(fmt.Sprintf("`toolctl run` among %d", count), dir, greets, b.toolctl, "run", toolName(0), "text=hello")
		b.job(fmt.Sprintf("`just` among %d", count), dir, greets, "just", toolName(0), "hello")
	}
	large, all := projects[10000], expectation{"Echoes its text.", 10000}
	b.job("`task` among 1", projects[1], greets, "task", toolName(0), "TEXT=hello")
	b.job("`toolctl list`, 10000 tools", large, all, b.toolctl, "list")
	b.job("`just --list`, 10000 recipes", large, all, "just", "--list")
	b.job("TAB, 10 of 10000 tools", large, expectation{all.text, 10}, b.toolctl, "__complete", "run", "echo-0123")
	b.job("TAB, all 10000 tools", large, all, b.toolctl, "__complete", "run", "")
	interleave(rounds, b.jobs...)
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
}

func (b *bench) print() {
	fmt.Println("\n| Process | Median, ms | Middle half, ms | Peak memory, MiB |\n| --- | --- | --- | --- |")
	for _, j := range b.jobs {
		digits, memory := 1, fmt.Sprintf("%.1f", j.mebibytes)
		if j.mebibytes == 0 { // a call to a running server
			digits, memory = 2, ""
		}
		fmt.Printf("| %s | %.*f | %.*f to %.*f | %s |\n", j.name, digits, j.quantile(0.5), digits, j.quantile(0.25), digits, j.quantile(0.75), memory)
	}
}
