package history

import (
	"context"
	"fmt"

	"toolctl/loaders/internal/database"
)

// PlanTaken is the error for a plan that another run has applied, or is applying.
type PlanTaken struct {
	Run     *Run
	Running bool
}

func (e *PlanTaken) Error() string {
	switch {
	case e.Running:
		return fmt.Sprintf("Run %d is applying this plan.", e.Run.ID)
	case e.Run.Status == Succeeded:
		return fmt.Sprintf("This plan has been applied, by run %d.", e.Run.ID)
	}
	return fmt.Sprintf("This plan may have been applied, by run %d, which did not end well. Check the data. Then undo that run, or make a new plan.", e.Run.ID)
}

// CheckPlan returns a *PlanTaken unless a plan may be applied. Begin checks that again.
func (s *Store) CheckPlan(ctx context.Context, plan string) error {
	err := s.read(ctx, func(b *database.Builder) error { return checkPlan(ctx, b.Conn, plan, 0) })
	if err == database.ErrNotCreated {
		return nil
	}
	return err
}

// claimPlan does nothing for a run that applies none. The count of runs serves as the lock by which two take turns.
func claimPlan(ctx context.Context, conn *database.Conn, run *Run) error {
	if run.Plan == "" {
		return nil
	}
	b := conn.Builder()
	if _, err := b.Exec(ctx, "UPDATE "+b.StoreTable("history_counter")+" SET last_run = last_run"); err != nil {
		return err
	}
	return checkPlan(ctx, conn, run.Plan, run.ID)
}

// checkPlan can go by a run's changes, since those are recorded before they commit.
func checkPlan(ctx context.Context, conn *database.Conn, plan string, except int64) error {
	b := conn.Builder()
	runs, err := selectRuns(ctx, b, b.StoreTable("history_runs")+" WHERE id <> "+b.Bind(except)+" AND details LIKE "+b.Bind(`%"plan":"`+plan+`"%`))
	for _, run := range runs {
		if !run.HasEnded() {
			return &PlanTaken{Run: run, Running: true}
		} else if run.Status != Succeeded && run.Counts().Total() == 0 && run.Gaps == nil {
			continue
		}
		if undone, err := isUndone(ctx, conn, run); err != nil {
			return err
		} else if !undone {
			return &PlanTaken{Run: run}
		}
	}
	return err
}

// isUndone is false again once the undo has been undone.
func isUndone(ctx context.Context, conn *database.Conn, run *Run) (undone bool, err error) {
	for run.UndoneBy != 0 {
		b := conn.Builder()
		undos, err := selectRuns(ctx, b, b.StoreTable("history_runs")+" WHERE id = "+b.Bind(run.UndoneBy))
		if undone = !undone; len(undos) == 0 {
			return undone, err
		}
		run = undos[0]
	}
	return undone, nil
}
