package validation

import (
	"encoding/json"
	"errors"
	"slices"

	"toolctl/definitions"
)

// Settle checks the choices, defaults and examples in freshly read definitions, and replaces each with its
// coerced form, which is the one to publish.
func Settle(values definitions.Values) definitions.Errors {
	var errs definitions.Errors
	for _, v := range values {
		errs = append(errs, settle(v)...)
	}
	return errs
}

func settle(v *definitions.Value) definitions.Errors {
	errs := Settle(v.Properties)
	if v.Items != nil {
		errs = append(errs, settle(v.Items)...)
	}
	if v.Choices == nil && v.Default == nil && v.Examples == nil {
		return errs
	}
	bare := *v
	bare.Default, bare.Examples, bare.Locked, bare.Optional = nil, nil, false, false
	accept := func(checker *Checker, at definitions.Position, what string, value any) any {
		accepted, err := checker.accept(value)
		if violations, ok := errors.AsType[Violations](err); ok {
			errs = append(errs, at.Errorf("%s is not valid. %s", what, describeWithin(violations)))
		} else if err != nil {
			errs = append(errs, at.Errorf("%s is past a limit: %v.", what, err))
		}
		return accepted
	}

	if v.Choices != nil {
		bare.Choices = nil
		checker := Compile(&bare, View{})
		var distinct []any
		for _, choice := range v.Choices {
			switch choice := accept(checker, v.At.Choices, "A choice", choice).(type) {
			case nil:
			case string, json.Number, bool:
				if !slices.Contains(distinct, choice) {
					distinct = append(distinct, choice)
				}
			default:
				errs = append(errs, v.At.Choices.Errorf("A choice must be text, a number or a boolean."))
			}
		}
		v.Choices, bare.Choices = distinct, distinct
	}
	if v.Default == nil && v.Examples == nil {
		return errs
	}
	checker := Compile(&bare, View{})
	if v.Default != nil {
		v.Default = accept(checker, v.At.Default, "The default", v.Default)
	}
	for i, example := range v.Examples {
		v.Examples[i] = accept(checker, v.At.Examples, "An example", example)
	}
	return errs
}

func describeWithin(violations Violations) string {
	first := violations[0]
	switch {
	case first.NeedsEntity:
		return "A definition file cannot hold an entity."
	case first.Path == "":
		return first.Message
	}
	return "At " + first.Path + ": " + first.Message
}
