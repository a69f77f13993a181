package source

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/spool"
)

// maxUnspilledBytes is roughly the most memory that a journal's changes take.
const maxUnspilledBytes = 2 << 20

// Journal is what one transaction wrote. Repositories and the transaction's capture add to it, and a preview, the history,
// handles and the check of a held run read it. Each savepoint has a journal of its own, which is appended to the outer one
// or dropped with its work.
type Journal struct {
	// Database is set once the work is done, unless that wrote to none.
	Database Database

	file    *spillFile
	spilled []*io.SectionReader // each holds the gob of some changes
	latest  []Change
	size    int      // of latest
	rows    []uint64 // for each change, the RowHash of its row
	gaps    []Gap
	counts  TableCounts

	secrets     []string
	wroteSecret bool
	// SetsHidden says that it may have given a hidden column a value, which an AdHoc statement would then show.
	SetsHidden bool
}

// Gap is writes of which a journal lacks the rows, or some of their values.
type Gap struct {
	Table  string // empty if it is not known
	Reason string // a clause that can stand alone
	Rows   RowCounts
	// OnlyTriggerInserts says that it is only rows that a trigger inserted. An undo leaves those, and any other gap rules it out.
	OnlyTriggerInserts bool
	// ThroughView says that Table is a view, and that it is not known which tables were written.
	ThroughView bool
}

// StatementGap is the reason for a statement that does more than write rows.
func StatementGap(keyword string) string {
	return "what its " + keyword + " statement does is not recorded"
}

// MarshalJSON writes the gap as an item of `unrecorded`.
func (g Gap) MarshalJSON() ([]byte, error) {
	return jsonvalue.Object{{Name: "table", Value: jsonvalue.NullIfEmpty(g.Table)}, {Name: "reason", Value: g.Reason}}.MarshalJSON()
}

// AddGap returns gaps with one more. It merges those that have the same table and reason.
func AddGap(gaps []Gap, gap Gap) []Gap {
	i := slices.IndexFunc(gaps, func(known Gap) bool { return known.Table == gap.Table && known.Reason == gap.Reason })
	if i < 0 {
		return append(gaps, gap)
	}
	gaps[i].Rows, gaps[i].OnlyTriggerInserts = gaps[i].Rows.Plus(gap.Rows), gaps[i].OnlyTriggerInserts && gap.OnlyTriggerInserts
	return gaps
}

// WhyIrreversible returns the reason of the first gap that rules out an undo, or "".
func WhyIrreversible(gaps []Gap) string {
	if i := slices.IndexFunc(gaps, func(gap Gap) bool { return !gap.OnlyTriggerInserts }); i >= 0 {
		return gaps[i].Reason
	}
	return ""
}

// NewJournal returns an empty journal, for a transaction or, if outer is not nil, for a savepoint within its own.
func NewJournal(outer *Journal) *Journal {
	if outer == nil {
		return &Journal{file: &spillFile{}, counts: TableCounts{}}
	}
	return &Journal{file: outer.file, counts: TableCounts{}}
}

// Add appends a change.
func (j *Journal) Add(change Change) {
	const perChange, perField = 700, 60
	size := perChange
	for _, row := range []Row{change.Before, change.After} {
		for _, field := range row.Fields {
			size += perField + len(field.Text)
		}
		for _, text := range row.Stored {
			size += perField + len(text)
		}
	}
	if j.rows = append(j.rows, change.RowHash()); !change.SinceBegin { // which may stand for any number of writes
		j.counts.Add(change)
	}
	j.SetsHidden = j.SetsHidden || change.SetsHidden()
	j.add(size, change)
}

// Len returns how many changes have been added.
func (j *Journal) Len() int { return len(j.rows) }

func (j *Journal) add(size int, changes ...Change) {
	if j.size > maxUnspilledBytes {
		j.spill()
	}
	j.latest, j.size = append(j.latest, changes...), j.size+size
}

// Change returns the change that a write made by setting these fields, and reports whether it goes in a journal.
func (w Write) Change(table *Table, set map[string]any, before, after Row) (change Change, journaled bool) {
	row := after
	if w.Action == Delete {
		row = before
	}
	change = Change{
		Action: w.Action, Table: table, ID: row.ID, Key: table.KeyOf(row.Stored), Before: before, After: after, Builtin: true,
		KeepIfUnchanged: w.Blind, Secrets: w.Secrets, Handle: w.Handle,
	}
	var changed []string
	if w.Action == Update {
		changed = slices.Concat(before.Differences(after), change.Changed())
	} else {
		for _, field := range after.Fields {
			changed = append(changed, field.Name)
		}
	}
	for _, name := range changed {
		if _, isSet := set[name]; !isSet && !slices.Contains(change.Triggered, name) {
			change.Triggered = append(change.Triggered, name)
		}
	}
	for name, value := range w.Fields { // as they were given, since the source may store a secret in another form
		if HoldsSecret(value, w.Secrets) {
			change.SecretFields = append(change.SecretFields, name)
		}
	}
	return change, w.Action != Update || changed != nil || w.Blind || w.Handle != ""
}

