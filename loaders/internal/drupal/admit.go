package drupal

import (
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/source"
)

// admits makes the tests that the site's filters make loosely, or cannot make.
func (p *pager) admits(entity *definitions.Entity) bool {
	for _, t := range p.tests {
		have, shown := entity.Fields[t.Field]
		mayBe := func(want any) bool { return mayEqual(have, want) }
		is := func(item any) bool { return sameItem(item, t.Value) }
		switch {
		case !shown:
		case t.Operator == source.Equals && !mayBe(t.Value),
			t.Operator == source.In && !slices.ContainsFunc(compare.Items(t.Value), mayBe),
			t.Operator == source.NotEquals && slices.ContainsFunc(compare.Items(have), is): // the site asks only that one item differs
			return false
		}
	}
	q := p.query
	return strings.HasPrefix(entity.ID, q.IDPrefix) &&
		(q.Search == entity.ID || q.Search == entity.UUID || strings.Contains(strings.ToLower(entity.Label), strings.ToLower(q.Search)))
}

func mayEqual(have, want any) bool {
	switch want := want.(type) {
	case string:
		haveText, _ := have.(string)
		return haveText == want || !strings.EqualFold(haveText, want) || kindOf(have) != text
	case []any:
		return slices.EqualFunc(compare.Items(have), want, sameItem)
	}
	return true
}

func sameItem(have, want any) bool {
	if id := targetUUID(have); id != "" {
		target := valueAt(have, targetID[1:])
		return id == targetUUID(want) || want == any(id) || target != nil && jsonvalue.AsText(target) == jsonvalue.AsText(want)
	}
	return jsonvalue.Equal(have, want) || want != nil && have == jsonvalue.AsText(want) // a pair may have read text as a number
}
