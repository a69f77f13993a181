// Package history keeps the record of runs, in the store. docs/store.md describes its format.
// It is shared between toolctl's folders, and is no part of the Go API.
package history

import (
	"cmp"
	"slices"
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

// Run is one call of a tool with its steps, or one batch.
type Run struct {
	ID                int64
	Environment, Tool string
	Started, Finished time.Time
	UndoneBy          int64
	Inputs            jsonvalue.Object
	Details
}

// Details are the JSON in the column `details`.
type Details struct {
	UID     int    `json:"uid"`
	Invoker string `json:"invoker,omitempty"`
	OSUser  string `json:"os_user,omitempty"`
	Host    string `json:"host,omitempty"`
	Reason  string `json:"reason,omitempty"`
	Undoes  int64  `json:"undoes,omitempty"`

	Status  Status `json:"status"`
	Message string `json:"message,omitempty"`
	Parts   int    `json:"parts"`
	Summary
}

// Summary is what can be said of some changes without reading them.
type Summary struct {
	Touched      []string           `json:"touched,omitempty"` // the entity types that were read or written
	Written      map[string]*Writes `json:"written,omitempty"` // by entity type
	Statements   int                `json:"statements,omitempty"`
	Irreversible string             `json:"irreversible,omitempty"` // the first reason, as the end of a sentence
}

// Writes are those to one entity type.
type Writes struct {
	source.Place
	Counts source.ChangeCounts `json:"counts"`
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
	for _, writes := range s.Written {
		for action, count := range writes.Counts {
			counts[action] += count
		}
	}
	return counts
}

func (s *Summary) count(entityType string, place source.Place, action source.Action, count int) {
	if s.Written == nil {
		s.Written = map[string]*Writes{}
	}
	if s.Written[entityType] == nil {
		s.Touch(entityType)
		s.Written[entityType] = &Writes{Place: place, Counts: source.ChangeCounts{}}
	}
	s.Written[entityType].Counts[action] += count
}

// Merge adds what is known of later changes.
func (s *Summary) Merge(later Summary) {
	for _, entityType := range later.Touched {
		s.Touch(entityType)
	}
	for entityType, writes := range later.Written {
		for action, count := range writes.Counts {
			s.count(entityType, writes.Place, action, count)
		}
	}
	s.Statements, s.Irreversible = s.Statements+later.Statements, cmp.Or(s.Irreversible, later.Irreversible)
}
