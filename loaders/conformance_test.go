package loaders

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
)

// itemType is what every kind of source offers the suite: empty, writable, and with IDs that count up from 1.
func itemType() *definitions.EntityType {
	t := &definitions.EntityType{ID: "item", Label: "Item", LabelField: "name", Writable: true}
	for _, field := range []definitions.Value{
		{Name: "name", Type: definitions.TypeString},
		{Name: "stock", Type: definitions.TypeInteger},
		{Name: "weight", Type: definitions.TypeFloat},
		{Name: "price", Type: definitions.TypeDecimal},
		{Name: "active", Type: definitions.TypeBoolean},
		{Name: "due", Type: definitions.TypeDate},
		{Name: "seen", Type: definitions.TypeDatetime},
		{Name: "tags", Type: definitions.TypeList, Items: &definitions.Value{Type: definitions.TypeString}},
		{Name: "extra", Type: definitions.TypeMap},
	} {
		field.Optional = true
		t.Fields = append(t.Fields, &field)
	}
	return t
}

// subject is a kind of source under the suite.
type subject struct {
	open    func(*testing.T) source.Repository // a new, empty itemType for each rule
	noNUL   bool                               // its text cannot hold NUL
	doubles bool                               // its JSON type holds fractions and huge numbers as doubles
	untyped bool                               // it holds decimals and date-times as plain text
	except  []string                           // rules that it cannot keep
}

func TestConformance(t *testing.T) {
	t.Run("store", subject{open: func(t *testing.T) source.Repository { return project(t, t.TempDir()).Repository(itemType()) }}.conforms)
	t.Run("SQLite table", subject{open: func(t *testing.T) source.Repository {
		sources, _ := shop(t, `CREATE TABLE items (id INTEGER PRIMARY KEY, name VARCHAR(40), stock BIGINT,
			weight REAL, price NUMERIC(10,2), active BOOLEAN, due DATE, seen DATETIME, tags JSON, extra JSON)`)
		return sources.Repository(itemRows())
	}}.conforms)
	t.Run("SQLite collation", func(t *testing.T) {
		sources, _ := shop(t, "CREATE TABLE items (id INTEGER PRIMARY KEY, name TEXT COLLATE NOCASE)")
		followsCollation(t, sources.Repository(itemRows()))
	})
}

// itemRows is itemType over the table `items` of the source `shop`.
func itemRows() *definitions.EntityType {
	return &definitions.EntityType{ID: "item", Label: "Item", LabelField: "name", Writable: true, Source: "shop", Table: "items"}
}

// conforms runs the suite.
func (s subject) conforms(t *testing.T) {
	for rule, test := range map[string]func(*testing.T, source.Repository){
		"describes itself":    describesItself,
		"keeps values":        s.keepsValues,
		"takes exact IDs":     takesExactIDs,
		"patches":             patches,
		"refuses stale":       refusesStale,
		"filters":             s.filters,
		"sorts and pages":     s.sortsAndPages,
		"compares text":       comparesText,
		"meets conditions":    s.meetsConditions,
		"tests members":       testsMembers,
		"orders text":         s.ordersTextByCodePoint,
		"reads chosen fields": readsChosenFields,
		"writes back":         writesBack,
		"aggregates":          s.aggregates,
		"writes sets":         writesSets,
		"journals its writes": journalsItsWrites,
		"searches":            searches,
		"loses no update":     losesNoUpdate,
		"stops when told to":  stopsWhenTold,
	} {
		if !slices.Contains(s.except, rule) {
			t.Run(rule, func(t *testing.T) { test(t, s.open(t)) })
		}
	}
}

// compares reports whether the source can be asked about the fields that text names.
func (s subject) compares(text string) bool {
	return !s.untyped || !strings.Contains(text, "price") && !strings.Contains(text, "seen")
}

func describesItself(t *testing.T, repository source.Repository) {
	bundles, err := repository.Bundles(t.Context())
	check(t, err)
	same(t, len(bundles), 1)
	same(t, bundles[0].ID+" "+bundles[0].Label, "item Item")
	fields, err := repository.Fields(t.Context(), "item")
	check(t, err)
	for _, want := range itemType().Fields {
		got := fields.Values.Get(want.Name)
		if got == nil || !got.Optional || got.Type != want.Type && got.Type != definitions.TypeAny {
			t.Errorf("%s is %+v", want.Name, got)
		}
	}
	same(t, listed(t, repository, source.Query{}), "")
}

