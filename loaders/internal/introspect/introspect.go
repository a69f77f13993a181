// Package introspect drafts entity types for the tables of a database.
package introspect

import (
	"context"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/schema"
	"toolctl/loaders/internal/store"
	"toolctl/loaders/source"
)

// Run drafts a type for each table that has none. It goes on past a table that cannot be read.
func Run(ctx context.Context, db *database.DB, request source.Introspection) (types []*definitions.EntityType, skipped []source.SkippedTable, err error) {
	var names []schema.TableName
	var typeOf map[string]string
	err = db.Read(ctx, func(conn *database.Conn) (err error) {
		if names, err = Tables(ctx, conn); err != nil {
			return err
		}
		typeOf = existingTypes(ctx, conn, names, request)
		if len(request.Tables) > 0 {
			names, err = choose(ctx, conn, names, request.Tables)
		}
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	var drafted []schema.TableName
	for _, name := range names {
		if id := typeOf[name.Qualified()]; id != "" {
			skipped = append(skipped, source.SkippedTable{Table: name.Qualified(), Reason: "It has the type " + id + "."})
			continue
		}
		// Each has a read of its own, since one failure would spoil the rest of a transaction.
		var t *definitions.EntityType
		tableErr := db.Read(ctx, func(conn *database.Conn) (err error) {
			t, err = readType(ctx, conn, name, request)
			return err
		})
		if tableErr == nil && t == nil {
			continue
		} else if tableErr == nil {
			types, drafted = append(types, t), append(drafted, name)
		} else if err := db.Check(ctx); err != nil {
			return nil, nil, err
		} else {
			skipped = append(skipped, source.SkippedTable{Table: name.Qualified(), Reason: tableErr.Error()})
		}
	}
	for i, id := range typeIDs(drafted, request) {
		types[i].ID = id
	}
	return types, skipped, nil
}

// Tables lists the tables and views, less toolctl's own.
func Tables(ctx context.Context, conn *database.Conn) ([]schema.TableName, error) {
	names, err := conn.Catalog().TableNames(ctx, conn)
	var unprefixed []string
	if dialect, ok := conn.Catalog().(database.StoreDialect); ok && err == nil && dialect.TablePrefix() == "" {
		if version, _ := dialect.FormatVersion(ctx, conn); version > 0 {
			unprefixed = store.Tables()
		}
	}
	return slices.DeleteFunc(names, func(name schema.TableName) bool {
		return strings.HasPrefix(name.Name, "toolctl_") || slices.Contains(unprefixed, name.Name)
	}), err
}

// existingTypes returns the type of each table that has one, by the table's name as it is listed.
func existingTypes(ctx context.Context, conn *database.Conn, listed []schema.TableName, request source.Introspection) map[string]string {
	typeOf := map[string]string{}
	for _, t := range slices.Backward(request.Existing) {
		if t.Source != request.Source {
			continue
		}
		if name, err := resolve(ctx, conn, listed, t.Table); err == nil {
			typeOf[name.Qualified()] = t.ID
		}
	}
	return typeOf
}

func choose(ctx context.Context, conn *database.Conn, listed []schema.TableName, wanted []string) (chosen []schema.TableName, err error) {
	for _, given := range wanted {
		name, err := resolve(ctx, conn, listed, given)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(chosen, name) {
			chosen = append(chosen, name)
		}
	}
	return chosen, nil
}

// resolve returns a table's name as it is listed, given in any way that a type's file may write it.
func resolve(ctx context.Context, conn *database.Conn, listed []schema.TableName, given string) (schema.TableName, error) {
	if i := slices.IndexFunc(listed, func(name schema.TableName) bool { return name.Qualified() == given }); i >= 0 {
		return listed[i], nil
	}
	table, err := conn.Table(ctx, given)
	if err != nil {
		return schema.TableName{}, err
	}
	if bare := (schema.TableName{Name: table.Name}); slices.Contains(listed, bare) {
		if found, _ := conn.Table(ctx, table.Name); found != nil && found.TableName == table.TableName {
			return bare, nil
		}
	}
	return table.TableName, nil
}

// readType also has the database confirm that its user may select the columns. It returns nil for a partition that was not asked
// for by name: there may be thousands, and its parent's type has their rows.
func readType(ctx context.Context, conn *database.Conn, name schema.TableName, request source.Introspection) (*definitions.EntityType, error) {
	table, err := conn.Table(ctx, name.Qualified())
	if err != nil || table.Partition && len(request.Tables) == 0 {
		return nil, err
	}
	t, shown := draft(table, request.Writable)
	t.Source, t.Table = request.Source, name.Qualified()
	b, selected := conn.Builder(), []string{"1"}
	for _, column := range shown {
		selected = append(selected, b.Quote(column.Name))
	}
	_, err = b.Query(ctx, "SELECT "+strings.Join(selected, ", ")+" FROM "+database.QuoteTable(b, table.TableName)+" WHERE "+database.Never)
	return t, err
}
