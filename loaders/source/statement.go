package source

import "toolctl/definitions"

// Statement is one SQL statement of a tool, cut at its parameters.
type Statement struct {
	Text       string   // as it was written
	Parts      []string // the text before, between and after the parameters
	Parameters []Parameter
	Modifies   bool // without it, the database itself must refuse any write
	WantsRows  bool
	// Instants names the result's columns that the tool declares as date-times, which must have an offset.
	Instants []string
	// IsQuery says that it is written as a query. On any but an atomic transaction's own database, it then may not write.
	IsQuery bool
	// LeavesNoSessionState is as sqltext.LeavesNoSessionState judges it. Its connection can then be used again.
	LeavesNoSessionState bool
	// Secrets are those of the call, and BindsSecret says that a parameter holds one.
	Secrets     []string
	BindsSecret bool
	// AdHoc says that it came as an input, so that its text may hold the values that it writes. NamesHidden says that by that
	// text it may hold a hidden one.
	AdHoc, NamesHidden bool
}

// Parameter is a JSON value to bind, with the type that its input declares.
type Parameter struct {
	Name  string
	Value any
	Type  definitions.Type
}
