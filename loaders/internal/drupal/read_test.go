package drupal

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"toolctl/definitions"
	"toolctl/loaders/source"
	"toolctl/testdata/drupaltest"
	"toolctl/validation"
)

func TestLoadsByTheExactIDOrUUID(t *testing.T) {
	f := start(t)
	page := f.create("page", `{"title":"Moorings"}`)
	f.same(f.load("1").UUID, page.UUID)
	f.same(f.load(page.UUID).ID, "1")
	for _, id := range []string{"", "2", "01", "1 ", "1abc", "../page", absentUUID, "{" + page.UUID + "}"} {
		_, err := f.nodes.Load(t.Context(), id)
		f.same(err, source.ErrNotFound)
	}
}

func TestFindsTheKeyOfACustomType(t *testing.T) {
	f := start(t)
	f.nodes = f.open("gadget")
	f.lists(source.Query{}, "")
	f.create("gadget", `{"label":"Winch"}`)
	f.same(f.load("1").Label, "Winch")
	f.same(keyAmong("x", f.object(`{"drupal_internal__vid":1,"drupal_internal__wid":1}`)), "drupal_internal__wid")
	f.same(keyAmong("x", f.object(`{"drupal_internal__vid":"tags"}`)), "drupal_internal__vid")
}

func TestBundlesComeFromTheIndex(t *testing.T) {
	f := start(t)
	bundles, err := f.nodes.Bundles(t.Context())
	f.ok(err)
	f.same(fmt.Sprint(bundles), "[{article Article []} {page Page []}]")
	f.lists(source.Query{Bundle: "other"}, "")
}

func TestBundleComesFromTheResourceNotTheURL(t *testing.T) {
	f := start(t)
	page := f.create("page", `{}`)
	f.same(f.load(page.UUID).Bundle, "page")
	f.ok(f.nodes.Delete(t.Context(), page.UUID, nil))
	f.same(len(f.sent("DELETE /jsonapi/node/page/")), 1)
}

func TestBooleansAreFilteredAsOneAndZero(t *testing.T) {
	f := start(t)
	f.create("article", `{"title":"true"}`)
	f.create("page", `{"status":false}`)
	f.lists(f.where(`{"status":true}`), "1")
	f.lists(f.where(`{"status":false}`), "2")
	f.lists(f.where(`{"title":"true"}`), "1")
}

func TestFilters(t *testing.T) {
	f := start(t)
	tag := f.tag()
	f.create("article", `{"title":"a&sort=x#%[b]+","created":"2024-01-01T12:00:00+00:00","body":"Hi","field_tags":[`+tag+`]}`)
	f.create("article", `{"title":"Jib","field_when":"2024-01-01T12:00:00+00:00","field_rank":3,"field_code":["x","y"]}`)
	f.create("page", `{}`)
	for filter, want := range map[string]string{
		`{"title":"a&sort=x#%[b]+"}`: "1", `{"title":"Jib"}`: "2", `{"title":"JIB"}`: "", `{"title":null}`: "3",
		`{"created":"2024-01-01T14:00:00+02:00"}`: "1", `{"field_when":"2024-01-01T07:00:00-05:00"}`: "2",
		`{"field_rank":3}`: "2", `{"field_rank":null}`: "1 3", `{"field_rank":3,"title":"x"}`: "",
		`{"body":"Hi"}`: "1", `{"body":{"value":"Hi"}}`: "1", `{"body":null}`: "2 3",
		`{"field_tags":1}`: "1", `{"field_tags":` + tag + `}`: "1", `{"field_tags":[` + tag + `]}`: "1", `{"field_tags":null}`: "2 3",
		`{"field_code":"y"}`: "2", `{"field_code":["x"]}`: "", `{"field_code":["x","y"]}`: "2",
	} {
		f.lists(f.where(filter), want)
	}
}

func TestUnknownQueryFieldsAreViolations(t *testing.T) {
	f := start(t)
	fails[validation.Violations](f, f.tryList(f.where(`{"titel":"x"}`)), "Input filter.titel: There is no such field.")
	fails[validation.Violations](f, f.tryList(f.where(`{"field_rank":1,"zz":1}`)), "Input filter.zz:")
	fails[validation.Violations](f, f.tryList(f.where(`{"body":"x"}`)), "Input filter.body:", "incomplete")
	for _, name := range []string{"titel", "-title", "title,status"} {
		fails[validation.Violations](f, f.tryList(source.Query{SortField: name}), "Input sort_field:")
	}
}

func TestMergesBundlesInOrder(t *testing.T) {
	f := start(t)
	f.create("article", `{"title":"b","field_rank":10}`)
	f.create("page", `{"title":"C"}`)
	f.create("article", `{"title":"d","field_rank":9}`)
	f.create("page", `{"title":"b"}`)
	f.create("page", `{}`)
	f.lists(source.Query{Descending: true}, "5 4 3 2 1")
	f.lists(source.Query{SortField: "title"}, "5 1 4 2 3")
	f.lists(source.Query{SortField: "title", Descending: true, Offset: 1, Limit: 3}, "2 4 1")
	f.lists(source.Query{SortField: "field_rank"}, "2 4 5 3 1")
	fails[validation.Violations](f, f.tryList(source.Query{SortField: "field_tags.name"}), "Name a bundle")
}

