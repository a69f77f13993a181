package runner

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"toolctl/definitions"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/job"
)

// callLog gathers what a call and its steps have printed, where the result is data, and what they have changed.
// A Go function may run steps concurrently.
type callLog struct {
	mutex   sync.Mutex
	stdout  *strings.Builder
	changes []entities.Change
	orders  [][]string // the column orders of its steps' outputs, the latest last
}

func (l *callLog) add(stdout *string, changes []entities.Change) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.changes = append(l.changes, changes...)
	if stdout == nil {
		return nil
	}
	l.stdout = cmp.Or(l.stdout, &strings.Builder{})
	if l.stdout.Len()+len(*stdout) > definitions.MaxOutputBytes {
		return job.BadOutput("The steps printed more than the limit of 64 MiB.")
	}
	l.stdout.WriteString(*stdout)
	return nil
}

func (l *callLog) printed() *string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.stdout == nil {
		return nil
	}
	return new(l.stdout.String())
}

func (l *callLog) listChanges() []entities.Change {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.Clip(l.changes)
}

// dropChanges is for changes that have been rolled back.
func (l *callLog) dropChanges() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.changes = nil
}

func (l *callLog) addOrders(columns job.Columns) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, order := range columns {
		l.orders = append(slices.DeleteFunc(l.orders, func(known []string) bool { return slices.Equal(known, order) }), order)
	}
}

func (l *callLog) listOrders() [][]string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.Clone(l.orders)
}
