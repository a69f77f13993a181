package drupal

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/source"
	"toolctl/validation"
)

// rejection returns violations if each of the site's problems can be laid at a field.
func (e *endpoint) rejection(a *answer, sent resource) error {
	var violations validation.Violations
	refused, fields := &source.Rejected{}, sent.fields()
	for _, p := range a.Errors {
		field, message := p.blame(fields)
		blamed := []string{field}
		if dates, advice := e.blameDate(p, sent); dates != nil {
			blamed, message = dates, message+" "+advice
		}
		message = cmp.Or(e.quote(message), "The site refused this, and gave no reason.")
		for _, field := range blamed {
			if _, known := fields[field]; !known {
				field = e.quote(field)
			}
			refused.Problems = append(refused.Problems, source.Problem{Field: field, Message: message})
			if field != "" {
				violations = append(violations, validation.Violation{Path: field, Message: message})
			}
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
		case strings.Contains(p.Detail, " exist on the '"+name+"' field"):
			return name, p.Detail
		}
		for _, item := range compare.Items(fields[name]) {
			if id := targetUUID(item); id != "" && strings.Contains(p.Detail, ":"+id+"`") {
				return name, "The entity that it refers to does not exist: " + id + "."
			}
		}
	}
	return "", p.Detail
}

// blameDate finds the fields that were sent a date which the site cannot read. Drupal names only the value.
func (e *endpoint) blameDate(p problem, sent resource) (names []string, advice string) {
	isBlamed := func(value any) bool {
		return value != nil && strings.HasPrefix(p.Detail, `The specified date "`+jsonvalue.AsText(value)+`" is not in an accepted format`)
	}
	for _, name := range slices.Sorted(maps.Keys(sent.Attributes)) {
		if slices.ContainsFunc(compare.Items(sent.Attributes[name]), func(item any) bool {
			return isBlamed(item) || isBlamed(valueAt(item, "value")) || isBlamed(valueAt(item, "end_value"))
		}) {
			names = append(names, name)
		}
	}
	if len(names) > 1 {
		names = slices.DeleteFunc(names, func(name string) bool { return e.holdsNoDates(sent.bundle(), name) })
	}
	switch {
	case len(names) == 0:
		return nil, ""
	case strings.Contains(p.Detail, "(date-only)"):
		return names, "Write it as in 2026-01-31."
	}
	return names, "Write it as in 2026-01-31T18:00:00+00:00."
}

// holdsNoDates goes by what is already known of a field.
func (e *endpoint) holdsNoDates(bundle, name string) bool {
	if k := coreShape(e.resource)[name]; k != unknown {
		return k != timestamp
	}
	if probed, ok := e.probes.Load(probeKey{bundle, name}); ok && probed.(probe).kind != unknown {
		return true
	}
	known, _ := e.samples.Load(sampleKey{bundle: bundle})
	s, _ := known.(sample)
	return s.shape[name] == formatted || slices.ContainsFunc(s.items(name), func(item any) bool { return kindOf(item) == text && !isDay(item) })
}

func isDay(value any) bool {
	_, err := time.Parse(time.DateOnly, jsonvalue.AsText(value))
	return err == nil
}
