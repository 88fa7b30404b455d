package adapter

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcplug/internal/policy"
)

// Decode reads a call's arguments into the struct that into points at. A Judge
// and its handlers both use it, so that they cannot read a request differently:
// keys match in their exact case, and a repeated or unknown key is an error.
// Give a free-form value the type [jsontext.Value], which keeps its digits and
// its key order. Absent or null arguments are an empty object.
func Decode(arguments []byte, into any) error {
	if len(arguments) == 0 {
		return nil
	}
	err := json.Unmarshal(arguments, into, json.RejectUnknownMembers(true))
	semantic, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case err == nil:
		return nil
	case ok && errors.Is(err, json.ErrUnknownName):
		return fmt.Errorf("unknown argument %q; see the tool's input schema", semantic.JSONPointer.LastToken())
	case ok && semantic.JSONPointer == "":
		return errors.New("the arguments must be an object")
	case ok && semantic.GoType != nil:
		return fmt.Errorf("argument %q must be %s", string(semantic.JSONPointer[1:]), describe(semantic.GoType))
	}
	return fmt.Errorf("unusable arguments: %w", err)
}

// describe names a Go type as JSON knows it.
func describe(t reflect.Type) string {
	switch zero := reflect.Zero(t); {
	case zero.CanInt(), zero.CanUint():
		return "a whole number"
	case zero.CanFloat():
		return "a number"
	case t.Kind() == reflect.String:
		return "a string"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.Slice:
		return "an array"
	}
	return "an object"
}

// Enforce returns the first refusal among a call's subjects, unless the call
// was approved.
func Enforce(req *mcp.CallToolRequest, subjects []policy.Subject) error {
	for _, s := range subjects {
		if s.Refusal != "" && !Approved(req) {
			return fmt.Errorf("refused: %s", s.Refusal)
		}
	}
	return nil
}

// Handler makes a tool's handler, for [mcp.Server.AddTool], of a function that
// returns a JSON object or an error for the agent to read.
func Handler(run func(context.Context, *mcp.CallToolRequest) ([]byte, error)) mcp.ToolHandler {
	return func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		object, err := run(ctx, req)
		if err != nil {
			return Failure(err), nil
		}
		return Result(object), nil
	}
}

// Result returns a compact, valid JSON object both as text and as structured
// content, since some clients read only the one and some only the other.
func Result(object []byte) *mcp.CallToolResult {
	return &mcp.CallToolResult{
		Content:           []mcp.Content{&mcp.TextContent{Text: string(object)}},
		StructuredContent: jsontext.Value(object),
	}
}

// plainResult returns the object of a result that is still as [Result] made it.
func plainResult(r *mcp.CallToolResult) (object jsontext.Value, ok bool) {
	if object, ok = r.StructuredContent.(jsontext.Value); !ok || r.IsError || r.Meta != nil || len(r.Content) != 1 {
		return nil, false
	}
	text, ok := r.Content[0].(*mcp.TextContent)
	return object, ok && text.Text == string(object)
}

// Failure returns err as a tool error, which the agent can read and act on.
func Failure(err error) *mcp.CallToolResult {
	var result mcp.CallToolResult
	result.SetError(err)
	return &result
}
