package postgres

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"toolctl/definitions/sqltext"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/exact"
	"toolctl/loaders/internal/schema"
	"toolctl/loaders/source"
)

// statementPlan is what a statement's text and the catalog say of the rows that it writes directly.
type statementPlan struct {
	named []schema.TableName
	// returning is the table whose keys it can return, if suffix is added to it.
	returning *exact.Table
	suffix    string
	action    source.Action      // what it does to those rows; empty for an upsert
	direct    []schema.TableName // the other tables that it writes, itself or through a trigger that takes its place
	sets      map[schema.TableName][]string
	isOpaque  bool // it is no plain write, or calls a function that may write
}

// selectWritingFunction leaves out the server's own functions, and those of extensions that are written in C.
const selectWritingFunction = `SELECT FROM pg_proc WHERE proname = ANY (string_to_array($1, ' ')::name[]) AND provolatile = 'v' AND oid >= 16384 AND prolang NOT IN (12, 13) LIMIT 1`

// selectStandIns finds the tables behind a view, the heirs of a table, and those that are named by a rule or by a trigger
// which may skip its row. The first row is the table itself, with whether RETURNING is of use there and changes nothing else.
const selectStandIns = `
	WITH RECURSIVE behind (oid) AS (
		SELECT to_regclass($1)::oid
		UNION
		SELECT next.oid FROM behind, LATERAL (
			SELECT inhrelid FROM pg_inherits WHERE inhparent = behind.oid AND (SELECT relkind FROM pg_class WHERE oid = inhparent) = 'r'
			UNION ALL
			SELECT refobjid FROM pg_rewrite r JOIN pg_depend ON (classid, objid, refclassid) = ('pg_rewrite'::regclass, r.oid, 'pg_class'::regclass)
			WHERE ev_class = behind.oid AND is_instead
			UNION ALL
			SELECT c.oid FROM pg_trigger JOIN pg_proc p ON p.oid = tgfoid JOIN pg_class c ON c.relkind IN ('r', 'p') AND c.relname = ANY (ARRAY(
				SELECT (CASE WHEN found[2] = '"' THEN found[3] ELSE lower(found[3]) END)::name
				FROM regexp_matches(prosrc, 'into\s+("?\w+"?\.)?("?)(\w+)', 'gi') AS found))
			WHERE tgrelid = behind.oid AND tgtype & 7 = 7 AND prosrc ~* 'return\s+null'
		) AS next (oid))
	SELECT nspname, relname, (relkind IN ('r', 'p') AND NOT relhasrules AND (relkind = 'p' OR NOT relhassubclass) AND has_table_privilege(c.oid, 'SELECT')
		AND NOT row_security_active(c.oid))::int, relkind
	FROM behind JOIN pg_class c USING (oid) JOIN pg_namespace n ON n.oid = relnamespace
	WHERE has_schema_privilege(n.oid, 'USAGE') ORDER BY c.oid <> to_regclass($1)::oid`

func (c *capture) planOf(ctx context.Context, text string) (*statementPlan, error) {
	if plan := c.plans[text]; plan != nil {
		return plan, nil
	}
	writes := sqltext.Writes(text, sqltext.PostgreSQL)
	plan := &statementPlan{isOpaque: writes == nil, sets: map[schema.TableName][]string{}}
	for _, write := range writes {
		if err := c.planWrite(ctx, plan, write); err != nil {
			return nil, err
		}
	}
	if calls := sqltext.Calls(text, sqltext.PostgreSQL); calls != nil && !plan.isOpaque {
		rows, err := c.conn.Query(ctx, selectWritingFunction, strings.Join(slices.Concat(calls, quotedCalls(text)), " ")+" "+strings.ToLower(strings.Join(calls, " ")))
		if plan.isOpaque = len(rows) > 0; err != nil {
			return nil, err
		}
	}
	if len(c.plans) < maxStatements {
		c.plans[text] = plan
	}
	return plan, nil
}

// quotedCalls returns the functions whose names are in quotes, and so keep their case.
func quotedCalls(text string) (names []string) {
	for _, found := range regexp.MustCompile(`"(\w+)"\s*\(`).FindAllStringSubmatch(text, -1) {
		names = append(names, found[1])
	}
	return names
}

func (c *capture) planWrite(ctx context.Context, plan *statementPlan, write sqltext.Write) error {
	b := c.conn.Builder()
	rows, err := c.conn.QueryTexts(ctx, selectStandIns, database.QuoteTable(b, schema.TableName{Schema: write.Schema, Name: cmp.Or(write.Table, "?")}))
	if len(rows) == 0 {
		plan.isOpaque = true
		return err
	}
	hasTable := false
	for i, row := range rows {
		name := schema.TableName{Schema: row[0], Name: row[1]}
		plan.sets[name], hasTable = union(plan.sets[name], write.Sets()), hasTable || row[3] != "v"
		if i == 0 {
			plan.named = append(plan.named, name)
		}
		if i == 0 && row[2] == "1" && write.IsMain && write.Verb != "MERGE" {
			if err := c.planReturning(ctx, plan, name, write); err != nil {
				return err
			} else if plan.returning != nil {
				continue
			}
		}
		plan.direct = append(plan.direct, name)
	}
	plan.isOpaque = plan.isOpaque || !hasTable
	return nil
}

// planReturning leaves out an update of the key, as RETURNING would give only the new one.
func (c *capture) planReturning(ctx context.Context, plan *statementPlan, name schema.TableName, write sqltext.Write) error {
	t, err := c.tables.Table(ctx, name)
	if t == nil || t.Key == nil || slices.ContainsFunc(write.Sets(), func(column string) bool { return slices.Contains(t.Info.Key, column) }) {
		return err
	}
	plan.returning, plan.suffix = t, "\nRETURNING "
	if !write.Upserts {
		plan.action = source.ActionOf(write.Verb)
	}
	if write.Returning {
		plan.suffix = "\n, "
	}
	plan.suffix += write.Reference + "." + strings.Join(exact.QuoteAll(c.conn.Builder(), t.Key), ", "+write.Reference+".")
	return nil
}
