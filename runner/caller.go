package runner

import (
	"slices"

	"toolctl/runner/internal/account"
	"toolctl/runner/internal/cmdline"
	"toolctl/runner/internal/entities"
)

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
