package source

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
)

// maxUnspilledBytes is roughly the most memory that a journal's changes take.
const maxUnspilledBytes = 2 << 20

// Journal is what one transaction wrote. Repositories add to it, and a preview, the history, handles and the check of a
// held run read it. Each savepoint has a journal of its own, which is appended to the outer one or dropped with its work.
type Journal struct {
	file     *spillFile
	spilled  []*io.SectionReader // each holds the gob of some changes
	latest   []Change
	size     int // of latest
	gaps     []Gap
	counts   TableCounts
	noCounts bool
}

// Gap is writes of which a journal lacks the rows, or some of their values. They cannot be undone.
type Gap struct {
	Table  string // empty if it is not known
	Reason string // the end of a sentence
}

// NewJournal returns an empty journal, for a transaction or, if outer is not nil, for a savepoint within its own.
func NewJournal(outer *Journal) *Journal {
	if outer == nil {
		return &Journal{file: &spillFile{}}
	}
	return &Journal{file: outer.file}
}

// Add appends a change.
func (j *Journal) Add(change Change) {
	const perChange, perField = 500, 100
	size := perChange
	for _, row := range []Row{change.Before, change.After} {
		for _, field := range row.Fields {
			size += perField + 2*len(field.Text) // as it reads, and as it is stored
		}
	}
	j.add(size, change)
}

func (j *Journal) add(size int, changes ...Change) {
	if j.size > maxUnspilledBytes {
		j.spill()
	}
	j.latest, j.size = append(j.latest, changes...), j.size+size
}

// AddWrite appends the change that a write made by setting these fields, and reports whether there is one.
func (j *Journal) AddWrite(table Table, write Write, set map[string]any, before, after Row) bool {
	change := Change{
		Action: write.Action, Table: table, ID: cmp.Or(after.ID, before.ID), Before: before, After: after, Secrets: write.Secrets, Handle: write.Handle,
	}
	var changed []string
	if write.Action == Update {
		changed = slices.Concat(before.Differences(after), before.Stored.Differences(after.Stored))
		if changed == nil && !write.JournalIfUnchanged {
			return false
		}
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
	if write.Action == Update {
		change.Before.Stored, change.After.Stored = Stored{}, Stored{}
		for _, name := range changed {
			if was, now := before.Stored[name], after.Stored[name]; was != now && !slices.Contains(change.Triggered, name) {
				change.Before.Stored[name], change.After.Stored[name] = was, now
			}
		}
	}
	for name, value := range write.Fields { // as they were given, since the source may store a secret in another form
		if slices.ContainsFunc(write.Secrets, func(secret string) bool { return strings.Contains(jsonvalue.AsText(value), secret) }) {
			change.SecretFields = append(change.SecretFields, name)
		}
	}
	j.Add(change)
	return true
}

// AddGap keeps the first gap of each table.
func (j *Journal) AddGap(gap Gap) {
	if !slices.ContainsFunc(j.gaps, func(known Gap) bool { return known.Table == gap.Table }) {
		j.gaps = append(j.gaps, gap)
	}
}

// AddCounts adds rows that the database has counted, or with nil notes that it does not count.
func (j *Journal) AddCounts(counts TableCounts) {
	j.counts, j.noCounts = j.counts.Plus(counts), j.noCounts || counts == nil
}

// Append adds the journal of a savepoint that has been released.
func (j *Journal) Append(inner *Journal) {
	if inner.spilled != nil {
		j.spill()
		j.spilled = append(j.spilled, inner.spilled...)
	}
	j.add(inner.size, inner.latest...)
	for _, gap := range inner.gaps {
		j.AddGap(gap)
	}
	if inner.counts != nil || inner.noCounts {
		j.AddCounts(inner.Counts())
	}
}

// Changes yields the changes in order. An error ends them.
func (j *Journal) Changes() iter.Seq2[Change, error] {
	return func(yield func(Change, error) bool) {
		for i := 0; i <= len(j.spilled); i++ {
			changes := j.latest
			if i < len(j.spilled) {
				changes = j.file.read(j.spilled[i])
			}
			if err := j.Err(); err != nil {
				yield(Change{}, err)
				return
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
func (j *Journal) Gaps() []Gap { return j.gaps }

// Counts returns the database's own count of the rows written, if the transaction asked for it. It is nil for MySQL and
// the store, which do not count.
func (j *Journal) Counts() TableCounts {
	if j.noCounts {
		return nil
	}
	return j.counts.Plus(nil)
}

// Err says why the journal has lost changes. Its transaction must then not commit.
func (j *Journal) Err() error {
	if j.file.err == nil {
		return nil
	}
	return &Unavailable{Message: fmt.Sprintf("The run's changes cannot be listed, as a temporary file cannot be used: %v. "+
		"Make room, or set TMPDIR to another folder.", definitions.WithoutPath(j.file.err))}
}

// Close frees the temporary file, which its savepoints share, before the garbage collector would.
func (j *Journal) Close() {
	if j.file.File != nil {
		_ = j.file.Close()
		_ = os.Remove(j.file.Name()) // Windows refuses while it is open
	}
}

func (j *Journal) spill() {
	if len(j.latest) > 0 {
		j.spilled, j.latest, j.size = append(j.spilled, j.file.write(j.latest)), j.latest[:0], 0
	}
}

// spillFile is made on first use, and only grows. It keeps its first error.
type spillFile struct {
	*os.File
	end int64
	err error
}

func (f *spillFile) write(changes []Change) *io.SectionReader {
	if f.File == nil && f.err == nil {
		if f.File, f.err = os.CreateTemp("", "toolctl-journal-"); f.err == nil {
			_ = os.Remove(f.Name()) // at once, so that a crash leaves no data about
		}
	}
	var encoded bytes.Buffer
	if f.err = cmp.Or(f.err, gob.NewEncoder(&encoded).Encode(changes)); f.err == nil {
		_, f.err = f.Write(encoded.Bytes())
	}
	section := io.NewSectionReader(f, f.end, int64(encoded.Len()))
	f.end += section.Size()
	return section
}

func (f *spillFile) read(section *io.SectionReader) (changes []Change) {
	if f.err == nil {
		if err := gob.NewDecoder(io.NewSectionReader(section, 0, section.Size())).Decode(&changes); err != nil {
			f.err = err
		}
	}
	return changes
}
