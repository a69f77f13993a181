package drupal

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/compare"
	"toolctl/validation"
)

// Drupal checks a URL alias in its edit form, and not when JSON:API saves one. This file makes those checks.

const aliasResource = "path_alias"

func isURLAlias(item any) bool {
	properties, _ := item.(map[string]any)
	_, hasAlias := properties["alias"]
	_, hasID := properties["pid"]
	return hasAlias && hasID
}

// textAt returns the text at a path, or "" for null.
func textAt(value any, path string) string {
	if found := valueAt(value, path); found != nil {
		return jsonvalue.AsText(found)
	}
	return ""
}

// checkAlias refuses an item of a path field that would not work, or would take the URL of another page.
func (e *endpoint) checkAlias(ctx context.Context, f field, item any, values, stored map[string]any) error {
	var held any
	if items := compare.Items(stored[f.name]); len(items) > 0 {
		held = items[0]
	}
	given, pid := strings.TrimSpace(textAt(item, "alias")), textAt(held, "pid")
	if given == "" || given == textAt(held, "alias") && textAt(item, "langcode") == textAt(held, "langcode") {
		return nil
	}
	alias := strings.TrimRight(given, `\/`) // as Drupal stores it
	if !strings.HasPrefix(alias, "/") {
		return validation.Violate(f.name, "A URL alias must be a slash and then a path, as in /about.")
	}
	language := cmp.Or(textAt(values, "langcode"), textAt(stored, "langcode"), textAt(held, "langcode"))
	if pid != "" { // an alias that exists has a language of its own
		language = cmp.Or(textAt(item, "langcode"), language)
	}
	namesakes, err := e.aliasesNamed(ctx, f.name, alias)
	if err != nil {
		return err
	}
	ownPage := "/" + strings.ReplaceAll(e.resource, "_", "/") + "/" + textAt(stored, keyAmong(e.resource, stored))
	for _, r := range namesakes {
		page, other := textAt(r.Attributes, "path"), textAt(r.Attributes, "langcode")
		if page == ownPage || pid != "" && textAt(r.Attributes, internalPrefix+"id") == pid {
			continue
		}
		const taken = "The URL alias %s belongs to %s. Choose another, or take it from that page first."
		switch {
		case language == other, servesAllLanguages(language), servesAllLanguages(other):
			return validation.Violate(f.name, taken, validation.Brief(alias), e.quote(page))
		case language == "": // the site picks the language of a new entity, and does not tell beforehand
			return validation.Violate(f.name, taken+" If this entity's language is not %s, give its langcode.", validation.Brief(alias), e.quote(page), e.quote(other))
		}
	}
	return nil
}

func servesAllLanguages(langcode string) bool { return langcode == "und" }

// aliasesNamed returns the aliases that have this text, in any language. A filter that the user may not apply matches
// nothing in silence, so it also asks for an alias that is known to exist.
func (e *endpoint) aliasesNamed(ctx context.Context, place, alias string) (resources, error) {
	cannotCheck := validation.Violate(place, "Drupal does not show its URL aliases to the user of %s, so another page may have this one. "+
		"Give that user the permission 'Administer URL aliases', or set the alias on the site.", e.title)
	all, err := e.site.collections(ctx, e.client)
	if err != nil {
		return nil, err
	}
	target, offered := all[aliasResource+typeSeparator+aliasResource]
	if !offered {
		return nil, validation.Violate(place, "The site's JSON:API has no resource %s, so another page may have this URL alias. "+
			"Enable that resource, or set the alias on the site.", aliasResource)
	}
	list := func(parameters url.Values) (resources, error) {
		target.RawQuery = parameters.Encode()
		switch a, err := e.send(ctx, http.MethodGet, target, nil); {
		case err != nil:
			return nil, err
		case a.Meta.Omitted != nil, a.status == http.StatusForbidden, a.status == http.StatusUnauthorized:
			return nil, cannotCheck
		case a.Data == nil:
			return nil, e.refusal(a, "list URL aliases")
		default:
			return a.Data, nil
		}
	}
	first, err := list(url.Values{pageLimit: {"1"}})
	if len(first) == 0 {
		return nil, err
	}
	parameters := url.Values{}
	condition{path: "alias", operator: "IN", values: []string{alias, textAt(first[0].Attributes, "alias")}}.addTo(parameters, "filter[c][condition]")
	found, err := list(parameters)
	if err == nil && len(found) == 0 {
		return nil, cannotCheck
	}
	return slices.DeleteFunc(found, func(r resource) bool { return !strings.EqualFold(textAt(r.Attributes, "alias"), alias) }), err
}
