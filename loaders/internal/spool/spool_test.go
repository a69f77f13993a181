package spool

import (
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestAQueueKeepsItsOrderOnDisk(t *testing.T) {
	random, queue := rand.New(rand.NewPCG(1, 0)), new(Queue)
	defer queue.Close()
	var want [][]string
	for range 300 {
		row := []string{"", strings.Repeat("\xff", random.IntN(maxBuffered/8)), "\x00"}[:random.IntN(4)]
		queue.Push(row)
		want = append(want, row)
		if count := min(random.IntN(2), len(want)); !slices.EqualFunc(queue.Pop(count), want[:count], slices.Equal) {
			t.Fatal("a row came out of order")
		} else {
			want = want[count:]
		}
	}
	length, rest := queue.Len(), queue.Pop(300)
	if len(rest) == length {
		t.Error("it gave several times what it buffers at once")
	}
	for queue.Len() > 0 {
		rest = append(rest, queue.Pop(300)...)
	}
	if queue.file == nil || length != len(want) || !slices.EqualFunc(rest, want, slices.Equal) || queue.Err() != nil {
		t.Errorf("the rest differs, or was never on disk: %v", queue.Err())
	}
}

func TestAQueueThatCannotSpillGivesNoRows(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	queue := new(Queue)
	queue.Push([]string{strings.Repeat("x", maxBuffered)})
	queue.Push([]string{"last"})
	if rows := queue.Pop(2); rows != nil || queue.Err() == nil {
		t.Errorf("got %d rows and %v", len(rows), queue.Err())
	}
}
