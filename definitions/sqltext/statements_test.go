package sqltext

import (
	"fmt"
	"strings"
	"testing"
)

func TestStatementsEndWhereTheDatabaseEndsThem(t *testing.T) {
	for _, c := range []struct {
		kind       Kind
		text, want string // each statement as line:text|
	}{
		{SQLite, "-- a;\nselect ';';;\n/* ; */ select 2 -- end", "2:select ';'|3:select 2|"},
		{PostgreSQL, "BEGIN;\ndo $$ begin a; end $$;\ncommit;", "2:do $$ begin a; end $$|"},
		{PostgreSQL, "begin; a; rollback", "1:begin|1:a|1:rollback|"},
		{PostgreSQL, "create rule r as on insert to t do (a; b); c", "1:create rule r as on insert to t do (a; b)|1:c|"},
		{PostgreSQL, "create table event (begin int); a", "1:create table event (begin int)|1:a|"},
		{SQLite, "create trigger x after insert on t begin select case 1 when 1 then 2 end; b; end; c", "1:create trigger x after insert on t begin select case 1 when 1 then 2 end; b; end|1:c|"},
		{MySQL, "create procedure p() begin if 1 then a; end if; case when 1 then b; end case; end; c", "1:create procedure p() begin if 1 then a; end if; case when 1 then b; end case; end|1:c|"},
		{MySQL, "update t set a = 'x\\';y'; # ;\nb", "1:update t set a = 'x\\';y'|2:b|"},
		{SQLite, "begin; commit; -- nothing", ""},
	} {
		statements, err := Statements(c.text, c.kind)
		var got strings.Builder
		for _, statement := range statements {
			fmt.Fprint(&got, statement.Line, ":", statement.Text, "|")
			if _, _, err := Split(statement.Text, c.kind); err != nil {
				t.Errorf("%s: %v", statement.Text, err)
			}
		}
		if got.String() != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%s: got %s and %v, want %s", c.text, got.String(), err, c.want)
		}
	}
}
