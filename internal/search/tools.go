package search

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"
)

// The names of the two tools that stand in for a long list.
const (
	FindTools = "find_tools"
	CallTool  = "call_tool"
)

const (
	defaultLimit = 8
	maxLimit     = 50
)

// The definitions of the two tools, as they go in a tool list.
const (
	FindToolsDefinition = `{"name":"find_tools","title":"Find tools",` +
		`"description":"Search the available tools by keyword, and get the name, description and input schema of the best matches. ` +
		`Use it before call_tool, and before deciding that something cannot be done. ` +
		`Name an action and its object, such as \"create github issue\"; if nothing fits, try other words.",` +
		`"inputSchema":{"type":"object","properties":{` +
		`"query":{"type":"string","description":"Keywords, or a tool's exact name"},` +
		`"limit":{"type":"integer","minimum":1,"maximum":50,"default":8,"description":"How many tools to return"}},` +
		`"required":["query"]},"annotations":{"readOnlyHint":true,"openWorldHint":false}}`
	CallToolDefinition = `{"name":"call_tool","title":"Call a tool",` +
		`"description":"Call a tool that find_tools returned, and get its result.",` +
		`"inputSchema":{"type":"object","properties":{` +
		`"name":{"type":"string","description":"The tool's name, as find_tools gave it"},` +
		`"arguments":{"type":"object","additionalProperties":true,"description":"Arguments that fit the tool's input schema"}},` +
		`"required":["name"]}}`
)

// Describe makes the doc of a tool from its exposed name and its raw definition.
func Describe(name string, definition []byte) Doc {
	tool := gjson.ParseBytes(definition)
	var names, text strings.Builder
	for key, schema := range tool.Get("inputSchema.properties").ForEach {
		names.WriteString(key.Str + " ")
		text.WriteString(schema.Get("description").Str + " " + schema.Get("enum").Raw)
	}
	title := tool.Get("title")
	if !title.Exists() {
		title = tool.Get("annotations.title")
	}
	return Doc{name, title.Str, tool.Get("description").Str, names.String(), text.String()}
}

// ParseFind reads the arguments of find_tools. Its error is for the agent.
func ParseFind(arguments []byte) (query string, limit int, err error) {
	var args struct {
		Query string  `json:"query"`
		Limit float64 `json:"limit"`
	}
	if err := json.Unmarshal(arguments, &args); err != nil || strings.TrimSpace(args.Query) == "" {
		return "", 0, errors.New(`find_tools takes a text "query" and an optional number "limit", as in {"query":"read file"}`)
	}
	if args.Limit < 1 {
		args.Limit = defaultLimit
	}
	return args.Query, int(min(args.Limit, maxLimit)), nil
}

// ParseCall reads the arguments of call_tool, and returns the inner call's
// arguments as they were spelled: a JSON object, which may hold line breaks.
// Its error is for the agent.
func ParseCall(arguments []byte) (name string, inner []byte, err error) {
	// The inner call must get the treatment of a direct one, so it is not checked here.
	var nameValue, innerValue gjson.Result
	for key, value := range gjson.ParseBytes(arguments).ForEach {
		switch {
		case key.Str == "name" && !nameValue.Exists():
			nameValue = value
		case key.Str == "arguments" && !innerValue.Exists():
			innerValue = value
		default:
			// Ignoring it would run the tool without an argument that was meant for it.
			return "", nil, fmt.Errorf(`call_tool takes one "name" and one "arguments", not %.80q; put the tool's own arguments inside "arguments"`, key.Str)
		}
	}
	switch {
	case nameValue.Str == "":
		return "", nil, errors.New(`call_tool needs the "name" of a tool; find one with find_tools`)
	case innerValue.Type == gjson.Null:
		return nameValue.Str, []byte("{}"), nil
	case innerValue.IsObject():
		return nameValue.Str, []byte(innerValue.Raw), nil
	}
	return "", nil, errors.New(`call_tool's "arguments" must be a JSON object, not a string that holds one or any other value`)
}
