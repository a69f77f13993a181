package changes

import (
	"iter"

	"toolctl/loaders/history"
	"toolctl/loaders/source"
	"toolctl/runner/internal/entities"
)

// Listing is what a preview shows of a journal.
type Listing struct {
	Changes []source.ChangeView // as an account may see them
	Tables  source.TableCounts  // nil for the store
	// Rows counts those that have changed, each once.
	Rows int64
	// WhyNot says why the changes could not be undone if they were recorded, as the end of a sentence, or is empty.
	WhyNot string
}

// List reads a journal, and keeps the changes that a limit lets through. With no limit, it keeps none.
func List(access entities.Access, journal *source.Journal, limit *source.DiffLimit) (Listing, error) {
	listing, canSeal := Listing{Tables: journal.Counts(), WhyNot: source.WhyIrreversible(journal.Gaps())}, access.Sources.History().Key.CanSeal
	hasRows := false
	var m masker
	for change, err := range journal.Net() {
		if err != nil {
			return listing, err
		} else if change.Action == "" {
			continue
		}
		if isRow := change.Table != nil && !change.ThroughView && (!change.Moved || change.Action != source.Delete); isRow && (change.KeepIfUnchanged || !change.IsEmpty()) {
			listing.Rows++
		}
		isLeftOut := change.Table != nil && hasRows && limit != nil && limit.IsFull(change.Table.Title())
		if isLeftOut && (change.Action != source.Update || change.Before.Differences(change.After) != nil) && canSeal() { // which needs no view
			limit.LeaveOut(change.Table.Title(), change.Action, 1)
			continue
		}
		entry := m.entry(change)
		if entry.Table != nil && entry.Table.Name == "" {
			listing.Tables = nil
		}
		if listing.WhyNot == "" && !canSeal() && entry.NeedsKey() {
			listing.WhyNot = history.NoKey
		}
		for _, view := range Visible(access, []source.ChangeView{entry.View}) {
			if hasRows = hasRows || view.Action != source.SQL && !entry.IsTriggerInsert(); limit != nil {
				listing.Changes = append(listing.Changes, limit.Filter([]source.ChangeView{view})...)
			}
		}
	}
	for table, omitted := range journal.Omitted() {
		for action, count := range omitted {
			limit.LeaveOut(table.Title(), action, count)
		}
	}
	if listing.WhyNot == "" && !hasRows {
		listing.WhyNot = history.NoChanges
	}
	return listing, nil
}

// All yields every change that List would keep with no limit.
func All(access entities.Access, journal *source.Journal) iter.Seq2[source.ChangeView, error] {
	return func(yield func(source.ChangeView, error) bool) {
		for entry, err := range Entries(journal.Net()) {
			if err != nil {
				yield(entry.View, err)
				return
			}
			for _, view := range Visible(access, []source.ChangeView{entry.View}) {
				if !yield(view, nil) {
					return
				}
			}
		}
	}
}

// FoundAtEnd returns, as an account may see them, the rows that were found only once their transaction's work was done.
func FoundAtEnd(access entities.Access, journal *source.Journal) (views []source.ChangeView, err error) {
	late := func(yield func(source.Change, error) bool) {
		for change, err := range journal.Changes() {
			if (change.SinceBegin || err != nil) && !yield(journal.WithSecrets(change), err) {
				return
			}
		}
	}
	for entry, err := range Entries(late) {
		if err != nil {
			return nil, err
		}
		views = append(views, entry.View)
	}
	return Visible(access, views), nil
}
