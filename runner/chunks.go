package runner

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"toolctl/definitions/plural"
	"toolctl/loaders/source"
	"toolctl/runner/internal/job"
	"toolctl/runner/internal/policy"
)

// Chunks has a write to many entities, or an import, commit some rows at a time, so that no lock is held for long. It is still
// one run. Its preview is of the first chunk, and it is held to none.
type Chunks struct {
	Size  int
	Pause time.Duration // after each chunk that has changed a row
	// Progress, unless it is nil, is told before each chunk how many rows of a write to many are done, and last that it has ended.
	Progress func(done, total int, ended bool)
}

func (c *call) checkChunks() error {
	switch {
	case c.Chunks == nil:
		return nil
	case !c.tool.Handler.InChunks && !c.imports:
		return Refuse(InvalidOption, "--chunk goes with --where or --all, or with an import.")
	case c.Chunks.Size < 1:
		return Refuse(InvalidOption, "--chunk takes a number of rows, such as 1000.")
	case c.Plan != "":
		return Refuse(InvalidOption, "--plan does not go with --chunk, as a plan is applied in one transaction.")
	case c.Expect != nil:
		return Refuse(InvalidOption, "A run in chunks cannot be held to a preview.")
	}
	return nil
}

// performInChunks is perform, with a transaction for each chunk.
func (c *call) performInChunks(ctx context.Context) (result *Result, err error) {
	kept := "" // what the chunks that have committed did
	err = c.timed(ctx, func(ctx context.Context) error {
		c.started = true
		chunks, err := c.prepared.InChunks(ctx)
		if err != nil {
			return err
		}
		defer chunks.Close()
		matched, total := chunks.Count(), chunks.Left()
		options := c.txOptions(c.inputs())
		options.Shared = true // each row is tested again under its lock, which needs no stricter isolation
		var preview *Preview
		report := func(ended bool) {
			if c.Chunks.Progress != nil && !c.Preview {
				c.Chunks.Progress(total-chunks.Left(), total, ended)
			}
		}
		defer report(true)
		for more := true; more; {
			report(false)
			changed := false
			preview, err = c.runTx(ctx, options, func(ctx context.Context) (err error) {
				changed, err = chunks.Write(ctx, c.Chunks.Size)
				return err
			})
			if err != nil {
				return err
			}
			if c.reply, more = chunks.Reply(), chunks.Left() > 0 && !c.Preview; total > 0 && !c.Preview { // even where no row reads otherwise, a trigger may have written
				kept = c.reply.Message
			}
			if changed && more {
				c.Chunks.pause(ctx)
			}
		}
		if err := chunks.Verify(ctx); err != nil {
			return err
		}
		if result, err = c.finish(ctx, preview, nil); err == nil && c.Preview {
			result.Message = c.Chunks.describeFirst(result.Message, total, matched)
			if meter := c.meter(); meter != nil { // a later chunk may break it
				preview.breach = cmp.Or(preview.breach, meter.Check(policy.Transaction{Rows: int64(total)}))
			}
		}
		return err
	})
	return result, failAfterChunks(err, kept)
}

func (k *Chunks) pause(ctx context.Context) {
	select {
	case <-time.After(k.Pause):
	case <-ctx.Done():
	}
}

// describeFirst adds to the message of a preview how much of the whole it shows.
func (k *Chunks) describeFirst(message string, left, all int) string {
	rows := plural.Count(all, "row") + " in all"
	if left < all {
		rows += fmt.Sprintf(", of which %d are still to change", left)
	}
	message = strings.TrimSuffix(message, NothingSaved)
	if left > k.Size {
		return fmt.Sprintf("%s That is the first of %d chunks, for %s.%s", message, (left-1)/k.Size+1, rows, NothingSaved)
	}
	return message + " That is the only chunk, for " + rows + "." + NothingSaved
}

// failAfterChunks takes an error that has been classified, and a sentence on what earlier chunks have done, or "" for nothing.
func failAfterChunks(err error, kept string) error {
	if err == nil || kept == "" {
		return err
	}
	failure := job.Failed("", err)
	if refusal, refused := err.(*Refusal); refused {
		failure.Category = refusal.Category()
	}
	failure.Message += " The chunks before it are saved. " + kept + " The same command does what is left."
	return failure
}

// addChunk adds what a later chunk has saved.
func (p *Preview) addChunk(later *Preview) *Preview {
	if p == nil {
		return later
	}
	if p.Changes = append(p.Changes, later.Changes...); p.Tables != nil {
		p.Tables.Merge(later.Tables, 1)
	}
	for _, gap := range later.Unrecorded {
		p.Unrecorded = source.AddGap(p.Unrecorded, gap)
	}
	if !IsWorthSaying(p.WhyNot) && (later.Undoable || IsWorthSaying(later.WhyNot)) {
		p.WhyNot, p.Undoable = later.WhyNot, later.Undoable
	}
	return p
}
