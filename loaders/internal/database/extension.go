package database

import (
	"context"
	"fmt"
	"strconv"
)

// Extension is tables that are added to a database of a Format when they are first needed. Their version is apart from
// the Format's, in the table <name>_format, so that a release that knows nothing of them can go on sharing the database.
type Extension struct {
	Name string
	// Migrations each raise the version by one. The first makes the tables.
	Migrations []func(prefix string) []string
}

// Open brings the extension's tables up to its version. Unless create is set, it returns ErrNotCreated if there are none.
func (e Extension) Open(ctx context.Context, db *DB, create bool) error {
	var version int
	err := db.Read(ctx, func(c *Conn) (err error) {
		version, err = e.version(ctx, c)
		return err
	})
	switch {
	case err != nil && err != ErrNotCreated, version == len(e.Migrations):
		return err
	case version == 0 && !create:
		return ErrNotCreated
	}
	return db.CreateAndWrite(ctx, func(c *Conn) error { return e.migrate(ctx, c) })
}

func (e Extension) migrate(ctx context.Context, c *Conn) error {
	_, lock, _ := c.Store().CreateStatements(0)
	if err := c.Exec(ctx, lock); err != nil {
		return err
	}
	version, err := e.version(ctx, c) // another process may have had the lock first
	if err != nil {
		return err
	}
	var statements []string
	if version == 0 {
		statements = []string{"CREATE TABLE " + e.table(c) + " (version INTEGER NOT NULL)", "INSERT INTO " + e.table(c) + " VALUES (0)"}
	}
	for _, migration := range e.Migrations[version:] {
		statements = append(statements, migration(c.Store().TablePrefix())...)
	}
	return c.execAll(ctx, append(statements, fmt.Sprint("UPDATE ", e.table(c), " SET version = ", len(e.Migrations))))
}

func (e Extension) table(c *Conn) string { return c.Store().TablePrefix() + e.Name + "_format" }

// version is 0 if there are no tables yet.
func (e Extension) version(ctx context.Context, c *Conn) (int, error) {
	if exists, err := c.Store().HasTable(ctx, c, e.table(c)); !exists {
		return 0, err
	}
	rows, err := c.QueryTexts(ctx, "SELECT max(version) FROM "+e.table(c))
	if err != nil {
		return 0, err
	}
	version, _ := strconv.Atoi(rows[0][0])
	if version > len(e.Migrations) {
		return 0, Unavailable("Cannot use the %s in %s: it has format %d, and this toolctl knows only format %d. Upgrade toolctl.",
			e.Name, c.pool.dialect.Title(), version, len(e.Migrations))
	}
	return version, nil
}
