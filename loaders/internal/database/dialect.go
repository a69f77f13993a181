package database

import (
	"context"
	"database/sql"
	"strconv"

	"toolctl/definitions"
	"toolctl/loaders/internal/schema"
	"toolctl/loaders/source"
)

// Dialect is what differs between kinds of database. Each value stands for one database.
type Dialect interface {
	Connector
	Syntax
	Catalog
	Executor
	Previewer
	Recorder
}

// Traits are the differences that are plain data.
type Traits struct {
	Kind     definitions.Kind
	Embedded bool // it runs in this process, and takes one writer at a time
	// HidesTriggers says that a user who can only write rows cannot see whether a table has any. Its Capture then cannot
	// find the rows behind a view either.
	HidesTriggers bool
	Returning     bool // an INSERT can return its rows
	Prepares      bool // its driver prepares each statement that has values, so that keeping it saves a round trip

	Begin, Commit string
	Isolation     string // ends Begin for toolctl's own writes, which must read a locked row afresh
	// Setup follows Begin. Where there is one, reads take a transaction too: a pooler may give each transaction
	// another connection, so that is the only scope that a setting can have.
	Setup string
	// Reset undoes what a tool's statement may have set on the connection. It goes with the end of the transaction,
	// for the same reason. Where there is none, the connection is closed.
	Reset string
	// Restore sets again what a plain statement may have changed through a function. With it, or where that cannot
	// happen, a connection that has no Reset is kept after such a statement.
	Restore string

	RowLock   string // ends a SELECT whose rows must not change until the transaction ends
	FreshRead string // ends a SELECT that must see rows committed since the transaction began, if a clause is needed
	Override  string // stands before the VALUES of an INSERT that gives an identity column its value
	Only      string // stands before the name of a table, to leave out those that inherit from it
	Default   string // stands in a row of VALUES for a column that is left out; SQLite has no such word
	NullsLast bool   // by default, null sorts above every value
}

// Connector connects to the database and words its errors.
type Connector interface {
	Traits() Traits
	// Title names the database in messages, without any password.
	Title() string
	// Address tells the database from others, whatever the account or the options.
	Address() string
	// Open waits for nothing. Unless create is set, it makes no database that is missing.
	Open(create bool) (*sql.DB, error)
	// Moved reports whether open connections no longer lead to what the location names.
	Moved() bool
	// Ping checks that a connection is alive, sets its TimeZone and SessionID, and returns the function that cancels its running statement.
	Ping(ctx context.Context, c *Conn) (cancel func(context.Context), err error)
	// Explain turns a driver's error into one of this package's or of package source.
	Explain(err error) error
	// Message returns what the database says of a statement that it refused, or "" for a fault of another kind.
	Message(err error) string
	// KeptWrites reports whether the rollback just made, or the loss of the connection, has left writes behind.
	// An error means that it cannot tell.
	KeptWrites(ctx context.Context, c *Conn) (bool, error)
}

// Syntax writes the parts of a statement.
type Syntax interface {
	Quote(name string) string
	// Placeholder stands for a statement's nth value, counting from 1.
	Placeholder(n int) string
	// TextEquals, HasPrefix and Contains are conditions on a text expression. Only Contains ignores case.
	TextEquals(b *Builder, text, value string) string
	HasPrefix(b *Builder, text, prefix string) string
	Contains(b *Builder, text, part string, atStart bool) string
	// Bytewise takes a text expression out of the reach of collations.
	Bytewise(text string) string
	// Concat joins text expressions, and is null if any is.
	Concat(texts ...string) string
}

// Catalog works with tables that toolctl did not make.
type Catalog interface {
	// TableNames lists the tables and views. A name has its schema only if it is not found without.
	TableNames(ctx context.Context, c *Conn) ([]schema.TableName, error)
	// Table returns nil if there is no table or view of that name.
	Table(ctx context.Context, c *Conn, name string) (*schema.Table, error)
	// TableVersion is a cheaper way to get the Version that Table would now return.
	TableVersion(ctx context.Context, c *Conn, table *schema.Table) (string, error)
	// Codec holds for as long as the table and the connection's TimeZone do.
	Codec(c *Conn, table *schema.Table, column *schema.Column) Codec
	// Select runs a statement that returns columns as Codec.Selected gives them. It is like Conn.Scan.
	Select(ctx context.Context, c *Conn, text string, values []any, each func(row []any)) error
	// Insert runs an INSERT and returns the values of the new row's key. Where the database does not say, they are
	// those given, which may be null. It may change that slice.
	Insert(ctx context.Context, b *Builder, text string, table *schema.Table, key []*schema.Column, given []any) ([]any, error)
	// IsPlainTable reports whether a table has nothing, such as a trigger, by which a write does other than it says.
	IsPlainTable(ctx context.Context, c *Conn, table *schema.Table) (bool, error)
	// InsertAll runs an INSERT of count rows, and passes each on as Select would give these columns. Where the database
	// cannot, it returns instead the numbers that it gave the rows, if it gave any.
	InsertAll(ctx context.Context, b *Builder, text, columns string, count int, each func(row []any) error) (numbers []any, err error)
}

// Executor runs the statements of tools.
type Executor interface {
	// Execute may return ErrNeedsAutocommit, provided that a rollback undoes all it has done.
	Execute(ctx context.Context, c *Conn, statement source.Statement, result *Result) error
	// ReadOnly calls execute such that it cannot write, whether or not the connection is in a transaction.
	ReadOnly(ctx context.Context, c *Conn, statement source.Statement, execute func() error) error
	// Parse has the database check a statement, and runs nothing. Its parameters have types, and are null.
	Parse(ctx context.Context, c *Conn, statement source.Statement) error
}

