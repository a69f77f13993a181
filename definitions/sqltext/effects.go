package sqltext

import (
	"path"
	"slices"
	"strings"
)

// OnlyReads reports whether a statement is a query. A function that it calls may write all the same.
func OnlyReads(text string, kind Kind) bool {
	if !slices.Contains([]string{"SELECT", "WITH", "VALUES", "TABLE", "SHOW"}, FirstKeyword(text, kind)) {
		return false
	}
	tokens := scan(text, kind)
	for i, token := range tokens {
		if slices.Contains([]string{"INSERT", "UPDATE", "DELETE", "INTO"}, token.text) && !isLockOrFunction(tokens, i) {
			return false
		}
	}
	return true
}

// LooksLikeRead reports whether a statement is a query, or asks the database about itself.
func LooksLikeRead(text string, kind Kind) bool {
	keyword := FirstKeyword(text, kind)
	return OnlyReads(text, kind) || slices.Contains([]string{"EXPLAIN", "DESCRIBE", "DESC"}, keyword) || keyword == "PRAGMA" && !strings.Contains(text, "=")
}

// isLockOrFunction reports whether the keyword of a write at that position starts none: it is part of FOR UPDATE or
// FOR NO KEY UPDATE, or a function such as MySQL's INSERT().
func isLockOrFunction(tokens []token, i int) bool {
	return i > 0 && (tokens[i-1].text == "FOR" || tokens[i-1].text == "KEY") || startsWith(tokens[i+1:], "(")
}

// WhyNotAtomic says why a statement cannot share a transaction with others, as the end of a sentence, or returns "".
// What only the database can tell, it says when the statement runs.
func WhyNotAtomic(text string, kind Kind) string {
	switch keyword := FirstKeyword(text, kind); {
	case kind == MySQL && !slices.Contains([]string{"SELECT", "INSERT", "UPDATE", "DELETE", "REPLACE", "WITH"}, keyword):
		return "on MySQL, any statement but SELECT, INSERT, UPDATE, DELETE, REPLACE and WITH may commit"
	case keyword == "VACUUM", keyword == "PRAGMA":
		return keyword + " cannot run in a transaction"
	case keyword == "ATTACH":
		return "ATTACH opens a second database"
	}
	return ""
}

// WhyNoPreview says why a preview could not show or undo all that a statement does, as the end of a sentence, or
// returns "".
func WhyNoPreview(text string, kind Kind) string {
	changesOnlyRows := []string{
		"SELECT", "INSERT", "UPDATE", "DELETE", "REPLACE", "WITH", "MERGE", "VALUES", "TABLE", "SHOW", "CALL", "DO", "SET", "RESET", "LOCK", "NOTIFY",
	}
	switch keyword, why := FirstKeyword(text, kind), WhyNotAtomic(text, kind); {
	case why != "":
		return why
	case !slices.Contains(changesOnlyRows, keyword) && LastingEffect(text, kind) != copyTo:
		return "a preview shows changes to rows, and cannot show what " + keyword + " does"
	}
	return ""
}

// OnlyMaintains reports whether a statement tidies up the database, and changes neither a row nor the schema.
func OnlyMaintains(text string, kind Kind) bool {
	return slices.Contains([]string{"ANALYZE", "VACUUM", "REINDEX", "OPTIMIZE", "CHECKPOINT"}, FirstKeyword(text, kind))
}

const copyTo = "COPY ... TO"

// LastingEffect names what a statement plainly does that no rollback takes back, or returns "".
func LastingEffect(text string, kind Kind) string {
	tokens := scan(text, kind)
	for i, token := range tokens {
		var effect string
		switch name := strings.ToLower(token.name()); {
		case startsWith(tokens[i+1:], "(") && outlivesRollback(name):
			effect = name
		case startsWith(tokens[i:], "INTO", "OUTFILE"), startsWith(tokens[i:], "INTO", "DUMPFILE"):
			effect = "INTO " + tokens[i+1].text
		case token.text == "COPY" && kind == PostgreSQL && startsStatement(tokens, i) && startsWith(copyTarget(tokens[i:]), "TO"):
			effect = copyTo
		case tokens[0].text == "DO" && kind == PostgreSQL && len(token.text) > 2 && strings.ContainsAny(token.text[:1], "$'"): // the block is a string
			effect = LastingEffect(blockBody(token.text), kind)
		}
		if effect != "" {
			return effect
		}
	}
	return ""
}

// startsStatement reports whether a token is the first of a statement, within a block too.
func startsStatement(tokens []token, i int) bool {
	return i == 0 || slices.Contains([]string{";", "BEGIN", "THEN", "ELSE", "LOOP"}, tokens[i-1].text)
}

// blockBody takes the quotes off the code of a DO statement.
func blockBody(quoted string) string {
	if quoted[0] == '\'' {
		return strings.ReplaceAll(quoted[1:len(quoted)-1], "''", "'")
	}
	tag := quoted[:strings.IndexByte(quoted[1:], '$')+2]
	return strings.TrimSuffix(strings.TrimPrefix(quoted, tag), tag)
}

// outlivesRollback knows the functions of PostgreSQL and its usual extensions, and MariaDB's setval.
func outlivesRollback(function string) bool {
	patterns := []string{
		"setval", "pg_terminate_backend", "pg_cancel_backend", "dblink*", "lo_export", "pg_file_*", "pg_reload_conf", "pg_rotate_logfile", "pg_promote",
		"pg_switch_wal", "pg_wal_replay_*", "pg_backup_*", "pg_stat_reset*", "pg_stat_statements_reset", "pg_create_*", "pg_drop_replication_slot",
		"pg_replication_slot_advance", "pg_logical_slot_get_*", "pg_background_launch", "http_post", "http_put", "http_patch", "http_delete",
	}
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, function)
		return matches
	})
}

// LeavesNoSessionState reports whether a statement only reads or writes rows, and by its own text leaves nothing on its connection,
// such as a setting, a variable or a lock.
func LeavesNoSessionState(text string, kind Kind) bool {
	leavesState := func(t token) bool {
		return t.text == "@" && kind == MySQL || t.text == "GET_LOCK" || strings.HasPrefix(t.text, "/*")
	}
	return slices.Contains([]string{"SELECT", "INSERT", "UPDATE", "DELETE", "REPLACE", "WITH", "VALUES"}, FirstKeyword(text, kind)) &&
		!slices.ContainsFunc(scan(text, kind), leavesState)
}

// WriteTargets returns, in upper case, the names in the part of a MySQL statement that says which tables it writes.
// Aliases, and the tables and columns of a join, are among them.
func WriteTargets(text string) (names []string) {
	tokens, within := scan(text, MySQL), ""
	for i, token := range tokens {
		switch word := token.text; {
		case slices.Contains([]string{"INSERT", "REPLACE", "UPDATE", "DELETE"}, word):
			if !isLockOrFunction(tokens, i) {
				within = word
			}
		case slices.Contains([]string{"SET", "WHERE", "ON", "VALUES", "VALUE", "SELECT", "ORDER", "RETURNING"}, word),
			word == "(" && within != "UPDATE":
			within = ""
		case within != "":
			names = append(names, strings.ReplaceAll(strings.Trim(word, ".`"), "``", "`"))
		}
	}
	return names
}
