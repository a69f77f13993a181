package twin

import (
	"cmp"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/runner/internal/entities"
)

// Narrow returns a twin's inputs with the types that the account may view as choices, and with what each ID References.
func Narrow(access entities.Access, original definitions.Values, given map[string]any) definitions.Values {
	inputs, _ := Inputs(original)
	narrow(access, original, inputs, given)
	return inputs
}

func narrow(access entities.Access, original, inputs definitions.Values, given map[string]any) {
	for _, v := range original {
		entity := v.Leaf()
		if !entity.IsEntity() {
			members, _ := given[v.Name].(map[string]any)
			narrow(access, entity.Properties, inputs.Get(v.Name).Leaf().Properties, members)
			continue
		}
		typeInput, idInput := names(v)
		access.OfferTypes(inputs.Get(typeInput), func(t *entities.Type) bool { return entity.EntityType == "" || t.ID == entity.EntityType })
		id := inputs.Get(idInput).Leaf()
		id.References, id.Bundles, id.Examples = cmp.Or(entity.EntityType, jsonvalue.AsText(given[typeInput])), entity.Bundles, []any{UnknownID}
	}
}
