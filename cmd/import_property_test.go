package cmd

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"toolctl/cmd/internal/csv"
	"toolctl/validation"
)

// sheet is a CSV export. Its first row is the header.
type sheet [][]validation.Cell

func parseSheet(t *testing.T, text string) (rows sheet) {
	splitter, row := csv.Splitter{Separators: ",", LineEnd: '\n'}, ""
	for line := range strings.Lines(text) {
		if row += line; !splitter.Scan([]byte(line)) {
			cells, err := csv.Parse(row, ',', false)
			must(t, err)
			rows, row = append(rows, cells), ""
		}
	}
	return rows
}

func (s sheet) String() string {
	var text []byte
	for _, row := range s {
		values := make([]any, len(row))
		for i, cell := range row {
			if !cell.Null {
				values[i] = cell.Text
			}
		}
		text = csv.AppendRow(text, values, true)
	}
	return string(text)
}

// asSaved is what a spreadsheet makes of a cell by itself.
func asSaved(cell validation.Cell) validation.Cell {
	text := strings.ReplaceAll(cell.Text, "\r\n", "\n")
	if number, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil && math.Abs(number) < 1e11 {
		text = strconv.FormatFloat(number, 'f', -1, 64)
	} else if err == nil {
		text = strconv.FormatFloat(number, 'E', 5, 64)
	} else if text == "true" || text == "false" {
		text = strings.ToUpper(text)
	}
	return validation.Cell{Text: text, Null: text == ""}
}

func sameCell(a, b validation.Cell) bool { return a.Text == b.Text && a.Null == b.Null }

// Each cell may take another row's value in the file, in the table, or in both.
func TestAnImportKeepsTheChangesOfBothSides(t *testing.T) {
	eachRandomTable(t, func(t *testing.T, tables randomTables) {
		const firstField = 2 // after _id and id
		random := tables.random
		export := func() sheet {
			return parseSheet(t, tables.run("entity_list", "entity_type_id=a", "amount=0", "--format=csv"))
		}
		tables.run("entity_create", "entity_type_id=a", "--batch=lines")
		tables.exec(t, "INSERT INTO b SELECT * FROM a")
		exported, file, want := export(), export(), export()
		revision := len(exported[0]) - 1
		id := func(row int) string {
			return "'" + strings.ReplaceAll(csv.Unguard(exported[row][0].Text), "'", "''") + "'"
		}
		deleted := firstField + random.IntN(2*revision) // a column, or none
		conflicts := 0
		for row := 1; row < len(exported); row++ {
			merged, inConflict := slices.Clone(exported[row]), false
			for column := firstField; column < revision; column++ {
				old := exported[row][column]
				if other := 1 + random.IntN(len(exported)-1); random.IntN(4) == 0 {
					name := quoteName(tables.dialect, csv.Unguard(exported[0][column].Text))
					tables.exec(t, fmt.Sprintf("UPDATE a SET %s = (SELECT %[1]s FROM b WHERE id = %s) WHERE id = %s", name, id(other), id(row)))
					want[row][column], merged[column] = exported[other][column], exported[other][column]
				}
				edit := exported[1+random.IntN(len(exported)-1)][column]
				if random.IntN(4) > 0 || column == deleted || sameCell(edit, old) || sameCell(asSaved(edit), asSaved(old)) {
					if random.IntN(2) == 0 {
						file[row][column] = asSaved(old)
					}
					continue
				}
				inConflict = inConflict || !sameCell(merged[column], old) && !sameCell(merged[column], edit)
				file[row][column], merged[column] = edit, edit
			}
			if inConflict {
				conflicts++
			} else {
				want[row] = merged
			}
		}

		random.Shuffle(len(file)-1, func(i, j int) { file[i+1], file[j+1] = file[j+1], file[i+1] })
		order := slices.DeleteFunc(random.Perm(revision+1), func(column int) bool { return column == deleted && column < revision })
		for i, row := range file {
			file[i] = nil
			for _, column := range order {
				file[i] = append(file[i], row[column])
			}
		}
		writeFile(t, filepath.Join(tables.root, "a.csv"), file.String())
		for range 2 { // the second finds its edits made, and the same conflicts
			results := newTrial(t, tables.root, "tool_belt:entity_update", "entity_type_id=a", "--batch=a.csv").exits(min(conflicts, 1)).results()
			failed := slices.DeleteFunc(results, func(result trialResult) bool { return result.Success })
			if len(failed) != conflicts {
				t.Errorf("want %d conflicts, got %+v", conflicts, failed)
			}
			for _, result := range failed {
				wantText(t, result.Message, "have changed since the export")
			}
			for row, got := range export() {
				if !slices.EqualFunc(got[:revision], want[row][:revision], sameCell) {
					t.Errorf("a row exported as\n%sis now\n%sand should be\n%s", sheet{exported[row]}, sheet{got}, sheet{want[row]})
				}
			}
		}
	})
}

func TestAnExportLoadsIntoAnEmptyCopy(t *testing.T) {
	eachRandomTable(t, func(t *testing.T, tables randomTables) {
		tables.run("entity_create", "entity_type_id=a", "--batch=lines")
		want := tables.run("entity_list", "entity_type_id=a", "amount=0", "--format=jsonl")
		writeFile(t, filepath.Join(tables.root, "a.csv"), tables.run("entity_list", "entity_type_id=a", "amount=0", "--format=csv"))
		tables.exec(t, "DELETE FROM a")
		tables.run("entity_create", "entity_type_id=a", "--batch=a.csv")
		if got := tables.run("entity_list", "entity_type_id=a", "amount=0", "--format=jsonl"); got != want {
			t.Errorf("the table was\n%s\nand its copy is\n%s", want, got)
		}
	})
}
