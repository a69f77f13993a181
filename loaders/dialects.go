package loaders

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/dialect/mysql"
	"toolctl/loaders/internal/dialect/postgres"
	"toolctl/loaders/internal/dialect/sqlite"
	"toolctl/loaders/internal/setting"
)

// dialects is the one place that names the kinds of database, each by the schemes of its URLs.
func dialects() map[string]func(database.Config) (database.Dialect, error) {
	return map[string]func(database.Config) (database.Dialect, error){
		"sqlite":   sqlite.New,
		"postgres": postgres.New, "postgresql": postgres.New,
		"mysql": mysql.New, "mariadb": mysql.New,
	}
}

func scheme(location string) string {
	scheme, _, _ := strings.Cut(location, ":")
	return strings.ToLower(scheme)
}

func schemeList() string { return strings.Join(slices.Sorted(maps.Keys(dialects())), ":, ") + ":" }

// newDialect connects to nothing. The store's location may also be a plain path.
func newDialect(config database.Config) (dialect database.Dialect, err error) {
	location, password := cutPasswordVariable(config.Location)
	config.Password = cmp.Or(config.Password, password)
	if config.Location, err = setting.Expand(config.Variables, location, config.Title, config.Setting); err != nil {
		return nil, err
	}
	for _, text := range []*string{&config.Username, &config.Password} {
		if *text, err = setting.Expand(config.Variables, *text, config.Title, "its username or password"); err != nil {
			return nil, err
		}
	}
	if config.Timezone, err = setting.Expand(config.Variables, config.Timezone, config.Title, "its timezone"); err != nil {
		return nil, err
	}
	if open := dialects()[scheme(config.Location)]; open != nil {
		return open(config)
	}
	if config.Format != nil && !strings.Contains(config.Location, "://") {
		return sqlite.New(config)
	}
	// The location is not shown, as it may hold a password.
	return nil, database.Unavailable("Cannot use %s: toolctl does not support that kind of URL. Start %s with one of %s",
		config.Title, config.Setting, schemeList())
}

// cutPasswordVariable takes a password that is one variable out of a URL, so that its value is not read as part of that.
func cutPasswordVariable(location string) (rest, variable string) {
	if !strings.Contains(location, "${") {
		return location, ""
	}
	const reference = `\$\{\w+(?::-[^}]*)?\}`
	for _, pattern := range []string{`^(.*[?&]password=)(` + reference + `)(&.*|)$`, `^([^/]*://(?:` + reference + `|[^:/$])*:)(` + reference + `)(@.*)$`} {
		if parts := regexp.MustCompile(pattern).FindStringSubmatch(location); parts != nil {
			return parts[1] + parts[3], parts[2]
		}
	}
	return location, ""
}

// Check returns a definition error for each source whose URL is of no kind that toolctl knows.
func (s *Sources) Check() (mistakes definitions.Errors) {
	all := slices.Collect(maps.Values(s.settings.Sources))
	for _, environment := range s.settings.Environments {
		all = slices.AppendSeq(all, maps.Values(environment.Sources))
	}
	for _, declared := range all {
		location := declared.URL
		if location != "" && !strings.HasPrefix(location, "${") && dialects()[scheme(location)] == nil && definitions.KindOf(location) != definitions.Drupal {
			mistakes = append(mistakes, declared.At.Errorf("The URL of a source starts with %s, https: or http:.", schemeList()))
		}
	}
	return mistakes
}
