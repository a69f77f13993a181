// Package history keeps the record of runs, in the store. docs/code.md describes its format.
// It is shared between toolctl's folders, and is no part of the Go API.
package history

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"syscall"
	"time"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
)

// Status says how a run has ended.
type Status string

// The statuses.
const (
	Succeeded Status = "succeeded"
	Failed    Status = "failed"
	Unknown   Status = "unknown" // it is still running, toolctl died, or a write may or may not have been made
)

// NoChanges is why a run with no rows to put back cannot be undone.
const NoChanges = "it changed nothing"

// Run is one call of a tool with its steps, or one batch.
type Run struct {
	ID                int64
	Environment, Tool string
	Started, Finished time.Time
	Alive             time.Time // when it last said that it was still running
	UndoneBy          int64
	Inputs            jsonvalue.Object
	Details
}

// Details are the JSON in the column `details`.
type Details struct {
	UID     int    `json:"uid"` // first, as a filter looks for it there
	Invoker string `json:"invoker,omitempty"`
	OSUser  string `json:"os_user,omitempty"`
	Host    string `json:"host,omitempty"`
	PID     int    `json:"pid,omitempty"`
	Reason  string `json:"reason,omitempty"`
	// Format is that of its records. It is missing for format 1.
	Format int `json:"format,omitempty"`
	// RunsCode says that its tool may run a program, of which a run that has died could not tell.
	RunsCode bool `json:"runs_code,omitempty"`

	// Plan is the checksum of the plan that it applies.
	Plan string `json:"plan,omitempty"`

	Undid       []int64  `json:"undid,omitempty"`        // the runs that it takes back, oldest first
	NotRestored []string `json:"not_restored,omitempty"` // and what it could not, as table.field
	// Refused says why an undo of it was refused, where that will hold until a table is altered.
	Refused string `json:"refused,omitempty"`

	Status  Status `json:"status"`
	Message string `json:"message,omitempty"`
	// Parts is the number of the last part. Those of a transaction are Unconfirmed until it is known to have committed, and
	// Dropped if it has not.
	Parts       int    `json:"parts"`
	Unconfirmed []Span `json:"unconfirmed,omitempty"`
	Dropped     []Span `json:"dropped,omitempty"`
	Summary
}

// Span is the first and the last part of one transaction.
type Span [2]int

// Has reports whether the part is one of them.
func (s Span) Has(part int) bool { return s[0] <= part && part <= s[1] }

func anyHas(spans []Span, part int) bool {
	return slices.ContainsFunc(spans, func(span Span) bool { return span.Has(part) })
}

