package catalog

import (
	"toolctl/validation"
)

// View says how the tool's inputs, or outputs, look to an invoker.
func (t *Tool) View(invoker string, handles, output bool) validation.View {
	return validation.View{
		Output: output, Invoker: invoker, Handles: handles, Instead: t.InsteadID(), IsConfig: t.catalog.Registry.IsConfig,
		Stored: t.IsEntityTool() || output && (t.Query != nil || t.Steps != nil),
	}
}

// Checker compiles the schema of each View once.
func (t *Tool) Checker(invoker string, handles, output bool) *validation.Checker {
	key := checkerKey{invoker, handles, output}
	checker, compiled := t.checkers.Load(key)
	if !compiled {
		definition := t.InputMap
		if output {
			definition = t.OutputMap
		}
		checker, _ = t.checkers.LoadOrStore(key, validation.Compile(definition, t.View(invoker, handles, output)))
	}
	return checker.(*validation.Checker)
}

type checkerKey struct {
	invoker         string
	handles, output bool
}
