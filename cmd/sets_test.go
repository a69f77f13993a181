//go:build unix

package cmd

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
)

// newCommand prepares any command of toolctl, from a line with no quotes.
func newCommand(t *testing.T, root, line string) *trial {
	r := newTrial(t, root)
	r.Args = append(r.Args[:1], strings.Fields(line)...)
	return r
}

func tableProject(t *testing.T, url string) string {
	return newProject(t, map[string]string{
		"toolctl.yaml": `{history: true, sources: {db: {url: "` + url + `"}}}`, "entities/t.yaml": "{source: db, table: t, writable: true}",
	})
}

// numbers is a query for 1 to count, in the column v.
func numbers(count int) string {
	const digits = "(SELECT 0 AS d UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7 UNION SELECT 8 UNION SELECT 9)"
	return fmt.Sprintf("(SELECT v FROM (SELECT 1 + a.d + 10 * b.d + 100 * c.d + 1000 * e.d AS v FROM %s a, %[1]s b, %[1]s c, %[1]s e) every WHERE v <= %d) numbers", digits, count)
}

func TestFaultEachLineOfASetFaresAsItWouldAlone(t *testing.T) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, dialect string, newDatabase func(testing.TB) testDatabase) {
		for seed := range faultCount(4, 60) {
			t.Run(strconv.Itoa(seed), func(t *testing.T) { compareWithAlone(t, dialect, newDatabase, seed) })
		}
	})
}

// compareWithAlone runs random lines as one batch, and again as a batch each.
func compareWithAlone(t *testing.T, dialect string, newDatabase func(testing.TB) testDatabase, seed int) {
	random := rand.New(rand.NewPCG(uint64(seed), 30))
	schema := "CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(9) UNIQUE, n INT CHECK (n >= 0), parent INT"
	if random.IntN(2) == 0 {
		schema += ", FOREIGN KEY (parent) REFERENCES t (id)"
	}
	schema += "); INSERT INTO t SELECT v, NULL, 0, NULL FROM " + numbers(20) + "; UPDATE t SET name = id"
	var triggers []string
	for _, event := range []string{"INSERT", "UPDATE OF n"} {
		if seed%2 == 1 && dialect != "mysql" { // which lets no trigger write its own table
			triggers = append(triggers, createTrigger(dialect, "only_"+event[:6], "AFTER "+event+" ON t", "UPDATE t SET n = 0 WHERE n = 1 AND new.n = 1 AND id <> new.id"))
		}
	}
	tool := []string{"entity_upsert", "entity_update", "entity_upsert", "entity_delete_by_id"}[seed%4]
	header, lines := "id,name,n,parent\n", []string{}
	for _, id := range random.Perm(30) {
		name, parent := []int{id + 1, id + 1, id + 100, random.IntN(30)}[random.IntN(4)], []string{"", "", strconv.Itoa(random.IntN(24))}[random.IntN(3)]
		lines = append(lines, fmt.Sprintf("%d,%d,%d,%s\n", []int{id + 1, random.IntN(30)}[random.IntN(12)/11], name, random.IntN(14)-1, parent))
	}
	outcome := func(batches ...string) (results []string, rows string) {
		db := newDatabase(t)
		for _, statements := range append([]string{schema}, triggers...) {
			db.exec(t, statements)
		}
		if tool == "entity_delete_by_id" {
			db.exec(t, "UPDATE t SET parent = 21 - id WHERE id < 6")
		}
		root := tableProject(t, db.url)
		for _, batch := range batches {
			writeFile(t, filepath.Join(root, "lines.csv"), header+batch)
			run := newCommand(t, root, "run "+tool+" entity_type_id=t --batch=lines.csv --yes")
			run.wait()
			for _, result := range run.results() {
				results = append(results, fmt.Sprintln(result.Success, result.Message))
			}
		}
		return results, newCommand(t, root, "get t --format=csv --raw").exits(0).stdout.String()
	}
	together, rows := outcome(strings.Join(lines, ""))
	alone, wantRows := outcome(lines...)
	if all := strings.Join(alone, ""); len(together) != len(lines) || strings.Join(together, "") != all || rows != wantRows || !strings.Contains(all, "true") {
		t.Errorf("%s\ntogether:\n%s%s\nalone:\n%s%s", lines, together, rows, alone, wantRows)
	}
}

