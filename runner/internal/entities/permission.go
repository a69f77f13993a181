package entities

import (
	"cmp"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/runner/internal/account"
)

// Verb is what a permission allows on an entity type.
type Verb string

// The verbs. A permission is a verb, a space and a type: "view node".
const (
	View   Verb = "view"
	Create Verb = "create"
	Update Verb = "update"
	Delete Verb = "delete"
)

// The verbs for raw SQL, which go with a source: "query shop".
const (
	Query   Verb = "query"
	Execute Verb = "execute"
)

// On returns the permission to do this to a type or a source.
func (v Verb) On(entityType string) string { return string(v) + " " + entityType }

const anyType, anySource = "<type>", "<source>"

// Permission is what an account needs to run a tool.
type Permission struct {
	Names    []string // all are needed
	Verb     Verb     // needed on the entity type that the call names
	Also     []Verb   // needed on it too
	OrCreate bool     // for a new entity, Create takes the Verb's place
	Loads    bool     // the tool is a twin, which needs View to load its entities

	EntityInput, TypeInput string // with a Verb, the inputs that may name the type

	SourceVerb  Verb // needed on the source that the call names
	SourceInput string
}

// Subject returns the input that names a call's entity type, that type, and what the call does to it.
func (p Permission) Subject(inputs map[string]any) (input, typeID string, verb Verb) {
	entity, ok := inputs[p.EntityInput].(*definitions.Entity)
	switch {
	case !ok:
		return p.TypeInput, jsonvalue.AsText(inputs[p.TypeInput]), p.Verb
	case entity.IsNew() && p.OrCreate:
		return p.EntityInput, entity.Type, Create
	}
	return p.EntityInput, entity.Type, p.Verb
}

// Check returns the denial, if any, that inputs not yet validated already call for.
func (p Permission) Check(access Access, inputs map[string]any) error {
	if _, typeID, verb := p.Subject(inputs); verb != "" {
		err := access.Require(verb, typeID)
		for _, also := range p.Also {
			err = cmp.Or(err, access.Require(also, typeID))
		}
		return err
	}
	return access.Account.Require(p.Named(access.Registry, inputs)...)
}

// Named returns those that are on no entity type. Where the inputs leave the source open, validation will refuse them.
func (p Permission) Named(registry *Registry, inputs map[string]any) []string {
	if p.SourceVerb == "" {
		return p.Names
	}
	name := jsonvalue.AsText(inputs[p.SourceInput])
	if name == "" {
		name, _ = registry.Database("", "")
	}
	if name == "" {
		return nil
	}
	return []string{p.SourceVerb.On(name)}
}

// CheckAny returns a denial if the account could not run the tool on any inputs.
func (p Permission) CheckAny(access Access) error {
	if p.Verb != "" && !access.mayAny(p.Verb) && (!p.OrCreate || !access.mayAny(Create)) {
		return access.Account.Deny(p.Verb.On(anyType))
	}
	for _, verb := range p.Also {
		if !access.mayAny(verb) {
			return access.Account.Deny(verb.On(anyType))
		}
	}
	mayUse := func(name string) bool { return access.Account.May(p.SourceVerb.On(name)) }
	if p.SourceVerb != "" && access.Account.UID != account.Admin && !slices.ContainsFunc(access.Sources.Databases(), mayUse) {
		return access.Account.Deny(p.SourceVerb.On(anySource))
	}
	return access.Account.Require(p.Names...)
}

func (p Permission) String() string {
	names := slices.Clip(p.Names)
	if p.Verb != "" {
		names = append(names, p.Verb.On(anyType))
	}
	if p.Verb != "" && p.Verb != View && p.Loads {
		names = append(names, View.On(anyType))
	}
	for _, verb := range p.Also {
		names = append(names, verb.On(anyType))
	}
	if p.SourceVerb != "" {
		names = append(names, p.SourceVerb.On(anySource))
	}
	return strings.Join(names, ", ")
}
