package database

import "context"

// Format describes a database that toolctl makes for itself. Only a StoreDialect accepts one.
type Format struct {
	Version    int
	Statements func(prefix string) []string // the prefix starts each name, as in StoreTable
}

// Store returns the dialect of a database that has a Format.
func (c *Conn) Store() StoreDialect { return c.pool.dialect.(StoreDialect) }

// StoreTable returns the name of one of a Format's tables.
func (b *Builder) StoreTable(name string) string { return b.Conn.Store().TablePrefix() + name }

// CreateAndWrite is Write, but first makes the database and its tables if they do not exist.
func (db *DB) CreateAndWrite(ctx context.Context, write func(*Conn) error) error {
	if err := db.Write(ctx, write); err != ErrNotCreated {
		return err
	}
	c, err := db.checkOut(ctx, true)
	if err != nil {
		return err
	}
	err = db.config.Format.create(ctx, c)
	c.release()
	if err != nil {
		return err
	}
	return db.Write(ctx, write)
}

func (f *Format) create(ctx context.Context, c *Conn) error {
	prepare, lock, record := c.Store().CreateStatements(f.Version)
	if err := f.check(ctx, c); err != ErrNotCreated {
		return err
	}
	if err := c.Exec(ctx, prepare); err != nil {
		return err
	}
	if err := c.begin(ctx, true); err != nil {
		return err
	}
	return c.end(ctx, f.createTables(ctx, c, lock, record))
}

func (f *Format) createTables(ctx context.Context, c *Conn, lock, record string) error {
	if err := c.Exec(ctx, lock); err != nil {
		return err
	}
	if err := f.check(ctx, c); err != ErrNotCreated { // another process had the lock first
		return err
	}
	return c.execAll(ctx, append(f.Statements(c.Store().TablePrefix()), record))
}

// check returns ErrNotCreated for a blank database.
func (f *Format) check(ctx context.Context, c *Conn) error {
	switch version, err := c.Store().FormatVersion(ctx, c); {
	case err != nil:
		return err
	case version == 0:
		return ErrNotCreated
	case version > f.Version:
		return Unavailable("Cannot use %s: it has format %d, and this toolctl knows only format %d. Upgrade toolctl.",
			c.pool.dialect.Title(), version, f.Version)
	}
	return nil
}
