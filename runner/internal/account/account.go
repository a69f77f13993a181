// Package account says who a call runs as and what that account may do.
package account

import (
	"fmt"
	"slices"

	"toolctl/definitions"
)

// The accounts that every project has.
const (
	anonymous = 0
	Admin     = 1
)

// Account is an account that exists and is not blocked.
type Account struct {
	UID     int
	Unnamed bool // nothing chose it: it is the project's fallback
	grants  []string
}

// Unusable is the error for an account that does not exist or is blocked.
type Unusable struct {
	Name    string
	Blocked bool
}

func (e *Unusable) Error() string {
	if e.Blocked {
		return fmt.Sprintf("User '%s' is blocked.", e.Name)
	}
	return fmt.Sprintf("User '%s' not found.", e.Name)
}

// Denied is the error for a permission that the account lacks.
type Denied struct {
	Permission string
	Hint       string
}

func (e *Denied) Error() string { return fmt.Sprintf("The '%s' permission is required.", e.Permission) }

// Default returns the account for a call that names none.
func Default(settings *definitions.Settings) (*Account, error) {
	switch {
	case settings.UID != nil:
		return ByUID(settings, *settings.UID)
	case settings.HasAccounts:
		return &Account{UID: anonymous, Unnamed: true, grants: settings.Roles[definitions.AnonymousRole]}, nil
	}
	return &Account{UID: Admin, Unnamed: true}, nil
}

// ByUID returns the account with that uid.
func ByUID(settings *definitions.Settings, uid int) (*Account, error) {
	if uid == anonymous {
		return &Account{UID: uid, grants: settings.Roles[definitions.AnonymousRole]}, nil
	}
	isUser := func(user definitions.User) bool { return user.UID == uid }
	if uid == Admin && !slices.ContainsFunc(settings.Users, isUser) {
		return &Account{UID: uid}, nil
	}
	return find(settings, fmt.Sprint(uid), isUser)
}

// ByName returns the account with that name.
func ByName(settings *definitions.Settings, name string) (*Account, error) {
	return find(settings, name, func(user definitions.User) bool { return user.Name == name })
}

func find(settings *definitions.Settings, name string, matches func(definitions.User) bool) (*Account, error) {
	i := slices.IndexFunc(settings.Users, matches)
	if i < 0 || settings.Users[i].Blocked {
		return nil, &Unusable{Name: name, Blocked: i >= 0}
	}
	account := &Account{UID: settings.Users[i].UID}
	for _, role := range settings.Users[i].Roles {
		account.grants = append(account.grants, settings.Roles[role]...)
	}
	return account, nil
}

// May reports whether the account holds a permission.
func (a *Account) May(permission string) bool {
	return a.UID == Admin || slices.ContainsFunc(a.grants, func(grant string) bool { return definitions.Matches(grant, permission) })
}

// Require returns a *Denied for the first of the permissions that the account lacks.
func (a *Account) Require(permissions ...string) error {
	for _, permission := range permissions {
		if !a.May(permission) {
			return a.Deny(permission)
		}
	}
	return nil
}

// Deny returns the error for a permission that the account lacks. A project's first role makes its author anonymous,
// so the fallback account is told the way back.
func (a *Account) Deny(permission string) *Denied {
	denied := &Denied{Permission: permission}
	if a.Unnamed {
		denied.Hint = "To run as the administrator whenever no account is named, add `uid: 1` to " + definitions.SettingsFile + "."
	}
	return denied
}
