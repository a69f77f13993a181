package sqltext

import (
	"strings"
	"testing"
)

func TestSplitFindsParametersAsEachDatabaseWould(t *testing.T) {
	for _, c := range []struct {
		kind       Kind
		text, want string // parameters are shown as <name>; an error starts with !
	}{
		{SQLite, "select :a, :b.c.d.", "select <a>, <b.c.d>."},
		{SQLite, `select ':a''', ":a", [:a], ` + "`:a`" + ` /* :a */, :b -- :a`, `select ':a''', ":a", [:a], ` + "`:a`" + ` /* :a */, <b> -- :a`},
		{SQLite, `select '\', :a; ; -- done`, `select '\', <a>`},
		{PostgreSQL, "select :a::text, x::int, y ? 'k'", "select <a>::text, x::int, y ? 'k'"},
		{PostgreSQL, `select E'\':a''\'', $$:a$$, $t$ $$ :a $t$, a$b, :b`, `select E'\':a''\'', $$:a$$, $t$ $$ :a $t$, a$b, <b>`},
		{PostgreSQL, `select name'\', /* /* :a */ :a */ :b`, `select name'\', /* /* :a */ :a */ <b>`},
		{PostgreSQL, "select t[low:high], t[:n], array[:a, :b]", "select t[low:high], t[<n>], array[<a>, <b>]"},
		{MySQL, `select '\':a', ":a", 1--:b, @v := 1 # :a`, `select '\':a', ":a", 1--<b>, @v := 1 # :a`},
		{SQLite, "select 1; delete from t", "!more than one statement"},
		{SQLite, "select 'a", "!quote"},
		{SQLite, "select /* a", "!comment"},
		{SQLite, " -- nothing\n;", "!no statement"},
		{SQLite, "select ?", "!:name"},
		{PostgreSQL, "select $1", "!:name"},
	} {
		parts, names, err := Split(c.text, c.kind)
		if cause, fails := strings.CutPrefix(c.want, "!"); fails {
			if err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("%s: got %v, want an error about %s", c.text, err, cause)
			}
		} else if got := rejoin(parts, names, "<", ">"); err != nil || got != c.want {
			t.Errorf("%s: got %s, %v", c.text, got, err)
		}
	}
}

func rejoin(parts, names []string, before, after string) string {
	var text strings.Builder
	for i, part := range parts {
		text.WriteString(part)
		if i < len(names) {
			text.WriteString(before + names[i] + after)
		}
	}
	return text.String()
}

func FuzzSplitLosesNothingAndLeavesNoParameter(f *testing.F) {
	for _, seed := range []string{"select :a, ':b', :c.d::text; -- :e", `select E'\'', $t$:a$t$, t[a:b], [:c] /* /* */ */`, "select `:a`, 1--:b # :c"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, kind := range []Kind{SQLite, PostgreSQL, MySQL} {
			parts, names, err := Split(text, kind)
			if err != nil {
				continue
			}
			rest, isPrefix := strings.CutPrefix(text, rejoin(parts, names, ":", ""))
			if len(parts) != len(names)+1 || !isPrefix || rest != "" && rest[0] != ';' {
				t.Fatalf("%s: split into %q and %q", kind, parts, names)
			}
			filled := rejoin(parts, make([]string, len(names)), "(0", ")")
			if again, left, err := Split(filled+rest, kind); err != nil || len(left) > 0 || again[0] != filled {
				t.Fatalf("%s: with its parameters filled, %q splits into %q and %q, %v", kind, filled, again, left, err)
			}
		}
	})
}
