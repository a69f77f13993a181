package table

import (
	"slices"
	"strings"

	"toolctl/loaders/internal/compare"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

// explain turns a constraint that a write broke into a *source.Rejected, which never names a hidden column.
func (m *mapping) explain(v *database.Violation, action source.Action) error {
	qualifier := m.table.Name + "."
	named := slices.Concat(v.Columns, m.table.UniqueIndexes[strings.TrimPrefix(v.Index, qualifier)])
	fields := slices.DeleteFunc(m.fields.Values.Names(), func(name string) bool {
		return !slices.Contains(named, name) && !slices.Contains(named, qualifier+name)
	})
	detail := ""
	mentioned := func(name string) bool { return strings.Contains(compare.Fold(v.Detail), compare.Fold(name)) }
	if v.Detail != "" && !slices.ContainsFunc(m.entityType.Hidden, mentioned) {
		detail = " (" + v.Detail + ")"
	}
	field := ""
	if len(fields) == 1 && action != source.Delete {
		field = fields[0]
	}
	return database.Reject(field, describe(v.Rule, fields, detail, action == source.Delete))
}

func describe(rule database.Rule, fields []string, detail string, deleting bool) string {
	switch {
	case rule == database.ForeignKey && deleting:
		return "Other rows still refer to this one. Delete or change those first."
	case rule == database.ForeignKey:
		return "The change would leave a reference to a row that does not exist. Refer to an existing row, or create it first."
	case deleting:
		return "The database refused to delete the row" + detail + ". Check the rules that it sets for this table."
	case rule == database.Unique && len(fields) == 1:
		return "Another row already has this value. Choose a different one."
	case rule == database.Unique && len(fields) > 1:
		return "Another row already has the same " + strings.Join(fields, " and ") + ". Change one of them."
	case rule == database.Unique:
		return "Another row already has a value that must be unique. Choose different values."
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
	case rule == database.Check:
		return "The values fail a check in the database" + detail + ". Give values that pass it."
	}
	return "The database refused the change" + detail + ". Check the rules that it sets for this table."
}
