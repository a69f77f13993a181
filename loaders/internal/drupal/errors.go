package drupal

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"toolctl/loaders/internal/compare"
	"toolctl/loaders/source"
	"toolctl/validation"
)

const noSuchField = "There is no such field."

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

// writeRefusal explains why the site did not take a write of these fields.
func (c *client) writeRefusal(a *answer, action string, fields map[string]any) error {
	switch {
	case a.status < 300:
		return c.unknownOutcome(fmt.Errorf("the site's answer is not JSON:API (%s)", c.describe(a)))
	case len(a.Errors) == 0:
	case a.status == http.StatusMethodNotAllowed && strings.Contains(a.detail(), "only read operations"):
		return c.unavailable("the site's JSON:API is read-only (%s). An administrator can allow writes at /admin/config/services/jsonapi.", c.describe(a))
	case a.status == http.StatusMethodNotAllowed && strings.Contains(a.detail(), "No route found"):
		return c.unavailable("JSON:API cannot %s, whatever the site's settings (%s). It only reads such types as config entities.", action, c.describe(a))
	case a.status == http.StatusMethodNotAllowed && strings.Contains(a.detail(), "Deleting a resource object translation"):
		return rejected("The site refused to %s (%s). Delete one translation on the site. To delete the entity with all of them, "+
			"use a source whose url has its original language.", action, c.describe(a))
	case a.status == http.StatusMethodNotAllowed && strings.Contains(a.detail(), "translation"):
		return rejected("The site refused to %s (%s). Use a source whose url has that language, such as /de/jsonapi.", action, c.describe(a))
	case a.status == http.StatusBadRequest && strings.Contains(a.detail(), "working copy"):
		return rejected("The site refused to %s, which has a draft (%s). %s", action, c.describe(a), draftAdvice)
	case a.missingEntity():
		return source.ErrNotFound
	case slices.Contains([]int{http.StatusBadRequest, http.StatusNotFound, http.StatusConflict, http.StatusUnprocessableEntity}, a.status):
		return c.rejection(a, fields)
	}
	return c.refusal(a, action)
}

// rejection returns violations if the site names a field for each of its problems.
func (c *client) rejection(a *answer, fields map[string]any) error {
	var violations validation.Violations
	refused := &source.Rejected{}
	for _, p := range a.Errors {
		field, message := p.blame(fields)
		if _, sent := fields[field]; !sent {
			field = c.quote(field)
		}
		message = cmp.Or(c.quote(message), "The site refused this, and gave no reason.")
		refused.Problems = append(refused.Problems, source.Problem{Field: field, Message: message})
		if field != "" {
			violations = append(violations, validation.Violation{Path: field, Message: message})
		}
	}
	if len(violations) == len(refused.Problems) {
		return violations
	}
	return refused
}

// blame finds the field at fault, which Drupal names in the pointer, in the detail or not at all.
func (p problem) blame(fields map[string]any) (field, message string) {
	if match := regexp.MustCompile(`^/data/(?:attributes|relationships)/([^/]+)`).FindStringSubmatch(p.Source.Pointer); match != nil {
		// Of "body.0.format: ...", only the property tells more than the path does.
		prefix := regexp.MustCompile(`^` + regexp.QuoteMeta(match[1]) + `(\.\d+)?(\.value: |: |\.)`)
		return match[1], prefix.ReplaceAllString(p.Detail, "")
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		switch {
		case strings.HasPrefix(p.Detail, "The attribute "+name+" does not exist"):
			return name, noSuchField
		case strings.Contains(p.Detail, "provided as attributes: [ "+name+" "), strings.Contains(p.Detail, "provided as attributes: [ "+name+","):
			return name, needsIdentifier
		}
		for _, item := range compare.Items(fields[name]) {
			if id := targetUUID(item); id != "" && strings.Contains(p.Detail, ":"+id+"`") {
				return name, "The entity that it refers to does not exist: " + id + "."
			}
		}
	}
	return "", p.Detail
}
