package drupal

import (
	"fmt"
	"maps"
	"slices"

	"toolctl/loaders/internal/compare"
	"toolctl/loaders/source"
)

// explainWrite notes where the entity that the site saved is not what the values would lead one to expect.
func explainWrite(notes *source.Notes, values map[string]any, saved resource) {
	if saved.isDraft() {
		notes.Add("It was saved as a draft beside the published revision, which is unchanged and is the one that toolctl reads. " + draftAdvice)
	}
	fields := saved.fields()
	for _, name := range slices.Sorted(maps.Keys(values)) {
		value, shown := fields[name]
		switch given := compare.Items(values[name]); {
		case slices.ContainsFunc(given, isMissing):
			notes.Add(fmt.Sprintf("A reference to a deleted entity was dropped from %s.", name))
		case shown && len(compare.Items(value)) == 0 && slices.ContainsFunc(given, lacksMainProperty):
			notes.Add(fmt.Sprintf("The site left %s empty, as it does when a value lacks its main property.", name))
		}
	}
}

func lacksMainProperty(item any) bool {
	properties, _ := item.(map[string]any)
	return mainProperty(properties) == "" && len(properties) > 0 && !isIdentifier(item)
}
