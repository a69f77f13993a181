package drupal

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"toolctl/loaders/source"
)

const (
	noSuchField          = "There is no such field."
	existingTranslations = "translations that do exist: "
)

func (a *answer) detail() string {
	if len(a.Errors) == 0 {
		return ""
	}
	return a.Errors[0].Detail
}

// missing reports whether it was JSON:API that found nothing, rather than a page in its place.
func (a *answer) missing() bool { return a.status == http.StatusNotFound && len(a.Errors) > 0 }

// missingEntity reports whether a write found nothing at its own address, rather than at one that it refers to.
func (a *answer) missingEntity() bool {
	return a.missing() && !strings.Contains(a.detail(), "relationship item")
}

// lacksField reports whether a query was refused for a name that is no field.
func (a *answer) lacksField() bool {
	return a.status == http.StatusBadRequest && strings.Contains(a.detail(), "The field `") && strings.Contains(a.detail(), "does not exist")
}

// unqueryable returns the computed field that a query failed on, or "". Drupal answers that with a 500.
func (a *answer) unqueryable() string {
	if a.status != http.StatusInternalServerError {
		return ""
	}
	if match := regexp.MustCompile(`^'(\w+)' not found$`).FindStringSubmatch(a.detail()); match != nil {
		return match[1]
	}
	return ""
}

func rejected(format string, args ...any) error {
	return &source.Rejected{Problems: []source.Problem{{Message: fmt.Sprintf(format, args...)}}}
}

// describe names the status, and the site's reason if it gives one.
func (c *client) describe(a *answer) string {
	status := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", a.status, http.StatusText(a.status)))
	if detail := strings.TrimSuffix(c.quote(a.detail()), "."); detail != "" {
		return status + ": " + detail
	}
	return status
}

func (c *client) unknownOutcome(reason error) error {
	return &source.OutcomeUnknown{Cause: fmt.Errorf("The write to %s was not confirmed: %w.", c.title, reason)}
}

// refusal explains an answer that is not what was asked for, when nothing was changed.
func (c *client) refusal(a *answer, action string) error {
	switch {
	case a.status == http.StatusUnauthorized, a.status == http.StatusForbidden:
		user := "the user of " + c.title
		if c.authorization == "" {
			user = "anonymous users"
		}
		return &source.Denied{Message: fmt.Sprintf("Drupal does not let %s %s (%s).", user, action, c.describe(a))}
	case len(a.Errors) == 0:
		return c.unavailable("asked to %s, the site answered with something that is not JSON:API (%s).", action, c.describe(a))
	}
	return c.unavailable("asked to %s, the site refused (%s).", action, c.describe(a))
}

// writeRefusal explains why the site did not take a write of this resource.
func (e *endpoint) writeRefusal(a *answer, action string, sent resource) error {
	switch {
	case a.status < 300:
		return e.unknownOutcome(fmt.Errorf("the site's answer is not JSON:API (%s)", e.describe(a)))
	case len(a.Errors) == 0:
	case a.status == http.StatusMethodNotAllowed && strings.Contains(a.detail(), "only read operations"):
		return e.unavailable("the site's JSON:API is read-only (%s). An administrator can allow writes at /admin/config/services/jsonapi.", e.describe(a))
	case a.status == http.StatusMethodNotAllowed && strings.Contains(a.detail(), "No route found"):
		return e.unavailable("JSON:API cannot %s, whatever the site's settings (%s). It only reads such types as config entities.", action, e.describe(a))
	case a.status == http.StatusMethodNotAllowed && strings.Contains(a.detail(), "Deleting a resource object translation"):
		return rejected("The site refused to %s (%s). Delete one translation on the site. To delete the entity with all of them, "+
			"use a source whose url has its original language.", action, e.describe(a))
	case a.status == http.StatusMethodNotAllowed && strings.Contains(a.detail(), existingTranslations):
		return rejected("The site refused to %s (%s). %s", action, e.describe(a), e.translationAdvice(a))
	case a.status == http.StatusBadRequest && strings.Contains(a.detail(), "working copy"):
		return rejected("The site refused to %s, which has a draft (%s). %s", action, e.describe(a), draftAdvice)
	case a.missingEntity():
		return source.ErrNotFound
	case slices.Contains([]int{http.StatusBadRequest, http.StatusNotFound, http.StatusConflict, http.StatusUnprocessableEntity}, a.status):
		return e.rejection(a, sent)
	}
	return e.refusal(a, action)
}

// translationAdvice names a language that the entity has. JSON:API does not show the site's prefixes.
func (c *client) translationAdvice(a *answer) string {
	_, languages, _ := strings.Cut(a.detail(), existingTranslations)
	language, _, _ := strings.Cut(c.quote(strings.TrimSuffix(languages, ".")), ",")
	endings := "/" + language + "/jsonapi"
	if c.entry.Path != "/jsonapi" {
		endings += ", or with no prefix if that is the site's default language"
	}
	return fmt.Sprintf("Add the translation on the site, or use a source whose url is for %s, as in %s.", language, endings)
}
