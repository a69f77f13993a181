//go:build unix

package cmd

import (
	"net/url"
	"sync/atomic"
	"testing"

	"toolctl/testdata/dbtest"
)

func TestARunIsNotUndoneOnAnotherServerAtTheSameAddress(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(testing.TB) *dbtest.Server{"postgres": dbtest.Postgres, "mariadb": dbtest.MariaDB, "mysql": dbtest.MySQL} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			staging, production := start(t), start(t)
			staging.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY)")
			production.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)")
			var behind atomic.Pointer[dbtest.Server]
			behind.Store(staging)
			tunnel := startTunnel(t, staging.URL, func() string {
				address, _ := url.Parse(behind.Load().URL)
				return address.Host
			}, func([]byte) networkFault { return networkFault{} })
			root := newProject(t, map[string]string{
				"toolctl.yaml":   "{history: true, sources: {db: {url: '" + tunnel + "'}}}",
				"tools/add.yaml": writeTool + "run: {source: db, sql: insert into t values (1)}",
			})
			newTrial(t, root, "add").exits(0)

			behind.Store(production)
			if result := newUndo(t, root, "1").failsSaying("another database"); result.ErrorType != "not_undoable" {
				t.Errorf("got %+v", result)
			}
			behind.Store(staging)
			newUndo(t, root, "1").exits(0)
			if got := staging.Text(t, "SELECT count(*) FROM t") + production.Text(t, "SELECT count(*) FROM t"); got != "01" {
				t.Errorf("the two tables have %s rows", got)
			}
		})
	}
}