func TestMergeThatWouldBeOutOfOrderIsRefused(t *testing.T) {
	f := start(t)
	for _, fields := range []string{`{}`, `{}`, `{}`, `{"title":"z"}`} {
		f.create("page", fields)
	}
	f.create("article", `{"title":"m"}`)
	top := source.Query{SortField: "title", Descending: true, Limit: 1}
	f.lists(top, "4")
	f.SortNullLast()
	for _, q := range []source.Query{top, {SortField: "title"}} {
		fails[validation.Violations](f, f.tryList(q), "Input sort_field: ", "Name a bundle")
	}
	f.lists(source.Query{SortField: "title", Bundle: "page"}, "4 1 2 3")
	top.Where = []source.Condition{{Field: "title", Operator: source.IsNull, Value: false}}
	f.lists(top, "4")
}

func TestSearchesAndIDPrefixes(t *testing.T) {
	f := start(t)
	for i := range 11 {
		f.create([]string{"article", "page"}[i%2], fmt.Sprintf(`{"title":"Buoy %c"}`, 'a'+i))
	}
	f.lists(source.Query{Search: "OY C"}, "3")
	f.lists(source.Query{Search: "1"}, "1")
	f.lists(source.Query{Search: f.load("2").UUID}, "2")
	f.lists(source.Query{IDPrefix: "1"}, "1 10 11")
}

func TestAsksForNoMoreThanNeeded(t *testing.T) {
	f := start(t)
	for range 6 {
		f.create("article", `{"title":"x"}`)
		f.create("page", `{}`)
	}
	f.Requests()
	f.lists(source.Query{Offset: 1, Limit: 2}, "2 3")
	pages := f.sent("sort=")
	f.same(len(pages), 2)
	f.same(strings.Count(strings.Join(pages, " "), "limit%5D=3&"), 2)
}

func TestFollowsEmptyAndCappedPages(t *testing.T) {
	f := start(t)
	for id := 1; id <= 104; id++ {
		f.create("page", fmt.Sprintf(`{"status":%t}`, id == 1 || id > 101))
	}
	all, err := f.nodes.List(t.Context(), source.Query{Limit: 200})
	f.ok(err)
	f.same(len(all), 104)
	f.as("", "").lists(source.Query{}, "1 102 103 104")
}

func TestOffsetsCountWhatTheUserSees(t *testing.T) {
	f := start(t)
	for id := 1; id <= 8; id++ {
		f.create("page", fmt.Sprintf(`{"status":%t}`, id%2 == 0))
	}
	f.as("", "").lists(source.Query{Offset: 1, Limit: 2}, "4 6")
}

func TestNextLinksThatLoopEnd(t *testing.T) {
	f := start(t)
	f.lists(source.Query{}, "")
	for _, step := range []int{0, 1} {
		f.Intercept(func(w http.ResponseWriter, r *http.Request, site http.Handler) {
			if r.URL.Path == "/jsonapi" {
				site.ServeHTTP(w, r)
				return
			}
			var page int
			_, _ = fmt.Sscan(r.FormValue("n"), &page)
			_, _ = fmt.Fprintf(w, `{"data":[],"links":{"next":{"href":"?n=%d"}}}`, page+step)
		})
		fails[*source.Unavailable](f, f.tryList(source.Query{}), "do not come to an end")
	}
}

func TestHiddenAndLabelFields(t *testing.T) {
	f := start(t)
	f.same(f.create("article", `{"title":"Secret","field_code":"K-9"}`).Label, "Secret")
	f.same(f.create("page", `{}`).Label, "2")
	f.nodes.Repository = f.site(f.Source()).Repository(&definitions.EntityType{ID: "node", LabelField: "field_code", Hidden: []string{"title"}})
	_, shown := f.load("1").Fields["title"]
	f.same(shown, false)
	f.same(f.load("1").Label, "K-9")
	f.lists(source.Query{Search: "k-"}, "1")
	f.lists(source.Query{Search: "Secret"}, "")
	fields, err := f.nodes.Fields(t.Context(), "")
	f.ok(err)
	f.same(fields.Values.Get("title") == nil, true)
	for _, err := range []error{f.tryList(f.where(`{"title.0":"x"}`)), f.tryList(source.Query{SortField: "title"}), f.tryUpdate(`{"title":"x"}`)} {
		fails[validation.Violations](f, err, noSuchField)
	}
}

func TestFieldTypesAreKnownOrInferred(t *testing.T) {
	f := start(t)
	types := func(names ...string) (joined string) {
		fields, err := f.nodes.Fields(t.Context(), "article")
		f.ok(err)
		f.same(fields.Open, true)
		for _, name := range names {
			f.same(fields.Values.Get(name).Optional, true)
			joined += " " + string(fields.Values.Get(name).Type)
		}
		return joined
	}
	f.same(types("title", "status", "created", "drupal_internal__nid"), " string boolean datetime integer")
	f.as(drupaltest.Editor, drupaltest.Password).create("article", `{"title":"x","field_rank":1,"field_when":"2024-01-01T00:00:00+00:00","body":"x"}`)
	f.same(types("field_rank", "field_when", "field_code", "body", "field_tags"), " float datetime any any any")
}

func TestEntityThatWasFoundBeforeIsReadAfresh(t *testing.T) {
	f := start(t)
	f.create("page", `{"title":"a"}`)
	f.load("1")
	other := f.through(f.Source())
	f.ok(other.tryUpdate(`{"title":"b"}`))
	f.same(f.load("1").Label, "b")
	f.ok(other.nodes.Delete(t.Context(), "1", nil))
	f.same(f.tryUpdate(`{"title":"c"}`), source.ErrNotFound)
}
