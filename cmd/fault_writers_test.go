//go:build unix

package cmd

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"toolctl/testdata/dbtest"
)

// startTogether holds trials at their standard input until all have started, and wants each to succeed.
func startTogether(t *testing.T, trials []*trial) {
	t.Helper()
	var gates []io.WriteCloser
	for _, r := range trials {
		r.Args = append(r.Args, "--input=-")
		gate, err := r.StdinPipe()
		must(t, err)
		gates = append(gates, gate)
		r.start()
	}
	for _, gate := range gates {
		_, _ = io.WriteString(gate, "{}")
		_ = gate.Close()
	}
	for _, r := range trials {
		r.exits(0)
	}
}

func TestFaultManyWriters(t *testing.T) {
	writers := faultCount(8, 64)
	for name, location := range map[string]func(*testing.T) string{
		"SQLite":     func(*testing.T) string { return embeddedStore("") },
		"PostgreSQL": func(t *testing.T) string { return dbtest.Postgres(t).URL },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			wide := "fields:\n"
			for n := range writers {
				wide += fmt.Sprintf("  f%d: {type: string, required: false}\n", n)
			}
			root := newProject(t, map[string]string{"toolctl.yaml": fmt.Sprintf("store: %q", location(t)), "entities/wide.yaml": wide})

			var creates, updates []*trial
			for n := range writers {
				creates = append(creates, pageCreation(t, root, pagePairs(fmt.Sprint("writer", n))...))
				updates = append(updates, newTrial(t, root, "tool_belt:entity_update", "entity_type_id=wide", "entity_id=1", fmt.Sprintf("fields.f%d=kept", n)))
			}
			startTogether(t, creates)
			titles := pageTitles{}
			for _, r := range creates {
				titles.acknowledge(r)
			}
			titles.wantExactlyStored(t, root)

			newTrial(t, root, "tool_belt:entity_create", "entity_type_id=wide").exits(0)
			startTogether(t, updates)
			fields := newTrial(t, root, "tool_belt:entity_load_by_id", "entity_type_id=wide", "entity_id=1", "--field=field_values").exits(0).stdout.String()
			if kept := strings.Count(fields, "kept"); kept != writers {
				t.Errorf("%d of %d updates were kept: %s", kept, writers, fields)
			}
			t.Logf("%d writers got %d IDs on a new store, then updated one entity", writers, len(titles))
		})
	}
}

func TestFaultSingleWritersGetATurnBesideAnEndlessBatch(t *testing.T) {
	t.Parallel()
	root := newProject(t, nil)
	batch := pageCreation(t, root, "--batch=-")
	batch.Stdout = nil
	in, _ := batch.StdinPipe()
	out, _ := batch.StdoutPipe()
	batch.start()
	var pumps sync.WaitGroup
	pumps.Go(func() {
		lines := strings.Repeat(`{"fields":{"title":"batch"}}`+"\n", 1000)
		for err := error(nil); err == nil; {
			_, err = io.WriteString(in, lines)
		}
	})
	results := bufio.NewScanner(out)
	results.Scan()
	reported := 1
	pumps.Go(func() {
		for results.Scan() {
			reported++
		}
	})

	writers, longest := faultCount(3, 64), time.Duration(0)
	for range writers {
		began := time.Now()
		pageCreation(t, root, "fields.title=single").exits(0)
		longest = max(longest, time.Since(began))
	}
	must(t, in.Close())
	pumps.Wait()
	_ = batch.Wait() // its last line may have been cut in two, and fail
	const stored = `SELECT sum(fields ->> 'title' = 'single') || ' ' || (max(id) = count(*)) FROM entities`
	if got := askEmbeddedStore(t, root, stored); got != fmt.Sprint(writers, 1) {
		t.Errorf("the count of single writes, and whether IDs have no gap: %s", got)
	}
	t.Logf("%d single writes beside %d lines; the slowest took %v", writers, reported, longest)
}
