package loaders

import (
	"fmt"
	"testing"

	"toolctl/loaders/source"
)

func TestTableKeys(t *testing.T) {
	eachDatabase(t, func(t *testing.T, open func(*testing.T, string) *Sources) {
		sources := open(t, `CREATE TABLE pairs (n INT, code VARCHAR(9), note VARCHAR(9), PRIMARY KEY (code, n));
			CREATE TABLE marks (id INT PRIMARY KEY, code VARCHAR(9), n INT, FOREIGN KEY (code, n) REFERENCES pairs (code, n));
			CREATE TABLE log (line VARCHAR(9), n INT); INSERT INTO log VALUES ('a', 1), ('a', 2), ('b', NULL)`)
		t.Run("composite", func(t *testing.T) { hasCompositeKey(t, sources) })
		t.Run("none", func(t *testing.T) { hasNoKey(t, sources) })
	})
}

func hasCompositeKey(t *testing.T, sources *Sources) {
	pairs := sources.Repository(rows("pairs"))
	for _, fields := range []string{`{"n":10,"code":"a"}`, `{"n":9,"code":"a"}`, `{"n":1,"code":"5%,b"}`} {
		create(t, pairs, "row", fields)
	}
	same(t, listed(t, pairs, source.Query{}), "5%25%2Cb,1 a,9 a,10")
	same(t, listed(t, pairs, source.Query{IDPrefix: "5%25%2"}), "5%25%2Cb,1")
	holds(t, load(t, pairs, "5%25%2Cb,1"), `{"code":"5%,b"}`)
	for _, id := range []string{"a", "9,a", "a,9,", "a,09", "A,9", "%61,9", "5%,b,1", "5%25%2cb,1", ","} {
		_, err := pairs.Load(t.Context(), id)
		same[error](t, err, source.ErrNotFound)
	}
	_, err := tryUpdate(t.Context(), pairs, "a,9", object(t, `{"note":"x","n":9}`), nil)
	check(t, err)
	same(t, listed(t, pairs, source.Query{Filter: object(t, `{"note":"x"}`)}), "a,9")
	_, err = tryUpdate(t.Context(), pairs, "a,9", object(t, `{"n":8}`), nil)
	failure[*source.Rejected](t, err, "Field n: ", "cannot be changed")
	_, err = tryCreate(t.Context(), pairs, "row", object(t, `{"n":9,"code":"a"}`))
	failure[*source.Rejected](t, err, "the same code and n")

	marks := sources.Repository(rows("marks"))
	_, err = tryCreate(t.Context(), marks, "row", object(t, `{"id":1,"n":8,"code":"a"}`))
	failure[*source.Rejected](t, err, "No row of 'pairs' has this code and n.")
	create(t, marks, "row", `{"id":1,"n":9,"code":"a"}`)
	failure[*source.Rejected](t, tryDelete(t.Context(), pairs, "a,9", nil), "Rows of 'marks' still refer")
	check(t, tryDelete(t.Context(), pairs, "a,10", nil))
	same(t, counted(t, pairs, source.Query{}), 2)
}

func hasNoKey(t *testing.T, sources *Sources) {
	entityType := rows("log")
	log := sources.Repository(entityType)
	var pages []string
	for offset := range 3 {
		found, err := source.List(t.Context(), log, source.Query{SortField: "line", Limit: 1, Offset: offset})
		check(t, err)
		pages = append(pages, fmt.Sprint(found[0].ID, found[0].Fields))
	}
	same(t, fmt.Sprint(pages), "[map[line:a n:1] map[line:a n:2] map[line:b n:<nil>]]")
	same(t, counted(t, log, source.Query{Filter: object(t, `{"line":"a"}`)}), 2)
	_, err := log.Load(t.Context(), "")
	same[error](t, err, source.ErrNoKey)
	_, err = tryCreate(t.Context(), log, "row", object(t, `{"line":"c"}`))
	same[error](t, err, source.ErrNoKey)

	keyed := rows("log")
	keyed.IDFields = []string{"line", "n"}
	same(t, listed(t, sources.Repository(keyed), source.Query{}), "a,1 a,2 ")
	check(t, tryDelete(t.Context(), sources.Repository(keyed), "a,2", nil))
	same(t, counted(t, log, source.Query{}), 2)
}

func TestTableKeyedByRowID(t *testing.T) {
	sources, _ := shop(t, "CREATE TABLE log (line TEXT); INSERT INTO log VALUES ('a'), ('a')")
	entityType := rows("log")
	entityType.IDFields = []string{"rowid"}
	log := sources.Repository(entityType)
	same(t, create(t, log, "row", `{"line":"b"}`).ID, "3")
	check(t, tryDelete(t.Context(), log, "1", nil))
	same(t, listed(t, log, source.Query{}), "2 3")
	same(t, fmt.Sprint(load(t, log, "2").Fields), "map[line:a]")
}

func TestTableWhoseKeyIsHiddenHasNoIDs(t *testing.T) {
	sources, _ := shop(t, "CREATE TABLE sessions (token TEXT PRIMARY KEY, name TEXT); INSERT INTO sessions VALUES ('s3cret', 'a')")
	sessions := sources.Repository(rows("sessions", "token"))
	same(t, sorted(t, sessions, "name")+listed(t, sessions, source.Query{}), `["a"]`)
	_, err := sessions.Load(t.Context(), "s3cret")
	same[error](t, err, source.ErrNoKey)
}
