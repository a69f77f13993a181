package completions

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"toolctl/definitions"
	"toolctl/loaders"
)

// Databases offers the names of the sources in the project at root, less those known to be Drupal sites.
func Databases(root string) (names []Candidate) {
	project, err := definitions.ReadProject(root)
	if err != nil {
		return nil
	}
	sources := project.Settings.Sources
	for _, environment := range project.Settings.Environments {
		for name, declared := range environment.Sources {
			sources[name] = cmp.Or(sources[name], declared)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		if kind := definitions.KindOf(sources[name].URL); kind != definitions.Drupal {
			names = append(names, Candidate{name, string(kind)})
		}
	}
	return names
}

// Tables offers the tables of a SQLite source, less those already on the line.
func Tables(ctx context.Context, root, environment, source string, earlier []string) (names []Candidate) {
	project, err := definitions.ReadProject(root)
	if err == nil {
		_, err = project.UseEnvironment(environment)
	}
	if err != nil {
		return nil
	}
	sources := loaders.New(project)
	defer func() { _ = sources.Close() }()
	if kind, _ := sources.Kind(source); kind != definitions.SQLite {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	tables, _ := sources.Tables(ctx, source)
	for _, table := range tables {
		if !slices.Contains(earlier, table) {
			names = append(names, Candidate{Word: table})
		}
	}
	return names
}
