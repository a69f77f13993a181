package store

import (
	"context"
	"errors"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

func (r *repository) Scan(ctx context.Context, query source.Query, each func(*definitions.Entity) error) error {
	return r.readUnlessBlank(ctx, func(b *database.Builder) error {
		s := r.selection(b, query)
		if query.SortField != "" {
			s.SortField = new(r.field(b, query.Bundle, query.SortField))
		}
		return s.Scan(ctx, b, query, each)
	})
}

func (r *repository) Count(ctx context.Context, query source.Query) (count int, err error) {
	err = r.readUnlessBlank(ctx, func(b *database.Builder) (err error) {
		count, err = r.selection(b, query).Count(ctx, b)
		return err
	})
	return count, err
}

func (r *repository) Aggregate(ctx context.Context, query source.Query, a source.Aggregation, each func(row []any) error) error {
	err := r.db.Read(ctx, func(conn *database.Conn) error {
		b, fields := conn.Builder(), map[string]database.Field{}
		for _, name := range a.Fields() {
			fields[name] = r.field(b, query.Bundle, name)
		}
		return r.selection(b, query).Aggregate(ctx, b, a, fields, each)
	})
	if errors.Is(err, errors.ErrUnsupported) || err == database.ErrNotCreated {
		return compare.AggregateByScan(ctx, r, query, a, each)
	}
	return err
}

func (r *repository) readUnlessBlank(ctx context.Context, read func(*database.Builder) error) error {
	err := r.db.Read(ctx, func(conn *database.Conn) error { return read(conn.Builder()) })
	if err == database.ErrNotCreated {
		return nil
	}
	return err
}

func (r *repository) selection(b *database.Builder, query source.Query) database.Selection {
	f := database.Filter{SQL: []string{"type = " + b.Bind(r.entityType.ID)}}
	if query.Bundle != "" {
		f.SQL = append(f.SQL, "bundle = "+b.Bind(query.Bundle))
	}
	for _, c := range query.Conditions() {
		name, member, inJSON := strings.Cut(c.Field, ".")
		if field := r.field(b, query.Bundle, name); inJSON {
			f.SQL = append(f.SQL, b.MemberCondition(field.Member(strings.Split(member, ".")), c))
		} else {
			f.Add(b, field, c)
		}
	}
	var label database.Operand
	if r.entityType.LabelField != "" {
		label = r.operand(b, query.Bundle, r.entityType.LabelField)
	}
	f.SQL = append(f.SQL, b.Search(query, "CAST(id AS TEXT)", label)...)
	return database.Selection{
		Columns: recordColumns, Table: b.StoreTable("entities"), Filter: f, TieBreakers: []string{"id"},
		Decode: func(row []any, _ *definitions.Entity) (*definitions.Entity, error) {
			stored, err := r.decode(row)
			return r.entity(stored), err
		},
	}
}

func (r *repository) field(b *database.Builder, bundleID, name string) database.Field {
	return database.Field{Operand: r.operand(b, bundleID, name), Name: name, As: r.declared(bundleID).AsMap().Member(name).Leaf().Type}
}

// operand is a field as it is shown: null for an entity whose bundle does not declare it, whatever is stored.
func (r *repository) operand(b *database.Builder, bundleID, name string) database.Operand {
	field := r.declared(bundleID).Get(name)
	switch {
	case field == nil:
		return b.Conn.Store().Member("'{}'", &definitions.Value{Name: name, Type: definitions.TypeAny})
	case bundleID != "" || r.entityType.Fields.Get(name) != nil:
		return b.Conn.Store().Member("fields", field)
	}
	var declaring []string
	for _, bundle := range r.entityType.Bundles {
		if bundle.Fields.Get(name) != nil {
			// An operand may stand in a statement more than once, so it cannot hold bound values.
			declaring = append(declaring, database.SingleQuote(bundle.ID))
		}
	}
	return b.Conn.Store().Member("CASE WHEN bundle IN ("+strings.Join(declaring, ", ")+") THEN fields END", field)
}
