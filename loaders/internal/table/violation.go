package table

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

// explain turns a constraint that the write broke into a *source.Rejected, which never names a hidden column.
func (w *rowWrite) explain(ctx context.Context, v *database.Violation) error {
	if v.Rule == database.ForeignKey {
		return w.explainForeignKey(ctx, v)
	}
	detail := w.withoutHidden(v.Detail)
	if detail != "" {
		detail = " (" + detail + ")"
	}
	if w.Action == source.Delete {
		return database.Reject("", "The database refused to delete the row"+detail+". Check the rules that it sets for this table.")
	}
	fields := w.blame(v)
	return rejectFields(fields, describe(v.Rule, fields, detail))
}

// rejectFields puts a message at the field, if there is only one.
func rejectFields(fields []string, message string) error {
	if len(fields) == 1 {
		return database.Reject(fields[0], message)
	}
	return database.Reject("", message)
}

// blame returns the fields that the database names or, failing that, the written ones that it can mean.
func (w *rowWrite) blame(v *database.Violation) []string {
	qualifier := w.table.Name + "."
	named := slices.Concat(v.Columns, w.table.UniqueIndexes[strings.TrimPrefix(v.Index, qualifier)], []string{w.bound[v.Parameter]})
	fields := w.fieldsWhere(func(name string) bool { return slices.Contains(named, name) || slices.Contains(named, qualifier+name) })
	if len(fields) > 0 {
		return fields
	}
	return w.fieldsWhere(func(name string) bool {
		_, written := w.values[name]
		if v.Rule == database.Check { // by its condition, or a name such as orders_total_check
			return written && regexp.MustCompile(`(?i)(^|[^\pL\d])`+regexp.QuoteMeta(strings.ToValidUTF8(name, ""))+`($|[^\pL\d])`).MatchString(v.Detail)
		}
		return written && len(w.values) == 1 && slices.Contains([]database.Rule{database.WrongType, database.TooLong, database.OutOfRange}, v.Rule)
	})
}

func (m *mapping) fieldsWhere(holds func(name string) bool) []string {
	return slices.DeleteFunc(slices.Clone(m.names), func(name string) bool { return !holds(name) })
}

func describe(rule database.Rule, fields []string, detail string) string {
	switch {
	case rule == database.Unique:
		return describeDuplicate(fields)
	case rule == database.NotNull && len(fields) == 1:
		return "The database requires a value. Give one."
	case rule == database.NotNull:
		return "The database requires a value that this entity type has no field for. Give its column a default."
	case rule == database.WrongType:
		return "The value is not of the type that its column takes. Give one that is."
	case rule == database.TooLong:
		return "The value is longer than its column allows. Give a shorter one."
	case rule == database.OutOfRange:
		return "The value is outside the range of its column. Give one within it."
	case rule == database.Charset:
		return "The text has a character that its column's character set lacks. Take it out, or convert the column to utf8mb4."
	case rule == database.Check:
		return "The values fail a check in the database" + detail + ". Give values that pass it."
	}
	return "The database refused the change" + detail + ". Check the rules that it sets for this table."
}

func describeDuplicate(fields []string) string {
	switch len(fields) {
	case 0:
		return "Another row already has a value that must be unique. Choose different values."
	case 1:
		return "Another row already has this value. Choose a different one."
	}
	return "Another row already has the same " + strings.Join(fields, " and ") + ". Change one of them."
}
