// Package exact reads and writes the rows of any table exactly as they are stored, in sets and by their keys. It turns two
// images of a row into a source.Change. Captures, the built-in writes and the undo share it.
package exact

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"toolctl/definitions"
	"toolctl/definitions/sqltext"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/schema"
	"toolctl/loaders/source"
)

// Table is a table whose rows are recorded. It is safe for concurrent use.
type Table struct {
	*schema.Table
	Info    *source.Table
	Columns []*Column // those that are read, and then the rowid if that is needed
	Key     []*Column // empty if nothing tells its rows apart
	Quoted  string    // its name in an INSERT
	From    string    // its name where rows are looked for
	List    string    // selects a Row

	id    []*Column
	label *Column // may be nil
	width int     // of a Row

	rowBytes atomic.Int64 // the size of the widest row that was last read
}

// Column is a column of a Table.
type Column struct {
	*schema.Column
	database.Codec
	At      int // where a Row has it as it reads
	exactAt int // and as it is stored
	hidden  bool
	table   *schema.Table
}

// IsRestorable is false for a column that is computed from others.
func (c *Column) IsRestorable() bool { return !c.Generated || c.AutoIncrement }

// Options say how a Table is seen.
type Options struct {
	Type   *definitions.EntityType // nil if it has none
	Hidden []string                // besides those of the type
	Omit   []string                // columns that cannot be read
	// Needs, unless it is nil, leaves out the other columns, but for those that name a row and those that are computed.
	Needs []string
	Key   []string // in place of the table's own
	// WithHeirs includes the rows of tables that inherit from it.
	WithHeirs bool
}

// New asks the database only in a run that is held to a preview, for what it need not repeat.
func New(ctx context.Context, conn *database.Conn, table *schema.Table, options Options) (*Table, error) {
	entityType := cmp.Or(options.Type, &definitions.EntityType{})
	t := &Table{Table: table, Quoted: database.QuoteTable(conn.Builder(), table.TableName)}
	t.Info = &source.Table{EntityType: entityType.ID, Source: conn.Config().Name, Name: table.Listed, Qualified: table.Qualified()}
	if t.From = t.Quoted; table.Inherited && !options.WithHeirs {
		t.From = conn.Traits().Only + t.Quoted
	}
	id, key := entityType.IDFields, options.Key
	if key == nil {
		key = chooseKey(table, id, options.Omit)
	}
	columns := slices.DeleteFunc(slices.Clone(table.Columns), func(c *schema.Column) bool { return slices.Contains(options.Omit, c.Name) })
	if needed := slices.Concat(options.Needs, key, id, table.PrimaryKey, []string{entityType.LabelField}); options.Needs != nil && !slices.Equal(key, []string{source.RowIDColumn}) {
		columns = slices.DeleteFunc(columns, func(c *schema.Column) bool { return !c.Generated && !slices.Contains(needed, c.Name) })
	}
	if table.RowID != nil && slices.Contains(slices.Concat(key, id), table.RowID.Name) {
		columns = append(columns, table.RowID)
	}
	t.addColumns(conn, columns, slices.Concat(entityType.Hidden, options.Hidden))
	if t.Key, t.id, t.label = t.Named(key), t.Named(id), t.Column(entityType.LabelField); t.Key != nil {
		t.Info.Key = key
	}
	if t.id == nil {
		t.id = t.Key
	}
	if conn.Held {
		return t, t.findVarying(ctx, conn)
	}
	return t, nil
}

// chooseKey prefers a key that the database itself keeps unique, and so is the same whichever type a write goes through.
func chooseKey(table *schema.Table, id, omitted []string) []string {
	isOmitted := func(name string) bool { return slices.Contains(omitted, name) }
	for _, key := range [][]string{table.PrimaryKey, table.UniqueKey(omitted), id} {
		if len(key) > 0 && !slices.ContainsFunc(key, isOmitted) {
			return key
		}
	}
	if table.RowID != nil {
		return []string{table.RowID.Name}
	}
	return nil
}

func (t *Table) addColumns(conn *database.Conn, columns []*schema.Column, hidden []string) {
	var selected []string
	for i, column := range columns {
		c := &Column{Column: column, Codec: conn.Catalog().Codec(conn, t.Table, column), At: i, exactAt: i, table: t.Table, hidden: slices.Contains(hidden, column.Name)}
		if t.Columns, selected = append(t.Columns, c), append(selected, c.Selected()); c.hidden {
			t.Info.Hidden = append(t.Info.Hidden, c.Name)
		}
	}
	for _, c := range t.Columns {
		if c.Exact() != c.Selected() {
			c.exactAt, selected = len(selected), append(selected, c.Exact())
		}
	}
	t.List, t.width = strings.Join(selected, ", "), len(selected)
}

func (t *Table) findVarying(ctx context.Context, conn *database.Conn) error {
	defaults, err := conn.Defaults(ctx, t.Table)
	for _, c := range t.Columns {
		if !c.IsRestorable() {
			t.Info.Computed = append(t.Info.Computed, c.Name)
		} else if !sqltext.IsConstant(defaults[c.Name], conn.Traits().Kind) || c.HasDefault && defaults[c.Name] == "" || c.AutoIncrement || c.Column == t.RowID {
			t.Info.Varying = append(t.Info.Varying, c.Name)
		}
	}
	return err
}

// Column returns the column of that name, or nil.
func (t *Table) Column(name string) *Column {
	if i := slices.IndexFunc(t.Columns, func(c *Column) bool { return c.Name == name }); i >= 0 {
		return t.Columns[i]
	}
	return nil
}

// Named returns the columns that have these names, or nil if any is missing.
func (t *Table) Named(names []string) (columns []*Column) {
	for _, name := range names {
		if columns = append(columns, t.Column(name)); columns[len(columns)-1] == nil {
			return nil
		}
	}
	return columns
}
