package lint

import (
	"slices"

	"toolctl/definitions"
	"toolctl/definitions/suggest"
	"toolctl/runner/internal/tests"
)

func (l *linter) checkTests(declared []definitions.Test) {
	for _, test := range declared {
		isUser := func(user definitions.User) bool { return user.Name == test.User }
		if test.User != "" && !slices.ContainsFunc(l.Files.Settings.Users, isUser) {
			l.warn(test.UserAt, "No account is named '%s', so the test's call is refused. Name one of the 'users' in %s.", test.User, definitions.SettingsFile)
		}
		for key, at := range test.ExpectAt {
			if !slices.Contains(tests.ResultKeys(), key) {
				l.errors = append(l.errors, at.Errorf("No result has the key '%s', so the test cannot pass. %s", key, suggest.Sentence(key, tests.ResultKeys())))
			}
		}
	}
}
