package runner_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"toolctl/definitions"
	"toolctl/runner"
	"toolctl/runner/handler"
)

// exampleProject opens the example project on a new store that holds customer 1, Ada.
func exampleProject() (project *runner.Project, done func()) {
	dir, err := os.MkdirTemp("", "example")
	if err == nil {
		project, err = runner.Open("../testdata/example", runner.Options{Store: filepath.Join(dir, "store.db")})
	}
	if err == nil {
		_, err = project.Run(context.Background(), "tool_belt:entity_create", runner.Request{Inputs: map[string]any{
			"entity_type_id": "customer", "fields": map[string]string{"name": "Ada", "email": "ada@example.com"},
		}})
	}
	if err != nil {
		log.Fatal(err)
	}
	return project, func() { _, _ = project.Close(), os.RemoveAll(dir) }
}

func ExampleOpen() {
	project, err := runner.Open("../testdata/example", runner.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = project.Close() }()

	tools, _ := project.List(runner.Account{}, "welcome")
	for _, tool := range tools {
		fmt.Println(tool.ID, tool.Runnable)
	}
	// Output:
	// welcome false
	// welcome_by_id true
}

// With no invoker, entities are passed as the values that they are.
func ExampleProject_Run() {
	project, done := exampleProject()
	defer done()
	ctx := context.Background()

	entities, _ := project.Entities(runner.Account{})
	customer, err := entities.Load(ctx, "customer", "1")
	if err != nil {
		log.Fatal(err)
	}
	result, err := project.Run(ctx, "welcome", runner.Request{Inputs: map[string]any{"customer": customer}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Outputs["draft"])
	// Output:
	// To: ada@example.com
	// Welcome aboard, Ada!
}

func ExampleProject_Register() {
	project, done := exampleProject()
	defer done()

	err := project.Register(runner.Function{
		ID: "crm:shout",
		Manifest: `
description: Says a customer's name loudly.
operation: transform
inputs: {customer: {type: "entity:customer"}}
outputs: {name: {type: string}}`,
		Run: func(_ context.Context, call *handler.Call) (map[string]any, error) {
			customer := call.Inputs["customer"].(*definitions.Entity)
			return map[string]any{"name": strings.ToUpper(customer.Label)}, nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}

	// Like any tool that takes an entity, it has a twin.
	result, err := project.Run(context.Background(), "crm:shout_by_id", runner.Request{Inputs: map[string]any{"customer_id": 1}})
	fmt.Println(definitions.JSON(runner.Report(result, err)))
	// Output: {"success":true,"message":"Done.","outputs":{"name":"ADA"}}
}

// An invoker with no capabilities is steered to the twin, as the shell is.
func ExampleRefusal() {
	project, done := exampleProject()
	defer done()

	_, err := project.Run(context.Background(), "welcome", runner.Request{
		Caller: runner.Caller{Invoker: runner.Invoker{Name: "webhook"}},
		Inputs: map[string]any{"customer": 1},
	})
	var refusal *runner.Refusal
	if errors.As(err, &refusal) {
		fmt.Println(refusal.Type, refusal.Instead.Tool)
		fmt.Println(refusal.Violations[0].Message)
	}
	// Output:
	// invalid_input welcome_by_id
	// The Customer input must be an entity. The webhook invoker cannot pass entities; use a tool that takes an entity type and ID instead.
}

func ExampleHandleError() {
	project, done := exampleProject()
	defer done()
	ctx := context.Background()
	chat := runner.Caller{Invoker: runner.Invoker{Name: "chat", Capabilities: []runner.Capability{runner.EntitiesAsHandles}}}

	loaded, err := project.Run(ctx, "tool_belt:entity_load_by_id", runner.Request{
		Caller: chat, Inputs: map[string]any{"entity_type_id": "customer", "entity_id": "1"},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, handle := range []any{loaded.Outputs["loaded_entity"], "handle:made-up"} {
		result, err := project.Run(ctx, "welcome", runner.Request{Caller: chat, Inputs: map[string]any{"customer": handle}})
		var bad runner.HandleError
		if errors.As(err, &bad) {
			fmt.Println(bad)
		} else if err == nil {
			fmt.Println(result.Message)
		}
	}
	// Output:
	// Drafted a welcome for Ada.
	// The handle "handle:made-up" is not a valid handle.
}