func TestRoundTripsGrowWithTheSetsAndNotTheRows(t *testing.T) {
	t.Parallel()
	eachServer(t, func(t *testing.T, dialect string, newDatabase func(testing.TB) testDatabase) {
		const rows = 2000
		db := newDatabase(t)
		db.exec(t, "CREATE TABLE t (id INT PRIMARY KEY, code VARCHAR(9), n INT); INSERT INTO t SELECT v, v, 0 FROM "+numbers(rows))
		db.exec(t, "CREATE TABLE log (n INT)")
		if dialect == "postgres" {
			db.exec(t, createTrigger(dialect, "logged", "AFTER INSERT OR UPDATE ON t", "INSERT INTO log VALUES (new.n)"))
		}
		var messages atomic.Int64
		root := tableProject(t, startProxy(t, db.url, func([]byte) networkFault { messages.Add(1); return networkFault{} }))
		var own, byCode, mixed strings.Builder
		for id := 1; id <= rows; id++ {
			fmt.Fprintf(&own, "%d,%[1]d\n", id)
			fmt.Fprintf(&byCode, "%d,%d\n", id, -id)
			fmt.Fprintf(&mixed, "%d,1\n", id+id%2*rows)
		}
		writeFile(t, filepath.Join(root, "own.csv"), "id,n\n"+own.String())
		writeFile(t, filepath.Join(root, "code.csv"), "code,n\n"+byCode.String())
		writeFile(t, filepath.Join(root, "mixed.csv"), "id,n\n"+mixed.String())
		for _, c := range [][2]string{
			{"run entity_update t --batch=own.csv --preview", "0"},
			{"run entity_update t --batch=own.csv", "2001000"},
			{"import t code.csv --key code", "-2001000"},
			{"set t --all n=2 --yes", "4000"},
			{"undo 3 --yes", "-2001000"},
			{"import t mixed.csv", "-998000"},
			{"run entity_delete_by_id entity_type_id=t --batch=own.csv --yes", "1000"},
			{"delete t --where id.gt=2001 --yes", "1"},
			{"undo 7 --yes", "1000"},
		} {
			messages.Store(0)
			newCommand(t, root, c[0]).exits(0)
			if sum := db.text(t, "SELECT sum(n) FROM t"); sum != c[1] || messages.Load() > rows/5 {
				t.Errorf("%s: the sum is %s, want %s, after %d messages", c[0], sum, c[1], messages.Load())
			}
		}
	})
}

func TestABatchTakesFewTransactionIDs(t *testing.T) {
	t.Parallel()
	eachServer(t, func(t *testing.T, dialect string, newDatabase func(testing.TB) testDatabase) {
		if dialect != "postgres" {
			return
		}
		db := newDatabase(t)
		db.exec(t, "CREATE TABLE t (id INT PRIMARY KEY, n INT); INSERT INTO t SELECT v, 0 FROM "+numbers(300))
		root, lines := tableProject(t, db.url), "id,n\n"
		writeFile(t, filepath.Join(root, "tools/add.yaml"), writeTool+"inputs: {id: {type: integer}, n: {type: integer}}\nrun: {source: db, sql: 'update t set n = n + :n where id = :id'}")
		for id := 1; id <= 300; id++ {
			lines += fmt.Sprint(id, ",1\n")
		}
		writeFile(t, filepath.Join(root, "lines.csv"), lines)
		for i, tool := range []string{"entity_update t", "add"} {
			newCommand(t, root, "run "+tool+" --batch=lines.csv --atomic").exits(0)
			if got := db.text(t, "SELECT concat(sum(n), ' ', count(DISTINCT xmin::text) < 30) FROM t"); got != fmt.Sprint(300*(i+1), " t") {
				t.Errorf("%s: got %s", tool, got)
			}
		}
	})
}

