package definitions

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

func environmentKeys() []string {
	return []string{"sources", "store", "timeout", "lock_timeout", "scan_limit", "history", "policy", "env", "env_files", "protected"}
}

func (s section) readEnvironments(settings *Settings) {
	settings.Environments = map[string]Environment{}
	for key, node := range s.entries(s.values["environments"], "'environments'") {
		if !isEnvironmentName(key.Value) {
			s.fail(key, "'%s' cannot be the name of an environment. Use letters, digits, _, - and full stops.", key.Value)
		}
		own := s.section(node, "An environment", environmentKeys())
		environment := Environment{
			Name: key.Value, Protected: own.flag("protected", false), Sources: own.sources(), store: own.text("store"), variables: own.variables(),
			timeout: own.optionalDuration("timeout"), lockTimeout: own.optionalDuration("lock_timeout"), scanLimit: own.optionalSize("scan_limit"),
			policy: new(own.policy(settings.Policy)),
		}
		if own.has("history") {
			environment.history = new(own.history())
		}
		environment.Mistakes = environment.misnamedSources(settings.Sources)
		settings.Environments[key.Value] = environment
	}
	settings.defaultEnvironment = s.choice("environment", slices.Sorted(maps.Keys(settings.Environments))...)
}

func (s section) variables() variableSettings {
	variables := variableSettings{files: s.texts("env_files"), values: map[string]string{}, at: s.at(s.values["env_files"])}
	if slices.ContainsFunc(variables.files, filepath.IsAbs) {
		s.fail(s.values["env_files"], "The paths in 'env_files' start from the project's root, so none can be absolute.")
	}
	s.conceal(s.values["env"])
	for key, node := range s.entries(s.values["env"], "'env'") {
		if !isVariableName(key.Value) {
			s.fail(key, "'%s' cannot be the name of a variable.", key.Value)
		}
		variables.values[key.Value] = s.scalar(node, "The variable "+key.Value)
	}
	return variables
}

func isVariableName(name string) bool { return name != "" && !strings.ContainsAny(name, "=\x00") }

func isEnvironmentName(name string) bool {
	isOther := func(c rune) bool {
		return !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune("_-.", c)
	}
	return name != "" && !strings.ContainsFunc(name, isOther)
}
