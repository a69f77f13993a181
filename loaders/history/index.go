package history

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

const entitiesPerStatement = 250

// EntityKey is what a row is indexed by: its type, or else its table, and its ID. It is a digest for an ID that an index of
// PostgreSQL might not hold.
func EntityKey(title, id string) string {
	const maxLength = 256
	key := title + ":" + id
	if len(key) > maxLength || strings.Contains(key, "\x00") {
		return fmt.Sprintf("%x", sha256.Sum256([]byte(key)))
	}
	return strings.ToValidUTF8(key, "\uFFFD")
}

// groupOf returns the key that stands for all those which differ from this one only in their last two digits, or else "".
func groupOf(key string) string {
	if end := len(key) - 2; end > 0 && strings.Trim(key[end:], "0123456789") == "" {
		return key[:end] + groupMark
	}
	return ""
}

const groupMark = "\x01"

// indexKeys returns what a part with these entities is indexed by. A large change mostly has IDs that follow one another, and one
// key for each would take as long to store as all the rest. Whoever finds a part by a group must look whether it has their entity.
func indexKeys(entities []string) (keys []string) {
	const leastInGroup = 10
	sizes := map[string]int{}
	for _, key := range entities {
		sizes[groupOf(key)]++
	}
	for _, key := range entities {
		if group := groupOf(key); group == "" || sizes[group] > 0 && sizes[group] < leastInGroup {
			keys = append(keys, key)
		} else if sizes[group] > 0 {
			keys, sizes[group] = append(keys, group), 0
		}
	}
	return keys
}

// withGroups returns all that a part with any of these entities may be indexed by.
func withGroups(entities []string) []string {
	keys, groups := slices.Clip(entities), map[string]bool{"": true}
	for _, key := range entities {
		if group := groupOf(key); !groups[group] {
			keys, groups[group] = append(keys, group), true
		}
	}
	return keys
}

// Titles returns each name under which the rows of a type may have been recorded: those of its table's types, and the table's own.
func (s *Store) Titles(entityType string) []string {
	titles := []string{entityType}
	types, _ := s.entityTypes()
	if i := slices.IndexFunc(types, func(t *definitions.EntityType) bool { return t.ID == entityType && t.Table != "" }); i >= 0 {
		for _, t := range types {
			if t.Source == types[i].Source && t.Table == types[i].Table && slices.Equal(t.IDFields, types[i].IDFields) {
				titles = union(titles, []string{t.ID})
			}
		}
		if !slices.ContainsFunc(types, func(t *definitions.EntityType) bool { return t.ID == types[i].Table }) {
			titles = union(titles, []string{types[i].Table})
		}
	}
	return titles
}

func (s *Store) entityKeys(filter Filter) (keys []string) {
	for _, title := range s.Titles(filter.EntityType) {
		keys = append(keys, EntityKey(title, filter.EntityID))
	}
	return keys
}

func isAnyEntity(b *database.Builder, keys []string) string {
	placeholders := make([]string, len(keys))
	for i, key := range keys {
		placeholders[i] = b.Bind(key)
	}
	return "entity IN (" + strings.Join(placeholders, ", ") + ")"
}

// PartsWith adds, by their runs, the parts that may have any of these entities, among the runs after one. Part 0 stands for any.
func (s *Store) PartsWith(ctx context.Context, entities []string, after int64, parts map[int64][]int) error {
	ctx = s.db.OutsideTx(ctx)
	return s.db.Read(ctx, func(conn *database.Conn) error {
		for keys := range slices.Chunk(withGroups(entities), entitiesPerStatement) {
			b := conn.Builder()
			rows, err := b.Query(ctx, "SELECT DISTINCT run, part FROM "+b.StoreTable("history_rows")+" WHERE "+isAnyEntity(b, keys)+" AND run > "+b.Bind(after))
			if err != nil {
				return err
			}
			for _, row := range rows {
				run := row[0].(int64)
				parts[run] = union(parts[run], []int{int(row[1].(int64))})
			}
		}
		return nil
	})
}

