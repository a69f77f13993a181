package form

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"toolctl/definitions"
	"toolctl/loaders/source"
	"toolctl/validation"
)

const (
	searchLimit = 50
	typingPause = 100 * time.Millisecond // spares the source a query for every key
)

func (f *Form) askEntity(ctx context.Context, q question, v *definitions.Value) (*definitions.Entity, error) {
	if v.EntityType != "" {
		return f.searchEntity(ctx, q, v.EntityType, v.Bundles)
	}
	types := f.Entities.Types()
	if len(types) == 1 {
		return f.searchEntity(ctx, q, types[0].ID, v.Bundles)
	}
	rows := make([]Row, len(types))
	for i, t := range types {
		rows[i] = Row{t.ID, t.Label}
	}
	ofType := q
	ofType.title += ": which type?"
	if len(types) == 0 {
		ofType.problem = "There is no entity type that this account may view."
	}
	for {
		i, err := f.pick(ctx, ofType, rows, 0)
		if err != nil {
			return nil, err
		}
		if entity, err := f.searchEntity(ctx, q, types[i].ID, v.Bundles); err != back {
			return entity, err
		}
	}
}

// askReference has an entity picked, and returns its ID as a value of the field.
func (f *Form) askReference(ctx context.Context, q question, v *definitions.Value) (any, error) {
	entity, err := f.searchEntity(ctx, q, v.ForeignKey, nil)
	if err != nil {
		return nil, err
	}
	return validation.Coerce(v, entity.ID), nil
}

// searchEntity leaves the searching to the source, so that its size does not matter.
func (f *Form) searchEntity(ctx context.Context, q question, entityType string, bundles []string) (*definitions.Entity, error) {
	var shown []*definitions.Entity
	cancel := func() {}
	defer func() { cancel() }()
	l := &list{search: func(text string) tea.Cmd {
		cancel()
		ctx, stop := context.WithCancel(ctx)
		cancel = stop
		return tea.Tick(typingPause, func(time.Time) tea.Msg {
			if ctx.Err() != nil {
				return nil
			}
			entities, err := f.find(ctx, entityType, bundles, text)
			if ctx.Err() != nil {
				return nil
			}
			result := found{text: text, err: err, keep: func() { shown = entities }}
			for _, entity := range entities {
				result.rows = append(result.rows, Row{entity.Label, identify(entity)})
			}
			if len(entities) >= searchLimit {
				result.remark = fmt.Sprintf("The first %d. Type more to narrow them.", len(entities))
			}
			return result
		})
	}}
	if err := f.showList(ctx, q, l, "type part of a label or lookup, or an ID"); err != nil {
		return nil, err
	}
	return f.Entities.Load(ctx, entityType, shown[l.cursor].ID) // the search fetched only labels
}

// find searches the labels and IDs, and then the type's lookup fields.
func (f *Form) find(ctx context.Context, entityType string, allowed []string, text string) ([]*definitions.Entity, error) {
	lookups, err := f.lookups(ctx, entityType, text)
	if err != nil {
		return nil, err
	}
	var entities []*definitions.Entity
	for _, query := range append([]source.Query{{Search: text}}, lookups...) {
		query.NeedsID, query.Fields, query.Limit = true, []string{}, searchLimit
		more, err := f.findInBundles(ctx, entityType, allowed, query)
		if err != nil {
			return nil, err
		}
		for _, entity := range more {
			if !slices.ContainsFunc(entities, func(known *definitions.Entity) bool { return known.ID == entity.ID }) {
				entities = append(entities, entity)
			}
		}
	}
	return entities[:min(len(entities), searchLimit)], nil
}

// lookups returns a query for each lookup field that the text could be in. The text may name the field, as in a call.
func (f *Form) lookups(ctx context.Context, entityType, text string) (queries []source.Query, err error) {
	types := f.Entities.Types()
	i := slices.IndexFunc(types, func(t *definitions.EntityType) bool { return t.ID == entityType })
	if text == "" || i < 0 || types[i].Lookup == nil {
		return nil, nil
	}
	fields, err := f.Entities.Fields(ctx, entityType, "")
	for _, name := range types[i].Lookup {
		condition := source.Condition{Field: name, Operator: source.Contains, Value: strings.TrimPrefix(text, name+":")}
		if field := fields.Values.Get(name); field != nil && field.Leaf().Type.IsNumber() { // part of a number names nothing
			condition.Operator, condition.Value = source.Equals, validation.Coerce(field.Leaf(), condition.Value)
			if _, isNumber := condition.Value.(json.Number); !isNumber {
				continue
			}
		}
		queries = append(queries, source.Query{Where: []source.Condition{condition}})
	}
	return queries, err
}

func (f *Form) findInBundles(ctx context.Context, entityType string, allowed []string, query source.Query) ([]*definitions.Entity, error) {
	if allowed == nil {
		return f.Entities.Find(ctx, entityType, query)
	}
	bundles, err := f.Entities.Bundles(ctx, entityType)
	var entities []*definitions.Entity
	for _, bundle := range bundles {
		query.Bundle = bundle.ID
		if slices.Contains(allowed, bundle.ID) {
			more, err := f.Entities.Find(ctx, entityType, query)
			if err != nil {
				return nil, err
			}
			entities = append(entities, more...)
		}
	}
	return entities, err
}

func identify(entity *definitions.Entity) string {
	if entity.Bundle == entity.Type {
		return entity.Type + " " + entity.ID
	}
	return entity.Type + " " + entity.ID + ", " + entity.Bundle
}
