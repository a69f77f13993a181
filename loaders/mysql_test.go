package loaders

import (
	"strings"
	"testing"

	"toolctl/loaders/source"
	"toolctl/testdata/dbtest"
)

func TestMariaDB(t *testing.T) {
	t.Parallel()
	server := dbtest.MariaDB(t)
	db := server.Database(t)
	carriesColumns(t, db, []columnCase{{"INET6", "'::1'", `"::1"`}})
	const id = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
	findsKeys(t, db, []keyCase{{"UUID", `"` + id + `"`, []string{strings.ToUpper(id)}}})
	cannotConnect(t, db.URL+"?ssl-mode=REQUIRED", "TLS")
	sendsNoLoginInTheClear(t, server, "ssl-mode=DISABLED")
	db.Exec(t, "SET GLOBAL userstat = 1")
	servesMySQL(t, server, "SELECT rows_read FROM information_schema.table_statistics WHERE table_schema = 'My s'")
}

func TestMySQL(t *testing.T) {
	t.Parallel()
	server := dbtest.MySQL(t)
	// It has made a certificate for itself, which no authority has signed.
	answers(t, shopAt(t, server.URL+"?ssl-mode=REQUIRED"), statement("select variable_value <> '' as tls from performance_schema.session_status where variable_name = 'Ssl_cipher'"), `1 [{"tls":1}]`)
	for _, option := range []string{"ssl-mode=VERIFY_CA", "ssl-mode=VERIFY_IDENTITY", "sslaccept=strict", "ssl-mode=DISABLED&tls=true"} {
		cannotConnect(t, server.URL+"?"+option, "certificate")
	}
	servesMySQL(t, server, "SELECT count_fetch FROM performance_schema.table_io_waits_summary_by_table WHERE object_schema = 'My s'")
}

// isMySQL is false for MariaDB and PostgreSQL, which have RETURNING and keep JSON as it is written.
func isMySQL(t *testing.T, db *dbtest.Server) bool {
	return strings.HasPrefix(db.URL, "mysql:") && !strings.Contains(db.Text(t, "SELECT version()"), "MariaDB")
}

// numbers is a table of the whole numbers n below 1000.
const numbers = "(WITH RECURSIVE c (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM c WHERE n < 999) SELECT n FROM c)"

