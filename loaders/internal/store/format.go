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

// Tables returns the names of the Format's tables, without any prefix.
func Tables() []string { return []string{"entities", "counters", "handles"} }
