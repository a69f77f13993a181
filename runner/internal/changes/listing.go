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
	return source.Map(visibleEntries(access, journal), func(entry history.Entry) source.ChangeView { return entry.View })
}

// visibleEntries yields those that an account sees anything of, with the view that it sees.
func visibleEntries(access entities.Access, journal *source.Journal) iter.Seq2[history.Entry, error] {
	return func(yield func(history.Entry, error) bool) {
		for entry, err := range Entries(journal.Net()) {
			if err == nil {
				views := Visible(access, []source.ChangeView{entry.View})
				if len(views) == 0 {
					continue
				}
				entry.View = views[0]
			}
			if !yield(entry, err) {
				return
			}
		}
	}
}

// FoundAtEnd returns, as an account may see them, the rows that were found only once their transaction's work was done.
func FoundAtEnd(access entities.Access, journal *source.Journal) (views []source.ChangeView, err error) {
	late := source.Filter(journal.Changes(), func(change source.Change) bool { return change.SinceBegin })
	for entry, err := range Entries(source.Map(late, journal.WithSecrets)) {
		if err != nil {
			return nil, err
		}
		views = append(views, entry.View)
	}
	return Visible(access, views), nil
}
