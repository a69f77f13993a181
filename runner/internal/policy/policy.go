// Package policy holds a run to the project's `policy`, by what its transactions really wrote.
package policy

import (
	"errors"
	"fmt"
	"sync"

	"toolctl/definitions"
	"toolctl/definitions/plural"
	"toolctl/loaders/source"
	"toolctl/runner/handler"
)

// Breach is a sentence on why the policy does not allow a write, or is empty.
type Breach string

func (b Breach) Error() string { return string(b) }

// IsBreach reports whether an error has one as its cause.
func IsBreach(err error) bool { return errors.As(err, new(Breach)) }

// Err returns the failure of a write that is rolled back for it, or nil for no breach.
func (b Breach) Err() error {
	if b == "" {
		return nil
	}
	return handler.Fail(handler.Input, "%w To have it reviewed, save it with --plan FILE, and then apply that.", b)
}

// Transaction is what one has written.
type Transaction struct {
	Rows int64 // those that its journal has
	Gaps []source.Gap
	// WhyNot says why its run could not be undone, as the end of a sentence, or is empty.
	WhyNot   string
	Database string // its address
}

// count returns how many rows it has changed, or else why that is not known.
func (t Transaction) count() (rows int64, whyNot string) {
	rows = t.Rows
	for _, gap := range t.Gaps {
		if rows += gap.Rows.Total() + gap.AtMost; gap.IsUncounted() {
			return 0, gap.Reason
		}
	}
	return rows, ""
}

// Meter adds up the transactions of one run. It is safe for concurrent use.
type Meter struct {
	policy definitions.Policy

	mutex    sync.Mutex
	rows     int64
	database string
}

// NewMeter returns nil for a policy that does not limit writes.
func NewMeter(policy definitions.Policy) *Meter {
	if policy.MaxRows == nil && !policy.RequireUndo {
		return nil
	}
	return &Meter{policy: policy}
}

// Add counts a transaction that is about to commit, unless it is a breach. If the commit then fails, call remove.
func (m *Meter) Add(t Transaction) (remove func(), breach Breach) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	rows, _ := t.count()
	if breach = m.judge(t); breach != "" {
		return nil, breach
	}
	if m.rows += rows; rows > 0 && m.database == "" {
		m.database = t.Database
	}
	return func() {
		m.mutex.Lock()
		defer m.mutex.Unlock()
		m.rows -= rows
	}, ""
}

// Check is for a preview, which counts for nothing.
func (m *Meter) Check(t Transaction) Breach {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.judge(t)
}

func (m *Meter) judge(t Transaction) Breach {
	rows, uncounted := t.count()
	if rows == 0 && uncounted == "" {
		return ""
	}
	if t.WhyNot == "" && m.database != "" && t.Database != m.database {
		t.WhyNot = "it writes to two databases, and an undo is one transaction"
	}
	switch limit := m.policy.MaxRows; {
	case limit != nil && uncounted != "":
		return m.cannotCount(uncounted)
	case limit != nil && m.rows+rows > *limit:
		return Breach(fmt.Sprintf("The run would change %s, and the policy allows %d (`max_rows`).", plural.Count(m.rows+rows, "row"), *limit))
	case m.policy.RequireUndo && t.WhyNot != "":
		return cannotUndo(t.WhyNot)
	}
	return ""
}

// Refuse returns the failure of a write that could be neither counted nor rolled back, and so has not been started.
func (m *Meter) Refuse(reason string) error {
	breach := cannotUndo(reason)
	if m.policy.MaxRows != nil {
		breach = m.cannotCount(reason)
	}
	return handler.Fail(handler.Input, "%w It can have no --plan either, so make it in an environment that has no such policy.", breach)
}

func (m *Meter) cannotCount(reason string) Breach {
	return Breach(fmt.Sprintf("The policy allows %s (`max_rows`), and this run's cannot be counted: %s.", plural.Count(*m.policy.MaxRows, "row"), reason))
}

func cannotUndo(reason string) Breach {
	return Breach("The policy allows only writes that can be undone (`require_undo`), and this run could not be: " + reason + ".")
}
