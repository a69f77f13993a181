package source

import (
	"encoding/json"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"toolctl/definitions"
)

// wide is a change of which a few fill a journal's memory.
func wide(id int) Change {
	return Change{Action: Create, ID: strconv.Itoa(id), After: Row{Fields: []Field{{"body", strings.Repeat("x", blockBytes/4), true}}}}
}

func changesOf(t *testing.T, journal *Journal) (changes []Change) {
	t.Helper()
	for change, err := range journal.Changes() {
		if err != nil {
			t.Fatal(err)
		}
		changes = append(changes, change)
	}
	return changes
}

func TestAJournalHoldsWhatItsSavepointsKeptInOrder(t *testing.T) {
	random, count := rand.New(rand.NewPCG(1, 2)), 0
	var fill func(journal *Journal, depth int) (want []string)
	fill = func(journal *Journal, depth int) (want []string) {
		for range 8 {
			if count++; depth == 3 || random.IntN(3) > 0 {
				if change := wide(count); count%3 == 0 {
					journal.AddLater(nil, func(later *Journal) { later.Add(change) })
				} else {
					journal.Add(change)
				}
				want = append(want, strconv.Itoa(count))
				continue
			}
			savepoint := NewJournal(journal)
			if inner := fill(savepoint, depth+1); random.IntN(3) > 0 {
				journal.Append(savepoint)
				want = append(want, inner...)
			}
		}
		var got []string
		for _, change := range changesOf(t, journal) {
			got = append(got, change.ID)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("at depth %d: got %v, want %v", depth, got, want)
		}
		return want
	}
	for range 3 {
		journal := NewJournal(nil)
		fill(journal, 0)
		if len(journal.spilled) == 0 || len(journal.latest) > 3*blockBytes {
			t.Errorf("%d parts are on disk, and %d bytes in memory", len(journal.spilled), len(journal.latest))
		}
		journal.Close()
	}
}

func TestARowOfATableWithNoTypeComesBackFromDiskAsItWas(t *testing.T) {
	fields := map[string]any{
		"bytes": "\xff\x00", "empty": "", "digits": "12", "number": json.Number("-1.50"), "no": false, "none": nil, "tags": []any{"a", json.Number("1")},
	}
	row := NewRow(&definitions.Entity{ID: "1,2", Fields: fields})
	row.Stored = Stored{"number": "t-1.50", "none": ""}
	change := Change{Action: Delete, Table: &Table{Name: "lines", Key: []string{"a", "b"}}, ID: "1,2", Before: row}
	journal := NewJournal(nil)
	defer journal.Close()
	journal.Add(change)
	journal.spill()

	got := changesOf(t, journal)
	if !reflect.DeepEqual(got, []Change{change}) {
		t.Fatalf("got %+v, want %+v", got, change)
	}
	for name, want := range fields {
		if value := got[0].Before.Field(name).Value(); !reflect.DeepEqual(value, want) {
			t.Errorf("%s is %#v, want %#v", name, value, want)
		}
	}
}

func TestAJournalThatCannotSpillSaysSoToEveryReader(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	journal := NewJournal(nil)
	savepoint := NewJournal(journal)
	for id := range 10 {
		savepoint.Add(wide(id))
	}
	journal.Append(savepoint)
	if err := journal.Err(); err == nil || !strings.Contains(err.Error(), "set TMPDIR") {
		t.Errorf("got %v", err)
	}
	for change, err := range journal.Changes() {
		if err == nil {
			t.Fatalf("it gave the change %s, though others are lost", change.ID)
		}
	}
}

func TestAWriteIsToldFromWhatTheDatabaseDid(t *testing.T) {
	row := func(name string, price json.Number, stamp string) Row {
		return NewRow(&definitions.Entity{ID: "1", Fields: map[string]any{"name": name, "price": price, "stamp": stamp}})
	}
	set := map[string]any{"name": "my hunter2"}
	write := Write{Action: Update, Fields: set, Secrets: []string{"hunter2"}}
	if _, journaled := write.Change(&Table{}, nil, row("a", "1.5", "mon"), row("a", "1.50", "mon")); journaled {
		t.Error("an update that changed nothing goes in the journal")
	}
	got, journaled := write.Change(&Table{}, set, row("a", "1.5", "mon"), row("MY HUNTER2", "1.5", "tue"))
	if !journaled || !slices.Equal(got.Triggered, []string{"stamp"}) || !slices.Equal(got.SecretFields, []string{"name"}) {
		t.Errorf("got %+v", got)
	}
}

func TestEveryPartOfAChangeComesBackFromAJournal(t *testing.T) {
	var fill func(part reflect.Value)
	count := 0
	fill = func(part reflect.Value) {
		switch count++; part.Kind() {
		case reflect.Struct:
			for _, field := range part.Fields() {
				fill(field)
			}
		case reflect.Slice:
			part.Set(reflect.MakeSlice(part.Type(), 1, 1))
			fill(part.Index(0))
		case reflect.Map:
			part.Set(reflect.ValueOf(Stored{"a": strconv.Itoa(count)}))
		case reflect.Pointer:
			part.Set(reflect.ValueOf(&Table{}))
		case reflect.String:
			part.SetString(strconv.Itoa(count))
		case reflect.Bool:
			part.SetBool(true)
		default:
			part.SetInt(int64(count))
		}
	}
	var change Change
	fill(reflect.ValueOf(&change).Elem())
	journal := NewJournal(nil)
	journal.Add(change)
	if got := changesOf(t, journal); !reflect.DeepEqual(got, []Change{change}) {
		t.Errorf("got %+v, want %+v", got, change)
	}
}
