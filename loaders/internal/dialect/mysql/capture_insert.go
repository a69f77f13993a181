package mysql

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"toolctl/definitions/sqltext"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/exact"
	"toolctl/loaders/source"
)

// An INSERT returns no keys. So a condition is found that its rows must meet, and the rows that meet it are read before and
// after. Both reads see the same snapshot but for the transaction's own writes, and the statement's count checks the result.

// readRegion chooses that condition, and notes the rows that meet it already.
func (s *statementCapture) readRegion(ctx context.Context) (reason string, err error) {
	t := s.table
	given := s.inOwnCase(s.write.Columns)
	if s.write.Columns == nil {
		for _, column := range t.Table.Columns {
			given = append(given, column.Name)
		}
	}
	numbered, err := s.numberedRegion(ctx, given)
	if err != nil {
		return "", err
	} else if s.write.Upserts {
		return s.readUpserted(ctx, given, numbered)
	}
	keyed := s.givenRegion(ctx, given, t.Info.Key)
	switch isKeyGiven := slices.Contains(given, t.Key[0].Name); {
	case numbered != nil && !isKeyGiven:
		s.region = numbered
		return "", nil
	case keyed != nil && s.write.Rows != nil:
		s.region = anyOf(keyed, numbered)
	default:
		rows, err := s.conn.QueryTexts(ctx, "SELECT COALESCE(data_length, 0) FROM information_schema.tables"+whereTable, t.Schema, t.Name)
		if err != nil {
			return "", err
		}
		size, _ := strconv.ParseInt(rows[0][0], 10, 64)
		if reason := s.conn.ScanGap(t.Listed, size); reason != "" {
			return reason, nil
		}
		s.region = func(*database.Builder) string { return database.Always }
	}
	b := s.conn.Builder()
	return "", t.ScanKeys(ctx, b, " FROM "+t.From+" WHERE "+s.region(b), func(key []string) { s.seen[t.Info.RowHash(source.JoinKey(key))] = true })
}

// readUpserted locks the rows that share a unique value with any that the statement gives.
func (s *statementCapture) readUpserted(ctx context.Context, given []string, numbered condition) (reason string, err error) {
	var duplicates []condition
	for _, name := range slices.Sorted(maps.Keys(s.table.UniqueIndexes)) {
		columns := slices.DeleteFunc(slices.Clone(s.table.UniqueIndexes[name]), func(column string) bool { return !slices.Contains(given, column) })
		if region := s.givenRegion(ctx, given, columns); region != nil {
			duplicates = append(duplicates, region)
		}
	}
	if duplicates == nil && numbered == nil {
		return "its statement does not show which rows of '" + s.table.Listed + "' it may update", nil
	}
	if s.region = anyOf(append(duplicates, numbered)...); duplicates == nil {
		return "", nil
	}
	b := s.conn.Builder()
	return "", s.keepAll(ctx, b, "SELECT "+s.table.List+" FROM "+s.table.From+" WHERE "+anyOf(duplicates...)(b)+s.conn.Traits().RowLock, func(exact.Row) {})
}

type condition = func(*database.Builder) string

// anyOf passes over a nil.
func anyOf(conditions ...condition) condition {
	return func(b *database.Builder) string {
		var parts []string
		for _, condition := range conditions {
			if condition != nil {
				parts = append(parts, condition(b))
			}
		}
		return strings.Join(parts, " OR ")
	}
}

// numberedRegion holds the rows that AUTO_INCREMENT is about to number, or is nil if the key does not start with such a column.
func (s *statementCapture) numberedRegion(ctx context.Context, given []string) (condition, error) {
	first := s.table.Key[0]
	if !first.AutoIncrement {
		return nil, nil
	}
	name := s.dialect.Quote(first.Name)
	rows, err := s.conn.QueryTexts(ctx, "SELECT COALESCE(MAX("+name+"), 0) FROM "+s.table.From)
	if err != nil {
		return nil, err
	}
	region := name + " > " + rows[0][0]
	if s.write.Rows != nil && !s.write.Upserts && !slices.Contains(given, first.Name) { // under READ COMMITTED, others' rows show too
		region += fmt.Sprintf(" AND %s >= LAST_INSERT_ID() AND %[1]s < LAST_INSERT_ID() + %d * @@auto_increment_increment", name, len(s.write.Rows))
	}
	return func(*database.Builder) string { return region }, nil
}

// givenRegion holds the rows in which some columns have what the statement gives them, or is nil if that cannot be told ahead.
func (s *statementCapture) givenRegion(ctx context.Context, given, columns []string) condition {
	var places []int
	var quoted, aliases, chosen []string
	for _, column := range columns {
		place := slices.Index(given, column)
		places, quoted, chosen = append(places, place), append(quoted, s.dialect.Quote(column)), append(chosen, fmt.Sprint("c", place))
	}
	for i := range given {
		aliases = append(aliases, fmt.Sprint("c", i))
	}
	isUnknown := func(row []sqltext.Span) bool {
		return len(row) != len(given) || slices.ContainsFunc(places, func(place int) bool { return !sqltext.IsConstant(row[place].Of(s.text), sqltext.MySQL) })
	}
	if len(places) == 0 || slices.Contains(places, -1) || slices.ContainsFunc(s.write.Rows, isUnknown) {
		return nil
	}
	return func(b *database.Builder) string {
		if s.write.Rows == nil {
			return "(" + strings.Join(quoted, ", ") + ") IN (WITH given (" + strings.Join(aliases, ", ") + ") AS (" + s.part(ctx, b, s.write.Query) + ") SELECT " +
				strings.Join(chosen, ", ") + " FROM given)"
		}
		rows := make([]string, len(s.write.Rows))
		for i, row := range s.write.Rows {
			values := make([]string, len(places))
			for j, place := range places {
				if values[j] = s.part(ctx, b, row[place]); strings.EqualFold(strings.TrimSpace(values[j]), "DEFAULT") {
					values[j] = "NULL"
				}
			}
			rows[i] = "(" + strings.Join(values, ", ") + ")"
		}
		return "(" + strings.Join(quoted, ", ") + ") IN (" + strings.Join(rows, ", ") + ")"
	}
}
