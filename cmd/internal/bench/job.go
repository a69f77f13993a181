package main

import (
	"bytes"
	"errors"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// expectation is text that a job's output must hold, and how many times. The zero one takes any output.
type expectation struct {
	text  string
	times int
}

// job is one command, and what its runs measured.
type job struct {
	name, dir     string
	argv          []string
	want          expectation
	before, after func()

	milliseconds []float64
	mebibytes    float64
	printed      int // bytes
}

// interleave runs the jobs in turn, so that a busy moment slows them all alike. A first round, which is not
// timed, warms the caches and measures memory.
func interleave(rounds int, jobs ...*job) {
	time.Sleep(time.Second) // an index is kept only of files that have stood still
	for _, j := range jobs {
		j.run()
		j.measureMemory()
	}
	for range rounds {
		for _, j := range jobs {
			j.milliseconds = append(j.milliseconds, j.run().Seconds()*1000)
		}
	}
}

// measureMemory goes through GNU time, as Linux charges a child of this process with this process's own peak.
func (j *job) measureMemory() {
	report := filepath.Join(j.dir, "memory.txt")
	j.run("time", "-f", "%M", "-o", report)
	text, err := os.ReadFile(report)
	check(err)
	kibibytes, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
	check(err)
	j.mebibytes = kibibytes / 1024
}

func (j *job) run(wrapper ...string) time.Duration {
	if j.before != nil {
		j.before()
	}
	argv := append(wrapper, j.argv...)
	command := exec.Command(argv[0], argv[1:]...)
	file, err := os.Create(filepath.Join(j.dir, "stdout.txt")) // reading a pipe would take a core from the job
	check(err)
	defer file.Close()
	var stderr bytes.Buffer
	command.Dir, command.Stdout, command.Stderr = j.dir, file, &stderr
	start := time.Now()
	err = command.Run()
	took := time.Since(start)
	stdout, readErr := os.ReadFile(file.Name())
	check(errors.Join(readErr, os.Remove(file.Name()))) // or the next job's fsync would have to write it out
	if got := bytes.Count(stdout, []byte(j.want.text)); err != nil || j.want.text != "" && got != j.want.times {
		log.Panicf("%s printed %q %d times, not %d: %v\n%s", j.name, j.want.text, got, j.want.times, err, &stderr)
	}
	j.printed = len(stdout)
	if j.after != nil {
		j.after()
	}
	return took
}

func (j *job) quantile(q float64) float64 {
	sorted := slices.Sorted(slices.Values(j.milliseconds))
	return sorted[int(q*float64(len(sorted)-1)+0.5)]
}
