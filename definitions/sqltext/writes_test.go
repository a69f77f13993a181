package sqltext

import (
	"fmt"
	"strings"
	"testing"
)

func describeWrites(text string, kind Kind) string {
	var all []string
	for _, w := range Writes(text, kind) {
		words := []string{w.Verb, strings.TrimPrefix(w.Schema+"."+w.Table, "."), "as " + w.Reference}
		add := func(has bool, word string) {
			if has {
				words = append(words, word)
			}
		}
		add(w.Assignments != nil, fmt.Sprint("sets ", w.Sets()))
		add(w.Columns != nil, fmt.Sprint("columns ", w.Columns))
		add(w.Rows != nil, fmt.Sprint(len(w.Rows), " rows"))
		add(w.Query != Span{}, "<"+w.Query.Of(text)+">")
		add(w.Selection != Span{}, "<"+w.Selection.Of(text)+">")
		add(w.Joins, "joins")
		add(w.Upserts, "upserts")
		add(w.Returning, "returns")
		add(!w.IsMain, "within")
		all = append(all, strings.Join(words, " "))
	}
	return strings.Join(all, "; ")
}

func TestWrites(t *testing.T) {
	for _, c := range []struct {
		kind       Kind
		text, want string
	}{
		{SQLite, "select replace(a, 'b', 'c') from t", ""},
		{SQLite, "update or ignore [my t] set a = 'where', b = (select 1 where true) where id = 1", "UPDATE my t as [my t] sets [a b] <where id = 1>"},
		{SQLite, "with v (n) as (values (1)) insert into t (a) select n from v", "INSERT t as t columns [a] <select n from v>"},
		{PostgreSQL, `UPDATE ONLY Shop."A""b" x SET (a, B) = (1, 2), c.d = 3 RETURNING *`, `UPDATE shop.A"b as x sets [a b c] returns`},
		{PostgreSQL, "with gone as (delete from t returning *) insert into u values (1), (2) on conflict (id) do update set n = 1",
			"DELETE t as t returns within; INSERT u as u sets [n] 2 rows upserts"},
		{PostgreSQL, "with a as (select 1 for update) select * from a", ""},
		{MySQL, "delete low_priority from `t` where n = 1 order by id limit 2", "DELETE t as `t` <where n = 1 order by id limit 2>"},
		{MySQL, "update t join u using (id) set t.n = u.n", "UPDATE t as t sets [n] joins"},
		{MySQL, "insert ignore t set a = 1, b = 2 on duplicate key update b = 3", "INSERT t as t sets [b] columns [a b] 1 rows upserts"},
	} {
		if got := describeWrites(c.text, c.kind); got != c.want {
			t.Errorf("%s:\ngot  %s\nwant %s", c.text, got, c.want)
		}
	}
}

func FuzzWrites(f *testing.F) {
	for _, text := range []string{"update t set", "insert into t (a) values (1", "with a as (delete) delete from", "insert t set a = on duplicate key update", `delete from ."" as`} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, kind := range []Kind{SQLite, PostgreSQL, MySQL} {
			if got := describeWrites(text, kind); got != "" && !isVerb(strings.Fields(got)[0]) {
				t.Errorf("got %s", got)
			}
		}
	})
}
