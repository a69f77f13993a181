package definitions

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/subosito/gotenv"
)

// environmentVariable chooses an environment, and tells programs which was chosen.
const environmentVariable = "TOOLCTL_ENV"

// Environment is a named set of changes to the settings, such as those for production.
type Environment struct {
	Name      string
	Protected bool // every tool that modifies needs confirmation
	Sources   map[string]Source

	store       string
	timeout     *time.Duration
	lockTimeout *time.Duration
	history     *History
	variables   variableSettings
}

// variableSettings are the keys `env_files` and `env`.
type variableSettings struct {
	files  []string
	values map[string]string
	at     Position // of the files
}

// misnamedSources warns of a source that replaces none while another is left as it is. If the name is a slip, the
// environment's writes go to the default database.
func (e Environment) misnamedSources(defaults map[string]Source) (warnings Errors) {
	kept := slices.DeleteFunc(slices.Sorted(maps.Keys(defaults)), func(name string) bool { return e.Sources[name].Name != "" })
	for _, name := range slices.Sorted(maps.Keys(e.Sources)) {
		if _, replaces := defaults[name]; !replaces && len(kept) > 0 {
			warnings = append(warnings, e.Sources[name].At.Errorf("The source '%s' of the environment '%s' replaces none, so '%s' is still the top-level one. "+
				"Correct the name or, if that is meant, repeat '%[3]s' in the environment.", name, e.Name, kept[0]))
		}
	}
	return warnings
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
		return nil, fmt.Errorf("There is no environment '%s'. %s", name, Suggest(name, slices.Sorted(maps.Keys(s.Environments))))
	}
	s.Environment, s.Store, s.Timeout = chosen, cmp.Or(chosen.store, s.Store), *cmp.Or(chosen.timeout, &s.Timeout)
	s.History, s.LockTimeout = *cmp.Or(chosen.history, &s.History), cmp.Or(chosen.lockTimeout, s.LockTimeout)
	warnings = chosen.misnamedSources(s.Sources)
	maps.Copy(s.Sources, chosen.Sources)

	s.Variables = Variables{defaults: map[string]string{}, overrides: map[string]string{}}
	_, mistakes := p.loadVariables(s.variables, s.Variables.defaults)
	missing, own := p.loadVariables(chosen.variables, s.Variables.overrides)
	for _, file := range missing {
		warnings = append(warnings, chosen.variables.at.Errorf("The file %s of the environment '%s' does not exist, so it sets no variables.", file, name))
	}
	s.Variables.defaults[environmentVariable] = "" // so that a script under `set -u` may read it
	if known {
		s.Variables.overrides[environmentVariable] = name
	}
	return warnings, append(mistakes, own...).Err()
}

// loadVariables fills one layer of the project's variables, from files and then from `env`.
func (p *Project) loadVariables(from variableSettings, layer map[string]string) (missing []string, mistakes Errors) {
	for _, file := range from.files {
		values, err := p.readDotenv(file)
		if errors.Is(err, fs.ErrNotExist) {
			missing = append(missing, file)
		}
		mistakes = append(mistakes, Mistakes(err)...)
		maps.Copy(layer, values)
	}
	expanded := map[string]string{}
	for name, text := range from.values {
		expanded[name], _ = p.Settings.Variables.Expand(text) // as in a shell, what is unset is empty
	}
	maps.Copy(layer, expanded)
	maps.DeleteFunc(layer, func(name, _ string) bool { return strings.HasPrefix(name, "TOOLCTL_") })
	return missing, mistakes
}

// readDotenv never quotes the file, which holds secrets.
func (p *Project) readDotenv(file string) (map[string]string, error) {
	text, err := p.readFile(file)
	if err != nil {
		return nil, err
	}
	values, err := gotenv.StrictParse(bytes.NewReader(text))
	if err != nil || bytes.ContainsRune(text, 0) {
		return nil, Position{File: file, Line: firstBadLine(text)}.Errorf("The line is not NAME=value, or a quote in it is not closed. Correct it, or start it with #.")
	}
	return values, nil
}

// firstBadLine returns the number of the line after the longest start of a dotenv file that is sound.
func firstBadLine(text []byte) int {
	lines := slices.Collect(bytes.Lines(text))
	for count := len(lines) - 1; count > 0; count-- {
		start := slices.Concat(lines[:count]...)
		if _, err := gotenv.StrictParse(bytes.NewReader(start)); err == nil && !bytes.ContainsRune(start, 0) {
			return count + 1
		}
	}
	return 1
}
