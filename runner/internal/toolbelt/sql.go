package toolbelt

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/definitions/plural"
	"toolctl/definitions/sqltext"
	"toolctl/loaders"
	"toolctl/loaders/source"
	"toolctl/runner/handler"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/job"
	"toolctl/runner/internal/query"
	"toolctl/validation"
)

// The inputs of the tools that take SQL.
const (
	SourceInput = "source"
	SQLInput    = "sql"
	ParamsInput = "params"
)

// Script is the SQL that a call gives.
type Script struct {
	Source     string
	Kind       definitions.Kind
	Statements []sqltext.Statement
}

// ReadScript takes inputs that may not have been checked, and connects to nothing.
func ReadScript(registry *entities.Registry, inputs map[string]any) (s Script, err error) {
	if s.Source, err = registry.Database(SourceInput, jsonvalue.AsText(inputs[SourceInput])); err != nil {
		return s, err
	}
	if s.Kind, err = registry.Sources.Kind(s.Source); err != nil {
		return s, err
	}
	if s.Statements, err = sqltext.Statements(jsonvalue.AsText(inputs[SQLInput]), s.Kind); err != nil {
		return s, validation.Violate(SQLInput, "%v", err)
	}
	return s, nil
}

// LooksLikeRead reports whether it is for sql_query.
func (s Script) LooksLikeRead() bool {
	return !slices.ContainsFunc(s.Statements, func(statement sqltext.Statement) bool { return !sqltext.LooksLikeRead(statement.Text, s.Kind) })
}

// locate adds to an error which statement it is about, if there are several.
func (s Script) locate(i int, err error) error {
	if err == nil || len(s.Statements) == 1 {
		return err
	}
	where := fmt.Sprintf("Statement %d, on line %d", i+1, s.Statements[i].Line)
	if violations, invalid := errors.AsType[validation.Violations](err); invalid {
		violations[0].Message = where + ": " + violations[0].Message
		return violations
	}
	return fmt.Errorf("%s: %w", where, err)
}

// bindScript checks each statement's text, and gives it its parameters.
func (c *call) bindScript(s Script) (statements []source.Statement, err error) {
	params := c.newParameters(s.Kind)
	for i, text := range s.Statements {
		var statement source.Statement
		switch keyword, why := sqltext.FirstKeyword(text.Text, s.Kind), sqltext.WhyNotAtomic(text.Text, s.Kind); {
		case keyword == `\` || keyword == "DELIMITER" || strings.HasPrefix(keyword, "."):
			err = validation.Violate(SQLInput, "This is a command of the database's own shell, and no SQL. Take it out.")
		case sqltext.ControlsTransaction(text.Text, s.Kind):
			err = validation.Violate(SQLInput, "toolctl begins and ends the transaction itself. Take out the %s; to try the statements, preview them.", keyword)
		case why != "" && len(s.Statements) > 1:
			err = validation.Violate(SQLInput, "It cannot share one transaction with the others: %s. Run it by itself.", why)
		default:
			statement, err = params.bind(c, text.Text)
		}
		if err != nil {
			return nil, s.locate(i, err)
		}
		statement.WantsRows, statement.AdHoc = true, true
		statements = append(statements, statement)
	}
	return statements, params.checkAllUsed()
}

func sqlQuery(_ context.Context, c *call) (work, error) {
	s, err := ReadScript(c.Access.Registry, c.Inputs)
	if err != nil {
		return nil, err
	} else if len(s.Statements) > 1 {
		return nil, validation.Violate(SQLInput, "It holds %d statements, and a query has one result. Give one at a time.", len(s.Statements))
	}
	statements, err := c.bindScript(s)
	c.namesHidden = func() bool { return guardOf(c.Access.Project, s).namesHidden(statements[0].Text) }
	return func(ctx context.Context) (job.Reply, error) {
		rows := c.RowsOf("rows")
		rows.Room.Limit(query.ErrTooManyRows)
		count, err := c.Access.Sources.Execute(ctx, s.Source, statements[0], rows)
		if err != nil && (!s.LooksLikeRead() || regexp.MustCompile(`(?i)read.?only|tried to write`).MatchString(err.Error())) {
			err = fmt.Errorf("%w %s", err, c.howToWrite())
		}
		return job.Reply{
			Outputs: map[string]any{"rows": rows.List()}, Columns: job.Columns{"rows": rows.Columns()}, Message: found(int(count), "row"),
		}, err
	}, err
}

func (c *call) howToWrite() string {
	if c.Invoker == "cli" {
		return "It ran as a read; to let it write, run it with `sql --write`."
	}
	return "This tool only reads."
}

func sqlExecute(_ context.Context, c *call) (work, error) {
	s, err := ReadScript(c.Access.Registry, c.Inputs)
	if err != nil {
		return nil, err
	}
	statements, err := c.bindScript(s)
	if err != nil {
		return nil, err
	}
	guard, err := newGuard(c.Access.Project, s)
	if err != nil {
		return nil, err
	}
	for i := range statements {
		statements[i].NamesHidden = guard.namesHidden(statements[i].Text) || source.HoldsSecret(statements[i].Text, statements[i].Secrets)
	}
	c.namesHidden = func() bool {
		return slices.ContainsFunc(statements, func(s source.Statement) bool { return s.NamesHidden })
	}
	return func(ctx context.Context) (reply job.Reply, err error) {
		options := loaders.TxOptions{Atomic: true, Home: c.Access.Sources.Database(s.Source)}
		if options.Check, err = guard.checkTargets(); err != nil {
			return reply, err
		}
		work := func(ctx context.Context) (err error) {
			reply, err = c.execute(ctx, s, statements)
			return err
		}
		if len(statements) == 1 && options.Check == nil && c.Inputs["expect"] == nil { // so it may be one that takes no transaction
			err = work(ctx)
		} else {
			err = loaders.Transact(ctx, options, work)
		}
		return reply, err
	}, nil
}

func (c *call) execute(ctx context.Context, s Script, statements []source.Statement) (reply job.Reply, err error) {
	affected, last := 0, c.RowsOf("rows")
	for i, statement := range statements {
		rows := c.RowsOf("rows")
		rows.Room.Limit(query.ErrTooManyRows)
		count, err := c.Access.Sources.Execute(ctx, s.Source, statement, rows)
		if err != nil {
			return reply, s.locate(i, err)
		}
		if rows.Columns() != nil {
			last = rows
		}
		if !sqltext.LooksLikeRead(statement.Text, s.Kind) {
			affected += int(count)
		}
	}
	if c.Inputs["expect"] != nil && affected != c.count("expect") {
		return reply, handler.Fail(handler.Input, "The SQL matches %s, where %d was expected.", plural.Count(affected, "row"), c.count("expect"))
	}
	return job.Reply{
		Outputs: map[string]any{"affected": number(affected), "rows": last.List()}, Columns: job.Columns{"rows": last.Columns()},
		Message: fmt.Sprintf("Ran %s, which matched %s.", plural.Count(len(statements), "statement"), plural.Count(affected, "row")),
	}, nil
}
