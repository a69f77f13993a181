package compare

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
)

// Accumulator computes a function of the JSON values that it is given.
type Accumulator struct {
	Function source.Function
	As       definitions.Type // as for Rank

	count int64
	sum   big.Rat
	scale int  // the most digits that a value has after its point
	text  bool // some value is a number in a string, as a decimal is
	isNaN bool

	best any
	rank []byte
}

// Add takes one value.
func (a *Accumulator) Add(value any) {
	if value == nil {
		return
	}
	if a.count++; !a.Function.Adds() {
		if rank := Rank(value, a.As); a.rank == nil || (bytes.Compare(rank, a.rank) < 0) == (a.Function == source.Min) {
			a.best, a.rank = value, rank
		}
		return
	}
	number, isNumber := value.(json.Number)
	if text, isText := value.(string); isText && IsDecimal(text) {
		number, isNumber, a.text = json.Number(text), true, true
	}
	exact, ok := new(big.Rat).SetString(string(number))
	if !isNumber || !ok {
		a.isNaN = true
		return
	}
	digits, _ := exact.FloatPrec()
	if _, fraction, _ := strings.Cut(string(number), "."); a.text {
		digits = max(digits, len(fraction))
	}
	a.scale = max(a.scale, digits)
	a.sum.Add(&a.sum, exact)
}

// Result returns a JSON value.
func (a *Accumulator) Result() any {
	var sum any = json.Number(a.sum.FloatString(a.scale))
	switch {
	case a.count == 0 || !a.Function.Adds():
		return a.best
	case a.isNaN:
		return source.NotANumber
	case a.text:
		sum = jsonvalue.AsText(sum)
	case a.As == definitions.TypeFloat:
		sum = nearestFloat(&a.sum)
	}
	if a.Function == source.Average {
		return Average(sum, a.count)
	}
	return sum
}

// Average divides a sum, so that every source rounds alike. That of decimals is a decimal with four more digits.
func Average(sum any, count int64) any {
	const moreDigits = 4
	exact, isNumber := new(big.Rat).SetString(jsonvalue.AsText(sum))
	if !isNumber || count == 0 {
		return sum
	}
	exact.Quo(exact, big.NewRat(count, 1))
	if text, isDecimal := sum.(string); isDecimal {
		_, fraction, _ := strings.Cut(text, ".")
		return exact.FloatString(len(fraction) + moreDigits)
	}
	return nearestFloat(exact)
}

func nearestFloat(exact *big.Rat) any {
	number, _ := exact.Float64()
	text, err := json.Marshal(number)
	if err != nil { // it is too large for one
		return json.Number(exact.FloatString(0))
	}
	return json.Number(text)
}

type group struct {
	values       []any
	count        int
	accumulators []Accumulator
}

// AggregateByScan is Aggregate for a source that cannot group by itself. It holds only the groups.
func AggregateByScan(ctx context.Context, repository source.Repository, query source.Query, a source.Aggregation, each func(row []any) error) error {
	fields, err := repository.Fields(ctx, query.Bundle)
	if err != nil {
		return err
	}
	declared, groups := fields.Values.AsMap(), map[string]*group{}
	groupOf := func(entity map[string]any) *group {
		var key []byte
		values := make([]any, len(a.By))
		for i, name := range a.By {
			values[i], key = entity[name], appendRank(key, entity[name], declared.Member(name).Leaf().Type)
		}
		if groups[string(key)] == nil {
			g := &group{values: values}
			for _, measure := range a.Measures {
				as := declared.Member(measure.Field).Leaf().Type
				if fields.Open && as == definitions.TypeString { // a Drupal site gives its decimals as text
					as = definitions.TypeDecimal
				}
				g.accumulators = append(g.accumulators, Accumulator{Function: measure.Function, As: as})
			}
			groups[string(key)] = g
		}
		return groups[string(key)]
	}
	if query.Fields = a.Fields(); a.By == nil {
		groupOf(nil)
	}
	err = repository.Scan(ctx, query, func(entity *definitions.Entity) error {
		g := groupOf(entity.Fields)
		g.count++
		for i, measure := range a.Measures {
			g.accumulators[i].Add(entity.Fields[measure.Field])
		}
		return nil
	})
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		if err != nil {
			break
		}
		g := groups[key]
		row := append(g.values, json.Number(strconv.Itoa(g.count)))
		for i := range g.accumulators {
			row = append(row, g.accumulators[i].Result())
		}
		err = each(row)
	}
	return err
}
