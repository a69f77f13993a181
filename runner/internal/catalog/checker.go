package catalog

import (
	"sync"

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
	return t.compiler(checkerKey{invoker, handles, output})()
}

// CompileOutputsAhead starts to compile the schema of the outputs, so that this happens while the handler waits.
func (t *Tool) CompileOutputsAhead() {
	if len(t.Outputs) > 0 && !t.compiling.Swap(true) {
		go t.Checker("", false, true)
	}
}

func (t *Tool) compiler(key checkerKey) func() *validation.Checker {
	t.checkerMutex.Lock()
	defer t.checkerMutex.Unlock()
	if t.checkers == nil {
		t.checkers = map[checkerKey]func() *validation.Checker{}
	}
	if t.checkers[key] == nil {
		t.checkers[key] = sync.OnceValue(func() *validation.Checker {
			definition := t.InputMap
			if key.output {
				definition = t.OutputMap
			}
			return validation.Compile(definition, t.View(key.invoker, key.handles, key.output))
		})
	}
	return t.checkers[key]
}

type checkerKey struct {
	invoker         string
	handles, output bool
}
