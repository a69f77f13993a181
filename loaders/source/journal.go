package source

import (
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/spool"
)

// blockBytes is the size past which a journal's changes go to its file.
const blockBytes = 128 << 10

// Journal is what one transaction wrote. Repositories and the transaction's capture add to it, and a preview, the history,
// handles and the check of a held run read it. Each savepoint has a journal of its own, which is appended to the outer one
// or dropped with its work.
type Journal struct {
	// Database is set once the work is done, unless that wrote to none.
	Database Database

	file     *spillFile
	spilled  []*io.SectionReader // each holds a block
	latest   []byte              // the block that follows those
	later    []later             // which follow that
	inMemory bool                // it never spills
	rows     []uint64            // for each change, the RowHash of its row
	length   int
	isList   bool
	gaps     []Gap
	counts   TableCounts

	// Abridged says that it is only read for a diff that has the first rows of each table. Writers may then ask whether it IsFull.
	Abridged bool
	outer    *Journal
	omitted  map[*Table]ChangeCounts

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
	// For one that has no Rows, AtMost is a limit to their number, if any is known. HasItsRows says that they are among the
	// changes, which only lack some values.
	AtMost     int64
	HasItsRows bool
	// PartlyUncounted says that it stands for several, of which one was IsUncounted.
	PartlyUncounted bool
}

// IsUncounted reports whether nothing says how many rows it has.
func (g Gap) IsUncounted() bool {
	return g.PartlyUncounted || g.Rows.Total()+g.AtMost == 0 && !g.HasItsRows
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
	gaps[i].PartlyUncounted = gaps[i].IsUncounted() || gap.IsUncounted()
	gaps[i].Rows, gaps[i].OnlyTriggerInserts = gaps[i].Rows.Plus(gap.Rows), gaps[i].OnlyTriggerInserts && gap.OnlyTriggerInserts
	gaps[i].AtMost, gaps[i].HasItsRows = gaps[i].AtMost+gap.AtMost, gaps[i].HasItsRows && gap.HasItsRows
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
	return &Journal{file: outer.file, counts: TableCounts{}, outer: outer}
}

// NewList returns a journal that only keeps changes in order, in the file of another. It has no Net, and so no hash for each.
func NewList(other *Journal) *Journal {
	return &Journal{file: other.file, counts: TableCounts{}, isList: true}
}

// Add appends a change.
func (j *Journal) Add(change Change) {
	j.settle(0)
	if j.length++; !j.isList {
		j.rows = append(j.rows, change.RowHash())
	}
	if !change.SinceBegin { // which may stand for any number of writes
		j.counts.Add(change)
	}
	j.SetsHidden = j.SetsHidden || change.SetsHidden()
	j.spillIfFull()
	codec := blockCodec{tables: &j.file.tables, written: j.latest}
	if cap(j.latest) == 0 && len(j.spilled) > 0 { // the second block is likely to fill up too
		codec.written = make([]byte, 0, blockBytes+blockBytes/8)
	}
	codec.change(&change)
	j.latest = codec.written
}

// Len returns how many changes have been added.
func (j *Journal) Len() int {
	j.settle(0)
	return j.length
}

// AddGap notes writes whose rows the journal lacks.
func (j *Journal) AddGap(gap Gap) { j.gaps = AddGap(j.gaps, gap) }

// AddCounts adds the writes behind changes that are SinceBegin.
func (j *Journal) AddCounts(counts TableCounts) { j.counts.Merge(counts, 1) }

// Counts returns how many writes each table has had, those of gaps too. A row that is written twice counts twice.
func (j *Journal) Counts() TableCounts {
	j.settle(0)
	counts := maps.Clone(j.counts)
	for table, omitted := range j.omitted {
		counts.Merge(TableCounts{table.Name: {int64(omitted[Create]), int64(omitted[Update]), int64(omitted[Delete])}}, 1)
	}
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
	if len(inner.rows) > 0 {
		j.settle(0)
	}
	j.take(inner)
	j.later = append(j.later, inner.later...)
	j.settle(1)
}

func (j *Journal) take(inner *Journal) {
	if inner.spilled != nil {
		j.spill()
		j.spilled = append(j.spilled, inner.spilled...)
	}
	j.spillIfFull()
	if j.rows, j.length = append(j.rows, inner.rows...), j.length+inner.length; len(j.latest) == 0 {
		j.latest = inner.latest // which saves a copy of a wide row
	} else {
		j.latest = append(j.latest, inner.latest...)
	}
	for _, gap := range inner.gaps {
		j.AddGap(gap)
	}
	for table, omitted := range inner.omitted {
		for action, count := range omitted {
			j.Omit(table, action, count)
		}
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
	if j.settle(0); len(j.spilled) > 0 {
		j.spillIfFull()
	}
	spilled, latest, tables := j.spilled, string(j.latest), j.file.tables
	blocks := func(yield func([]Change, error) bool) {
		for i, count := 0, 0; i <= len(spilled); i++ {
			codec, at, err := blockCodec{tables: &tables, decoding: true, unread: latest}, i, error(nil)
			if backward {
				at = len(spilled) - i
			}
			if at < len(spilled) {
				codec.unread, err = spool.Read(spilled[at])
			}
			changes := make([]Change, 0, count)
			for count = 0; codec.unread != "" && err == nil; count++ {
				changes = append(changes, Change{})
				codec.change(&changes[count])
			}
			if !yield(changes, SpoolError(err)) {
				return
			}
		}
	}
	if len(spilled) > 0 {
		blocks = Ahead(blocks, LastSize)
	}
	return func(yield func(Change, error) bool) {
		if err := j.Err(); err != nil {
			yield(Change{}, err)
			return
		}
		for changes, err := range blocks {
			if err != nil {
				yield(Change{}, err)
				return
			}
			if backward {
				slices.Reverse(changes)
			}
			for _, change := range changes {
				if !yield(change, nil) {
					return
				}
			}
		}
	}
}

// Gaps returns what Changes lacks.
func (j *Journal) Gaps() []Gap {
	j.settle(0)
	return j.gaps
}

// Err says why the journal has lost changes. Its transaction must then not commit.
func (j *Journal) Err() error {
	j.settle(0)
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

func (j *Journal) spillIfFull() {
	if len(j.latest) > blockBytes && !j.inMemory {
		j.spill()
	}
}

func (j *Journal) spill() {
	if len(j.latest) > 0 {
		j.spilled, j.latest = append(j.spilled, j.file.Append(j.latest)), nil
	}
}

// spillFile is what the journals of one transaction share.
type spillFile struct {
	spool.File
	tables []*Table
}
