package runner

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"toolctl/loaders"
	"toolctl/loaders/source"
	"toolctl/runner/internal/entities"
)

// lineSet is lines that are written together, in one savepoint.
type lineSet struct {
	*batchRun
	lines      []*batchLine
	entityType *entities.Type
	current    []*entities.FieldChecker // those that are known to fit the table
}

// writeSet does the first lines, as far as they are for different entities of one type. A line that is refused fails alone.
func (r *batchRun) writeSet(ctx context.Context, lines []*batchLine) (done int, err error) {
	if !r.writesInSets() {
		return 0, errors.ErrUnsupported
	}
	s, options := &lineSet{batchRun: r, lines: lines}, loaders.TxOptions{}
	if r.Preview && r.Import == nil {
		options.Review = s.previewEach
	}
	err = lines[0].newCall(true).timed(ctx, func(ctx context.Context) error {
		return loaders.Transact(ctx, options, func(ctx context.Context) (err error) {
			for _, stage := range []func(context.Context) error{s.findKeys, s.lock, s.check, s.write} {
				if err = stage(ctx); err != nil {
					break
				}
			}
			return err
		})
	})
	for _, line := range s.lines {
		if err == nil || line.guess != nil && line.hasEntity() {
			line.guess = nil
		}
		if err != nil {
			line.outcome.Result, line.outcome.Err = nil, nil
		}
	}
	if err != nil {
		r.findsNone = false
		return 0, err
	}
	return len(s.lines), nil
}

func (r *batchRun) writesInSets() bool { return r.call.tool.Handler.WritesOne }

// findKeys ends the set before a line that is for another type.
func (s *lineSet) findKeys(ctx context.Context) error {
	for i, line := range s.lines {
		if line.outcome.Result, line.outcome.Err = nil, line.outcome.Line.Err; line.outcome.Err != nil {
			continue
		}
		if line.guess == nil || line.guess.err != nil && line.guess.lookup.Type == nil { // the fields may not have been known yet
			line.guess = &guess{}
			s.prepare(ctx, line, false)
		}
		t := line.guess.lookup.Type
		if t == nil && line.guess.err == nil {
			if t = line.guess.call.prepared.Write.Type; line.guess.call.prepared.Write.Checker == nil {
				return errors.ErrUnsupported // it deletes an entity that it was given, as another line may too
			}
		}
		if s.entityType == nil {
			s.entityType = t
		} else if t != nil && t != s.entityType {
			s.lines = s.lines[:i]
			break
		}
	}
	if s.entityType != nil && s.entityType.BulkWriter() == nil {
		return errors.ErrUnsupported
	}
	return nil
}

// lock ends the set before the first key that the repository has not taken.
func (s *lineSet) lock(ctx context.Context) error {
	keys, places := make([]source.Key, 0, len(s.lines)), make([]int, 0, len(s.lines)+1)
	for i, line := range s.lines {
		if line.outcome.Err == nil && line.guess.lookup.Type != nil {
			keys, places = append(keys, line.guess.lookup.Key), append(places, i)
		}
	}
	if len(keys) == 0 || s.findsNone && !slices.ContainsFunc(s.lines, (*batchLine).needsLookup) {
		return nil
	}
	found, err := s.entityType.BulkWriter().Lock(ctx, source.Query{}, keys)
	if err != nil {
		return err
	}
	var wrong []*batchLine
	for i, locked := range found {
		line := s.lines[places[i]]
		if g := line.guess; locked.Entity != nil || g.lookup.OnlyKey {
			g.lookup.Found, g.lookup.OnlyKey, g.isRight, wrong = locked, false, false, append(wrong, line)
		}
	}
	s.findsNone = len(found) > 1 && !slices.ContainsFunc(found, func(locked source.Locked) bool { return locked.Entity != nil })
	s.findsAll.Store(!slices.ContainsFunc(found[len(found)/2:], func(locked source.Locked) bool { return locked.Entity == nil }))
	s.lines = s.lines[:append(places, len(s.lines))[len(found)]]
	s.prepareTogether(ctx, wrong)
	return nil
}

