package lint

import (
	"context"
	"slices"

	"toolctl/definitions"
	"toolctl/definitions/suggest"
	"toolctl/runner/internal/catalog"
	"toolctl/runner/internal/tests"
)

func (l *linter) checkTests(ctx context.Context, t *catalog.Tool) {
	for _, test := range t.Tests {
		if test.HasSetup() {
			if setup, err := t.Tested().Setup(test); err == nil {
				l.checkHandler(ctx, setup, l.connect)
			} else {
				l.errors = append(l.errors, definitions.Mistakes(err)...)
			}
		}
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
