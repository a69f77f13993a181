package loaders

import (
	"context"
	"errors"
	"testing"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
)

func TestTransactions(t *testing.T) {
	eachDatabase(t, func(t *testing.T, open func(*testing.T, string) *Sources) {
		transacts(t, func(t *testing.T) *Sources { return open(t, "CREATE TABLE t (id VARCHAR(20) PRIMARY KEY)") })
	})
}

func transacts(t *testing.T, open func(*testing.T) *Sources) {
	var sources *Sources
	giveUp := errors.New("give up")
	write := func(ctx context.Context, id string) error {
		_, _, err := sources.Repository(rows("t")).Write(ctx, source.Write{Action: source.Create, Fields: map[string]any{"id": id}})
		return err
	}
	run := func(ctx context.Context, s source.Statement) (string, error) {
		found := rowMaps{rows: []any{}}
		_, err := sources.Execute(ctx, "shop", s, &found)
		return jsonvalue.Encode(found.rows), err
	}
	holds := func(ctx context.Context, t *testing.T, want string) {
		t.Helper()
		got, err := run(ctx, statement("select id from t order by id"))
		check(t, err)
		same(t, got, want)
	}
	scenario := func(name string, wantErr error, wantRows string, work func(context.Context, *testing.T) error) {
		t.Run(name, func(t *testing.T) {
			sources = open(t)
			same(t, Transact(t.Context(), TxOptions{}, func(ctx context.Context) error { return work(ctx, t) }), wantErr)
			holds(t.Context(), t, wantRows)
		})
	}

	scenario("entity writes, statements and reads join it", giveUp, `[]`, func(ctx context.Context, t *testing.T) error {
		check(t, write(ctx, "entity"))
		_, err := run(ctx, modifying("insert into t values ('statement')"))
		check(t, err)
		holds(ctx, t, `[{"id":"entity"},{"id":"statement"}]`)
		holds(t.Context(), t, `[]`)
		return giveUp
	})
	scenario("a nested failure undoes only its own work", nil, `[{"id":"after"},{"id":"before"}]`, func(ctx context.Context, t *testing.T) error {
		check(t, write(ctx, "before"))
		failure[*source.Rejected](t, Transact(ctx, TxOptions{}, func(ctx context.Context) error {
			check(t, write(ctx, "nested"))
			_, err := run(ctx, modifying("insert into t values ('before')"))
			return err
		}))
		return write(ctx, "after")
	})
	scenario("a nested success is undone with the whole", giveUp, `[]`, func(ctx context.Context, t *testing.T) error {
		check(t, Transact(ctx, TxOptions{}, func(ctx context.Context) error { return write(ctx, "nested") }))
		return giveUp
	})
	scenario("a statement that only reads cannot write within it", nil, `[{"id":"after"},{"id":"before"}]`, func(ctx context.Context, t *testing.T) error {
		check(t, write(ctx, "before"))
		_, _ = run(ctx, statement("delete from t")) // MySQL cannot refuse it here, only undo it
		return write(ctx, "after")
	})
}
