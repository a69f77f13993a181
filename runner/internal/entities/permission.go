package entities

import (
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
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

// On returns the permission to do this to a type.
func (v Verb) On(entityType string) string { return string(v) + " " + entityType }

const anyType = "<type>"

// Permission is what an account needs to run a tool.
type Permission struct {
	Names    []string // all are needed
	Verb     Verb     // needed on the entity type that the call names
	OrCreate bool     // for a new entity, Create takes the Verb's place
	Loads    bool     // the tool is a twin, which needs View to load its entities

	EntityInput, TypeInput string // with a Verb, the inputs that may name the type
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
		return access.Require(verb, typeID)
	}
	return access.Account.Require(p.Names...)
}

// CheckAny returns a denial if the account could not run the tool on any inputs.
func (p Permission) CheckAny(access Access) error {
	if p.Verb != "" && !access.mayAny(p.Verb) && (!p.OrCreate || !access.mayAny(Create)) {
		return access.Account.Deny(p.Verb.On(anyType))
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
	return strings.Join(names, ", ")
}