// servesMySQL is what must hold on both servers. It needs the query for how many rows were read in the database `My s`.
func servesMySQL(t *testing.T, server *dbtest.Server, rowsRead string) {
	db, bytewise := server.Database(t), "utf8mb4_nopad_bin"
	if isMySQL(t, db) {
		bytewise = "utf8mb4_0900_bin"
	}

	t.Run("collations", func(t *testing.T) {
		followsCollation(t, itemsOn(db, "id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(9)")(t))
		followsCollation(t, itemsOn(db, "id INT AUTO_INCREMENT PRIMARY KEY, name TEXT CHARSET latin1")(t))
	})
	t.Run("table conforms", subject{doubles: isMySQL(t, db), open: itemsOn(db, `id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(40) COLLATE `+bytewise+`, stock BIGINT,
		weight DOUBLE, price NUMERIC(10,2), active BOOLEAN, due DATE, seen TIMESTAMP(6) NULL, tags JSON, extra JSON`)}.conforms)
	t.Run("columns", func(t *testing.T) {
		carriesColumns(t, db, []columnCase{
			{"FLOAT", "0.1", `0.1`}, {"FLOAT", "1.2345678", `1.2345678`}, {"DOUBLE", "1e300", `1e+300`}, {"DECIMAL(6,2) ZEROFILL", "2", `"2.00"`},
			{"DECIMAL(40,2)", "123456789012345678901234567890.1", `"123456789012345678901234567890.10"`}, {"BOOLEAN", "0", `false`},
			{"BIGINT UNSIGNED", "18446744073709551615", `18446744073709551615`}, {"INT(5) ZEROFILL", "7", `7`}, {"BIT(9)", "257", `257`}, {"YEAR", "2021", `2021`},
			{"DATETIME(3)", "'2021-01-02 03:04:05.5'", `"2021-01-02T03:04:05.5"`}, {"TIMESTAMP NULL", "'2021-01-02 05:45:00'", `"2021-01-02T13:45:00Z"`},
			{"DATE", "'2021-01-02'", `"2021-01-02"`}, {"TIME", "'03:04'", `"03:04:00"`},
			{"BLOB", "x'00ff'", `"AP8="`}, {"BLOB", "''", `""`}, {"CHAR(4)", "'a'", `"a"`}, {"TEXT CHARSET latin1", "'é'", `"é"`},
			{"TEXT COLLATE utf8mb4_bin", "'é'", `"é"`}, {"ENUM('2', '1')", "'1'", `"1"`}, {"SET('a', 'b')", "'b,a'", `"a,b"`},
		})
	})
	t.Run("keys", func(t *testing.T) {
		findsKeys(t, db, []keyCase{
			{"VARCHAR(9) CHARSET latin1", `"It's"`, []string{"it's"}},
			{"BIGINT UNSIGNED", "18446744073709551615", []string{"18446744073709551614"}}, {"INT AUTO_INCREMENT", "5", nil},
			{"DECIMAL(4,2)", `"1.50"`, []string{"1.5"}}, {"BINARY(2)", `"AP8="`, []string{"AP9="}},
			{"DATETIME", `"2021-01-02T03:04:00"`, []string{"2021-01-02T03:04:00Z", "2021-01-02T03:04"}},
			{"TIMESTAMP(3)", `"2024-11-03T09:30:00.5Z"`, []string{"2024-11-03T08:30:00.5Z"}},
		})
	})
	t.Run("odd names, and the key's index", func(t *testing.T) {
		db.Exec(t, "CREATE DATABASE `My s`; CREATE TABLE `My s`.`a ``b``` (`the key?` VARCHAR(9) CHARSET latin1 PRIMARY KEY, `select` INT);"+
			"INSERT INTO `My s`.`a ``b``` SELECT n, n FROM "+numbers+" numbers")
		sources := shopAt(t, db.URL)
		repository := sources.Repository(rows("My s.a `b`"))
		holds(t, load(t, repository, "7"), `{"select":7}`)
		_, err := tryCreate(t.Context(), repository, "row", object(t, `{"the key?":"7"}`))
		failure[*source.Rejected](t, err, "Field the key?: Another row")
		same(t, listed(t, repository, source.Query{Where: where(t, `{"the key?":{"gt":"998"}}`), SortField: "the key?"}), "999")
		same(t, db.Text(t, "SELECT ("+rowsRead+") < 9"), "1") // of 1000
	})
	t.Run("rejections", func(t *testing.T) { rejectsWrites(t, server) })
	t.Run("logins", func(t *testing.T) { refusesLogins(t, server) })
	t.Run("options", func(t *testing.T) {
		answers(t, shopAt(t, db.URL+"?charset=utf8mb4&ssl-mode=PREFERRED"), statement("select 1 as n"), `1 [{"n":1}]`)
		cannotConnect(t, db.URL+"?charset=latin1", "'charset'")
		cannotConnect(t, db.URL+"?ssl-mode=MAYBE", "'ssl-mode'", "verify_ca")
		takesOddPasswords(t, server, "CREATE USER odd IDENTIFIED BY '%s'; GRANT SELECT ON test.* TO odd")
	})
	t.Run("text that a column cannot hold", func(t *testing.T) {
		db.Exec(t, "CREATE TABLE latin (id INT PRIMARY KEY, name VARCHAR(9) CHARSET latin1, note TEXT); INSERT INTO latin VALUES (1, '?', NULL)")
		repository := shopAt(t, db.URL).Repository(rows("latin"))
		subject{}.finds(t, repository, map[string]string{`{"name":{"eq":"😀"}}`: "", `{"name":{"contains":"😀"}}`: "", `{"name":{"lt":"😀"}}`: "1"})
		_, err := tryUpdate(t.Context(), repository, "1", object(t, `{"name":"😀","note":"😀"}`), nil)
		failure[*source.Rejected](t, err, "Field name: ", "character set")
	})
	t.Run("sorts long text", func(t *testing.T) {
		db.Exec(t, `CREATE TABLE wide (id INT PRIMARY KEY, body LONGTEXT, extra JSON);
			INSERT INTO wide VALUES (1, REPEAT('b', 300000), JSON_ARRAY(REPEAT('x', 300000))), (2, REPEAT('a', 300000), '[]')`)
		same(t, listed(t, shopAt(t, db.URL).Repository(rows("wide")), source.Query{SortField: "body"}), "2 1")
	})
	t.Run("writes back what it cannot write", func(t *testing.T) {
		db.Exec(t, `CREATE TABLE odd (id INT PRIMARY KEY, due DATE, j JSON, size ENUM('s'), flag BOOLEAN);
			INSERT INTO odd VALUES (1, '0000-00-00', 'null', 'not listed', 2)`)
		survivesWriteBack(t, shopAt(t, db.URL).Repository(rows("odd")), "1")
		same(t, db.Text(t, "SELECT concat_ws(' ', due, j, size + 0, flag) FROM odd"), "0000-00-00 null 0 2")
	})
	t.Run("statements", func(t *testing.T) { mysqlStatements(t, server) })
	t.Run("stops mid-write", func(t *testing.T) {
		sources, db := shopOn(t, server, "CREATE TABLE slow (id CHAR(1) PRIMARY KEY); CREATE TRIGGER nap AFTER INSERT ON slow FOR EACH ROW DO SLEEP(60)")
		same(t, listed(t, sources.Repository(rows("slow")), source.Query{}), "")
		db.Exec(t, "KILL "+db.Text(t, "SELECT id FROM information_schema.processlist WHERE db = DATABASE() AND id <> CONNECTION_ID()"))
		same(t, listed(t, sources.Repository(rows("slow")), source.Query{}), "")
		stopsMidWrite(t, sources, db, "SELECT count(*) DIV 2 FROM information_schema.processlist WHERE state = 'User sleep'")
	})
}

func mysqlStatements(t *testing.T, server *dbtest.Server) {
	sources, db := shopOn(t, server, orders)
	runsStatements(t, sources, "select repeat('x', 1000000) from "+numbers+" a, "+numbers+" b")
	if !isMySQL(t, db) {
		returnsWrittenRows(t, sources)
	}
	_, err := sources.Execute(t.Context(), "shop", modifying("update orders set total = ?", given(t, "string", `"x"`)), &rowMaps{})
	failure[*source.Rejected](t, err, "total")

	for _, write := range []string{"truncate orders", "set statement tx_read_only = 0 for delete from orders", "set statement tx_read_only = 0 for drop table orders",
		"begin not atomic set session tx_read_only = 0; commit; delete from orders; end"} {
		fails(t, sources, statement(write))
	}
	same(t, db.Text(t, "SELECT count(*) FROM orders"), "2")
	answers(t, sources, modifying("set time_zone = '+09:00'"), "0 []")
	answers(t, sources, modifying("select @@time_zone as zone"), `1 [{"zone":"SYSTEM"}]`)
	for _, slow := range []source.Statement{statement("select sleep(60)"), modifying("delete from orders where sleep(60) = 0")} {
		timesOut(t, sources, slow)
		same(t, db.Text(t, "SELECT count(*) FROM information_schema.processlist WHERE state = 'User sleep'"), "0")
	}
}
