package toolbelt

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/job"
	"toolctl/runner/internal/revision"
)

// The columns that are no fields. A table has the first two in place of the last.
const (
	idColumn       = "_id"
	bundleColumn   = "_bundle"
	metadataColumn = "_metadata"
)

// entityRows writes entities as rows.
type entityRows struct {
	*job.Rows
	fields            []string
	hasID, hasBundles bool
	row               []any

	cells     *cellFormatter   // nil unless they are for a file that a batch can read back
	revisions *revision.Writer // nil unless they have the column _rev
}

// writeEntities writes the entities that match, up to an amount unless that is 0, and reports whether more follow.
func (c *call) writeEntities(ctx context.Context, query source.Query, checker *entities.FieldChecker, amount int, to *job.Rows) (written int, more bool, err error) {
	rows := &entityRows{Rows: to, fields: checker.Values.Names()}
	if to.Flat {
		bundles, err := c.entityType.BundleIDs(ctx)
		if err != nil {
			return 0, false, err
		}
		rows.hasBundles = !slices.Equal(bundles, []string{c.entityType.ID})
	}
	var revisionColumn []string
	if to.Cells && !c.entityType.IsConfig() {
		rows.cells = c.newCellFormatter(ctx, checker)
		if to.Revisions && c.entityType.Writable && !checker.NoKey {
			revisionColumn = []string{revision.ColumnName(checker.Values.Names())}
		}
	}
	write := func(entity *definitions.Entity) error {
		if more = amount > 0 && written == amount; more {
			return nil
		}
		written++
		return rows.write(entity)
	}
	scan := func() error {
		query.Reuse = true
		return c.entityType.Repository.Scan(ctx, query, write)
	}
	if query.Fields != nil {
		rows.fields = query.Fields
	} else if checker.Open { // only the entities themselves can tell what the columns are
		all, err := c.collect(ctx, query, func(entity *definitions.Entity) int { return len(jsonvalue.Encode(entity.Fields)) })
		if err != nil {
			return 0, false, err
		}
		rows.fields = append(rows.fields, fieldsOf(all)...)
		slices.Sort(rows.fields)
		scan = func() (err error) {
			for i := 0; i < len(all) && err == nil; i++ {
				err = write(all[i])
			}
			return err
		}
	}
	isShown := func(field string) bool { return slices.Contains(rows.fields, field) }
	showsKey := isShown(checker.Key) || checker.CompositeKey != nil && !slices.ContainsFunc(checker.CompositeKey, func(field string) bool { return !isShown(field) })
	rows.hasID = to.Flat && (!to.Compact || !showsKey && !checker.NoKey)
	columns := rows.columns()
	if err := to.WriteHeader(slices.Concat(columns, revisionColumn)); err != nil {
		return 0, false, err
	}
	if revisionColumn != nil {
		rows.revisions = revision.NewWriter(to, len(columns), rows.fields)
		defer func() { err = cmp.Or(rows.revisions.Close(), err) }()
	}
	err = scan()
	return written, more, err
}

func fieldsOf(all []*definitions.Entity) []string {
	fields := map[string]any{}
	for _, entity := range all {
		maps.Copy(fields, entity.Fields)
	}
	return slices.Sorted(maps.Keys(fields))
}

// columns leaves out a field that is named twice, or as one of the other columns.
func (r *entityRows) columns() []string {
	var before, after []string
	if r.hasID {
		before = append(before, idColumn)
	}
	if r.hasBundles {
		before = append(before, bundleColumn)
	}
	if !r.Flat {
		after = []string{metadataColumn}
	}
	var fields []string
	for _, name := range r.fields {
		if !slices.Contains(before, name) && !slices.Contains(fields, name) && !slices.Contains(after, name) {
			fields = append(fields, name)
		}
	}
	r.fields = fields
	return slices.Concat(before, fields, after)
}

func (r *entityRows) write(entity *definitions.Entity) error {
	r.row = r.row[:0]
	if r.hasID {
		r.row = append(r.row, jsonvalue.NullIfEmpty(entity.ID))
	}
	if r.hasBundles {
		r.row = append(r.row, entity.Bundle)
	}
	first := len(r.row)
	r.row = source.RowValues(r.row, r.fields, entity.Fields)
	for field, text := range entity.JSONText {
		if i := slices.Index(r.fields, field); i >= 0 && r.Writer != nil { // a printer can keep the order of its keys
			r.row[first+i] = jsonvalue.ReadKeyOrder(text).Apply(entity.Fields[field])
		}
	}
	if !r.Flat {
		r.row = append(r.row, metadata(entity))
	} else if r.cells != nil {
		if err := r.cells.format(r.row[first:], r.fields, entity, r.revisions != nil); err != nil {
			return err
		}
	}
	if r.revisions != nil {
		return r.revisions.WriteRow(r.row)
	}
	return r.WriteRow(r.row)
}
