package drupal

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
	"toolctl/testdata/drupaltest"
	"toolctl/validation"
)

func TestTextKeepsItsFormatAndSummary(t *testing.T) {
	f := start(t)
	f.create("article", `{"title":"x","body":{"value":"Old","format":"basic_html","summary":"Short"}}`)
	for given, want := range map[string]string{`"New"`: "New", `{"value":"Newer"}`: "Newer", `1.10`: "1.10"} {
		f.ok(f.tryUpdate(`{"body":` + given + `}`))
		f.same(jsonvalue.Encode(f.load("1").Fields["body"]), `{"format":"basic_html","processed":"`+want+`","summary":"Short","value":"`+want+`"}`)
	}
	f.ok(f.tryUpdate(`{"body":null}`))
	f.same(f.load("1").Fields["body"], nil)
}

func TestDigitsSurviveInAFieldOfUnknownType(t *testing.T) {
	f := start(t)
	f.same(f.create("article", `{"title":"x","field_code":1.10}`).Fields["field_code"], "1.10")
}

func TestRelationshipsCanBeWrittenBack(t *testing.T) {
	f := start(t)
	tags := jsonvalue.Encode(f.create("article", `{"title":"x","field_tags":[`+f.tag()+`]}`).Fields["field_tags"])
	for _, value := range []string{`[]`, tags} {
		f.ok(f.tryUpdate(`{"field_tags":` + value + `}`))
		f.same(jsonvalue.Encode(f.load("1").Fields["field_tags"]), value)
	}
	fails[validation.Violations](f, f.tryUpdate(`{"field_tags":[{"id":1}]}`), "Input field_tags: Must be an ID")
}

func TestMissingTargetIsNotAMissingEntity(t *testing.T) {
	f := start(t)
	f.create("article", `{"title":"x"}`)
	err := f.tryUpdate(`{"field_tags":[{"type":"taxonomy_term--tags","id":"` + absentUUID + `"}]}`)
	fails[validation.Violations](f, err, "Input field_tags:", "does not exist: "+absentUUID)
	f.on(http.MethodPatch, 1, func(w http.ResponseWriter, r *http.Request, site http.Handler) {
		deletion := r.Clone(r.Context())
		deletion.Method = http.MethodDelete
		site.ServeHTTP(httptest.NewRecorder(), deletion)
		site.ServeHTTP(w, r)
	})
	f.same(f.tryUpdate(`{"title":"y"}`), source.ErrNotFound)
}

func TestReadOnlySiteIsNotAReadOnlyType(t *testing.T) {
	f := start(t)
	_, err := f.open("node_type").Create(t.Context(), "node_type", nil)
	fails[*source.Unavailable](f, err, "config entities")
	f.RefuseWrites()
	fails[*source.Unavailable](f, f.tryCreate(`{"title":"x"}`), "is read-only")
}

func TestTheSitesValidationBecomesViolations(t *testing.T) {
	f := start(t)
	for fields, want := range map[string]string{
		`{"body":{"value":"x","format":"odd"}}`:        "Input title: This value should not be null. Input body: format: The value you",
		`{"title":"` + strings.Repeat("x", 256) + `"}`: "Input title: Title: may not be longer",
		`{"title":"x","titel":"x"}`:                    "Input titel: There is no such field.",
		`{"title":"x","field_tags":[1]}`:               `Input field_tags: No taxonomy_term has the ID "1".`,
	} {
		fails[validation.Violations](f, f.tryCreate(fields), want)
	}
	f.on(http.MethodPost, 1, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		drupaltest.Fail(w, http.StatusUnprocessableEntity, "Entity: Not today.")
	})
	fails[*source.Rejected](f, f.tryCreate(`{}`), "Not today.")
}

func TestStaleWritesAreNotSent(t *testing.T) {
	f := start(t)
	loaded := f.create("article", `{"title":"a"}`)
	f.ok(f.tryUpdate(`{"title":"b"}`))
	_, err := f.nodes.Update(t.Context(), "1", f.object(`{"title":"c"}`), loaded.Fields)
	fails[*source.Stale](f, err, "(title)")
	fails[*source.Stale](f, f.nodes.Delete(t.Context(), "1", loaded.Fields), "(title)")
	f.same(f.load("1").Label, "b")
}

