package postgres

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/dialect/server"
	"toolctl/loaders/source"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// inferred is the OID that leaves a parameter's type to the server.
const inferred = 0

// describe settles the parameters' types, and runs nothing. Each starts as a literal of its value would: text
// takes the type that its place calls for. If the server finds no such reading, it may infer them all, and failing
// that, text is text.
func describe(ctx context.Context, pg *pgconn.PgConn, text string, parameters []source.Parameter) (declared []uint32, _ *pgconn.StatementDescription, _ error) {
	literal, strict := make([]uint32, len(parameters)), make([]uint32, len(parameters))
	for i, parameter := range parameters {
		literal[i] = literalOID(parameter)
		strict[i] = definiteOID(parameter)
	}
	// Within a transaction, an attempt that fails would abort it, but for a savepoint.
	if pg.TxStatus() != 'I' {
		if err := pg.Exec(ctx, "SAVEPOINT describe").Close(); err != nil {
			return nil, nil, err
		}
	}
	prepare := func(oids []uint32) (*pgconn.StatementDescription, error) {
		described, err := pg.Prepare(ctx, "", text, oids)
		if pg.TxStatus() == 'E' {
			err = cmp.Or(pg.Exec(ctx, "ROLLBACK TO describe").Close(), err)
		}
		return described, err
	}
	var first error
	for _, oids := range [][]uint32{literal, make([]uint32, len(parameters)), strict} {
		described, err := prepare(oids)
		for i := undetermined(err); 0 <= i && i < len(oids) && oids[i] == inferred; i = undetermined(err) {
			oids[i] = strict[i]
			described, err = prepare(oids)
		}
		if err == nil {
			return oids, described, nil
		}
		first = cmp.Or(first, err)
		// undefined_function, ambiguous_function, datatype_mismatch, indeterminate_datatype
		if !slices.Contains([]string{"42883", "42725", "42804", "42P18"}, serverError(err).Code) {
			break
		}
	}
	return nil, nil, first
}

// undetermined returns the index of the parameter whose type the server could not infer, or -1.
func undetermined(err error) int {
	failure := serverError(err)
	if failure.Code != "42P18" {
		return -1
	}
	number, _ := strconv.Atoi(regexp.MustCompile(`\d+`).FindString(failure.Message))
	return number - 1
}

func literalOID(p source.Parameter) uint32 {
	switch database.BoundType(p) {
	case definitions.TypeInteger:
		text := jsonvalue.AsText(p.Value)
		if _, err := strconv.ParseInt(text, 10, 32); err == nil || p.Value == nil {
			return pgtype.Int4OID
		}
		if _, err := strconv.ParseInt(text, 10, 64); err == nil {
			return pgtype.Int8OID
		}
		return pgtype.NumericOID
	case definitions.TypeFloat:
		return pgtype.Float8OID
	case definitions.TypeDecimal:
		return pgtype.NumericOID
	case definitions.TypeBoolean:
		return pgtype.BoolOID
	case definitions.TypeDate:
		return pgtype.DateOID
	case definitions.TypeDatetime:
		return pgtype.TimestamptzOID
	}
	return inferred
}

func definiteOID(p source.Parameter) uint32 {
	if oid := literalOID(p); oid != inferred {
		return oid
	}
	return pgtype.TextOID
}

// bindParameter formats a parameter for the type that the server takes it as.
func bindParameter(ctx context.Context, zone *server.Zone, p source.Parameter, t columnType) ([]byte, error) {
	if p.Value == nil {
		return nil, nil
	}
	if _, isList := p.Value.([]any); isList && t.array {
		items, err := t.Normalize(ctx, zone, p.Name, p.Value)
		if err != nil {
			return nil, err
		}
		text, ok := t.literal(items)
		if !ok {
			return nil, database.Reject("", "The statement takes a list of "+string(t.As)+" values here. Give only those.")
		}
		return []byte(text), nil
	}
	instant, isInstant := database.Instant(p)
	switch text := jsonvalue.AsText(p.Value); {
	case t.Binary:
		return []byte(t.escaped(text)), nil
	case !isInstant:
		return []byte(text), nil
	case t.Zoned:
		return []byte(t.escaped(instant.UTC().Format(database.DatetimeLayout))), nil
	}
	local, err := zone.Local(ctx, instant) // any other type would drop the offset
	return []byte(local.Format(database.DatetimeLayout + "-07:00:00")), err
}
