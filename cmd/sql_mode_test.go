package cmd

import (
	"testing"

	"toolctl/testdata/dbtest"
)

// TestSQLMode has servers of its own, as the mode is set for all of a server's databases.
func TestSQLMode(t *testing.T) {
	for name, start := range map[string]func(testing.TB) *dbtest.Server{"mariadb": dbtest.MariaDB, "mysql": dbtest.MySQL} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := start(t)
			runDatabaseScripts(t, []string{"../testdata/script/database/sql_mode.txtar"}, func(testing.TB) testDatabase {
				return onServer(server)
			})
		})
	}
}
