package drupal

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"toolctl/loaders/source"
	"toolctl/testdata/drupaltest"
)

func TestPasswordIsASecretField(t *testing.T) {
	f := start(t)
	users := f.open("user").Repository
	all, err := users.Fields(t.Context(), "")
	f.ok(err)
	f.same(all.Values.Get("pass").Secret, true)
	named, err := users.(source.Prober).FieldsNamed(t.Context(), "user", []string{"pass"})
	f.ok(err)
	f.same(named.Values.Get("pass").Secret, true)
}

func TestPasswordIsSentAsTextAndNeverQuoted(t *testing.T) {
	f := start(t)
	f.nodes = f.open("user")
	f.create("user", `{"name":"ada"}`)
	f.Intercept(func(w http.ResponseWriter, r *http.Request, site http.Handler) {
		if r.Method == http.MethodGet {
			site.ServeHTTP(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body)
		drupaltest.Fail(w, http.StatusUnprocessableEntity, string(body))
	})
	for given, want := range map[string]string{
		`"hunter2"`: `"***"`, `12345678901234567890`: `"***"`, `{"value":"hunter2-new","existing":"hunter2"}`: `{"existing":"***","value":"***"}`,
	} {
		fields := `{"pass":` + given + `}`
		_, createErr := f.nodes.Create(t.Context(), "user", f.object(fields))
		for _, err := range []error{createErr, f.tryUpdate(fields)} {
			fails[*source.Rejected](f, err, `"pass":`+want)
			f.same(strings.Contains(err.Error(), "hunter2"), false)
		}
	}
}
