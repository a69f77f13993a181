package cmd

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"toolctl/completions"
)

// What TAB offers for a short command is what it offers for the inputs of its tool, less their names.

const inputAnnotation = "input"

// completesAs says which input of the command's tool a flag gives.
func completesAs(command *cobra.Command, flag, input string) {
	_ = command.Flags().SetAnnotation(flag, inputAnnotation, []string{input}) // it fails only for a flag that is missing
}

// toolOf returns the tool whose inputs say what a command takes.
func toolOf(command, input string) string {
	if input == "with" || input == "entity_id" {
		return builtin("entity_load_by_id")
	}
	return builtin(map[string]string{
		"types": "entity_list", "get": "entity_list", "count": "entity_aggregate", "add": "entity_create", "set": "entity_update_many",
		"delete": "entity_delete_many", "import": "entity_upsert", "sql": "sql_query",
	}[command])
}

// offerUnder completes what follows the start of a pair, such as "fields." or "bundle=".
func offerUnder(project completions.Project, tab tabPress, start string, earlier ...string) []completions.Candidate {
	if name := tab.command.Name(); len(tab.args) > 0 && name == "sql" {
		earlier = append(earlier, "sql="+tab.args[0])
	} else if len(tab.args) > 0 {
		earlier = append(earlier, "entity_type_id="+tab.args[0])
	}
	for _, name := range []string{"bundle", "source"} {
		if flag := tab.command.Flag(name); flag != nil && flag.Value.String() != "" && start != name+"=" {
			earlier = append(earlier, name+"="+flag.Value.String())
		}
	}
	return project.InputsUnder(tab.command.Context(), toolOf(tab.command.Name(), strings.TrimSuffix(start, "=")), earlier, start, tab.typed)
}

// offerMembers offers the pairs of a map that are not on the line yet.
func offerMembers(project completions.Project, tab tabPress, input string) []completions.Candidate {
	var earlier []string
	for _, pair := range tab.args[1:] {
		if isPair(pair) {
			earlier = append(earlier, input+"."+pair)
		}
	}
	return offerUnder(project, tab, input+".", earlier...)
}

// offerConditions offers the operators once a dot follows a field.
func offerConditions(project completions.Project, tab tabPress) []completions.Candidate {
	if name, _, _ := strings.Cut(tab.typed, "="); strings.Contains(name, ".") {
		return offerUnder(project, tab, "where.")
	}
	return offerUnder(project, tab, "filter.")
}

func offerShortArguments(project completions.Project, tab tabPress) (candidates []completions.Candidate) {
	name, flags := tab.command.Name(), tab.command.Flags()
	switch {
	case name == "sql" && len(tab.args) == 0, name == "types" && len(tab.args) > 0:
		return nil
	case name == "sql":
		return offerMembers(project, tab, "params")
	case len(tab.args) == 0:
		return offerUnder(project, tab, "entity_type_id=")
	case name == "import" && len(tab.args) == 1:
		return completions.Files(tab.typed)
	}
	takesID := len(tab.args) == 1 && slices.Contains([]string{"get", "set", "delete"}, name) && !flags.Changed("where") && !flags.Changed("all")
	if takesID && (name != "get" || tab.typed != "") { // for `get`, the IDs would bury the fields
		candidates = offerUnder(project, tab, "entity_id=")
	}
	switch id, _ := cutID(tab.args[1:]); {
	case name == "count", name == "get" && id == nil:
		return append(candidates, offerConditions(project, tab)...)
	case name == "add", name == "import", name == "set" && !takesID:
		return offerMembers(project, tab, "fields")
	}
	return candidates
}

// offerInput completes a flag's value: the last item of a list, or a field to sort by in either direction.
func offerInput(input string) func(completions.Project, tabPress) []completions.Candidate {
	return func(project completions.Project, tab tabPress) []completions.Candidate {
		done := tab.typed[:strings.LastIndex(tab.typed, ",")+1]
		if input == "sort_field" && strings.HasPrefix(tab.typed, "-") {
			done = "-"
		}
		var earlier []string
		for item := range strings.SplitSeq(strings.TrimSuffix(done, ","), ",") {
			earlier = append(earlier, input+"="+item)
		}
		tab.typed = tab.typed[len(done):]
		return completions.Prefixed(done, offerUnder(project, tab, input+"=", earlier...))
	}
}
