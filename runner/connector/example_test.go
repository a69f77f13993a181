package connector_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"toolctl/runner"
	"toolctl/runner/connector"
)

func Example() {
	project, err := runner.Open("../../testdata/example", runner.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = project.Close() }()
	c, err := connector.New(project, connector.Options{Tools: []string{"welcome*", "tool_belt:entity_list"}})
	if err != nil {
		log.Fatal(err)
	}

	// Tell the model of these.
	for _, function := range c.Functions() {
		fmt.Println(function.Name)
	}

	// Make each call that it asks for, and send it the reply as JSON.
	ctx := context.Background()
	reply, _ := json.Marshal(c.Call(ctx, "tool_belt__entity_list", []byte(`{"entity_type_id":"customer"}`)))
	fmt.Println(string(reply))

	// A mistake that it can correct comes back with the input schema.
	mistake := c.Call(ctx, "welcome", []byte(`{"customer":"1"}`))
	fmt.Println(mistake.Err, mistake.InputSchema != nil)

	// What is not offered cannot be called.
	fmt.Println(c.Call(ctx, "tool_belt__entity_create", nil).Err)
	// Output:
	// tool_belt__entity_list
	// welcome
	// welcome_by_id
	// {"success":true,"message":"Found 0 entities.","outputs":{"results":[]}}
	// Input validation failed for tool 'welcome': Input customer: The Customer input must be an entity. true
	// Tool 'tool_belt__entity_create' not found.
}
