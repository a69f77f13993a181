package drupal

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/source"
	"toolctl/validation"
)

const (
	identifierForm  = `{"type": "user--user", "id": "<uuid>"}`
	needsIdentifier = "Must be an ID, a UUID, a resource identifier such as " + identifierForm + ", a list of those, or null."
)

// missingID is what Drupal shows for a reference to a deleted entity.
const missingID = "missing"

func isMissing(item any) bool {
	members, _ := item.(map[string]any)
	return members["id"] == missingID
}

func isIdentifier(item any) bool { return targetUUID(item) != "" || isMissing(item) }

func identifierOf(resource string, target *definitions.Entity) map[string]any {
	return map[string]any{"type": resource + typeSeparator + target.Bundle, "id": target.UUID}
}

// resolveReference turns each ID, UUID and lookup in a field's value into a resource identifier. A map is left as it is.
func (e *endpoint) resolveReference(ctx context.Context, bundle string, f field, value any, lookup source.Lookup) (any, error) {
	if _, isMap := value.(map[string]any); isMap {
		return value, nil
	}
	if value == "" {
		value = nil
	}
	resolved, resource := []any{}, ""
	for _, item := range compare.Items(value) {
		if _, isMap := item.(map[string]any); isMap {
			resolved = append(resolved, item)
			continue
		}
		if held := f.heldTarget(item); held != nil {
			resolved = append(resolved, held)
			continue
		}
		var err error
		if resource == "" {
			if resource, err = e.targetResource(ctx, bundle, f); err != nil {
				return nil, err
			}
		}
		target, err := e.findTarget(ctx, f.name, resource, jsonvalue.AsText(item), lookup)
		if err != nil {
			return nil, err
		}
		identifier := f.heldTarget(target.UUID)
		if identifier == nil {
			identifier = identifierOf(resource, target)
		}
		resolved = append(resolved, identifier)
	}
	switch {
	case f.isList || isList(value):
		return resolved, nil
	case value == nil:
		return nil, nil
	}
	return resolved[0], nil
}

// heldTarget returns the field's reference to an ID or UUID, or nil. A target that stays must keep what is stored
// beside it, such as an image's alt text.
func (f field) heldTarget(id any) any {
	if i := slices.IndexFunc(f.held, func(held any) bool { return sameItem(held, id) }); i >= 0 {
		return f.held[i]
	}
	return nil
}

// targetResource returns the entity type that a field refers to. It never guesses: Drupal keeps only the target's
// number, so an entity of another type would be stored as whichever has that number.
func (e *endpoint) targetResource(ctx context.Context, bundle string, f field) (resource string, err error) {
	if resource = resourceAmong(f.seen); resource != "" {
		return resource, nil
	}
	parameters := url.Values{pageLimit: {"5"}}
	condition{path: f.name + targetID, operator: "IS NOT NULL"}.addTo(parameters, "filter[c][condition]")
	e.selectFields(parameters, bundle, []string{f.name})
	a, err := e.get(ctx, bundle, parameters)
	if err != nil {
		return "", err
	}
	for _, r := range a.Data {
		if resource = resourceAmong(compare.Items(r.Relationships[f.name].Data)); resource != "" {
			return resource, nil
		}
	}
	if resource, err = e.probeTarget(ctx, bundle, f.name); resource == "" && err == nil {
		err = validation.Violate(f.name, "No entity has a value here yet, so the site does not show which type it refers to. "+
			"Give a resource identifier, such as %s.", identifierForm)
	}
	return resource, err
}

func resourceAmong(identifiers []any) string {
	for _, item := range identifiers {
		if targetUUID(item) != "" {
			resource, _, _ := strings.Cut(jsonvalue.AsText(valueAt(item, "type")), typeSeparator)
			return resource
		}
	}
	return ""
}

// findTarget lets an exact ID win over a lookup, as everywhere.
func (e *endpoint) findTarget(ctx context.Context, path, resource, id string, lookup source.Lookup) (*definitions.Entity, error) {
	targets, err := e.site.repositoryOf(resource).open(ctx)
	if err != nil {
		return nil, err
	}
	for _, bundle := range targets.bundles("") {
		candidates, err := targets.candidates(ctx, bundle, id)
		if err != nil {
			return nil, err
		}
		for _, r := range candidates {
			// The site may find an entity by its ID and yet not show that, as it does with other users.
			if target := targets.entity(r); target.ID == id || target.UUID == id || target.ID == target.UUID {
				return target, nil
			}
		}
	}
	if lookup != nil && strings.Contains(id, ":") {
		if target, err := lookup(ctx, path, resource, id); target != nil || err != nil {
			return target, err
		}
	}
	advice := ""
	if !isUUID(id) && strings.Trim(id, "0123456789") != "" {
		advice = " To find it by a field, write <field>:<value>, and name that field under `lookup` in a type whose resource is " + resource + "."
	}
	return nil, validation.Violate(path, "No %s has the ID %s.%s", resource, validation.Brief(id), advice)
}

// checkIdentifiers refuses a member that Drupal would drop in silence.
func checkIdentifiers(name string, value any) error {
	for _, item := range compare.Items(value) {
		if !isIdentifier(item) {
			return validation.Violate(name, needsIdentifier)
		}
		for _, member := range slices.Sorted(maps.Keys(item.(map[string]any))) {
			if member != "type" && member != "id" && member != "meta" {
				return validation.Violate(name, "A reference has only type, id and meta. Its other properties are under meta, as in %s.meta.alt.", name)
			}
		}
	}
	return nil
}

// withoutMissing leaves out the references to deleted entities, which the site shows but does not take back.
func withoutMissing(value any) any {
	if isMissing(value) {
		return nil
	}
	if list, ok := value.([]any); ok {
		return slices.DeleteFunc(slices.Clone(list), isMissing)
	}
	return value
}
