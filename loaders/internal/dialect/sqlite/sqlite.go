// Package sqlite is the dialect of SQLite.
package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/internal/database"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

type dialect struct {
	config database.Config
	path   string
	opened fs.FileInfo
}

// New takes sqlite:<path>, or a path alone.
func New(config database.Config) (database.Dialect, error) {
	if config.Timezone != "" && !strings.EqualFold(config.Timezone, "UTC") {
		return nil, database.Unavailable("Cannot use %s: the time zone of SQLite is always UTC. Take `timezone` out of the source.", config.Title)
	}
	path := config.Location
	if definitions.KindOf(path) == definitions.SQLite {
		path = strings.TrimPrefix(path[min(len("sqlite:"), len(path)):], "//")
	}
	if path == "" {
		return nil, database.Unavailable("Cannot use %s: its path is empty. Name a file in %s.", config.Title, config.Setting)
	}
	suspect := isNoPath(path)
	if !filepath.IsAbs(path) {
		path = filepath.Join(config.Root, path)
	}
	if _, err := os.Stat(path); err != nil && suspect { // the message must not show it, as it may hold a password
		return nil, database.Unavailable("Cannot use %s: its location is neither a file's path nor a URL. Set %s to a path such as data/app.db "+
			"or a URL such as postgres://user@host:5432/database. Write a variable as ${NAME}, and ~ as ${HOME}.", config.Title, config.Setting)
	}
	path, err := filepath.Abs(path)
	return &dialect{config: config, path: path}, err
}

// isNoPath spots a connection string, a host and port, and what a shell should have expanded.
func isNoPath(location string) bool {
	location = filepath.ToSlash(location[len(filepath.VolumeName(location)):])
	first, _, _ := strings.Cut(location, "/")
	return strings.ContainsAny(first, ":=@") || strings.HasPrefix(first, "~") || strings.Contains(location, "$")
}

// Traits takes the write lock at BEGIN: a transaction that has read first cannot wait for it.
func (*dialect) Traits() database.Traits {
	return database.Traits{Kind: definitions.SQLite, Embedded: true, Returning: true, Begin: "BEGIN IMMEDIATE", Commit: "COMMIT"}
}

func (d *dialect) Title() string { return d.config.Title + " (" + d.path + ")" }

// Address starts from the project's root for a file within it, so that the folder can move.
func (d *dialect) Address() string {
	path, _ := filepath.EvalSymlinks(d.path)
	root, _ := filepath.EvalSymlinks(d.config.Root)
	if relative, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(relative) {
		path = relative
	}
	return filepath.ToSlash(cmp.Or(path, d.path))
}

func (d *dialect) Open(create bool) (*sql.DB, error) {
	var err error
	d.opened, err = os.Stat(d.path)
	missing := errors.Is(err, fs.ErrNotExist)
	switch {
	case missing && create:
		if err := d.create(); err != nil {
			return nil, err
		}
	case missing && d.config.Format != nil:
		return nil, database.ErrNotCreated
	case missing:
		return nil, database.Unavailable("Cannot use %s: the file does not exist. Put it there, or correct %s.", d.Title(), d.config.Setting)
	case err != nil:
		return nil, database.Unavailable("Cannot use %s: %v. Check the path in %s.", d.Title(), errors.Unwrap(err), d.config.Setting)
	case d.opened.IsDir():
		return nil, database.Unavailable("Cannot use %s: it is a folder. Name a file in %s.", d.Title(), d.config.Setting)
	}
	options := url.Values{"mode": {"rw"}, "_pragma": {"foreign_keys(1)", "synchronous(FULL)"}}
	return sql.OpenDB(connector{driver: newDriver(), uri: d.uri(options)}), nil
}

// Ping takes the driver's handle, as the driver itself interrupts a query only up to its first row.
func (*dialect) Ping(_ context.Context, conn *database.Conn) (cancel func(context.Context), err error) {
	err = conn.SQL.Raw(func(inner any) error {
		handle := handleOf(inner)
		cancel = func(context.Context) { codes.Xsqlite3_interrupt(nil, handle) }
		return nil
	})
	return cancel, err
}

func (*dialect) KeptWrites(context.Context, *database.Conn) (bool, error) { return false, nil }

// create makes an empty file for its owner alone, and SQLite gives its working files the same mode. It never opens one
// that exists: closing a descriptor of our own would drop this process's locks on it.
func (d *dialect) create() error {
	if err := os.MkdirAll(filepath.Dir(d.path), 0o700); err != nil {
		return database.Unavailable("Cannot make the folder of %s: %v. Make room for it in a writable folder, or change %s.",
			d.Title(), errors.Unwrap(err), d.config.Setting)
	}
	file, err := os.OpenFile(d.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err == nil || errors.Is(err, fs.ErrExist) {
		d.opened, err = os.Stat(d.path)
	}
	if err != nil {
		return database.Unavailable("Cannot make %s: %v. Check that its folder is not read-only, and that the disk is not full.", d.Title(), errors.Unwrap(err))
	}
	return nil
}

func (d *dialect) uri(options url.Values) string {
	path := "/" + strings.TrimPrefix(filepath.ToSlash(d.path), "/")
	return (&url.URL{Scheme: "file", Path: path, RawQuery: options.Encode()}).String()
}

type connector struct {
	driver *sqlite.Driver
	uri    string
}

func (c connector) Connect(context.Context) (driver.Conn, error) { return c.driver.Open(c.uri) }
func (c connector) Driver() driver.Driver                        { return c.driver }

func (d *dialect) Moved() bool {
	now, err := os.Stat(d.path)
	return err != nil || !os.SameFile(now, d.opened)
}

func (*dialect) Quote(name string) string { return database.DoubleQuote(name) }
func (*dialect) Placeholder(int) string   { return "?" }

func (*dialect) TextEquals(b *database.Builder, text, value string) string {
	return text + " = " + b.Bind(value)
}

func (*dialect) Contains(b *database.Builder, text, part string, atStart bool) string {
	return database.FoundAt("instr(toolctl_fold("+text+"), "+b.Bind(compare.Fold(part))+")", atStart)
}

func (*dialect) Bytewise(text string) string { return text + " COLLATE BINARY" }

func (*dialect) Concat(texts ...string) string { return "(" + strings.Join(texts, " || ") + ")" }

func (*dialect) HasPrefix(b *database.Builder, text, prefix string) string {
	return "instr(" + text + ", " + b.Bind(prefix) + ") = 1"
}
