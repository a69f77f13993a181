package runner

import (
	"context"
	"slices"
	"time"

	"toolctl/definitions"
	"toolctl/runner/handler"
	"toolctl/runner/internal/account"
	"toolctl/runner/internal/cmdline"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/job"
	"toolctl/validation"
)

// Request is one call of a tool. The zero Request has no inputs and no invoker, and runs as the default account.
type Request struct {
	Caller

	// Inputs hold any Go values that have a JSON form, and a *definitions.Entity wherever one is declared.
	Inputs map[string]any
	// Arguments are inputs as a shell gives them. They are laid over Inputs, in order.
	Arguments []validation.Argument

	Dir     string         // where relative paths start; default: the working folder
	Timeout *time.Duration // replaces the tool's own; 0 for no limit
	DryRun  bool

	// Preview runs a tool that modifies in a transaction, reports what changed, and rolls back.
	Preview bool
	// Expect is an earlier preview of this call. If the call would now do anything else, it is rolled back and fails.
	Expect *Preview
	// Volatile names fields, as table.field, whose values may differ from that preview's.
	Volatile []string

	// Plan names a file. The call is then a preview, which is saved there for Project.Apply.
	Plan string

	Chunks *Chunks // nil for one transaction

	// ListSaved has a call that is no preview, and is held to none, list what it changed in Result.Saved.
	ListSaved bool
	// Abridge keeps, in that list or a preview's, only the first changes of each table, as for people.
	Abridge bool

	// Reason says why the call is made, for the history.
	Reason string

	// Approve is asked before a tool that NeedsConfirmation runs; an error refuses the call. With nil, confirming is
	// left to the caller.
	Approve func(ctx context.Context, proposal *Proposal) error
	// ApproveWrites has Approve asked before any tool that modifies.
	ApproveWrites bool
	// Progress is told of each of the tool's own steps as it starts, and of each item of a loop, counting from 1.
	Progress func(step definitions.Step, item, items int)

	// Waiting gets a sentence that says what the call is waiting for, once it has waited a second for a lock.
	Waiting func(message string)

	// MaxResult, unless it is 0, is the most bytes that a tool which does not modify may return. Past that, the tool is
	// stopped, and the call fails with the category input.
	MaxResult int
	// Rows takes the rows of one output as they are read, if the tool can give them so.
	Rows *RowStream

	handler.Streams
	// StdinTaken says what else uses the caller's standard input, such as "--batch". A tool that needs it is refused.
	StdinTaken string

	// FindTool returns a tool that tool_belt:transaction names, if the caller could call it. Default: Project.Find.
	FindTool func(name string) (*Tool, error)

	applies *Plan
}

// RowStream asks for the rows of a list one at a time, so that they need not fit in memory. Set Output to the list's name,
// and Writer to a source.RowWriter. A tool that gives the rows so leaves that output empty; any other returns it as usual.
type RowStream job.RowStream

// Invoker is the kind of caller that a call comes from. The zero Invoker is none, as for Go code.
type Invoker struct {
	Name         string
	Capabilities []Capability
}

// Capability is something that an invoker can do.
type Capability string

// EntitiesAsHandles is the capability of passing content entities in and out as handle:<uuid>.
const EntitiesAsHandles Capability = "entities_as_handles"

// CLI returns the shell's invoker. It has no capabilities, so it cannot pass entities.
func CLI() Invoker { return Invoker{Name: "cli"} }

// Can reports whether the invoker has a capability.
func (i Invoker) Can(capability Capability) bool { return slices.Contains(i.Capabilities, capability) }

// Account names the account that a call runs as. The zero Account is the project's default.
type Account struct {
	uid  *int
	name string
}

// UID names an account by its number.
func UID(uid int) Account { return Account{uid: &uid} }

// User names an account by its name.
func User(name string) Account { return Account{name: name} }

// Caller says who is calling.
type Caller struct {
	Invoker Invoker
	Account Account

	// Program and Flags go into suggested commands, so that those reach the same project as the same account.
	Program string // default: toolctl
	Flags   []string
}

func (c Caller) shell(access entities.Access) cmdline.Shell {
	return cmdline.Shell{Program: c.Program, Flags: c.Flags, Access: access}
}

func (p *Project) access(named Account) (entities.Access, error) {
	access, settings := entities.Access{Registry: p.catalog.Registry}, p.catalog.Files.Settings
	var err error
	switch {
	case named.uid != nil:
		access.Account, err = account.ByUID(settings, *named.uid)
	case named.name != "":
		access.Account, err = account.ByName(settings, named.name)
	default:
		access.Account, err = account.Default(settings)
	}
	return access, refuse(err)
}
