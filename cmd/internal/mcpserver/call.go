package mcpserver

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"reflect"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"toolctl/definitions/jsonvalue"
	"toolctl/runner"
	"toolctl/runner/connector"
)

// A call that needs approval takes two requests. The first is answered with a question and a random token, and the
// call waits in its goroutine. The second repeats the first, with the token and the person's answer. For a client
// older than 2026-07-28, the SDK asks the question itself and then makes the second request.

const (
	questionKey  = "approval"
	answerWithin = time.Hour // a client need not say that it has given up
)

// answerSchema has a required box with no default, because some clients accept an empty form without showing it.
const (
	answerKey    = "approve"
	answerSchema = `{"type":"object","properties":{"` + answerKey + `":{"type":"boolean","title":"Run this call"}},"required":["` + answerKey + `"]}`
)

// call is one run of a tool.
type call struct {
	request  *mcp.CallToolRequest // the first
	cancel   context.CancelFunc
	proposal *runner.Proposal         // set once it waits
	response chan *mcp.CallToolResult // the question, if any, and then the result
	answer   chan error               // nil for a yes
}

type callKey struct{}

// handle answers one request.
func (s *Server) handle(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	if request.Params.RequestState == "" {
		return s.start(request).await(ctx), nil
	}
	waiting, ok := s.waiting.LoadAndDelete(request.Params.RequestState)
	if !ok {
		return failure(connector.Reply{Err: notApproved("This approval is unknown, has expired or has been used")}), nil
	}
	c := waiting.(*call)
	c.answer <- c.readAnswer(request.Params)
	return c.await(ctx), nil
}

func (s *Server) start(request *mcp.CallToolRequest) *call {
	ctx, cancel := context.WithCancel(s.life)
	c := &call{request: request, cancel: cancel, response: make(chan *mcp.CallToolResult, 1), answer: make(chan error, 1)}
	s.running.Go(func() {
		defer cancel()
		c.response <- toolResult(s.Connector.Call(context.WithValue(ctx, callKey{}, c), request.Params.Name, request.Params.Arguments))
	})
	return c
}

// await returns the call's next response. Cancelling the request that waits for it ends the call.
func (c *call) await(request context.Context) *mcp.CallToolResult {
	defer context.AfterFunc(request, c.cancel)()
	return <-c.response
}

// approve is the connector's approval function.
func (s *Server) approve(ctx context.Context, proposal *runner.Proposal) error {
	c := ctx.Value(callKey{}).(*call)
	if !canElicit(c.request.ClientCapabilities()) {
		return connector.CannotAsk(proposal)
	}
	message, err := question(ctx, proposal)
	if err != nil {
		return err
	}
	c.proposal = proposal
	token := rand.Text()
	s.waiting.Store(token, c)
	defer s.waiting.Delete(token)
	c.response <- &mcp.CallToolResult{RequestState: token, InputRequests: mcp.InputRequestMap{questionKey: &mcp.ElicitParams{
		Mode: "form", Message: message, RequestedSchema: json.RawMessage(answerSchema),
	}}}
	select {
	case err := <-c.answer:
		return err
	case <-time.After(answerWithin):
		return notApproved("Nobody answered in time")
	case <-ctx.Done():
		return ctx.Err()
	}
}

func canElicit(client *mcp.ClientCapabilities) bool {
	return client != nil && client.Elicitation != nil && (client.Elicitation.Form != nil || client.Elicitation.URL == nil)
}

// readAnswer returns nil only if the person has approved this very call.
func (c *call) readAnswer(again *mcp.CallToolParamsRaw) error {
	answer, _ := again.InputResponses[questionKey].(*mcp.ElicitResult)
	switch first := c.request.Params; {
	case again.Name != first.Name || !sameJSON(again.Arguments, first.Arguments):
		return notApproved("This approval is for another call")
	case answer == nil:
	case answer.Action == "accept" && answer.Content[answerKey] == true:
		return nil
	case answer.Action == "decline", answer.Action == "accept" && answer.Content[answerKey] == false:
		return runner.Refuse(runner.ConfirmationRequired, "The person declined, so nothing was done. Do not repeat the call unless they ask for it.")
	}
	return notApproved("The person gave no answer")
}

func sameJSON(a, b []byte) bool {
	first, _ := jsonvalue.Parse(a)
	second, _ := jsonvalue.Parse(b)
	return reflect.DeepEqual(first, second)
}

func notApproved(why string) error {
	return runner.Refuse(runner.ConfirmationRequired, "%s, so nothing was done. To ask again, make the call again.", why)
}

// explainFailedQuestion ends a call whose question an older client has answered with an error. The SDK makes no
// second request then.
func (s *Server) explainFailedQuestion(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, request)
		if err == nil {
			return result, nil
		}
		for token, waiting := range s.waiting.Range {
			if c := waiting.(*call); mcp.Request(c.request) == request && s.waiting.CompareAndDelete(token, c) {
				c.answer <- connector.CannotAsk(c.proposal)
				return c.await(ctx), nil
			}
		}
		return result, err
	}
}