func TestWideRowsAreNotHeld(t *testing.T) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, dialect string, newDatabase func(testing.TB) testDatabase) {
		// The first are narrow, so that nothing warns of the rest.
		const rows, narrow, maxMiB = 140, 20, 100
		db, text, wide := newDatabase(t), "TEXT", "repeat('x', 1000000)"
		switch dialect {
		case "mysql":
			text = "MEDIUMTEXT"
		case "sqlite":
			wide = "printf('%.*c', 1000000, 'x')"
		}
		db.exec(t, fmt.Sprintf("CREATE TABLE t (id INT PRIMARY KEY, n INT, body %s); INSERT INTO t SELECT v, 0, CASE WHEN v > %d THEN %s END FROM %s", text, narrow, wide, numbers(rows)))
		root, lines := tableProject(t, db.url), "id,n\n"
		for id := 1; id <= rows; id++ {
			lines += fmt.Sprint(id, ",1\n")
		}
		writeFile(t, filepath.Join(root, "lines.csv"), lines)
		writeFile(t, filepath.Join(root, "tools/loop.yaml"), readTool+`run: {source: db, steps: [{name: all, sql: select id from t},
			{name: unused, for_each: steps.all.rows, tool: "tool_belt:entity_load_by_id", with: {entity_type_id: t, entity_id: "{{item.id}}"}}]}`)
		for _, line := range []string{"run entity_update t --batch=lines.csv", "delete t --all --preview", "run loop"} {
			if peak := peakMiB(t, newCommand(t, root, line)); peak > maxMiB {
				t.Errorf("%s took %d MiB", line, peak)
			}
		}
		if sum := db.text(t, "SELECT sum(n) FROM t"); sum != strconv.Itoa(rows) {
			t.Errorf("the sum is %s", sum)
		}
	})
}

// peakMiB runs a trial, which must succeed, and goes by its own count: a child's usage includes that of its parent.
func peakMiB(t *testing.T, r *trial) (peak int) {
	r.Env = append(r.Env, "GODEBUG=gctrace=1")
	for line := range strings.Lines(r.exits(0).stderr.String()) {
		var before, after int
		if _, sizes, found := strings.Cut(line, " ms cpu, "); found {
			_, err := fmt.Sscanf(sizes, "%d->%d", &before, &after)
			must(t, err)
		}
		peak = max(peak, after)
	}
	if peak == 0 && os.Getenv("GOGC") == "" {
		t.Fatalf("%v collected no garbage", r.Args)
	}
	return peak
}

func TestASetStaysWithinThePacketOfMySQL(t *testing.T) {
	t.Parallel()
	eachServer(t, func(t *testing.T, dialect string, newDatabase func(testing.TB) testDatabase) {
		if dialect != "mysql" {
			return
		}
		db := newDatabase(t)
		db.exec(t, "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, n INT, body MEDIUMTEXT)")
		packet, err := strconv.Atoi(db.text(t, "SELECT @@max_allowed_packet"))
		must(t, err)
		root := tableProject(t, db.url)
		writeFile(t, filepath.Join(root, "toolctl.yaml"), `sources: {db: {url: "`+db.url+`"}}`)
		writeFile(t, filepath.Join(root, "body.txt"), strings.Repeat("x", packet/90))
		writeFile(t, filepath.Join(root, "lines.csv"), "n\n"+strings.Repeat("1\n", 100))
		newCommand(t, root, "run entity_create t fields.body@=body.txt --batch=lines.csv --atomic").exits(0)
		if got := db.text(t, "SELECT sum(length(body)) FROM t"); got != strconv.Itoa(100*(packet/90)) {
			t.Errorf("%s bytes are stored", got)
		}
	})
}