// HasEnded reports whether the run has finished or died.
func (r *Run) HasEnded() bool {
	if !r.Finished.IsZero() || time.Since(r.Alive) > deadAfter {
		return true
	}
	if host, _ := os.Hostname(); host != r.Host || r.PID == 0 {
		return false
	}
	process, err := os.FindProcess(r.PID)
	return err != nil || errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

// Summary is what can be said of some changes without reading them.
type Summary struct {
	Touched []string           `json:"touched,omitempty"` // the entity types that were read or written
	Written map[string]*Writes `json:"written,omitempty"` // by entity type, what the built-in tools wrote
	// Captured counts the other rows, and Logged those of them that a trigger inserted.
	Captured   source.ChangeCounts `json:"captured,omitempty"`
	Logged     int                 `json:"logged,omitempty"`
	Statements int                 `json:"statements,omitempty"`

	Databases   []source.Database `json:"databases,omitempty"`
	Permissions []string          `json:"permissions,omitempty"` // what an undo needs, besides those of Written
	Gaps        []Gap             `json:"gaps,omitempty"`
	SealedWith  string            `json:"sealed_with,omitempty"` // names the key that an undo needs

	// Lent has the permissions of the tools that ran as another account. Unless it wrote with OwnRights too, they do for an undo.
	Lent      []string `json:"lent,omitempty"`
	OwnRights bool     `json:"own_rights,omitempty"`

	Irreversible string `json:"irreversible,omitempty"` // the first reason, as the end of a sentence
}

// Gap is a source.Gap as it is stored.
type Gap struct {
	Table              string           `json:"table,omitempty"`
	Reason             string           `json:"reason"`
	Rows               source.RowCounts `json:"rows,omitzero"`
	OnlyTriggerInserts bool             `json:"only_trigger_inserts,omitempty"`
	ThroughView        bool             `json:"-"`
	AtMost             int64            `json:"-"`
	HasItsRows         bool             `json:"-"`
	PartlyUncounted    bool             `json:"-"`
}

// Writes are those to one entity type.
type Writes struct {
	Database string              `json:"database,omitempty"` // only in format 1
	Table    string              `json:"table,omitempty"`    // in format 1, with the columns of its key
	Counts   source.ChangeCounts `json:"counts"`
}

// Touch notes that an entity type was read or written.
func (s *Summary) Touch(entityType string) {
	if entityType != "" && !slices.Contains(s.Touched, entityType) {
		s.Touched = append(s.Touched, entityType)
	}
}

// Counts counts all the changes.
func (s *Summary) Counts() source.ChangeCounts {
	counts := source.ChangeCounts{source.SQL: s.Statements}
	counts.Merge(s.Captured)
	for _, writes := range s.Written {
		counts.Merge(writes.Counts)
	}
	return counts
}

// HasRowsToUndo reports whether it changed any, besides those that triggers inserted.
func (s *Summary) HasRowsToUndo() bool { return len(s.Written) > 0 || s.Captured.Total() > s.Logged }

// Unrecorded returns its gaps.
func (s *Summary) Unrecorded() (gaps []source.Gap) {
	for _, gap := range s.Gaps {
		gaps = append(gaps, source.Gap(gap))
	}
	return gaps
}

// AddGaps also notes the first that rules out an undo.
func (s *Summary) AddGaps(more []source.Gap) {
	gaps := s.Unrecorded()
	for _, gap := range more {
		gaps = source.AddGap(gaps, gap)
	}
	s.Gaps, s.Irreversible = nil, cmp.Or(s.Irreversible, source.WhyIrreversible(more))
	for _, gap := range gaps {
		s.Gaps = append(s.Gaps, Gap(gap))
	}
}

func (s *Summary) add(change source.Change) {
	switch {
	case change.Action == source.SQL:
		s.Statements++
	case change.Builtin:
		s.writesTo(change.Table.EntityType, change.Table.Qualified).Counts[change.Action]++
	default:
		if s.Touch(change.Table.EntityType); s.Captured == nil {
			s.Captured = source.ChangeCounts{}
		}
		if s.Captured[change.Action]++; change.IsTriggerInsert() {
			s.Logged++
		}
	}
}

func (s *Summary) writesTo(entityType, table string) *Writes {
	if s.Written == nil {
		s.Written = map[string]*Writes{}
	}
	if s.Written[entityType] == nil {
		s.Touch(entityType)
		s.Written[entityType] = &Writes{Table: table, Counts: source.ChangeCounts{}}
	}
	return s.Written[entityType]
}

// Merge adds what is known of later changes.
func (s *Summary) Merge(later Summary) {
	for _, entityType := range later.Touched {
		s.Touch(entityType)
	}
	for entityType, writes := range later.Written {
		s.writesTo(entityType, writes.Table).Counts.Merge(writes.Counts)
	}
	if s.Captured == nil {
		s.Captured = source.ChangeCounts{}
	}
	s.Captured.Merge(later.Captured)
	s.Logged, s.Statements = s.Logged+later.Logged, s.Statements+later.Statements
	s.Databases, s.Permissions = union(s.Databases, later.Databases), union(s.Permissions, later.Permissions)
	s.SealedWith, s.Irreversible = cmp.Or(s.SealedWith, later.SealedWith), cmp.Or(s.Irreversible, later.Irreversible)
	s.Lent, s.OwnRights = union(s.Lent, later.Lent), s.OwnRights || later.OwnRights
	s.AddGaps(later.Unrecorded())
}

func union[T comparable](items, more []T) []T {
	for _, item := range more {
		if !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return items
}
