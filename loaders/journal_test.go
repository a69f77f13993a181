package loaders

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"toolctl/loaders/source"
)

// describe lists a journal's changes and gaps.
func describe(t *testing.T, journal *source.Journal) string {
	t.Helper()
	var parts []string
	for change, err := range journal.Changes() {
		check(t, err)
		parts = append(parts, fmt.Sprint(change.Action, " ", change.ID, strings.Repeat("*", int(change.Affected))))
	}
	for _, gap := range journal.Gaps() {
		parts = append(parts, "gap "+gap.Table)
	}
	return strings.Join(parts, ", ")
}

func TestTheJournalOfATransaction(t *testing.T) {
	eachDatabase(t, func(t *testing.T, open func(*testing.T, string) *Sources) {
		sources := open(t, `CREATE TABLE t (id VARCHAR(20) PRIMARY KEY);
			CREATE TABLE child (parent VARCHAR(20), FOREIGN KEY (parent) REFERENCES t (id) ON DELETE CASCADE)`)
		table, giveUp := sources.Repository(rows("t")), errors.New("give up")
		add := func(ctx context.Context, id string) error {
			_, err := tryCreate(ctx, table, "", map[string]any{"id": id})
			return err
		}
		work := func(ctx context.Context) error {
			check(t, add(ctx, "a"))
			same(t, giveUp, Transact(ctx, TxOptions{Review: func(*source.Journal) error { return giveUp }}, func(ctx context.Context) error { return add(ctx, "dropped") }))
			check(t, Transact(ctx, TxOptions{}, func(ctx context.Context) error { return add(ctx, "b") }))
			_, err := sources.Execute(ctx, "shop", modifying("insert into child values ('a'), ('a')"), &rowMaps{})
			check(t, err)
			return tryDelete(ctx, table, "a", nil)
		}
		const want = "create a, create b, sql **, delete a, gap child"
		wantChanges := func(journal *source.Journal) {
			got := describe(t, journal)
			if strings.Contains(t.Name(), "SQLite") { // where the rowid is a key
				same(t, got, "create a, create b, sql **, create 1, create 2, delete a, delete 1, delete 2")
			} else {
				same(t, got, want)
			}
		}
		never := func(context.Context, *source.Journal) error {
			t.Error("a transaction that is to be rolled back was recorded")
			return nil
		}

		var previewed *source.Journal
		review := func(journal *source.Journal) error {
			previewed = journal
			return nil
		}
		check(t, Transact(t.Context(), TxOptions{Atomic: true, Preview: true, Review: review, Record: never}, work))
		wantChanges(previewed)
		same(t, fmt.Sprint(previewed.Counts()["t"], previewed.Counts()["child"].Deleted), "{2 0 1} 2")
		same(t, giveUp, Transact(t.Context(), TxOptions{Review: func(*source.Journal) error { return giveUp }, Record: never}, work))

		var ended error
		options := TxOptions{Record: func(context.Context, *source.Journal) error { return giveUp }, Ended: func(_ *source.Journal, err error) { ended = err }}
		same(t, Transact(t.Context(), options, work), giveUp)
		same(t, ended, giveUp)
		same(t, listed(t, table, source.Query{}), "")

		options.Record = func(_ context.Context, journal *source.Journal) error {
			wantChanges(journal)
			same(t, listed(t, table, source.Query{}), "") // the record comes first
			return nil
		}
		check(t, Transact(t.Context(), options, work))
		check(t, ended)
		same(t, listed(t, table, source.Query{}), "b")
	})
}

// journalsItsWrites is a rule of the conformance suite.
func journalsItsWrites(t *testing.T, repository source.Repository) {
	create(t, repository, "item", `{"name": "kept", "price": "1.50", "tags": ["a"]}`)
	create(t, repository, "item", `{"name": "deleted", "stock": 9007199254740993}`)
	var changes []source.Change
	options := TxOptions{Ended: func(journal *source.Journal, _ error) {
		same(t, describe(t, journal), "update 1, create 3, delete 2")
		for change := range journal.Changes() {
			changes = append([]source.Change{change}, changes...)
		}
	}}
	check(t, Transact(t.Context(), options, func(ctx context.Context) error {
		_, updateErr := tryUpdate(ctx, repository, "1", object(t, `{"price": "2.25"}`), nil)
		_, sameErr := tryUpdate(ctx, repository, "1", object(t, `{"name": "kept"}`), nil)
		_, createErr := tryCreate(ctx, repository, "item", object(t, `{"name": "new"}`))
		return errors.Join(updateErr, sameErr, createErr, tryDelete(ctx, repository, "2", nil))
	}))
	same(t, fmt.Sprint(changes[2].Before.Differences(changes[2].After), changes[2].Before.Field("price").Value()), "[price]1.50")
	same(t, fmt.Sprint(changes[2].Changed(), changes[0].Before.Field("stock").Value()), "[price]9007199254740993")
}