func (s subject) keepsValues(t *testing.T, repository source.Repository) {
	fields := `{"name":"Zoë's \"<b>\" \u0000 😀","stock":9223372036854775807,"weight":0.1,"price":"1.10","active":false,
		"due":"2024-02-29","seen":"2024-02-29T10:00:00.5Z","tags":[],"extra":{"n":[1.10,123456789012345678901234567890]}}`
	if s.doubles {
		fields = strings.Replace(fields, "[1.10,123456789012345678901234567890]", "[1.1,9007199254740993]", 1)
	}
	if s.noNUL {
		_, err := tryCreate(t.Context(), repository, "item", object(t, fields))
		failure[*source.Rejected](t, err, "Field name: ", "NUL")
		fields = strings.ReplaceAll(fields, `\u0000`, "")
	}
	created := create(t, repository, "item", fields)
	for _, entity := range []*definitions.Entity{created, load(t, repository, created.ID)} {
		holds(t, entity, fields)
		same(t, entity.Type+" "+entity.Bundle+" "+entity.ID, "item item 1")
		same(t, any(entity.Label), entity.Fields["name"])
		same(t, entity.UUID, created.UUID)
	}
	same(t, listed(t, repository, source.Query{Filter: object(t, fields)}), "1")
	blank := create(t, repository, "item", `{}`)
	holds(t, blank, `{"name":null,"tags":null}`)
	same(t, blank.Label, "2")
}

func takesExactIDs(t *testing.T, repository source.Repository) {
	create(t, repository, "item", `{}`)
	for _, id := range []string{"", "2", "01", "+1", " 1", "1.0", "1e0", "1abc", "1 OR 1=1", "1\x00", "NaN", "1e-999999999", "99999999999999999999"} {
		_, err := repository.Load(t.Context(), id)
		same[error](t, err, source.ErrNotFound)
		_, err = tryUpdate(t.Context(), repository, id, object(t, `{"name":"x"}`), nil)
		same[error](t, err, source.ErrNotFound)
		same[error](t, tryDelete(t.Context(), repository, id, nil), source.ErrNotFound)
	}
	holds(t, load(t, repository, "1"), `{"name":null}`)
}

func patches(t *testing.T, repository source.Repository) {
	create(t, repository, "item", `{"name":"a","stock":1,"active":true}`)
	create(t, repository, "item", `{"name":"other"}`)
	updated, err := tryUpdate(t.Context(), repository, "1", object(t, `{"name":"b","stock":null}`), nil)
	check(t, err)
	same(t, updated.Label, "b")
	holds(t, updated, `{"name":"b","stock":null,"active":true}`)
	updated, err = tryUpdate(t.Context(), repository, "1", nil, nil)
	check(t, err)
	holds(t, updated, `{"name":"b","stock":null,"active":true}`)
	check(t, tryDelete(t.Context(), repository, "1", updated.Fields))
	same(t, listed(t, repository, source.Query{}), "2")
	holds(t, load(t, repository, "2"), `{"name":"other"}`)
}

func refusesStale(t *testing.T, repository source.Repository) {
	create(t, repository, "item", `{"name":"a","stock":1}`)
	_, err := tryUpdate(t.Context(), repository, "1", object(t, `{"name":"b"}`), object(t, `{"name":"z","stock":1}`))
	failure[*source.Stale](t, err, "(name)")
	failure[*source.Stale](t, tryDelete(t.Context(), repository, "1", object(t, `{"stock":null}`)), "(stock)")
	holds(t, load(t, repository, "1"), `{"name":"a"}`)
}

func writesBack(t *testing.T, repository source.Repository) {
	stock(t, repository)
	for _, id := range []string{"1", "2", "3", "4"} {
		survivesWriteBack(t, repository, id)
	}
}

// survivesWriteBack updates an entity with all the fields that it reads as.
func survivesWriteBack(t *testing.T, repository source.Repository, id string) {
	t.Helper()
	before := load(t, repository, id)
	_, err := tryUpdate(t.Context(), repository, id, before.Fields, before.Fields)
	check(t, err)
	same(t, jsonvalue.Encode(load(t, repository, id).Fields), jsonvalue.Encode(before.Fields))
}

func losesNoUpdate(t *testing.T, repository source.Repository) {
	const writers = 8
	create(t, repository, "item", `{"stock":0}`)
	increment := func() error {
		entity, err := repository.Load(t.Context(), "1")
		if err != nil {
			return err
		}
		count, _ := strconv.Atoi(jsonvalue.AsText(entity.Fields["stock"]))
		_, err = tryUpdate(t.Context(), repository, "1", map[string]any{"stock": json.Number(strconv.Itoa(count + 1))}, entity.Fields)
		return err
	}
	var group sync.WaitGroup
	for range writers {
		group.Go(func() {
			err := increment()
			for errors.As(err, new(*source.Stale)) {
				err = increment()
			}
			same(t, err, nil)
		})
	}
	group.Wait()
	holds(t, load(t, repository, "1"), `{"stock":8}`)
}

func stopsWhenTold(t *testing.T, repository source.Repository) {
	create(t, repository, "item", `{}`)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := tryCreate(ctx, repository, "item", nil)
	same(t, err, context.Canceled)
	same(t, listed(t, repository, source.Query{}), "1")
}
