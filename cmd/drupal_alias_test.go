package cmd

import (
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"toolctl/testdata/drupaltest"
)

const atPath = `"path":"fields.path"`

func (s drupalSite) hasAliases(want ...string) {
	s.Helper()
	if got := s.Aliases(); !slices.Equal(got, want) {
		s.Errorf("the aliases are %q, want %q", got, want)
	}
}

func TestDrupalAliasNeedsASlash(t *testing.T) {
	s := newDrupalSite(t)
	s.fails(createArticle+"fields.path=noslash", atPath, "as in /about") // the bundle is still empty
	s.ok(createArticle)
	for _, pair := range []string{"fields.path=noslash --dry-run", "fields.path.alias=noslash", "fields.path=7", "fields.path=/"} {
		s.fails(updateNode+pair, atPath, "as in /about")
	}
	s.hasAliases()
}

func TestDrupalAliasOfAnotherPageIsAViolation(t *testing.T) {
	s := newDrupalSite(t)
	s.ok(createArticle + "fields.path=/own")
	s.ok(createArticle + "fields.path=/m")
	for _, pair := range []string{"fields.path=/m", "fields.path=/m --dry-run", "fields.path.alias=/M", "fields.path=' /m/'", `fields.path='["/m"]'`} {
		s.fails(updateNode+pair, atPath, "belongs to /node/2")
		s.fails(createArticle+pair, atPath, "belongs to /node/2")
	}
	s.writesNothing(updateNode + "fields.path=/own")
	s.ok(updateNode + "fields.path=/Own")
	s.ok(createArticle + `fields.path='{"alias":"/copy","pid":2}'`)
	s.hasAliases("/Own", "/copy", "/m")
}

func TestDrupalAliasIsTakenOnlyInItsLanguage(t *testing.T) {
	s := newDrupalSite(t)
	s.ok(createArticle)
	s.ok(createArticle + "fields.langcode=de fields.path=/m")
	s.ok(createArticle + "fields.langcode=und fields.path=/all")
	s.fails(createArticle+"fields.path=/m", atPath, "is not de, give its langcode")
	s.fails(createArticle+"fields.path=/m fields.langcode=de", atPath)
	s.fails(createArticle+"fields.path=/m fields.langcode=und", atPath)
	s.fails(updateNode+"fields.path=/all", atPath)
	s.ok(updateNode + "fields.path=/m")
	s.ok(createArticle + "fields.path=/m fields.langcode=fr")
	s.hasAliases("/all", "/m", "/m", "/m")
}

func TestDrupalAliasThatCannotBeCheckedIsRefused(t *testing.T) {
	s := newDrupalSite(t)
	settings := filepath.Join(s.root, "toolctl.yaml")
	login := "username: " + drupaltest.Author + ", password: " + drupaltest.Password
	writeFile(t, settings, strings.ReplaceAll(readFile(t, settings), "token: "+drupaltest.Token, login))
	s.ok(createArticle + "fields.path=/first") // the site has no alias to hide
	s.fails(createArticle+"fields.path=/first", atPath, "Administer URL aliases")
	s.ok(updateNode + "fields.path=/first fields.title=Kept")

	// A site may let a user see aliases, and yet not filter them.
	s.Intercept(func(w http.ResponseWriter, r *http.Request, site http.Handler) {
		if !strings.Contains(r.URL.RawQuery, "filter") {
			r.SetBasicAuth(drupaltest.Editor, drupaltest.Password)
		}
		site.ServeHTTP(w, r)
	})
	s.fails(createArticle+"fields.path=/first", atPath, "Administer URL aliases")
	s.ok(updateNode + "fields.path=null")
	s.hasAliases()
}