func TestRetriedCreateMakesOneEntity(t *testing.T) {
	f := start(t)
	f.on(http.MethodPost, 1, func(w http.ResponseWriter, r *http.Request, site http.Handler) {
		site.ServeHTTP(httptest.NewRecorder(), r)
		busy(http.StatusServiceUnavailable)(w, r, site)
	})
	f.same(f.create("page", `{}`).ID, "1")
	f.same(len(f.sent("POST")), 2)
	f.lists(source.Query{}, "1")
}

func TestUpdateAndDeleteAreRetriedOnlyAfter429(t *testing.T) {
	f := start(t)
	f.create("page", `{}`)
	f.on(http.MethodPatch, 1, busy(http.StatusTooManyRequests))
	f.ok(f.tryUpdate(`{"title":"x"}`))
	f.on(http.MethodPatch, 1, busy(http.StatusServiceUnavailable))
	f.outcomeUnknown(f.tryUpdate(`{"title":"y"}`))
	f.on(http.MethodDelete, 1, busy(http.StatusServiceUnavailable))
	f.outcomeUnknown(f.nodes.Delete(t.Context(), "1", nil))
	f.same(f.load("1").Label, "x")
}

func TestBrokenWritesHaveAnUnknownOutcome(t *testing.T) {
	f := start(t)
	f.create("page", `{}`)
	drop := func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }
	page := status(http.StatusOK, "Content-Type", "text/html")
	for _, hook := range []drupaltest.Hook{drop, page, busy(http.StatusInternalServerError), busy(http.StatusServiceUnavailable)} {
		f.on(http.MethodPost, maxAttempts, hook)
		f.outcomeUnknown(f.tryCreate(`{"title":"x"}`))
		f.on(http.MethodDelete, maxAttempts, hook)
		f.outcomeUnknown(f.nodes.Delete(t.Context(), "1", nil))
		f.same(len(f.sent("DELETE")), 1)
	}
	f.on(http.MethodPost, 1, busy(http.StatusServiceUnavailable))
	f.outcomeUnknown(f.as(drupaltest.Reader, drupaltest.Password).tryCreate(`{"title":"x"}`))
}

func TestRedirectNeverTurnsAWriteIntoARead(t *testing.T) {
	f := start(t)
	address := f.URL + "/node/page/" + f.create("page", `{}`).UUID
	for _, code := range []int{http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther} {
		f.on(http.MethodPatch, 1, status(code, "Location", address))
		f.outcomeUnknown(f.tryUpdate(`{"title":"x"}`))
	}
	f.on(http.MethodPatch, 1, status(http.StatusTemporaryRedirect, "Location", address))
	f.ok(f.tryUpdate(`{"title":"x"}`))
	f.same(f.load("1").Label, "x")
}

func TestInterruptedWriteHasAnUnknownOutcome(t *testing.T) {
	f := start(t)
	ctx, cancel := context.WithCancel(t.Context())
	f.on(http.MethodPost, 1, func(_ http.ResponseWriter, r *http.Request, site http.Handler) {
		site.ServeHTTP(httptest.NewRecorder(), r)
		cancel()
		<-r.Context().Done()
	})
	_, err := f.nodes.Create(ctx, "page", nil)
	f.outcomeUnknown(err)
	f.same(errors.Is(err, context.Canceled), true)
}

func TestChangeDuringAWaitToRetryIsNotOverwritten(t *testing.T) {
	f := start(t)
	f.create("page", `{"title":"a"}`)
	other := f.through(f.Source())
	meanwhile := func(method, fields string) {
		f.on(method, 1, func(w http.ResponseWriter, r *http.Request, site http.Handler) {
			f.same(other.tryUpdate(fields), nil)
			busy(http.StatusTooManyRequests)(w, r, site)
		})
	}
	meanwhile(http.MethodPatch, `{"status":false}`)
	f.ok(f.tryUpdate(`{"title":"b"}`))
	meanwhile(http.MethodPatch, `{"title":"theirs"}`)
	fails[*source.Stale](f, f.tryUpdate(`{"title":"mine"}`), "(title)")
	loaded := f.load("1")
	f.same(loaded.Label, "theirs")
	meanwhile(http.MethodDelete, `{"title":"kept"}`)
	fails[*source.Stale](f, f.nodes.Delete(t.Context(), "1", loaded.Fields), "(title)")
}
