package drupal

import (
	"context"
	"net/url"
	"regexp"
	"strings"

	"github.com/google/uuid"
)

// probe is what the site said when it was asked to sort by a path. Its refusals tell what no sample can: that a name
// is wrong, rather than a field that the user may not read, and the properties of a field that is always empty.
type probe struct {
	exists bool
	kind   kind   // formatted, reference, urlAlias or unknown
	main   string // the field's main property, or ""
}

type probeKey struct{ bundle, path string }

// probe remembers only what exists, since a field may be added while a server runs.
func (e *endpoint) probe(ctx context.Context, bundle, path string) (probe, error) {
	key := probeKey{bundle, path}
	if known, ok := e.probes.Load(key); ok {
		return known.(probe), nil
	}
	parameters := url.Values{"sort": {path}, "filter[id]": {uuid.Nil.String()}} // which leaves no row to sort
	e.selectFields(parameters, bundle, []string{fieldOf(path)})
	a, err := e.get(ctx, bundle, parameters)
	if err != nil || a.lacksField() {
		return probe{}, err
	}
	_, specifiers, _ := strings.Cut(a.detail(), "specifiers:")
	properties := map[string]any{}
	for _, match := range regexp.MustCompile("`(\\w+)`").FindAllStringSubmatch(specifiers, -1) {
		properties[match[1]] = nil
	}
	found := probe{exists: true, main: mainProperty(properties)}
	switch _, hasID := properties["id"]; {
	case hasID:
		found.kind = reference
	case formattedText(properties) != nil:
		found.kind = formatted
	case isURLAlias(properties):
		found.kind = urlAlias
	}
	e.probes.Store(key, found)
	return found, nil
}

func (repo *repository) HasField(ctx context.Context, bundle, name string) (bool, error) {
	e, err := repo.open(ctx)
	if err != nil || e.hides(name) {
		return false, err
	}
	return e.anyBundleHas(ctx, bundle, name)
}

// anyBundleHas asks the bundle named or, for "", each.
func (e *endpoint) anyBundleHas(ctx context.Context, named, name string) (bool, error) {
	if !regexp.MustCompile(`^\w[\w-]*$`).MatchString(name) {
		return false, nil
	}
	for _, bundle := range e.bundles(named) {
		if found, err := e.probe(ctx, bundle, name); err != nil || found.exists {
			return found.exists, err
		}
	}
	return false, nil
}

// probeTarget tells the entity type that a reference field refers to by the key that can be reached through it.
// It returns "" unless that is one of Drupal's own types whose key has a name of its own.
func (e *endpoint) probeTarget(ctx context.Context, bundle, name string) (string, error) {
	var reached []string
	for _, resource := range []string{"node", "taxonomy_term", "user", "media", "file", "comment"} {
		found, err := e.probe(ctx, bundle, name+"."+internalPrefix+core(resource).key)
		if err != nil {
			return "", err
		}
		if found.exists {
			reached = append(reached, resource)
		}
	}
	if len(reached) != 1 {
		return "", nil
	}
	return reached[0], nil
}
