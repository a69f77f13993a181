package mysql

import (
	"context"
	"errors"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/exact"
	"toolctl/loaders/internal/schema"
	"toolctl/loaders/source"
)

// The catalog hides the foreign keys of a table on which the account has no privilege. So for an account whose rights are
// given table by table, a write may cascade where nothing shows it.

// checkUnseenCascades adds a gap if a delete, or an update of these columns, may do so and no counter would tell.
func (r *reach) checkUnseenCascades(ctx context.Context, t *exact.Table, action source.Action, sets []string) error {
	if action == source.Create || action == source.Update && !database.MayBeReferredTo(t.Table, sets) {
		return nil
	}
	question := unseenCascade{t, action}
	if _, known := r.unseen[question]; !known {
		may, err := r.mayCascadeUnseen(ctx, t, action)
		if r.unseen[question] = may; err != nil {
			return err
		}
	}
	if !r.unseen[question] {
		return nil
	}
	counted, err := r.isCountingCascades(ctx)
	if r.mayVary = true; !counted && err == nil { // so that the counters must agree exactly
		r.journal.AddGap(source.Gap{Reason: "a write to '" + t.Listed + "' may cascade to tables that this database account cannot see, as it has no SELECT on the whole database"})
	}
	return err
}

type unseenCascade struct {
	table  *exact.Table
	action source.Action
}

func (c *capture) mayCascadeUnseen(ctx context.Context, t *exact.Table, action source.Action) (bool, error) {
	// Only an account that may read the whole database is told that a table is missing.
	_, err := c.conn.Query(ctx, "SELECT 1 FROM "+database.QuoteTable(c.dialect, schema.TableName{Schema: t.Schema, Name: "toolctl has no such table"}))
	if isDenied := errors.As(err, new(*source.Denied)); c.conn.Lost || ctx.Err() != nil {
		return false, err
	} else if !isDenied || !isMariaDB(t.Table) {
		return isDenied, nil
	}
	// MariaDB opens each table that a statement may cascade to. The first one also opens those of its own statistics.
	text := "EXPLAIN DELETE FROM " + t.From + " WHERE " + database.Never
	if name := c.dialect.Quote(t.Columns[0].Name); action == source.Update {
		text = "EXPLAIN UPDATE " + t.From + " SET " + name + " = " + name + " WHERE " + database.Never
	}
	var counted counters
	for range 2 {
		counted, err = c.count(ctx, func() error {
			_, err := c.conn.Query(ctx, text)
			return err
		})
		if err != nil && !c.conn.Lost && ctx.Err() == nil { // it has rights to some columns only
			return true, nil
		} else if err != nil {
			return false, err
		}
	}
	seen := map[cascadeStep]bool{}
	err = c.walkKeys(ctx, t.Table, action == source.Delete, seen)
	tables := map[schema.TableName]bool{}
	for step := range seen {
		tables[step.table] = true
	}
	return counted.tablesOpened > int64(1+len(tables)), err
}

type cascadeStep struct {
	table    schema.TableName
	isDelete bool
}

// walkKeys notes each table that the catalog shows a write to go on to.
func (c *capture) walkKeys(ctx context.Context, table *schema.Table, isDelete bool, seen map[cascadeStep]bool) error {
	referrers, err := c.conn.Referrers(ctx, table)
	for _, key := range referrers {
		step := cascadeStep{key.Table, isDelete && key.Deletes}
		if err != nil || seen[step] || !key.Carries(isDelete, key.TargetColumns) {
			continue
		}
		seen[step] = true
		var child *schema.Table
		if child, err = c.tables.Describe(ctx, key.Table.Qualified()); child != nil {
			err = c.walkKeys(ctx, child, step.isDelete, seen)
		}
	}
	return err
}

// isCountingCascades is true since MySQL 9.6, which makes them itself. InnoDB's own pass no counter.
func (c *capture) isCountingCascades(ctx context.Context) (bool, error) {
	if c.countsCascades == nil {
		rows, err := c.conn.QueryTexts(ctx, "SHOW VARIABLES LIKE 'innodb_native_foreign_keys'")
		if err != nil {
			return false, err
		}
		c.countsCascades = new(len(rows) > 0 && rows[0][1] == "OFF")
	}
	return *c.countsCascades, nil
}
