package mcptest

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

const metaPrefix = "io.modelcontextprotocol/"

// A Message is one JSON-RPC message, byte for byte.
type Message string

// Get returns the value at a gjson path, such as "result.tools.#.name".
func (m Message) Get(path string) gjson.Result { return gjson.Get(string(m), path) }

// Method is empty for a response.
func (m Message) Method() string { return m.Get("method").Str }

// ID is the id as JSON text, and empty for a notification.
func (m Message) ID() string { return m.Get("id").Raw }

// Code is an error response's code, and otherwise 0.
func (m Message) Code() int { return int(m.Get("error.code").Int()) }

// Text is the text of a tool result's first content.
func (m Message) Text() string { return m.Get("result.content.0.text").Str }

// Meta returns one of the protocol's own members of params._meta, such as "clientInfo".
func (m Message) Meta(name string) gjson.Result {
	return m.Get("params._meta." + gjson.Escape(metaPrefix+name))
}

// TextResult is a tool result that holds text.
func TextResult(text string) string {
	return `{"content":[{"type":"text","text":` + Quote(text) + `}]}`
}

// Tool is the definition of a tool that takes any arguments.
func Tool(name string) string {
	return `{"name":` + Quote(name) + `,"inputSchema":{"type":"object"}}`
}

// message frames a request, or with no id a notification.
func message(id, method, params string) string {
	text := `{"jsonrpc":"2.0",`
	if id != "" {
		text += `"id":` + id + `,`
	}
	return text + `"method":` + Quote(method) + `,"params":` + cmp.Or(params, "{}") + `}`
}

func response(id, member, value string) string {
	return `{"jsonrpc":"2.0","id":` + id + `,"` + member + `":` + value + `}`
}

// prepend adds members to the front of a JSON object.
func prepend(object, members string) string {
	rest := strings.TrimPrefix(strings.TrimSpace(cmp.Or(object, "{}")), "{")
	if strings.TrimSpace(rest) != "}" {
		members += ","
	}
	return "{" + members + rest
}

// withMeta adds members to the _meta of params.
func withMeta(params, members string) string {
	meta := gjson.Get(params, "_meta")
	if !meta.Exists() {
		return prepend(params, `"_meta":{`+members+`}`)
	}
	return params[:meta.Index] + prepend(meta.Raw, members) + params[meta.Index+len(meta.Raw):]
}

// mirror returns the headers in which the modern era repeats parts of a request.
func mirror(m Message) http.Header {
	h := http.Header{"Mcp-Protocol-Version": {m.Meta("protocolVersion").Str}, "Mcp-Method": {m.Method()}}
	switch m.Method() {
	case "tools/call", "prompts/get", "resources/read":
		name := cmp.Or(m.Get("params.name").Str, m.Get("params.uri").Str)
		if strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r > '~' }) {
			name = "=?base64?" + base64.StdEncoding.EncodeToString([]byte(name)) + "?="
		}
		h.Set("Mcp-Name", name)
	}
	return h
}
