package source

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"iter"
	"maps"
	"slices"

	"toolctl/validation"
)

// row tells the row of a change from every other.
func (c Change) row() string {
	return cmp.Or(c.Table.Qualified, " "+c.Table.EntityType) + "\x00" + cmp.Or(c.Key, c.ID)
}

// RowHash stands for the row of a change where there may be millions. It is 0 for a statement.
func (c Change) RowHash() uint64 {
	if c.Table == nil {
		return 0
	}
	return Hash(c.row())
}

// RowHash is that of a change to the row which has this key.
func (t *Table) RowHash(key string) uint64 { return Change{Table: t, Key: key}.RowHash() }

// Hash is a 64-bit hash of text.
func Hash(text string) uint64 {
	sum := sha256.Sum256([]byte(text)) // users choose the keys, and two rows must never pass for one
	return binary.LittleEndian.Uint64(sum[:])
}

// Net yields one change for each row, where its last one stood, and the statements. A row that was created and then deleted
// has none. One that ends as it began has an update that IsEmpty. An update's Stored has only what changed, and the key.
func (j *Journal) Net() iter.Seq2[Change, error] {
	return func(yield func(Change, error) bool) {
		j.settle(0)
		rows, position := j.rows, 0
		toCome := repeats(rows)
		merged := map[uint64]Change{}
		for change, err := range j.Changes() {
			if err != nil {
				yield(change, err)
				return
			}
			hash := rows[position]
			position++
			if earlier, found := merged[hash]; found {
				change = merge(earlier, change)
				delete(merged, hash)
			}
			if toCome[hash] > 0 {
				toCome[hash], merged[hash] = toCome[hash]-1, change
			} else if (change.Action != "" || change.Interleaved != nil) && !yield(j.WithSecrets(change.trimmed()), nil) {
				return
			}
		}
	}
}

// repeats counts, for each row that has several changes, those after the first.
func repeats(rows []uint64) map[uint64]int {
	sorted, counts := slices.Sorted(slices.Values(rows)), map[uint64]int{}
	for i := 1; i < len(sorted); i++ {
		if sorted[i] == sorted[i-1] && sorted[i] != 0 {
			counts[sorted[i]]++
		}
	}
	return counts
}

// WithSecrets gives a captured change the secrets of the transaction, as nothing says which call it came from. It
// masks a statement that may hold a hidden value.
func (j *Journal) WithSecrets(c Change) Change {
	if c.AdHoc && j.SetsHidden {
		c.Statement = validation.Mask
	}
	if c.Action == SQL || c.Builtin && !c.SinceBegin {
		return c
	}
	if c.Secrets = j.secrets; j.wroteSecret {
		c.SecretFields = slices.Clip(c.SecretFields)
		for _, field := range c.After.Fields {
			if !slices.Contains(c.Table.Key, field.Name) && (c.Action == Create || field != c.Before.Field(field.Name)) {
				c.SecretFields = append(c.SecretFields, field.Name)
			}
		}
	}
	return c
}

func (c Change) trimmed() Change {
	if c.Action != Update {
		return c
	}
	isSpare := func(name string, _ string) bool {
		was, known := c.Before.Stored[name]
		return was == c.After.Stored[name] && (known || was == "") && !c.Table.Keeps(name)
	}
	for name := range c.After.Stored {
		if isSpare(name, "") {
			before, after := maps.Clone(c.Before.Stored), maps.Clone(c.After.Stored)
			maps.DeleteFunc(before, isSpare)
			maps.DeleteFunc(after, isSpare)
			c.Before.Stored, c.After.Stored = before, after
			break
		}
	}
	return c
}

