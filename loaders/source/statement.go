package source

import "toolctl/definitions"

// Statement is one SQL statement of a tool, cut at its parameters.
type Statement struct {
	Parts      []string // the text before, between and after the parameters
	Parameters []Parameter
	Modifies   bool // without it, the database itself must refuse any write
	WantsRows  bool
	// Instants names the result's columns that the tool declares as date-times, which must have an offset.
	Instants []string
	// IsQuery says that it is written as a query. On any but an atomic transaction's own database, it then may not write.
	IsQuery bool
	// IsPlain is as definitions.IsPlain judges it. Its connection can then be used again.
	IsPlain bool
	// OnWrite is called if a query has written rows, through a function. That is looked for only where rows are being
	// counted, or if the statement is Recorded.
	OnWrite  func()
	Recorded bool
}

// Parameter is a JSON value to bind, with the type that its input declares.
type Parameter struct {
	Name  string
	Value any
	Type  definitions.Type
}

// Outcome is what a statement gave.
//
// Deprecated: Use a RowWriter.
type Outcome struct {
	Rows     []any // each a map of column names to JSON values; never nil
	Affected int64
}
