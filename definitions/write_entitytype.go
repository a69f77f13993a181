package definitions

import (
	"regexp"
	"strconv"
	"strings"
)

// TableFile returns the path from the project's root, and the text, of the file that declares a table's type.
func (t *EntityType) TableFile() (path, text string) {
	var lines strings.Builder
	one := func(key, name string) {
		if name != "" {
			lines.WriteString(key + ": " + YAMLText(name) + "\n")
		}
	}
	list := func(key string, names []string) {
		quoted := make([]string, len(names))
		for i, name := range names {
			quoted[i] = YAMLText(name)
		}
		if len(names) > 0 {
			lines.WriteString(key + ": [" + strings.Join(quoted, ", ") + "]\n")
		}
	}
	one("source", t.Source)
	one("table", t.Table)
	if len(t.IDFields) == 1 {
		one("id_field", t.IDFields[0])
	} else {
		list("id_field", t.IDFields)
	}
	one("label_field", t.LabelField)
	list("lookup", t.Lookup)
	list("hidden", t.Hidden)
	if t.Writable {
		lines.WriteString("writable: true\n")
	}
	return entitiesFolder + "/" + t.ID + ".yaml", lines.String()
}

// YAMLText writes text so that YAML reads it back as it is. Go's escapes are all YAML's too.
func YAMLText(text string) string {
	keyword := strings.Contains(" null true false yes no on off y n ", " "+strings.ToLower(text)+" ")
	if plain, _ := regexp.MatchString(`^[A-Za-z_][\w.]*$`, text); plain && !keyword {
		return text
	}
	return strconv.Quote(text)
}
