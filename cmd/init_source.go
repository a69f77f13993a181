package cmd

import (
	"context"
	"regexp"
	"strings"

	"toolctl/definitions"
	"toolctl/runner"
)

// sourceProject reads the database first, so that nothing is written if it cannot be used. No message shows the URL.
func sourceProject(ctx context.Context, root string, options initOptions) (project starterProject, err error) {
	name, url, _ := strings.Cut(options.source, "=")
	if !regexp.MustCompile(`^\w[\w-]*$`).MatchString(name) || url == "" {
		return project, runner.Refuse(runner.InvalidOption, "Write --source as NAME=URL, such as shop=sqlite:shop.sqlite.")
	}
	if holdsPassword(url) {
		return project, runner.Refuse(runner.InvalidOption, "The URL holds a password, which would be saved in toolctl.yaml. "+
			"Put that in an environment variable, and write ${VAR} in its place, with the whole argument in single quotes.")
	}
	if existing, _ := definitions.ReadProject(root); existing != nil && existing.Settings.Sources[name].URL != url {
		return project, runner.Refuse(runner.InvalidOption, "This folder is a project already, and its settings are left as they are. "+
			"Add the source under `sources` in toolctl.yaml, then run `toolctl introspect %s`.", name)
	}
	types, skipped, err := runner.Introspect(ctx, root, runner.IntrospectOptions{Source: name, URL: url, Writable: options.writable})
	if err != nil {
		return project, err
	}
	project = starterProject{files: []projectFile{settingsWith(name, url)}, skipped: skipped, next: []string{"types"}}
	for _, t := range types {
		path, text := t.TableFile()
		project.files = append(project.files, projectFile{path, text, describeHidden(t)})
	}
	if len(types) > 0 {
		project.next = []string{"get", types[0].ID}
	}
	return project, nil
}

// holdsPassword looks before the host and among the options. It runs to the last @, as a password may hold anything.
func holdsPassword(url string) bool {
	literal := regexp.MustCompile(`\$\{\w+(?::-([^}]*))?\}`).ReplaceAllString(url, "$1")
	return definitions.KindOf(url) != definitions.SQLite && regexp.MustCompile(`(?is)://[^:/]*:[^@].*@|://[^:/]*:@.*@|password=[^&]`).MatchString(literal)
}

// settingsWith puts a source in place of the starter's examples of one, turns the history on, limits what an agent is
// sent, and has a person approve its writes.
func settingsWith(name, url string) projectFile {
	text, _ := starter.ReadFile("starter/" + definitions.SettingsFile)
	declared := "sources:\n  " + definitions.YAMLText(name) + ": {url: " + definitions.YAMLText(url) + "}"
	settings := strings.Replace(string(text), "# history: true", "history: true", 1)
	settings = strings.Replace(settings, "{sources: {shop:", "{sources: {"+definitions.YAMLText(name)+":", 1)
	settings = regexp.MustCompile(`# (mcp:|  max_result:|  approve:)`).ReplaceAllString(settings, "$1")
	return projectFile{name: definitions.SettingsFile, text: regexp.MustCompile(`# sources:\r?\n[^\r\n]*`).ReplaceAllLiteralString(settings, declared)}
}
