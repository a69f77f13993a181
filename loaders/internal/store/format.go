package store

import "toolctl/loaders/internal/database"

// Format returns the store's tables. The counters outlive deleted entities, so that no ID is given twice.
func Format() *database.Format {
	return &database.Format{Version: 1, Statements: statements}
}

func statements(prefix string) []string {
	return []string{
		`CREATE TABLE ` + prefix + `entities (
			type   TEXT NOT NULL,
			id     BIGINT NOT NULL,
			bundle TEXT NOT NULL,
			uuid   TEXT NOT NULL,
			fields TEXT NOT NULL,
			PRIMARY KEY (type, id)
		)`,
		`CREATE INDEX ` + prefix + `entities_by_bundle ON ` + prefix + `entities (type, bundle, id)`,
		`CREATE TABLE ` + prefix + `counters (type TEXT NOT NULL PRIMARY KEY, last_id BIGINT NOT NULL)`,
		`CREATE TABLE ` + prefix + `handles (
			handle  TEXT NOT NULL PRIMARY KEY,
			uid     BIGINT NOT NULL,
			expires BIGINT NOT NULL,
			entity  TEXT NOT NULL
		)`,
		`CREATE INDEX ` + prefix + `handles_by_expiry ON ` + prefix + `handles (expires)`,
	}
}

// History returns the tables that hold recorded runs.
func History() database.Extension {
	return database.Extension{Name: "history", Migrations: []func(string) []string{createHistory, historyFormat2}}
}

func createHistory(prefix string) []string {
	prefix += "history_"
	return []string{
		`CREATE TABLE ` + prefix + `counter (last_run BIGINT NOT NULL)`,
		`INSERT INTO ` + prefix + `counter VALUES (0)`,
		`CREATE TABLE ` + prefix + `runs (
			id          BIGINT NOT NULL PRIMARY KEY,
			environment TEXT NOT NULL,
			tool        TEXT NOT NULL,
			started     BIGINT NOT NULL,
			finished    BIGINT,
			undone_by   BIGINT,
			details     TEXT NOT NULL,
			inputs      TEXT NOT NULL
		)`,
		`CREATE INDEX ` + prefix + `runs_by_environment ON ` + prefix + `runs (environment, id)`,
		`CREATE INDEX ` + prefix + `runs_by_tool ON ` + prefix + `runs (environment, tool, id)`,
		`CREATE INDEX ` + prefix + `runs_by_age ON ` + prefix + `runs (environment, started)`,
		`CREATE TABLE ` + prefix + `parts (
			run     BIGINT NOT NULL,
			part    BIGINT NOT NULL,
			records TEXT NOT NULL,
			changes TEXT NOT NULL,
			PRIMARY KEY (run, part)
		)`,
		`CREATE TABLE ` + prefix + `entities (entity TEXT NOT NULL, run BIGINT NOT NULL, PRIMARY KEY (entity, run))`,
		`CREATE INDEX ` + prefix + `entities_by_run ON ` + prefix + `entities (run)`,
	}
}

// historyFormat2 gives a run's expiry a column, and indexes each row by the part that has it. Part 0 stands for any.
func historyFormat2(prefix string) []string {
	clustered := ""
	if prefix == "" { // SQLite, which then writes one tree for each row and not two
		clustered = " WITHOUT ROWID"
	}
	prefix += "history_"
	const isExpiry = "entity LIKE 'expires %'"
	return []string{
		`ALTER TABLE ` + prefix + `runs ADD COLUMN expires BIGINT`,
		`ALTER TABLE ` + prefix + `runs ADD COLUMN alive BIGINT`,
		`UPDATE ` + prefix + `runs SET expires = CAST(substr(entity, 9) AS BIGINT) FROM ` + prefix + `entities WHERE run = id AND ` + isExpiry,
		`CREATE INDEX ` + prefix + `runs_by_expiry ON ` + prefix + `runs (expires)`,
		`CREATE TABLE ` + prefix + `rows (entity TEXT NOT NULL, run BIGINT NOT NULL, part BIGINT NOT NULL, PRIMARY KEY (entity, run, part))` + clustered,
		`INSERT INTO ` + prefix + `rows SELECT entity, run, 0 FROM ` + prefix + `entities WHERE NOT ` + isExpiry,
		`DROP TABLE ` + prefix + `entities`,
	}
}

// Tables returns the names of all the store's tables, without any prefix.
func Tables() []string {
	return []string{"entities", "counters", "handles", "history_format", "history_counter", "history_runs", "history_parts", "history_entities", "history_rows"}
}
