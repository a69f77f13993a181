package drupal

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/google/uuid"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/definitions/suggest"
	"toolctl/loaders/source"
)

// repository is the source.Repository of one of a site's entity types.
type repository struct {
	site              *Site
	entityType        *definitions.EntityType
	samples           sync.Map    // sampleKey to sample, for each bundle that has content
	probes            sync.Map    // probeKey to probe
	addresses         sync.Map    // ID to address, for each entity that has been found
	definitionChecked atomic.Bool // the site has each field that the type's file names
}

// address is where the site keeps an entity.
type address struct{ bundle, uuid string }

// endpoint is a repository whose site has answered.
type endpoint struct {
	*repository
	*client
	resource    string
	collections map[string]url.URL // by bundle
}

func (repo *repository) open(ctx context.Context) (*endpoint, error) {
	c, err := repo.site.client()
	if err != nil {
		return nil, err
	}
	all, err := repo.site.collections(ctx, c)
	if err != nil {
		return nil, err
	}
	e := &endpoint{repository: repo, client: c, resource: cmp.Or(repo.entityType.Resource, repo.entityType.ID), collections: map[string]url.URL{}}
	offered := map[string]bool{}
	for resourceType, collection := range all {
		name, bundle, _ := strings.Cut(resourceType, typeSeparator)
		offered[name] = true
		if name == e.resource {
			e.collections[bundle] = collection
		}
	}
	if len(e.collections) == 0 {
		return nil, c.unavailable("the site has no resource '%s', which the type %s needs. %s",
			e.resource, repo.entityType.ID, c.quote(suggest.Sentence(e.resource, slices.Sorted(maps.Keys(offered)))))
	}
	return e, e.checkDefinition(ctx)
}

// bundles returns the one named, if the site has it, or all for "".
func (e *endpoint) bundles(named string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(e.collections)), func(bundle string) bool { return named != "" && bundle != named })
}

func (e *endpoint) individual(bundle, id string) url.URL {
	collection := e.collections[bundle]
	return *collection.JoinPath(id)
}

// get asks for a bundle's collection.
func (e *endpoint) get(ctx context.Context, bundle string, parameters url.Values) (*answer, error) {
	target := e.collections[bundle]
	target.RawQuery = parameters.Encode()
	return e.send(ctx, http.MethodGet, target, nil)
}

// hides reports whether a field, or a path into one, is hidden. Drupal knows drupal_internal__nid as nid too.
func (e *endpoint) hides(path string) bool {
	name := fieldOf(path)
	return slices.Contains(e.entityType.Hidden, name) || slices.Contains(e.entityType.Hidden, internalPrefix+name)
}

func (repo *repository) Bundles(ctx context.Context) ([]definitions.Bundle, error) {
	e, err := repo.open(ctx)
	if err != nil {
		return nil, err
	}
	var bundles []definitions.Bundle
	for _, id := range e.bundles("") {
		label := definitions.DefaultLabel(id)
		if id == e.resource {
			label = cmp.Or(repo.entityType.Label, label)
		}
		bundles = append(bundles, definitions.Bundle{ID: id, Label: label})
	}
	return bundles, nil
}

func (repo *repository) Load(ctx context.Context, id string) (*definitions.Entity, error) {
	e, err := repo.open(ctx)
	if err != nil {
		return nil, err
	}
	found, err := e.find(ctx, id)
	if err != nil {
		return nil, err
	}
	return e.entity(found), nil
}

// find reads an entity afresh. It searches for an ID only if it does not know where that is.
func (e *endpoint) find(ctx context.Context, id string) (resource, error) {
	if known, ok := e.addresses.Load(id); ok {
		at := known.(address)
		if _, exists := e.collections[at.bundle]; exists {
			a, err := e.send(ctx, http.MethodGet, e.individual(at.bundle, at.uuid), nil)
			if err != nil {
				return resource{}, err
			}
			if len(a.Data) == 1 {
				return a.Data[0], nil
			}
		}
	}
	found, err := e.search(ctx, id)
	if err == nil {
		e.addresses.Store(e.entity(found).ID, address{found.bundle(), found.ID})
	}
	return found, err
}

// search asks bundle by bundle, since JSON:API has no collection of a whole type.
func (e *endpoint) search(ctx context.Context, id string) (resource, error) {
	for _, bundle := range e.bundles("") {
		candidates, err := e.candidates(ctx, bundle, id)
		if err != nil {
			return resource{}, err
		}
		for _, r := range candidates {
			// The site's database may ignore case and trailing spaces.
			if r.ID == id || e.entity(r).ID == id {
				return r, nil
			}
		}
	}
	return resource{}, source.ErrNotFound
}

func (e *endpoint) candidates(ctx context.Context, bundle, id string) (resources, error) {
	target := e.individual(bundle, id)
	if !isUUID(id) {
		s, err := e.sample(ctx, bundle, []string{})
		if err != nil || !e.couldBeID(s.shape, id) {
			return nil, err
		}
		target = e.collections[bundle]
		target.RawQuery = url.Values{"filter[" + keyAmong(e.resource, s.shape) + "]": {id}}.Encode()
	}
	a, err := e.send(ctx, http.MethodGet, target, nil)
	if err != nil {
		return nil, err
	}
	if a.Data == nil && !a.missing() {
		return nil, e.refusal(a, "read this "+e.resource)
	}
	return a.Data, nil
}

func isUUID(text string) bool {
	parsed, err := uuid.Parse(text)
	return err == nil && parsed.String() == strings.ToLower(text)
}

func (e *endpoint) entity(r resource) *definitions.Entity {
	fields := r.fields()
	id := r.ID // all there is when the site hides its own ID from this user
	if own := fields[keyAmong(e.resource, fields)]; own != nil {
		id = jsonvalue.AsText(own)
	}
	maps.DeleteFunc(fields, func(name string, _ any) bool { return slices.Contains(e.entityType.Hidden, name) })
	entity := &definitions.Entity{Type: e.entityType.ID, Bundle: r.bundle(), ID: id, UUID: r.ID, Label: id, Fields: fields}
	for _, name := range e.labelFields() {
		label := fields[name]
		if text := formattedText(label); text != nil {
			label = text["value"]
		}
		if label != nil {
			entity.Label = jsonvalue.AsText(label)
			break
		}
	}
	return entity
}

// labelFields returns the fields that may hold the label, the best first.
func (e *endpoint) labelFields() []string {
	if named := e.entityType.LabelField; named != "" {
		return []string{named}
	}
	return []string{"title", "name", "display_name", "label", "subject", "info", "filename"}
}