// Repeater is an Executor that can run a plain query that it has run before in one round trip.
type Repeater interface {
	// Canceller is Ping without the check.
	Canceller(c *Conn) (cancel func(context.Context))
	// Repeat does all that a read of Execute within ReadOnly does, its transaction and its reset too. If it has not run,
	// as on a connection that has died, the result is untouched.
	Repeat(ctx context.Context, c *Conn, statement source.Statement, result *Result) (ran bool, err error)
}

// Previewer is what it takes to try a transaction and to take it back.
type Previewer interface {
	// CheckDeferred makes the checks that would wait for the commit.
	CheckDeferred(ctx context.Context, c *Conn) error
	// TablesWithoutTransactions lists those where a write would leave something that a rollback keeps.
	TablesWithoutTransactions(ctx context.Context, c *Conn) ([]string, error)
}

// Recorder is what it takes to record a transaction's rows, and to tell whether they can be put back.
type Recorder interface {
	// NewCapture asks the database nothing.
	NewCapture(c *Conn) Capture
	// Identity tells the database from another at the same address. An embedded one needs no connection.
	Identity(ctx context.Context, c *Conn) (string, error)
	Caveats(ctx context.Context, c *Conn, table *schema.Table) (schema.Caveats, error)
	// Referrers returns the foreign keys that refer to the table.
	Referrers(ctx context.Context, c *Conn, table *schema.Table) ([]*schema.Referrer, error)
	// Defaults returns by column, as SQL, those that are not in schema.Column.Default.
	Defaults(ctx context.Context, c *Conn, table *schema.Table) (map[string]string, error)
}

// ArraySyntax is a Syntax that can bind a set of rows as one array for each column.
type ArraySyntax interface {
	// SelectRows is a query that gives so many rows. Its columns have the types of those given, and are named by ArrayColumn.
	SelectRows(b *Builder, columns []*schema.Column, rows int, values Values) (string, error)
	// IsAnyOf is the condition that a column holds the one value of any of so many rows.
	IsAnyOf(b *Builder, table *schema.Table, column *schema.Column, rows int, values Values) (string, error)
}

// ArrayColumn returns a name that no table's own column is likely to have.
func ArrayColumn(number int) string { return "toolctl_value_" + strconv.Itoa(number) }

// Values returns what Codec.Encode or Codec.EncodeExact does, for one column of one row of a set.
type Values func(b *Builder, row, column int) (string, error)

// StoreDialect is what a Dialect adds if its database can hold a Format.
type StoreDialect interface {
	// TablePrefix starts the names of toolctl's own tables and indexes.
	TablePrefix() string
	// Member is a field of the JSON object that an expression yields as text.
	Member(object string, field *definitions.Value) Operand
	// HasTable takes a name that has the prefix.
	HasTable(ctx context.Context, c *Conn, name string) (bool, error)
	// FormatVersion is 0 for a database that is still blank, and an error for another program's.
	FormatVersion(ctx context.Context, c *Conn) (int, error)
	// EraseDeleted takes what has been deleted out of the database's files, where that is in a client's power.
	EraseDeleted(ctx context.Context, c *Conn) error
	// CreateStatements returns one statement that readies a blank database, to run before the transaction; one
	// that keeps other processes from creating the tables meanwhile; and one that records the version.
	CreateStatements(version int) (prepare, lock, record string)
}

// Codec carries one column's values between JSON and the database.
type Codec interface {
	Operand
	// Selected is the expression whose result Decode takes.
	Selected() string
	// Decode returns a JSON value. What does not fit the column's type comes back as it is.
	Decode(stored any) any
	// Normalize returns a date-time in the form in which the column would read it, and any other value as it is. One
	// that the session's zone makes ambiguous is a violation. Encode and the conditions take only that form.
	Normalize(ctx context.Context, c *Conn, value any) (any, error)
	// IsNative reports whether the text of a cell is a value for jsonvalue.Native. It is not asked of JSON.
	IsNative(text string) bool
	// Encode returns the expression that stores a JSON value or a jsonvalue.Native, or a *source.Rejected.
	Encode(ctx context.Context, b *Builder, value any) (string, error)
	// Exact is the expression whose result loses nothing of the stored value. It is often that of Selected.
	Exact() string
	// DecodeExact takes out of that result whatever depends on the session.
	DecodeExact(stored any) any
	// EncodeExact returns the expression that stores again what DecodeExact gave.
	EncodeExact(b *Builder, exact any) string
	// MatchID is the condition that Text is exactly id. It uses an index where it can.
	MatchID(b *Builder, id string) string
	// Among is a short condition that holds at least where MatchID or Equals does for any of these texts. It is empty, and binds
	// nothing, where the column has none.
	Among(b *Builder, texts []string) string
}

// Operand is something that a query can filter and sort by. Its methods return SQL.
type Operand interface {
	// Equals is the condition that it equals a JSON value, or is a list that holds it. A column's text goes by its
	// collation, here and in the order.
	Equals(b *Builder, value any) string
	// Compare is the condition that it sorts below or above a value that is not null.
	Compare(b *Builder, operator source.Operator, value any) string
	// Contains is the condition of compare.HasText.
	Contains(b *Builder, part string, atStart bool) string
	// Aggregate is a sum, a minimum, a maximum or the GroupValue, and what reads that. It is empty where only toolctl can.
	Aggregate(function source.Function) (string, Decoder)
	// Member is one within it, where it holds JSON.
	Member(path []string) JSONMember
	// Text is its value as jsonvalue.AsText formats it, or null.
	Text() string
	// SortKey orders by value. It is empty where only toolctl can compare values, in memory, which rules out the conditions too.
	SortKey() string
}