// prepareTogether uses two cores, for those lines that are sure to ask the database nothing.
func (s *lineSet) prepareTogether(ctx context.Context, lines []*batchLine) {
	var workers sync.WaitGroup
	for half := range slices.Chunk(lines, len(lines)/2+1) {
		workers.Go(func() {
			for _, line := range half {
				if s.shared.Load() != nil && line.givesOnlyFields() {
					s.prepare(ctx, line, true)
				}
			}
		})
	}
	workers.Wait()
}

// check prepares each line again, unless it was right to guess. A refusal becomes its outcome. Any other error may have spoilt
// the transaction.
func (s *lineSet) check(ctx context.Context) error {
	for i, line := range s.lines {
		if g := line.guess; line.outcome.Err == nil {
			if stands, err := s.stands(ctx, g); err != nil {
				return err
			} else if !stands {
				s.prepare(ctx, line, false)
			}
			if refusal, refused := g.call.classify(ctx, g.err).(*Refusal); refused && refusal.Type != ExecutionFailed {
				line.outcome.Err = refusal
			} else if g.err != nil {
				return g.err
			}
		}
		if line.outcome.Err != nil && s.FailFast {
			s.lines = s.lines[:i+1]
			break
		}
	}
	return nil
}

func (s *lineSet) stands(ctx context.Context, g *guess) (bool, error) {
	if g.err != nil || !g.isRight {
		return false, nil //nolint:nilerr // the line is prepared again, and that words its error
	} else if checker := g.call.prepared.Write.Checker; checker != nil && !slices.Contains(s.current, checker) {
		if isCurrent, err := checker.IsCurrent(ctx); !isCurrent || err != nil {
			return false, err
		}
		s.current = append(s.current, checker)
	}
	return true, nil
}

// write keeps the order of the lines, unless creates and updates change places so often that it would take many statements. The
// creates then go first. If one needs what an earlier line frees, the set fails and is taken apart.
func (s *lineSet) write(ctx context.Context) error {
	const maxRuns = 16
	left := slices.DeleteFunc(slices.Clone(s.lines), func(line *batchLine) bool { return line.outcome.Err != nil })
	for runs := 0; len(left) > 0; runs++ {
		if runs == maxRuns {
			left = slices.Concat(slices.DeleteFunc(slices.Clone(left), (*batchLine).hasEntity), slices.DeleteFunc(left, func(l *batchLine) bool { return !l.hasEntity() }))
		}
		writes := make([]source.Write, 0, len(left))
		for i := 0; i < len(left) && left[i].hasEntity() == left[0].hasEntity(); i++ {
			writes = append(writes, left[i].guess.call.prepared.Write.Make(ctx))
			if writes[i].Locked = left[i].guess.lookup.Found; s.Import != nil && !left[i].hasEntity() {
				writes[i].Needs = []string{} // it has no results
			}
		}
		lines := left
		left = left[len(writes):]
		for len(writes) > 0 {
			written, err := s.entityType.BulkWriter().WriteAll(ctx, writes)
			for i := 0; i < len(written) && err == nil; i++ {
				c := lines[i].guess.call
				c.started, c.reply, c.Preview = true, c.prepared.Write.Reply(written[i]), false // previewEach adds that
				lines[i].outcome.Result, err = c.finish(ctx, nil, nil)
				lines[i].writtenID = cmp.Or(written[i].Before, written[i].After).ID
			}
			if err != nil {
				return err
			}
			lines, writes = lines[len(written):], writes[len(written):]
		}
	}
	return nil
}

// previewEach gives each line its own change. Nothing would say which of them a cascade or a trigger has come from.
func (s *lineSet) previewEach(journal *source.Journal) error {
	own := map[string]*source.Journal{}
	for change, err := range journal.Changes() {
		if err != nil {
			return err
		} else if !change.Builtin {
			return errors.ErrUnsupported
		}
		own[change.ID] = source.NewJournal(journal)
		own[change.ID].Add(change)
	}
	if journal.Gaps() != nil {
		return errors.ErrUnsupported
	}
	for _, line := range slices.DeleteFunc(slices.Clone(s.lines), func(line *batchLine) bool { return line.outcome.Err != nil }) {
		result, err := line.outcome.Result, error(nil)
		if result.Preview, err = line.guess.call.newPreview(cmp.Or(own[line.writtenID], source.NewJournal(journal))); err != nil {
			return err
		}
		result.showAsPreview(true)
	}
	return nil
}
