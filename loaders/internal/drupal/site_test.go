package drupal

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"toolctl/definitions"
	"toolctl/loaders/source"
	"toolctl/testdata/drupaltest"
)

func TestOpensOnFirstUse(t *testing.T) {
	f := start(t)
	unset := f.as(drupaltest.Editor, "${TOOLCTL_TEST_UNSET}")
	fails[*source.Unavailable](f, unset.tryList(source.Query{}), "TOOLCTL_TEST_UNSET is not set")
	f.same(len(f.Requests()), 0)
}

func TestEveryKindOfLogin(t *testing.T) {
	f := start(t)
	f.create("page", `{"status":false}`)
	inURL := strings.Replace(f.URL, "//", "//"+url.UserPassword(drupaltest.Editor, drupaltest.Password).String()+"@", 1)
	f.through(definitions.Source{URL: inURL}).load("1")
	f.through(definitions.Source{URL: f.URL, Token: drupaltest.Token}).load("1")
}

func TestWrongPasswordIsNotTakenForAnonymous(t *testing.T) {
	f := start(t).as(drupaltest.Editor, "mistaken")
	for range 2 {
		fails[*source.Unavailable](f, f.tryList(source.Query{}), "did not accept the credentials")
	}
	f.same(len(f.Requests()), 1)
}

func TestLoginIsCheckedAgainLater(t *testing.T) {
	f := start(t)
	f.lists(source.Query{}, "")
	f.Intercept(func(w http.ResponseWriter, r *http.Request, site http.Handler) {
		r.SetBasicAuth(drupaltest.Editor, "revoked")
		site.ServeHTTP(w, r)
	})
	f.nodes.Repository.(*repository).site.index.expires = time.Time{}
	fails[*source.Unavailable](f, f.tryList(source.Query{}), "did not accept the credentials")
}

func TestDenialsAreWordedWithoutADetail(t *testing.T) {
	f := start(t)
	_, err := f.as("", "").nodes.Load(t.Context(), f.create("page", `{"status":false}`).UUID)
	fails[*source.Denied](f, err, "does not let anonymous users read this node")
	fails[*source.Denied](f, f.as(drupaltest.Reader, drupaltest.Password).tryCreate(`{}`), "create this node (HTTP 403 Forbidden).")
}

func TestHTMLAnswersAreWorded(t *testing.T) {
	f := start(t)
	fails[*source.Unavailable](f, f.through(definitions.Source{URL: f.URL + "x"}).tryList(source.Query{}), "not the index of a Drupal JSON:API")
	f.lists(source.Query{}, "")
	f.Intercept(func(w http.ResponseWriter, r *http.Request, site http.Handler) {
		r.URL.Path = strings.Replace(r.URL.Path, "article", "gone", 1)
		site.ServeHTTP(w, r)
	})
	_, err := f.nodes.Load(t.Context(), absentUUID)
	fails[*source.Unavailable](f, err, "not JSON:API (HTTP 404 Not Found).")
}

func TestUnknownResource(t *testing.T) {
	f := start(t)
	_, err := f.open("nodes").Bundles(t.Context())
	fails[*source.Unavailable](f, err, "no resource 'nodes'", "Did you mean 'node'?")
}

func TestOutOfReach(t *testing.T) {
	f := start(t)
	plain := f.through(definitions.Source{URL: strings.Replace(f.URL, "http:", "https:", 1)})
	fails[*source.Unavailable](f, plain.tryCreate(`{}`), "out of reach")
}

func TestRetriesAreBoundedAndHonourRetryAfter(t *testing.T) {
	f := start(t)
	const code = http.StatusServiceUnavailable
	f.on(http.MethodGet, maxAttempts-1, status(code, "Retry-After", "Mon, 01 Jan 2001 00:00:00 GMT"))
	f.lists(source.Query{}, "")
	f.on(http.MethodGet, 99, busy(http.StatusTooManyRequests))
	fails[*source.Unavailable](f, f.tryList(source.Query{}), "still busy")
	f.same(len(f.Requests()), maxAttempts)
	for _, wait := range []string{"3600", "99999999999999999999", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)} {
		f.on(http.MethodGet, 99, status(code, "Retry-After", wait))
		fails[*source.Unavailable](f, f.tryList(source.Query{}), "asks for a wait")
		f.same(len(f.Requests()), 1)
	}
}

func TestWaitingStopsWithTheContext(t *testing.T) {
	f := start(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	f.same(waitToRetry(ctx, &answer{header: http.Header{"Retry-After": {"30"}}}, 1), context.Canceled)
}

func TestSilentSiteTimesOut(t *testing.T) {
	f := start(t)
	f.nodes.Repository.(*repository).site.http.Timeout = 100 * time.Millisecond
	f.Intercept(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() })
	fails[*source.Unavailable](f, f.tryList(source.Query{}))
}

func TestEndlessAnswerIsCutOff(t *testing.T) {
	f := start(t)
	f.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		chunk := make([]byte, 1<<20)
		for err := error(nil); err == nil; {
			_, err = w.Write(chunk)
		}
	})
	fails[*source.Unavailable](f, f.tryList(source.Query{}), "larger than")
}

func TestNoRequestLeavesTheOrigin(t *testing.T) {
	f := start(t)
	other := drupaltest.New(t)
	for range 51 {
		f.create("page", `{}`)
	}
	f.Intercept(func(w http.ResponseWriter, r *http.Request, site http.Handler) {
		recorded := httptest.NewRecorder()
		site.ServeHTTP(recorded, r)
		_, _ = w.Write(bytes.ReplaceAll(recorded.Body.Bytes(), []byte(f.URL), []byte(other.URL)))
	})
	f.through(f.Source()).lists(source.Query{Offset: 50}, "51")
	for _, elsewhere := range []string{other.URL, strings.Replace(f.URL, "http:", "https:", 1)} {
		f.Intercept(status(http.StatusTemporaryRedirect, "Location", elsewhere))
		fails[*source.Unavailable](f, f.tryList(source.Query{}), "redirects to")
	}
	f.same(len(other.Requests()), 0)
}

func TestEchoedCredentialsAreNotShown(t *testing.T) {
	f := start(t)
	for _, code := range []int{http.StatusForbidden, http.StatusUnprocessableEntity, http.StatusInternalServerError} {
		f.on(http.MethodPost, 2, func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			_, password, _ := r.BasicAuth()
			drupaltest.Fail(w, code, fmt.Sprintf("%s <%s> <%s>", r.Header.Get("Authorization"), password, url.QueryEscape(password)))
		})
		fails[error](f, f.tryCreate(`{}`), "Basic ***", "<***> <***>")
		fails[error](f, f.through(definitions.Source{URL: f.URL, Token: drupaltest.Token}).tryCreate(`{}`), "Bearer ***")
	}
	err := f.through(definitions.Source{URL: "http://editor:hunter2%@/jsonapi"}).tryList(source.Query{})
	fails[*source.Unavailable](f, err, "must look like")
	f.same(strings.Contains(err.Error(), "hunter2"), false)
}
