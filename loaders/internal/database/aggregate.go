package database

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"toolctl/loaders/internal/compare"
	"toolctl/loaders/source"
)

// GroupValue asks Operand.Aggregate for the value that the rows share, where they are grouped by its SortKey.
const GroupValue source.Function = "value"

// Aggregate has the database group the matches. It returns errors.ErrUnsupported if only toolctl can test or group them.
func (s Selection) Aggregate(ctx context.Context, b *Builder, a source.Aggregation, fields map[string]Field, each func(row []any) error) error {
	var selected, groups, order []string
	var decoders []Decoder
	add := func(expression string, decode Decoder) {
		selected, decoders = append(selected, expression), append(decoders, decode)
	}
	decodeCount := func(stored any) any { return json.Number(DriverText(stored)) }
	for _, name := range a.By {
		add(fields[name].Aggregate(GroupValue))
		groups, order = append(groups, fields[name].SortKey()), append(order, b.orderBy(fields[name], false))
	}
	add("count(*)", decodeCount)
	for _, measure := range a.Measures {
		if field := fields[measure.Field]; measure.Function == source.Average {
			add(field.Aggregate(source.Sum))
			add("count("+field.SortKey()+")", decodeCount)
		} else {
			add(field.Aggregate(measure.Function))
		}
	}
	if s.InMemory != nil || slices.Contains(selected, "") {
		return errors.ErrUnsupported
	}
	text := "SELECT " + strings.Join(selected, ", ") + s.From()
	if groups != nil {
		text += " GROUP BY " + strings.Join(groups, ", ") + " ORDER BY " + strings.Join(order, ", ")
	}
	return b.Select(ctx, text, func(stored []any) error {
		for i, decode := range decoders {
			stored[i] = decode(stored[i])
		}
		row, rest := slices.Clone(stored[:len(a.By)+1]), stored[len(a.By)+1:]
		for _, measure := range a.Measures {
			if row, rest = append(row, rest[0]), rest[1:]; measure.Function == source.Average {
				count, _ := strconv.ParseInt(string(rest[0].(json.Number)), 10, 64)
				row[len(row)-1], rest = compare.Average(row[len(row)-1], count), rest[1:]
			}
		}
		return each(row)
	})
}
