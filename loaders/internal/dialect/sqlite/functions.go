package sqlite

import (
	"database/sql/driver"
	"strings"

	"modernc.org/sqlite"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/compare"
)

// operandArguments is how many arguments operand passes to each function.
const operandArguments = 4

// newDriver keeps toolctl's functions from the process-wide driver, which a host program may use too.
func newDriver() *sqlite.Driver {
	d := new(sqlite.Driver)
	register := func(name string, more int32, apply func(value any, as definitions.Type, rest []driver.Value) driver.Value) {
		d.MustRegisterDeterministicScalarFunction(name, operandArguments+more, func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
			value, as := readOperand(args)
			if value == nil {
				return nil, nil
			}
			return apply(value, as, args[operandArguments:]), nil
		})
	}
	register("toolctl_text", 0, func(value any, _ definitions.Type, _ []driver.Value) driver.Value { return jsonvalue.AsText(value) })
	register("toolctl_rank", 0, func(value any, as definitions.Type, _ []driver.Value) driver.Value { return compare.Rank(value, as) })
	register("toolctl_type", 0, func(value any, _ definitions.Type, _ []driver.Value) driver.Value {
		return string(jsonvalue.TypeOf(value))
	})
	register("toolctl_member", 1, func(value any, _ definitions.Type, rest []driver.Value) driver.Value {
		path, _ := rest[0].([]byte)
		for key := range strings.SplitSeq(string(path), ".") {
			members, _ := value.(map[string]any)
			value = members[key]
		}
		return jsonvalue.Encode(value)
	})
	register("toolctl_matches", 1, func(value any, as definitions.Type, rest []driver.Value) driver.Value {
		wanted, _ := rest[0].([]byte)
		return compare.Matches(value, as, wanted)
	})
	register("toolctl_has_text", 2, func(value any, _ definitions.Type, rest []driver.Value) driver.Value {
		part, _ := rest[0].(string)
		return compare.HasText(value, part, rest[1] == int64(1))
	})
	d.MustRegisterDeterministicScalarFunction("toolctl_time_bound", 4, func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
		text, _ := args[2].(string)
		return timeBound(args[0], args[1], text, args[3] == int64(1)), nil
	})
	d.MustRegisterDeterministicScalarFunction("toolctl_fold", 1, func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
		text, _ := args[0].(string)
		return compare.Fold(text), nil
	})
	d.MustRegisterFunction("toolctl_aggregate", &sqlite.FunctionImpl{NArgs: operandArguments + 1, Deterministic: true, MakeAggregate: newAggregate})
	return d
}

// readOperand returns the JSON value that a function's first arguments stand for.
func readOperand(args []driver.Value) (any, definitions.Type) {
	storedKind, _ := args[1].(int64)
	scale, _ := args[2].(int64)
	as, _ := args[3].(string)
	return format{kind: kind(storedKind), scale: int(scale)}.decode(args[0]), definitions.Type(as)
}
