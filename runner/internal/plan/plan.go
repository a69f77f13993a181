// Package plan writes and reads plan files. docs/code.md describes their format.
package plan

import (
	"slices"
	"strings"
	"time"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/history"
	"toolctl/loaders/source"
	"toolctl/validation"
)

const (
	format = 1
	// Each kind of line is known by how it starts. The rest are changes.
	headerStart   = `{"plan":`
	lineStart     = `{"line":`
	checksumStart = `{"sha256":`
)

// Header is the first line: the call, and what its preview had to say besides its changes.
type Header struct {
	Format      int       `json:"plan"`
	Tool        string    `json:"tool"`
	Environment string    `json:"environment"`
	Made        time.Time `json:"made"` // when its preview began
	OSUser      string    `json:"os_user"`
	Account     string    `json:"account"`
	Reason      string    `json:"reason,omitempty"`

	Kind      Kind      `json:"kind,omitempty"`
	Prune     bool      `json:"prune,omitzero"`
	Arguments Arguments `json:"arguments"`
	// Secret has the path of each input that was given, and is left out of the arguments.
	Secret   []string `json:"secret,omitempty"`
	Volatile []string `json:"volatile"`

	Unrecorded []history.Gap `json:"unrecorded,omitempty"`
	WhyNot     string        `json:"why_not,omitempty"` // why it could not be undone
	Breach     string        `json:"policy_breach,omitempty"`
}

// Kind says what a plan is of, unless that is one call of a tool.
type Kind string

// The kinds.
const (
	Batch  Kind = "batch"
	Import Kind = "import"
	Undo   Kind = "undo"
)

// Line is one of a batch.
type Line struct {
	Number    int       `json:"line"`
	Arguments Arguments `json:"arguments"`
	Size      int       `json:"-"` // that of its text
}

// change is a source.ChangeView as it is stored.
type change source.ChangeView

type checksum struct {
	SHA256 string `json:"sha256"`
}

// Gaps returns the writes whose rows are not among the changes.
func (h Header) Gaps() []source.Gap { return (&history.Summary{Gaps: h.Unrecorded}).Unrecorded() }

// Inputs returns each name and value that the arguments give, in order. A name may be there twice, as for a list.
func (a Arguments) Inputs() (inputs jsonvalue.Object) {
	for _, argument := range a {
		if pair, isPair := argument.(validation.Pair); isPair {
			inputs.Add(pair.Name, pair.Text)
		} else {
			given, _ := validation.Assemble(anyInputs(), []validation.Argument{argument})
			inputs = append(inputs, jsonvalue.Sorted(given)...)
		}
	}
	return inputs
}

// IsSecretAtFault reports whether any violation is of a secret input, which is not the plan's own.
func (h Header) IsSecretAtFault(violations validation.Violations) bool {
	return slices.ContainsFunc(violations, func(v validation.Violation) bool {
		return slices.ContainsFunc(h.Secret, func(path string) bool { return strings.HasPrefix(v.Path+".", path+".") })
	})
}
