package sqltext

import (
	"slices"
	"testing"
)

func TestOnlyReads(t *testing.T) {
	for statement, want := range map[string]bool{
		"select 1": true,
		"(select 'update') union select :into, t.delete from t": true,
		"select * from t for no key update":                     true,
		"select insert(name, 1, 2, 'x') from t":                 true,
		"with a as (select 1) select * from a":                  true,
		"with a as (delete from t returning *) select * from a": false,
		"with a as (select 1) update t set n = 1":               false,
		"select * into copy from t":                             false,
		"call tidy()":                                           false,
	} {
		if got := OnlyReads(statement, PostgreSQL); got != want {
			t.Errorf("%s: got %v, want %v", statement, got, want)
		}
	}
}

func TestWriteTargets(t *testing.T) {
	for statement, want := range map[string]bool{
		"insert ignore into shop.log (id) values (1)":                                true,
		"replace `Log` set id = 1":                                                   true,
		"update t join log using (id) set log.n = 1":                                 true,
		"with a as (select 1) delete from log":                                       true,
		"insert into t (log) select log from log":                                    false,
		"insert into t values (1) on duplicate key update log = 1":                   false,
		"update t set log = replace(log, 'a', 'b') where id in (select id from log)": false,
		"select * from log for update":                                               false,
	} {
		if got := slices.Contains(WriteTargets(statement), "LOG"); got != want {
			t.Errorf("%s: got %v, want %v", statement, got, want)
		}
	}
}

func TestLastingEffect(t *testing.T) {
	for statement, want := range map[string]string{
		"select setval('s', 1)":                                   "setval",
		`update t set n = pg_catalog."setval" ('s', n)`:           "setval",
		"select pg_terminate_backend(pid) from pg_stat_activity":  "pg_terminate_backend",
		"select * from DBLINK_EXEC('x', 'y')":                     "dblink_exec",
		"copy (select 1 from t) to '/a'":                          "COPY ... TO",
		"do $x$ begin perform setval('s', 1); end $x$":            "setval",
		"do 'begin if true then copy t to ''/a''; end if; end'":   "COPY ... TO",
		"select 1 into outfile 'a'":                               "INTO OUTFILE",
		"copy t from '/a'":                                        "",
		"select setval, 'setval(1)', copy from t -- dblink('x')":  "",
		"update t set copy = 1 where a similar to 'pg_promote()'": "",
	} {
		if got := LastingEffect(statement, PostgreSQL); got != want {
			t.Errorf("%s: got %q, want %q", statement, got, want)
		}
	}
}
