package definitions

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"toolctl/definitions/suggest"
)

// environmentVariable chooses an environment, and tells programs which was chosen.
const environmentVariable = "TOOLCTL_ENV"

// HistoryKeyVariable holds the key that seals hidden columns and secrets. It is a secret, so a dotenv file may set it.
const HistoryKeyVariable = "TOOLCTL_HISTORY_KEY"

// Environment is a named set of changes to the settings, such as those for production.
type Environment struct {
	Name      string
	Protected bool // every tool that modifies needs confirmation
	Sources   map[string]Source
	Mistakes  Errors // those that stop a command only if it is in this environment

	store       string
	timeout     *time.Duration
	lockTimeout *time.Duration
	scanLimit   *int64
	history     *History
	policy      *Policy
	variables   variableSettings
}

// variableSettings are the keys `env_files` and `env`.
type variableSettings struct {
	files  []string
	values map[string]string
	at     Position // of the files
}

// misnamedSources finds each source that replaces none while another is left as it is. If the name is a slip, the
// environment's writes go to the default database.
func (e Environment) misnamedSources(defaults map[string]Source) (mistakes Errors) {
	kept := slices.DeleteFunc(slices.Sorted(maps.Keys(defaults)), func(name string) bool { return e.Sources[name].Name != "" })
	for _, name := range slices.Sorted(maps.Keys(e.Sources)) {
		if _, replaces := defaults[name]; !replaces && len(kept) > 0 {
			mistakes = append(mistakes, e.Sources[name].At.Errorf("The source '%s' of the environment '%s' replaces none, so '%s' is still the top-level one. "+
				"Correct the name or, if that is meant, repeat '%[3]s' in the environment.", name, e.Name, kept[0]))
		}
	}
	return mistakes
}

// UseEnvironment lays an environment over the settings and reads the dotenv files. With no name it takes the one
// in TOOLCTL_ENV, or else the default, if any. Call it once, before anything else is read.
func (p *Project) UseEnvironment(name string) (warnings Errors, err error) {
	s := p.Settings
	if len(s.Environments) > 0 {
		name = cmp.Or(name, os.Getenv(environmentVariable), s.defaultEnvironment)
	}
	chosen, known := s.Environments[name]
	switch {
	case name != "" && len(s.Environments) == 0:
		return nil, fmt.Errorf("There is no environment '%s': none is declared under `environments` in %s.", name, SettingsFile)
	case name != "" && !known:
		return nil, fmt.Errorf("There is no environment '%s'. %s", name, suggest.Sentence(name, slices.Sorted(maps.Keys(s.Environments))))
	}
	s.Environment, s.Store, s.Timeout = chosen, cmp.Or(chosen.store, s.Store), *cmp.Or(chosen.timeout, &s.Timeout)
	s.ScanLimit, s.Policy = *cmp.Or(chosen.scanLimit, &s.ScanLimit), *cmp.Or(chosen.policy, &s.Policy)
	s.History, s.LockTimeout = *cmp.Or(chosen.history, &s.History), cmp.Or(chosen.lockTimeout, s.LockTimeout)
	maps.Copy(s.Sources, chosen.Sources)

	s.Variables = Variables{defaults: layer{}, overrides: layer{}}
	_, mistakes := p.loadVariables(s.variables, s.Variables.defaults)
	missing, own := p.loadVariables(chosen.variables, s.Variables.overrides)
	for _, file := range missing {
		warnings = append(warnings, chosen.variables.at.Errorf("The file %s of the environment '%s' does not exist, so it sets no variables.", file, name))
	}
	if len(missing) > 0 && len(missing) == len(chosen.variables.files) {
		own = append(own, s.borrowedLocations(missing[0])...)
	}
	s.Variables.defaults[environmentVariable] = variable{} // so that a script under `set -u` may read it
	if known {
		s.Variables.overrides[environmentVariable] = variable{value: name}
	}
	return warnings, slices.Concat(chosen.Mistakes, mistakes, own).Err()
}

// borrowedLocations is for an environment whose files are all missing. It finds each database that the top-level
// variables would then choose, as the environment's writes would go to the default one.
func (s *Settings) borrowedLocations(missing string) (mistakes Errors) {
	locations := map[string]string{"the store": s.Store}
	for name, source := range s.Sources {
		locations["the source '"+name+"'"] = source.URL
	}
	for _, title := range slices.Sorted(maps.Keys(locations)) {
		whole, _ := s.Variables.Expand(locations[title])
		if own, _ := (Variables{overrides: s.Variables.overrides}).Expand(locations[title]); own != whole {
			mistakes = append(mistakes, s.Environment.variables.at.Errorf("The file %s of the environment '%s' does not exist, so the top-level variables would "+
				"say where %s is. Create the file, or export the variables.", missing, s.Environment.Name, title))
		}
	}
	return mistakes
}

// loadVariables fills one layer of the project's variables, from files and then from `env`.
func (p *Project) loadVariables(from variableSettings, into layer) (missing []string, mistakes Errors) {
	for _, file := range from.files {
		err := p.readDotenv(file, into)
		if errors.Is(err, fs.ErrNotExist) {
			missing = append(missing, file)
		}
		mistakes = append(mistakes, Mistakes(err)...)
	}
	expanded := layer{}
	for name, text := range from.values {
		if value, unset := p.Settings.Variables.Expand(text); unset != "" {
			expanded[name] = variable{lacks: unset}
		} else {
			expanded[name] = variable{value: value}
		}
	}
	maps.Copy(into, expanded)
	maps.DeleteFunc(into, func(name string, _ variable) bool {
		return strings.HasPrefix(name, "TOOLCTL_") && name != HistoryKeyVariable
	})
	return missing, mistakes
}
