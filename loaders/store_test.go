package loaders

import (
	"context"
	"crypto/sha256"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
)

func TestStoreIsMadeByTheFirstCreate(t *testing.T) {
	root := t.TempDir()
	repository := project(t, root).Repository(itemType())
	_, err := repository.Load(t.Context(), "1")
	same[error](t, err, source.ErrNotFound)
	same[error](t, tryDelete(t.Context(), repository, "1", nil), source.ErrNotFound)
	same(t, listed(t, repository, source.Query{}), "")
	entries, err := os.ReadDir(root)
	check(t, err)
	same(t, len(entries), 0)

	check(t, uuid.Validate(create(t, repository, "item", `{}`).UUID))
	db := connect(t, filepath.Join(root, storePath), "")
	same(t, selectText(t, db, "PRAGMA journal_mode")+" "+selectText(t, db, "PRAGMA user_version"), "wal 1")
}

func TestStore(t *testing.T) {
	behavesAsAStore(t, func(t *testing.T) *Sources { return project(t, t.TempDir()) })
}

func behavesAsAStore(t *testing.T, open func(*testing.T) *Sources) {
	t.Run("counts each type and reuses no ID", func(t *testing.T) { countsEachType(t, open(t)) })
	t.Run("compares long numbers exactly", func(t *testing.T) { comparesLongNumbers(t, open(t)) })
	t.Run("outlives changes to the type", func(t *testing.T) { outlivesChanges(t, open(t)) })
}

func countsEachType(t *testing.T, sources *Sources) {
	items, notes := sources.Repository(itemType()), sources.Repository(&definitions.EntityType{ID: "note"})
	check(t, tryDelete(t.Context(), items, create(t, items, "item", `{}`).ID, nil))
	same(t, create(t, items, "item", `{}`).ID, "2")
	same(t, create(t, notes, "note", `{}`).ID, "1")
	same(t, listed(t, items, source.Query{}), "2")
}

func comparesLongNumbers(t *testing.T, sources *Sources) {
	repository := sources.Repository(itemType())
	for _, number := range []string{"18446744073709551617", "18446744073709551616", "-18446744073709551616", "-18446744073709551617", "0", "-1", "-12"} {
		create(t, repository, "item", `{"stock":`+number+`,"price":"`+number+`.000000000000000000001"}`)
	}
	same(t, listed(t, repository, source.Query{Filter: object(t, `{"stock":18446744073709551617}`)}), "1")
	same(t, sorted(t, repository, "stock"), "[-18446744073709551617,-18446744073709551616,-12,-1,0,18446744073709551616,18446744073709551617]")
	same(t, listed(t, repository, source.Query{SortField: "price"}), listed(t, repository, source.Query{SortField: "stock"}))
}

func outlivesChanges(t *testing.T, sources *Sources) {
	text := func(name string) definitions.Values {
		return definitions.Values{{Name: name, Type: definitions.TypeString}}
	}
	before := sources.Repository(&definitions.EntityType{ID: "node", Fields: text("title"), Bundles: []definitions.Bundle{
		{ID: "article", Fields: text("tag")},
		{ID: "page", Fields: definitions.Values{{Name: "tag", Type: definitions.TypeInteger}}},
	}})

	after := sources.Repository(&definitions.EntityType{ID: "node", Fields: text("summary"), Bundles: []definitions.Bundle{{ID: "page", Fields: text("tag")}}})
	fields, err := before.Fields(t.Context(), "")
	check(t, err)
	same(t, strings.Join(fields.Values.Names(), " "), "title tag")
	same(t, fields.Values.Get("tag").Type, definitions.TypeAny)

	create(t, before, "article", `{"title":"a","tag":"x"}`)
	same(t, jsonvalue.Encode(load(t, after, "1").Fields), `{"summary":null}`)
	same(t, listed(t, before, source.Query{Filter: object(t, `{"tag":"x"}`)}), "1")
	same(t, listed(t, after, source.Query{Filter: object(t, `{"tag":"x"}`)}), "")
	_, err = tryUpdate(t.Context(), after, "1", object(t, `{"summary":"s"}`), nil)
	check(t, err)
	same(t, jsonvalue.Encode(load(t, before, "1").Fields), `{"tag":"x","title":"a"}`)
}

func TestATransactionOnTheStoreShowsItsWritesOnlyAtItsEnd(t *testing.T) {
	sources := project(t, t.TempDir())
	items := sources.Repository(itemType())
	check(t, Transact(t.Context(), TxOptions{}, func(ctx context.Context) error {
		_, err := tryCreate(ctx, items, "item", map[string]any{})
		same(t, listed(t, items, source.Query{}), "")
		return err
	}))
	same(t, listed(t, items, source.Query{}), "1")
}

