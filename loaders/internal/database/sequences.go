package database

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/schema"
	"toolctl/loaders/source"
)

// Sequencer is a Dialect whose sequences stay behind when a row is given its number, so that a later insert would clash.
type Sequencer interface {
	Sequences(ctx context.Context, c *Conn, table *schema.Table) ([]*schema.Sequence, error)
	// NextNumber takes a number from it, as an insert would.
	NextNumber(ctx context.Context, c *Conn, sequence *schema.Sequence) (int64, error)
	// MoveSequence moves it past its column's numbers up to key, and never backwards. No rollback undoes that.
	MoveSequence(ctx context.Context, c *Conn, sequence *schema.Sequence, key int64) error
}

// NoteInsert has each sequence of the table moved past the number that a new row was given, just before the commit.
// A transaction that is rolled back thus moves none. Notes receives what the database user may not do.
func (c *Conn) NoteInsert(ctx context.Context, table *schema.Table, fields map[string]any, notes *source.Notes) error {
	dialect, hasSequences := c.pool.dialect.(Sequencer)
	mayBeNumbered := func(column *schema.Column) bool {
		return column.Type == definitions.TypeInteger && column.HasDefault && fields[column.Name] != nil
	}
	if !hasSequences || !slices.ContainsFunc(table.Columns, mayBeNumbered) {
		return nil
	}
	sequences, err := cached(ctx, c, table, &c.facts.sequences, dialect.Sequences)
	for _, sequence := range sequences {
		key, notNumber := strconv.ParseInt(jsonvalue.AsText(fields[sequence.Column]), 10, 64)
		furthest, isDue := c.dueSequences[sequence]
		switch {
		case notNumber != nil, !sequence.MayGive(key):
		case !sequence.MayMove:
			notes.Add("The database user may not move the sequence " + sequence.Name + " past this " + sequence.Column +
				", so a later insert may clash with it. Have its owner run: " + sequence.Repair + ";")
		case !isDue || sequence.IsAfter(key, furthest):
			c.dueSequences[sequence] = key
		}
	}
	return err
}

// NumberRow returns the fields of a new row, with the number that each sequence which is still to be moved would then
// give it. To move that now would outlast a rollback.
func (c *Conn) NumberRow(ctx context.Context, table *schema.Table, fields map[string]any) (map[string]any, error) {
	for _, sequence := range c.facts.sequences[table] {
		key, isDue := c.dueSequences[sequence]
		if !isDue || fields[sequence.Column] != nil {
			continue
		}
		number, err := c.numberPast(ctx, sequence, key)
		if err != nil {
			return nil, err
		}
		numbered := map[string]any{}
		maps.Copy(numbered, fields)
		fields, numbered[sequence.Column] = numbered, jsonvalue.Native(strconv.FormatInt(number, 10))
	}
	return fields, nil
}

func (c *Conn) numberPast(ctx context.Context, sequence *schema.Sequence, key int64) (int64, error) {
	if sequence.Last == nil {
		first, err := c.pool.dialect.(Sequencer).NextNumber(ctx, c, sequence)
		if err != nil {
			return 0, err
		}
		if sequence.Last = &first; sequence.IsAfter(first, key) { // it was set ahead, and numbers later rows itself
			delete(c.dueSequences, sequence)
			return first, nil
		}
	}
	number := sequence.After(key)
	if !sequence.MayGive(number) {
		return 0, Reject(sequence.Column, "The sequence "+sequence.Name+" has no number past "+strconv.FormatInt(key, 10)+". Give this row its own.")
	}
	c.dueSequences[sequence] = number
	return number, nil
}

// moveSequences first makes the checks that could still fail the commit.
func (c *Conn) moveSequences(ctx context.Context) error {
	if len(c.dueSequences) == 0 {
		return nil
	}
	ctx, stop := WithGracePeriod(ctx)
	defer stop()
	err := c.pool.dialect.CheckDeferred(ctx, c)
	for sequence, key := range c.dueSequences {
		if err == nil {
			err = c.pool.dialect.(Sequencer).MoveSequence(ctx, c, sequence, key)
		}
	}
	return err
}
