// Package runner finds, checks and runs a project's tools. Every caller, from the shell to a Go program, goes through the
// same sequence, and differs only in the [Invoker] that it passes.
//
// # Running a tool
//
// [Open] reads a project's settings, and connects to nothing. [Project.Run] then makes one call:
//
//	project, err := runner.Open(root, runner.Options{})
//	...
//	result, err := project.Run(ctx, "greet", runner.Request{Inputs: map[string]any{"name": "Ada"}})
//
// The error is a [*Refusal] if nothing was done. Otherwise it is a [*handler.Failure], which says what became of the
// tool's writes. For many calls of one tool, [Tool.RunBatch] is far quicker, and makes them one run in the history.
//
// # Changing data
//
// A tool that writes to a database does so in a transaction, and the transaction keeps a journal of what it wrote. With
// [Request.Preview] the journal is returned, and the transaction rolled back. With [Request.Expect] the call commits only if
// its journal matches such a preview. With the history on, the journal is stored, and [Project.Undo] can reverse it.
//
// Nothing asks before a destructive tool unless [Request.Approve] is set.
//
// # Entities
//
// A Go caller passes a [*definitions.Entity] wherever a tool declares one, and gets one back. [Project.Entities] loads them.
// The shell cannot, so it runs the tool's twin, which takes a type and an ID. Agents pass handles: see [EntitiesAsHandles].
//
// docs/go.md and the examples show the API that later releases keep. Other exported names are there for toolctl's own
// commands, and may change.
package runner
