package undo

import (
	"slices"
	"strings"

	"toolctl/loaders/source"
)

// tablePlan holds the changes to one table that will be taken back, by what the undo does about each.
type tablePlan struct {
	inserts, updates, deletes *source.Journal
}

func newTablePlan(scratch *source.Journal) *tablePlan {
	return &tablePlan{source.NewList(scratch), source.NewList(scratch), source.NewList(scratch)}
}

// rowPlan is what the runs did to a row that the undo puts back. It is empty for any other row.
type rowPlan struct {
	action source.Action
	fields []string // those that an update changed
}

// rowPlans has one for each row, by RowHash. Most rows have the same, so it keeps one copy of each.
type rowPlans struct {
	rows  map[uint64]*rowPlan
	plans map[string]*rowPlan
}

func (p rowPlans) get(row uint64) rowPlan {
	if plan := p.rows[row]; plan != nil {
		return *plan
	}
	return rowPlan{}
}

func (p rowPlans) set(row uint64, action source.Action, fields ...string) {
	name := string(action) + strings.Join(fields, "\x00")
	if p.plans[name] == nil {
		p.plans[name] = &rowPlan{action, fields}
	}
	p.rows[row] = p.plans[name]
}

// nameSets keeps one copy of each list of fields, for the same reason.
type nameSets map[string][]string

func (s nameSets) of(names []string) []string {
	key := source.JoinKey(append(slices.Clip(names), ""))
	if s[key] == nil {
		s[key] = names
	}
	return s[key]
}
