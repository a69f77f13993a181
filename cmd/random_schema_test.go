//go:build unix

package cmd

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// othersFrom is the first ID of the rows that another connection writes. Statements, triggers and dumps keep below it.
const othersFrom = 1000

// randomSchema is a few tables with foreign keys and triggers, and the table `log`.
type randomSchema struct {
	*rand.Rand
	dialect string
	tables  []*schemaTable
	ddl     []string
}

// schemaTable has the columns of randomColumns. Its key is `id`, or else `part` and `id`.
type schemaTable struct {
	name      string
	composite bool
	parent    *schemaTable // what `ref` refers to; it may be nil, or the table itself
	typed     bool
}

func randomColumns() []string {
	return []string{"part", "id", "ref_part", "ref", "n", "word", "code", "stamp", "tally"}
}

func (t *schemaTable) key() string {
	if t.composite {
		return "part, id"
	}
	return "id"
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func newRandomSchema(random *rand.Rand, dialect string) *randomSchema {
	s := &randomSchema{Rand: random, dialect: dialect}
	for i := range 2 + s.IntN(4) {
		t := &schemaTable{name: fmt.Sprint("t", i), composite: s.IntN(4) == 0, typed: s.IntN(4) > 0}
		if s.tables = append(s.tables, t); s.IntN(6) > 0 {
			t.parent = pick(random, s.tables...)
		}
		s.addTable(t)
	}
	serial := map[string]string{"sqlite": "INTEGER", "postgres": "SERIAL", "mysql": "INT AUTO_INCREMENT"}[dialect]
	s.ddl = append(s.ddl, "CREATE TABLE log (id "+serial+" PRIMARY KEY, row_id INT)")
	for _, t := range s.tables {
		s.addRows(t)
	}
	for _, t := range s.tables {
		s.addTriggers(t)
	}
	return s
}

func (s *randomSchema) addTable(t *schemaTable) {
	parts := []string{
		"part INT NOT NULL DEFAULT 1, id INT NOT NULL, ref_part INT, ref INT, n INT, word VARCHAR(20), code INT" + pick(s.Rand, "", " UNIQUE"),
		"stamp INT NOT NULL DEFAULT 0, tally INT NOT NULL DEFAULT 0, PRIMARY KEY (" + t.key() + ")",
	}
	columns := "ref"
	if t.parent != nil {
		if t.parent.composite {
			columns = "ref_part, ref"
		}
		parts = append(parts, fmt.Sprintf("FOREIGN KEY (%s) REFERENCES %s (%s) ON DELETE %s ON UPDATE %s", columns, t.parent.name, t.parent.key(),
			pick(s.Rand, "CASCADE", "CASCADE", "SET NULL", "SET NULL", "NO ACTION"), pick(s.Rand, "CASCADE", "CASCADE", "SET NULL", "NO ACTION")))
	}
	if s.ddl = append(s.ddl, "CREATE TABLE "+t.name+" ("+strings.Join(parts, ", ")+")"); s.IntN(2) == 0 {
		s.ddl = append(s.ddl, fmt.Sprintf("CREATE INDEX %s_ref ON %[1]s (%s)", t.name, columns))
	}
}

const randomRows = 8

func (s *randomSchema) addRows(t *schemaTable) {
	rows := []string{fmt.Sprintf("(%d, NULL, NULL, 0, NULL, NULL)", othersFrom)}
	for id := 1; id <= randomRows; id++ {
		rows = append(rows, s.newRow(t, id))
	}
	s.ddl = append(s.ddl, "INSERT INTO "+t.name+" (id, ref_part, ref, n, word, code) VALUES "+strings.Join(rows, ", "))
}

// newRow refers only to a row with a lower ID in its own table, which is there by then.
func (s *randomSchema) newRow(t *schemaTable, id int) string {
	ref := "NULL"
	if last := min(id-1, randomRows); t.parent == t && last > 0 && s.IntN(4) > 0 {
		ref = fmt.Sprint(1 + s.IntN(last))
	} else if t.parent != t && s.IntN(6) > 0 {
		ref = fmt.Sprint(1 + s.IntN(randomRows))
	}
	return fmt.Sprintf("(%d, 1, %s, %d, %s, %[1]d)", id, ref, s.IntN(4), pick(s.Rand, "NULL", "'a'", "'b'", "'it''s'"))
}

func (s *randomSchema) addTriggers(t *schemaTable) {
	if s.IntN(4) == 0 {
		s.addStamp(t)
	}
	if count := "UPDATE %s SET tally = tally %s 1 WHERE id = %s.ref"; t.parent != nil && t.parent != t && s.IntN(3) == 0 {
		if s.addTrigger(t, "AFTER INSERT", fmt.Sprintf(count, t.parent.name, "+", "new")); s.IntN(3) > 0 {
			s.addTrigger(t, "AFTER DELETE", fmt.Sprintf(count, t.parent.name, "-", "old"))
		}
	}
	if s.IntN(3) == 0 {
		s.addTrigger(t, "AFTER INSERT", "INSERT INTO log (row_id) VALUES (new.id)")
		s.addTrigger(t, "AFTER "+pick(s.Rand, "UPDATE", "DELETE"), "INSERT INTO log (row_id) VALUES (old.id)")
	}
	if later := s.tables[slices.Index(s.tables, t)+1:]; len(later) > 0 && s.IntN(4) == 0 {
		s.addTrigger(t, "AFTER DELETE", fmt.Sprintf("DELETE FROM %s WHERE code = old.id AND id < %d", pick(s.Rand, later...).name, othersFrom))
	}
}

func (s *randomSchema) addStamp(t *schemaTable) {
	switch s.dialect {
	case "sqlite":
		s.addTrigger(t, "AFTER UPDATE", "UPDATE "+t.name+" SET stamp = old.stamp + 1 WHERE id = new.id")
	case "postgres":
		s.addTrigger(t, "BEFORE UPDATE", "new.stamp = old.stamp + 1")
	default:
		s.addTrigger(t, "BEFORE UPDATE", "SET new.stamp = old.stamp + 1")
	}
}

func (s *randomSchema) addTrigger(t *schemaTable, event, body string) {
	s.ddl = append(s.ddl, createTrigger(s.dialect, fmt.Sprint("trigger", len(s.ddl)), event+" ON "+t.name, body))
}

// create makes the tables in a database, and returns what drops them.
func (s *randomSchema) create(t *testing.T, db testDatabase) (drop func()) {
	for _, statement := range s.ddl {
		db.exec(t, statement)
	}
	return func() {
		for _, table := range slices.Backward(s.tables) {
			db.exec(t, "DROP TABLE "+table.name)
		}
		db.exec(t, "DROP TABLE log")
	}
}

// step returns one of a tool, which writes by a statement or by a built-in tool. The database may well refuse it.
func (s *randomSchema) step() string {
	t, id, newID := pick(s.Rand, s.tables...), 1+s.IntN(randomRows), 20+s.IntN(20)
	where := fmt.Sprintf(" WHERE id < %d AND ", othersFrom) +
		pick(s.Rand, fmt.Sprint("id = ", id), fmt.Sprint("id > ", id), fmt.Sprint("n = ", s.IntN(4)), "word IS NULL", "id % 3 = 0")
	insert := "INSERT INTO " + t.name + " (id, ref_part, ref, n, word, code) "
	onDuplicate := " ON CONFLICT (" + t.key() + ") DO UPDATE SET n = 9"
	if s.dialect == "mysql" {
		onDuplicate = " ON DUPLICATE KEY UPDATE n = 9"
	}
	if entity := fmt.Sprintf("entity_type_id: %s, entity_id: '%s%d'", t.name, map[bool]string{true: "1,"}[t.composite], id); t.typed && s.IntN(4) == 0 {
		return pick(s.Rand,
			"{tool: 'tool_belt:entity_delete_by_id', with: {"+entity+"}}",
			"{tool: 'tool_belt:entity_update', with: {"+entity+", fields: {n: 7, word: built}}}",
			fmt.Sprintf("{tool: 'tool_belt:entity_create', with: {entity_type_id: %s, fields: {part: 1, id: %d, ref_part: 1, ref: %d}}}", t.name, newID, id))
	}
	return fmt.Sprintf("{sql: %q}", pick(s.Rand,
		"DELETE FROM "+t.name+where,
		"DELETE FROM "+t.name+where,
		"UPDATE "+t.name+" SET n = n + 1, word = "+pick(s.Rand, "NULL", "'c'", "word")+where,
		fmt.Sprint("UPDATE ", t.name, " SET ref = ", pick(s.Rand, "NULL", fmt.Sprint(id)), where),
		"UPDATE "+t.name+" SET code = code + 100"+where,
		"UPDATE "+t.name+" SET id = id + 100"+where,
		insert+"VALUES "+s.newRow(t, newID)+", "+s.newRow(t, pick(s.Rand, id, newID+20)),
		insert+"SELECT id + 200, ref_part, ref, n, word, NULL FROM "+t.name+where,
		insert+"VALUES "+s.newRow(t, id)+", "+s.newRow(t, newID)+onDuplicate,
	))
}

// randomDump holds each row, by its table and ID, as in "t1 1,5". A null is an empty text.
type randomDump map[string]map[string]string

func (s *randomSchema) dump(t *testing.T, db testDatabase) randomDump {
	columns, dump := randomColumns(), randomDump{}
	values := "coalesce(concat(" + strings.Join(columns, "), ''), coalesce(concat(") + "), '')"
	selects := []string{fmt.Sprint("SELECT concat('log ', id) AS line FROM log WHERE row_id < ", othersFrom)}
	for _, table := range s.tables {
		selects = append(selects, fmt.Sprintf("SELECT concat_ws('|', concat('%s ', concat_ws(',', %s)), %s) FROM %[1]s WHERE id < %[4]d", table.name, table.key(), values, othersFrom))
	}
	join := "string_agg(line, ';')"
	if s.dialect == "mysql" {
		join = "/*+ SET_VAR(group_concat_max_len = 1000000) */ group_concat(line SEPARATOR ';')"
	}
	text := db.text(t, "SELECT "+join+" FROM ("+strings.Join(selects, " UNION ALL ")+" UNION ALL SELECT '') AS every_row")
	for line := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == ';' }) {
		cells := strings.Split(line, "|")
		dump[cells[0]] = map[string]string{}
		for i, value := range cells[1:] {
			dump[cells[0]][columns[i]] = value
		}
	}
	return dump
}