// ViewsIn returns the changes of the parts that PartsWith has found in a run, as far as keep wants them. It need not read those whose
// JSON lacks some text.
func (s *Store) ViewsIn(ctx context.Context, run *Run, parts []int, text string, keep func(source.ChangeView) bool) (kept []source.ChangeView, err error) {
	for part := 1; part <= run.Parts && err == nil; part++ {
		if slices.Contains(parts, part) || slices.Contains(parts, 0) {
			var views []source.ChangeView
			views, err = readPart(ctx, s, "changes", run, part, text, asView)
			kept = append(kept, slices.DeleteFunc(views, func(view source.ChangeView) bool { return !keep(view) })...)
		}
	}
	return kept, err
}

// ViewsOf returns a run's changes to the entity of a filter.
func (s *Store) ViewsOf(ctx context.Context, run *Run, filter Filter) ([]source.ChangeView, error) {
	keys, parts := s.entityKeys(filter), map[int64][]int{}
	if err := s.PartsWith(ctx, keys, run.ID-1, parts); err != nil {
		return nil, err
	}
	digits := filter.EntityID[len(strings.TrimRight(filter.EntityID, "0123456789")):] // which no JSON escapes
	return s.ViewsIn(ctx, run, parts[run.ID], digits, func(view source.ChangeView) bool { return slices.Contains(keys, EntityKey(view.Title(), view.ID)) })
}

// hasEntity is for a run that the index has for the entity of a filter, or for its group.
func (s *Store) hasEntity(ctx context.Context, run *Run, filter Filter) (found bool, err error) {
	err = s.read(ctx, func(b *database.Builder) error {
		rows, err := b.Query(ctx, "SELECT 1 FROM "+b.StoreTable("history_rows")+" WHERE "+isAnyEntity(b, s.entityKeys(filter))+" AND run = "+b.Bind(run.ID))
		found = len(rows) > 0
		return err
	})
	if found || err != nil {
		return found, err
	}
	views, err := s.ViewsOf(ctx, run, filter)
	return len(views) > 0, err
}

// HasChangesAfter reports whether any later run but these has recorded some.
func (s *Store) HasChangesAfter(ctx context.Context, run int64, except []int64) (found bool, err error) {
	ctx = s.db.OutsideTx(ctx)
	err = s.db.Read(ctx, func(conn *database.Conn) error {
		b := conn.Builder()
		rows, err := b.Query(ctx, fmt.Sprint("SELECT DISTINCT run FROM ", b.StoreTable("history_parts"), " WHERE run > ", run, " LIMIT ", len(except)+1))
		found = slices.ContainsFunc(rows, func(row []any) bool { return !slices.Contains(except, row[0].(int64)) })
		return err
	})
	return found, err
}

// deleteParts takes some of a run's parts out, and their rows out of the index, which is in the order of entities alone.
func deleteParts(ctx context.Context, conn *database.Conn, run int64, span Span) error {
	b := conn.Builder()
	parts := fmt.Sprint(b.StoreTable("history_parts"), " WHERE run = ", run, " AND part BETWEEN ", span[0], " AND ", span[1])
	for {
		rows, err := conn.QueryTexts(ctx, "DELETE FROM "+parts+" AND part = (SELECT min(part) FROM "+parts+") RETURNING part, changes")
		if len(rows) == 0 {
			return err
		}
		var entities []string
		for line := range strings.Lines(rows[0][1]) {
			if shown := (view{}); json.Unmarshal([]byte(line), &shown) == nil {
				entities = append(entities, EntityKey(source.ChangeView(shown).Title(), shown.ID))
			}
		}
		for keys := range slices.Chunk(withGroups(entities), entitiesPerStatement) {
			b := conn.Builder()
			if _, err := b.Exec(ctx, "DELETE FROM "+b.StoreTable("history_rows")+" WHERE "+isAnyEntity(b, keys)+fmt.Sprint(" AND run = ", run, " AND part IN (0, ", rows[0][0], ")")); err != nil {
				return err
			}
		}
	}
}
