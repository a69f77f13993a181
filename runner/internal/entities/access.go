package entities

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/suggest"
	"toolctl/runner/internal/account"
	"toolctl/validation"
)

// Access is the project's entities as one account may see them. Its methods report a bad value as a violation
// at the path that they are given.
type Access struct {
	*Registry
	Account *account.Account
	// Caller is nil unless Account only lends its rights to a tool, whose previews go to this one.
	Caller  *account.Account
	Offline bool // inputs are narrowed by what can be read with no network connection
	// UsesSeen lets them be narrowed by SeenFields too. Nothing that must say the same on every machine may.
	UsesSeen bool
}

// Allowed lists the types that the account may do something to.
func (a Access) Allowed(verb Verb) []string {
	return slices.DeleteFunc(a.Project.EntityTypeIDs(), func(id string) bool { return !a.Account.May(verb.On(id)) })
}

// MayView reports whether the account may view a type.
func (a Access) MayView(entityType string) bool { return a.Account.May(View.On(entityType)) }

// IsBlind reports whether a write to a type must not show even whether it has changed anything.
func (a Access) IsBlind(entityType string) bool {
	return !a.MayView(entityType) || a.Caller != nil && !a.Caller.May(View.On(entityType))
}

// mayAny reports whether there is a type that the account may do something to. The admin needs none.
func (a Access) mayAny(verb Verb) bool {
	return a.Account.UID == account.Admin || len(a.Allowed(verb)) > 0
}

// Types returns the types that the account may view and whose files are sound, in order of ID.
func (a Access) Types() (types []*Type) {
	for _, id := range a.Allowed(View) {
		if t, err := a.Type(id); err == nil {
			types = append(types, t)
		}
	}
	return types
}

// OnlyType returns the project's entity type, if it has just one and the account may know of it.
func (a Access) OnlyType() string {
	if ids := a.Project.EntityTypeIDs(); len(ids) == 1 && a.MayView(ids[0]) {
		return ids[0]
	}
	return ""
}

// OfferTypes makes the types that fit the choices of an input. As the example it prefers one in the store, whose
// fields are always known.
func (a Access) OfferTypes(input *definitions.Value, fits func(*Type) bool) {
	types := slices.DeleteFunc(a.Types(), func(t *Type) bool { return !fits(t) })
	input.Choices, input.ChoiceLabels, input.Examples = nil, nil, []any{validation.Unknown("TYPE")}
	for _, t := range types {
		input.AddChoice(t.ID, t.Label)
	}
	if len(types) > 0 {
		input.Examples = []any{types[max(slices.IndexFunc(types, (*Type).InStore), 0)].ID}
	}
}

// Require returns a denial unless the account may do this to a type. It is the same whether or not the type exists.
// Text that cannot be a type's ID is left for validation to refuse.
func (a Access) Require(verb Verb, id string) error {
	if !definitions.IsToolID(id) || a.Account.May(verb.On(id)) {
		return nil
	}
	denied := a.Account.Deny(verb.On(id))
	if near := suggest.Nearest(id, a.Allowed(View)); len(near) > 0 && near[0] != id {
		denied.Hint = "Did you mean the type '" + near[0] + "'?"
	}
	return denied
}

// Open returns a type, if the account may do this to it.
func (a Access) Open(path, id string, verb Verb) (*Type, error) {
	if err := a.Require(verb, id); err != nil {
		return nil, err
	}
	t, err := a.Type(id)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, validation.Violate(path, "There is no entity type %s. %s", validation.Brief(id), a.suggestType(id))
	}
	return t, err
}

// NoProject tells someone who has asked for data outside any project how to start.
const NoProject = "This folder is in no project. To make one for a database, run `toolctl init --source NAME=URL`."

func (a Access) suggestType(id string) string {
	viewable := a.Allowed(View)
	switch {
	case a.Project.Root == "":
		return NoProject
	case len(viewable) > 0:
		return suggest.Sentence(id, viewable)
	case a.Account.UID == account.Admin:
		return "Declare one in the project's entities folder."
	}
	return "This account may view none."
}

// CheckKind returns a violation unless the entity has a type and bundle that the definition allows.
func CheckKind(path string, definition *definitions.Value, entity *definitions.Entity) error {
	switch {
	case definition.EntityType != "" && entity.Type != definition.EntityType:
		return validation.Violate(path, "Must be an entity of type %s, not %s.", definition.EntityType, entity.Type)
	case definition.Bundles != nil && !slices.Contains(definition.Bundles, entity.Bundle):
		return validation.Violate(path, "Must be of the bundle %s, not %s.", strings.Join(definition.Bundles, " or "), entity.Bundle)
	}
	return nil
}
