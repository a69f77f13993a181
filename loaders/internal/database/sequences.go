package database

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"toolctl/definitions"
	"toolctl/loaders/internal/schema"
	"toolctl/loaders/source"
)

// Sequencer is a Dialect whose sequences stay behind when a row is given its number, so that a later insert would clash.
type Sequencer interface {
	Sequences(ctx context.Context, c *Conn, table *schema.Table) ([]*schema.Sequence, error)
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
		key, notNumber := strconv.ParseInt(definitions.AsText(fields[sequence.Column]), 10, 64)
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

// BeforeInsert moves at once each sequence that is due to be moved, and that a new row would take a number from. A
// preview may move none, so it returns the fields with the number that the row would then get.
func (c *Conn) BeforeInsert(ctx context.Context, table *schema.Table, fields map[string]any) (map[string]any, error) {
	for _, sequence := range c.facts.sequences[table] {
		switch key, isDue := c.dueSequences[sequence]; {
		case !isDue || fields[sequence.Column] != nil:
		case c.Preview:
			c.dueSequences[sequence] = key + sequence.Step
			numbered := map[string]any{}
			maps.Copy(numbered, fields)
			fields, numbered[sequence.Column] = numbered, definitions.Native(strconv.FormatInt(key+sequence.Step, 10))
		default:
			if err := c.move(ctx, sequence); err != nil {
				return nil, err
			}
		}
	}
	return fields, nil
}

// moveSequences first makes the checks that could still fail the commit.
func (c *Conn) moveSequences(ctx context.Context) error {
	if len(c.dueSequences) == 0 {
		return nil
	}
	ctx, stop := WithGracePeriod(ctx)
	defer stop()
	err := c.pool.dialect.CheckDeferred(ctx, c)
	for sequence := range c.dueSequences {
		if err == nil {
			err = c.move(ctx, sequence)
		}
	}
	return err
}

func (c *Conn) move(ctx context.Context, sequence *schema.Sequence) error {
	key := c.dueSequences[sequence]
	delete(c.dueSequences, sequence)
	return c.pool.dialect.(Sequencer).MoveSequence(ctx, c, sequence, key)
}
