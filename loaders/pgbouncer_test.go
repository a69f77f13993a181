package loaders

import (
	"database/sql"
	"sync"
	"testing"

	"toolctl/testdata/dbtest"
)

func TestPgBouncer(t *testing.T) {
	t.Parallel()
	server := dbtest.PgBouncer(t)
	servesPostgres(t, server)

	t.Run("reads rightly on any connection, and leaves nothing on it", func(t *testing.T) {
		sources, db := shopOn(t, server, `CREATE TABLE t (id INT PRIMARY KEY, b BYTEA); INSERT INTO t VALUES (1, '\x00ff')`)
		other, err := sql.Open("pgx", db.URL+"?default_query_exec_mode=exec")
		check(t, err)
		defer other.Close()
		const settings = "SELECT concat_ws(' ', current_setting('bytea_output'), current_setting('search_path'), current_setting('TimeZone'))"
		var group sync.WaitGroup
		for range 4 {
			group.Go(func() {
				for range 15 {
					holds(t, load(t, sources.Repository(rows("t")), "1"), `{"b":"AP8="}`)
					answers(t, sources, modifying("set search_path = nowhere"), "0 []")
					same(t, selectText(t, other, settings), `escape "$user", public `+dbtest.Zone)
				}
			})
		}
		group.Wait()
	})
	t.Run("survives timeouts", func(t *testing.T) {
		sources := shopAt(t, server.URL)
		for range 8 {
			timesOut(t, sources, statement("select pg_sleep(60)"))
		}
		answers(t, sources, statement("select 1 as n"), `1 [{"n":1}]`)
	})
	t.Run("stops mid-commit", func(t *testing.T) { stopsMidCommit(t, server) })
}
