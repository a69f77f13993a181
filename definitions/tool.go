package definitions

import (
	"time"
)

// Operation says what kind of work a tool does.
type Operation string

// The operations. The last two modify.
const (
	Explain   Operation = "explain"
	Read      Operation = "read"
	Transform Operation = "transform"
	Trigger   Operation = "trigger"
	Write     Operation = "write"
)

// Operations returns the name of every operation.
func Operations() []string {
	return []string{string(Explain), string(Read), string(Transform), string(Trigger), string(Write)}
}

// Modifies reports whether a tool with this operation may change something.
func (o Operation) Modifies() bool { return o == Trigger || o == Write }

// Tool is what a manifest declares.
type Tool struct {
	ID          string
	Label       string
	Description string
	Operation   Operation
	Destructive bool
	// PreviewDeclared says that the manifest has `preview: true`, whatever its SQL looks like.
	PreviewDeclared bool
	NoPreview       bool     // a rollback would not undo all that it does
	Volatile        []string // as table.field, what a run that is held to a preview need not repeat
	Permissions     []string // all are needed
	Requires        Requirements
	Inputs          Values
	Outputs         Values
	Message         Template
	Instead         string // the tool to use where entities cannot be passed, in place of a twin
	Tests           []Test

	// The `run` section. At most one handler is set, and none for a tool written in Go.
	Timeout *time.Duration // 0 for no limit
	RunAs   *int           // the uid of the account that it loads its entities and does its work as; nil for the caller's
	Program *Program
	Steps   *Steps
	Query   *Query

	// Keys says where each top-level key's value stands.
	Keys map[string]Position

	text string // the manifest
}

// Requirements are what a tool needs of the machine.
type Requirements struct {
	Commands []string
	Env      []string
}

// TakesEntities reports whether any input, at any depth, is an entity.
func (t *Tool) TakesEntities() bool { return t.Inputs.Contains((*Value).IsEntity) }
