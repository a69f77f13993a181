package mcpserver

import (
	"encoding/json"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"toolctl/definitions/jsonvalue"
	"toolctl/runner"
	"toolctl/runner/connector"
	"toolctl/runner/handler"
)

// outputSchema has the message for a tool that declares no outputs, since some clients show a model nothing but the
// structured content.
func outputSchema(tool *runner.Description) string {
	if tool.DeclaresOutputs {
		return jsonvalue.Encode(tool.OutputSchema())
	}
	properties, _ := tool.OutputSchema().Map()["properties"].(jsonvalue.Object)
	properties.Add("message", json.RawMessage(`{"type":"string"}`))
	properties.Add("stdout", json.RawMessage(`{"type":"string","description":"What the tool printed."}`))
	return `{"type":"object","properties":` + jsonvalue.Encode(properties) + `,"required":["message"],"additionalProperties":false}`
}

// toolResult has raw outputs, which the SDK passes on with their digits intact.
func toolResult(reply connector.Reply) *mcp.CallToolResult {
	if reply.Err != nil {
		return failure(reply)
	}
	result, printed := reply.Result, orEmpty(reply.Result.Stdout)
	content, outputs := result.Shown(), ""
	if result.HasOutputs() || len(content) > 0 {
		outputs = jsonvalue.Encode(content) // also as text, for clients that read nothing else
	}
	structured := outputs
	if !result.HasOutputs() {
		content.Add("message", result.Message)
		if result.Stdout != nil {
			content.Add("stdout", printed)
		}
		structured = jsonvalue.Encode(content)
	}
	return &mcp.CallToolResult{StructuredContent: json.RawMessage(structured), Content: texts(result.Message, outputs, printed, recorded(result.Recorded))}
}

func failure(reply connector.Reply) *mcp.CallToolResult {
	parts := []string{reply.Err.Error()}
	if failed, ran := errors.AsType[*handler.Failure](reply.Err); ran {
		if failed.RolledBack {
			parts = append(parts, "Nothing was changed.")
		}
		parts = append(parts, orEmpty(failed.Stdout), recorded(failed.Recorded))
	} else if refusal, refused := errors.AsType[*runner.Refusal](reply.Err); refused {
		parts = append(parts, refusal.Hint)
	}
	if reply.InputSchema != nil {
		parts = append(parts, "The input schema is: "+string(reply.InputSchema))
	}
	return &mcp.CallToolResult{IsError: true, Content: texts(parts...)}
}

func recorded(r runner.Recorded) string {
	if r.Run == "" {
		return ""
	}
	return "Recorded in the history as run " + r.Run + "."
}

func orEmpty(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}

func texts(parts ...string) (content []mcp.Content) {
	for _, text := range parts {
		if text != "" {
			content = append(content, &mcp.TextContent{Text: text})
		}
	}
	return content
}
