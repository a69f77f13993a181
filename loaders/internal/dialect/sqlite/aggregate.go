package sqlite

import (
	"database/sql/driver"
	"errors"

	"modernc.org/sqlite"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

// Aggregate goes through toolctl's own function, as SQLite's sum would add decimals as floats, and take text for zero.
func (o operand) Aggregate(function source.Function) (string, database.Decoder) {
	if function == database.GroupValue {
		return "+" + o.expression, o.format.decode
	}
	return "toolctl_aggregate(" + o.arguments() + ", '" + string(function) + "')", func(stored any) any {
		value, _ := jsonvalue.ParseStored([]byte(database.DriverText(stored)))
		return value
	}
}

// aggregate is one group's call of toolctl_aggregate, whose result is JSON.
type aggregate struct{ compare.Accumulator }

func newAggregate(sqlite.FunctionContext) (sqlite.AggregateFunction, error) { return &aggregate{}, nil }

func (a *aggregate) Step(_ *sqlite.FunctionContext, args []driver.Value) error {
	value, as := readOperand(args)
	a.Function, a.As = source.Function(database.DriverText(args[operandArguments])), as
	a.Add(value)
	return nil
}

func (a *aggregate) WindowValue(*sqlite.FunctionContext) (driver.Value, error) {
	return jsonvalue.Encode(a.Result()), nil
}

func (*aggregate) WindowInverse(*sqlite.FunctionContext, []driver.Value) error {
	return errors.ErrUnsupported
}

func (*aggregate) Final(*sqlite.FunctionContext) {}