func TestStoreLeavesWhatItCannotUse(t *testing.T) {
	made := func(t *testing.T, root string) {
		sources := project(t, root)
		create(t, sources.Repository(itemType()), "item", `{}`)
		check(t, sources.Close())
	}
	for want, spoil := range map[string]func(t *testing.T, root, path string){
		"Upgrade toolctl": func(t *testing.T, root, path string) {
			made(t, root)
			check(t, connect(t, path, "PRAGMA user_version = 2").Close())
		},
		"another program's": func(t *testing.T, _, path string) { connect(t, path, "CREATE TABLE theirs (a)") },
		"not a SQLite database": func(t *testing.T, _, path string) {
			check(t, os.WriteFile(path, []byte(strings.Repeat("notes\n", 99)), 0o600))
		},
		"is damaged": func(t *testing.T, root, path string) {
			made(t, root)
			check(t, os.Truncate(path, 5000))
		},
	} {
		t.Run(want, func(t *testing.T) {
			root := t.TempDir()
			path := filepath.Join(root, storePath)
			check(t, os.Mkdir(filepath.Dir(path), 0o700))
			spoil(t, root, path)
			before, err := os.ReadFile(path)
			check(t, err)
			sources := project(t, root)
			_, err = sources.Repository(itemType()).Load(t.Context(), "1")
			failure[*source.Unavailable](t, err, want, path)
			_, err = tryCreate(t.Context(), sources.Repository(itemType()), "item", nil)
			failure[*source.Unavailable](t, err, want, path)
			check(t, sources.Close())
			after, err := os.ReadFile(path)
			check(t, err)
			same(t, sha256.Sum256(after), sha256.Sum256(before))
		})
	}
}

func TestStoreLocationIsReadWhenNeeded(t *testing.T) {
	root := t.TempDir()
	sources := newSources(root, &definitions.Settings{Store: "sqlite:${TOOLCTL_TEST_FOLDER}/s?#.db"})
	defer func() { check(t, sources.Close()) }()
	repository := sources.Repository(itemType())
	_, err := repository.Load(t.Context(), "1")
	failure[*source.Unavailable](t, err, "TOOLCTL_TEST_FOLDER")
	t.Setenv("TOOLCTL_TEST_FOLDER", "é %41 b")
	create(t, repository, "item", `{}`)
	_, err = os.Stat(filepath.Join(root, "é %41 b", "s?#.db"))
	check(t, err)
}

func TestStoreThatIsRemovedIsMadeAgain(t *testing.T) {
	root := t.TempDir()
	repository := project(t, root).Repository(itemType())
	create(t, repository, "item", `{"name":"old"}`)
	check(t, os.RemoveAll(filepath.Join(root, ".toolctl")))
	create(t, repository, "item", `{"name":"new"}`)
	same(t, load(t, project(t, root).Repository(itemType()), "1").Label, "new")
}

func TestWaitingForALockEndsWithTheContext(t *testing.T) {
	root := t.TempDir()
	repository := project(t, root).Repository(itemType())
	create(t, repository, "item", `{}`)
	other := connect(t, filepath.Join(root, storePath), "BEGIN IMMEDIATE")
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
	defer cancel()
	_, err := tryCreate(ctx, repository, "item", nil)
	wraps(t, err, context.DeadlineExceeded)
	same(t, listed(t, repository, source.Query{}), "1")
	execute(t, other, "ROLLBACK")
	same(t, create(t, repository, "item", `{}`).ID, "2")
}

// writerVariable holds the store in which a process that runs the test below makes one entity.
const writerVariable = "TOOLCTL_TEST_WRITER_STORE"

func TestManyProcessesMakeOneStore(t *testing.T) {
	if store := os.Getenv(writerVariable); store != "" {
		create(t, storeAt(t, store).Repository(itemType()), "item", `{}`)
		return
	}
	isMadeByManyProcesses(t, filepath.Join(t.TempDir(), storePath))
}

func isMadeByManyProcesses(t *testing.T, store string) {
	const processes = 64
	var group sync.WaitGroup
	for range processes {
		group.Go(func() {
			writer := exec.Command(os.Args[0], "-test.run=^TestManyProcessesMakeOneStore$")
			writer.Env = append(os.Environ(), writerVariable+"="+store, "GORACE=atexit_sleep_ms=0")
			if output, err := writer.CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, output)
			}
		})
	}
	group.Wait()
	same(t, listed(t, storeAt(t, store).Repository(itemType()), source.Query{Offset: processes - 1}), "64")
}