// HoldsSecret reports whether any of the secrets is in a JSON value.
func HoldsSecret(value any, secrets []string) bool {
	return slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(jsonvalue.AsText(value), secret) })
}

// AddGap notes writes whose rows the journal lacks.
func (j *Journal) AddGap(gap Gap) { j.gaps = AddGap(j.gaps, gap) }

// AddCounts adds the writes behind changes that are SinceBegin.
func (j *Journal) AddCounts(counts TableCounts) { j.counts.Merge(counts, 1) }

// Counts returns how many writes each table has had, those of gaps too. A row that is written twice counts twice.
func (j *Journal) Counts() TableCounts {
	counts := maps.Clone(j.counts)
	for _, gap := range j.gaps {
		if gap.Table != "" {
			counts.Merge(TableCounts{gap.Table: gap.Rows}, 1)
		}
	}
	return counts
}

// AddSecrets notes those of a call whose rows are captured. If it wrote one, any of their new values may be made from it.
func (j *Journal) AddSecrets(secrets []string, written bool) {
	if j.wroteSecret = j.wroteSecret || written; !slices.Equal(j.secrets[max(len(j.secrets)-len(secrets), 0):], secrets) {
		j.secrets = append(j.secrets, secrets...)
	}
}

// Append adds the journal of a savepoint that has been released.
func (j *Journal) Append(inner *Journal) {
	if inner.spilled != nil {
		j.spill()
		j.spilled = append(j.spilled, inner.spilled...)
	}
	j.add(inner.size, inner.latest...)
	j.rows = append(j.rows, inner.rows...)
	for _, gap := range inner.gaps {
		j.AddGap(gap)
	}
	j.SetsHidden = j.SetsHidden || inner.SetsHidden
	j.AddCounts(inner.counts)
	j.AddSecrets(inner.secrets, inner.wroteSecret)
}

// Changes yields the changes that have been added so far, in order. An error ends them.
func (j *Journal) Changes() iter.Seq2[Change, error] { return j.changes(false) }

// Backward is Changes, from the last to the first.
func (j *Journal) Backward() iter.Seq2[Change, error] { return j.changes(true) }

func (j *Journal) changes(backward bool) iter.Seq2[Change, error] {
	spilled, latest := j.spilled, j.latest
	nth := func(i, count int) int {
		if backward {
			return count - 1 - i
		}
		return i
	}
	return func(yield func(Change, error) bool) {
		for i := range len(spilled) + 1 {
			changes := latest
			if i = nth(i, len(spilled)+1); i < len(spilled) {
				changes = j.file.read(spilled[i])
			}
			if err := j.Err(); err != nil {
				yield(Change{}, err)
				return
			}
			for i := range changes {
				if !yield(changes[nth(i, len(changes))], nil) {
					return
				}
			}
		}
	}
}

// Gaps returns what Changes lacks.
func (j *Journal) Gaps() []Gap { return j.gaps }

// Err says why the journal has lost changes. Its transaction must then not commit.
func (j *Journal) Err() error {
	return SpoolError(j.file.Err())
}

// SpoolError words the error of a temporary file that holds a transaction's rows, if there is one.
func SpoolError(err error) error {
	if err == nil {
		return nil
	}
	return &Unavailable{Message: fmt.Sprintf("The run's changes cannot be listed, as a temporary file cannot be used: %v. "+
		"Make room, or set TMPDIR to another folder.", definitions.WithoutPath(err))}
}

// Close frees the temporary file, which its savepoints share, before the garbage collector would.
func (j *Journal) Close() { j.file.Close() }

func (j *Journal) spill() {
	if len(j.latest) > 0 {
		j.spilled, j.latest, j.size = append(j.spilled, j.file.write(j.latest)), nil, 0
	}
}

// spillFile holds changes as gobs. Each names its table by its place in a list, which gob would otherwise copy for each.
type spillFile struct {
	spool.File
	tables []*Table
}

type spilledChanges struct {
	Changes []Change
	Tables  []int
}

func (f *spillFile) write(changes []Change) *io.SectionReader {
	spilled := spilledChanges{slices.Clone(changes), make([]int, len(changes))}
	for i, change := range changes {
		at := slices.Index(f.tables, change.Table)
		if at < 0 {
			at, f.tables = len(f.tables), append(f.tables, change.Table)
		}
		spilled.Changes[i].Table, spilled.Tables[i] = nil, at
	}
	var encoded bytes.Buffer
	f.Fail(gob.NewEncoder(&encoded).Encode(spilled))
	return f.Append(encoded.Bytes())
}

func (f *spillFile) read(section *io.SectionReader) []Change {
	var spilled spilledChanges
	if f.Err() == nil {
		f.Fail(gob.NewDecoder(io.NewSectionReader(section, 0, section.Size())).Decode(&spilled))
	}
	for i, at := range spilled.Tables {
		spilled.Changes[i].Table = f.tables[at]
	}
	return spilled.Changes
}