// merge returns the one change that does what two do to a row. Its Action is empty if the row was not there before or after.
func merge(first, second Change) Change {
	both := second
	existed, exists := first.Action == Update || first.Action == Delete, second.Action == Create || second.Action == Update
	if both.Builtin, both.SinceBegin = first.Builtin || second.Builtin, first.SinceBegin || second.SinceBegin; first.Builtin && !second.Builtin {
		both.Table, both.ID = first.Table, first.ID
	}
	if second.SinceBegin {
		existed = second.Action == Update || second.Action == Delete
	} else {
		both.Interleaved = slices.Concat(first.Interleaved, second.Interleaved, interleaved(first, second))
		both.Before, both.After = overlay(second.Before, first.Before), overlay(first.After, second.After)
		both.Before.Label = first.Before.Label
		if first.Action == Delete {
			both.Before = first.Before
		}
	}
	switch {
	case existed && exists:
		both.Action, both.Moved = Update, false
		place := func(field Field) int {
			return slices.IndexFunc(both.After.Fields, func(after Field) bool { return after.Name == field.Name })
		}
		both.Before.Fields = slices.SortedStableFunc(slices.Values(both.Before.Fields), func(a, b Field) int { return place(a) - place(b) })
		both.Replaced = first.Replaced || second.Replaced || first.Action == Delete && !first.Moved
		both.Indirect, both.Triggered = first.Indirect && second.Indirect, nil
		for _, name := range slices.Concat(both.Changed(), both.Before.Differences(both.After)) {
			if !both.Indirect && !first.sets(name) && !second.sets(name) && !slices.Contains(both.Triggered, name) {
				both.Triggered = append(both.Triggered, name)
			}
		}
	case existed:
		both.Action, both.After, both.Triggered = Delete, Row{}, nil
		both.Indirect = second.Indirect && (first.Action != Delete || first.Indirect)
	case exists:
		both.Action, both.Before = Create, Row{}
		both.Indirect, both.Moved = first.Indirect && second.Indirect, second.Moved || first.Moved && first.Action == Create
		both.Triggered = slices.DeleteFunc(slices.Clone(first.Triggered), second.sets)
		both.After.Digest = first.After.Digest
	default:
		both.Action, both.Before, both.After = "", Row{}, Row{}
	}
	both.Secrets, both.SecretFields = slices.Concat(first.Secrets, second.Secrets), slices.Concat(first.SecretFields, second.SecretFields)
	both.Handle, both.KeepIfUnchanged = cmp.Or(second.Handle, first.Handle), first.KeepIfUnchanged || second.KeepIfUnchanged
	both.Run, both.Unconfirmed = first.Run, first.Unconfirmed && second.Unconfirmed
	return both
}

// sets reports whether the change wrote a field directly.
func (c Change) sets(field string) bool {
	isChanged := c.Before.Stored[field] != c.After.Stored[field] || c.Before.Field(field) != c.After.Field(field)
	return !c.IsTriggered(field) && (c.Action != Update || isChanged)
}

// interleaved names the fields that the second change did not find as the first left them.
func interleaved(first, second Change) (fields []string) {
	exists, found := first.Action == Create || first.Action == Update, second.Action == Update || second.Action == Delete
	if exists != found && !first.Unconfirmed {
		return []string{"the whole row"}
	}
	for name, was := range second.Before.Stored {
		left, known := first.After.Stored[name]
		if known && left != was && left != Unknown && (!first.Unconfirmed || was != first.Before.Stored[name]) {
			fields = append(fields, name)
		}
	}
	return fields
}

// overlay returns a row with the values of another in place of its own.
func overlay(under, over Row) Row {
	row := over
	row.Stored, row.Fields = Stored{}, slices.Clone(under.Fields)
	maps.Copy(row.Stored, under.Stored)
	maps.Copy(row.Stored, over.Stored)
	for _, field := range over.Fields {
		if i := slices.IndexFunc(row.Fields, func(known Field) bool { return known.Name == field.Name }); i >= 0 {
			row.Fields[i] = field
		} else {
			row.Fields = append(row.Fields, field)
		}
	}
	row.Bundle, row.UUID = cmp.Or(over.Bundle, under.Bundle), cmp.Or(over.UUID, under.UUID)
	return row
}
