package gateway

import (
	"cmp"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcplug/internal/upstream"
	"mcplug/internal/wire"
)

const (
	inputRequired  = "input_required"
	tasksExtension = "io.modelcontextprotocol/tasks"
)

var (
	complete = wire.Quote("complete")
	private  = wire.Quote("private")
	zero     = wire.Int(0)
)

// translate makes the call's message one for conn: with the server's own name
// for the target, and in the server's era.
func (c *call) translate(conn *upstream.Conn) *wire.Error {
	r, params := c.req, c.msg.Params()
	if c.holder.String(c.key) != c.own {
		c.holder.Set(c.key, wire.Quote(c.own))
	}
	params.Delete("task")
	if !conn.Greeting().Modern() {
		if r.hello.modern() && params.Has("requestState") {
			return invalid("the requestState is not one that this gateway issued; make the call again without it")
		}
		if meta := c.msg.Meta(); meta.Has(wire.MetaRevision) {
			params.Delete("inputResponses")
			if meta.Delete(wire.MetaRevision, wire.MetaClient, wire.MetaCapabilities, wire.MetaLogLevel); meta.Len() == 0 {
				params.Delete("_meta")
			}
		}
		return nil
	}

	meta := params.Ensure("_meta").Set(wire.MetaRevision, wire.Quote(wire.Modern))
	if !r.hello.modern() {
		meta.Set(wire.MetaClient, wire.Implementation(cmp.Or(r.hello.name, c.g.settings.Name), r.hello.version))
	}
	if meta.Delete(wire.MetaLogLevel); r.level != 0 {
		meta.Set(wire.MetaLogLevel, wire.Quote(r.level.String()))
	}
	if c.token != nil {
		meta.Default("progressToken", c.token)
	}
	capabilities := meta.Set(wire.MetaCapabilities, orEmpty(r.hello.capabilities)).Ensure(wire.MetaCapabilities)
	capabilities.Delete("tasks")
	capabilities.Child("extensions").Delete(tasksExtension)
	if conn.Roots() != nil {
		capabilities.Set("roots", wire.Empty)
	} else if !conn.RelaysRoots() {
		capabilities.Delete("roots")
	}
	if isObject(params.Get("inputResponses")) && !conn.RelaysRoots() {
		replaceRoots(params.Ensure("inputResponses"), conn.Roots())
	}
	return nil
}

// replaceRoots puts the entry's roots, or nil for none, in the place of a
// client's: a modern server takes an answer without having asked for it.
func replaceRoots(responses *wire.Object, roots []byte) {
	for _, key := range responses.Names() {
		switch response := responses.Child(key); {
		case !isObject(responses.Get(key)), response != nil && !response.Has("roots") && response.Unambiguous("roots") == nil:
			responses.Set(key, responses.Get(key)) // and so does any repeat of the key
		case roots != nil:
			responses.Set(key, roots)
		default:
			responses.Delete(key)
		}
	}
}

func isObject(value []byte) bool { return len(value) > 0 && value[0] == '{' }

func orEmpty(value []byte) []byte {
	if value == nil {
		return wire.Empty
	}
	return value
}

// untranslate makes the server's response one for the client.
func (c *call) untranslate(m *wire.Message) *wire.Message {
	toModern, fromModern := c.req.hello.modern(), c.conn.Greeting().Modern()
	if m.Has("error") {
		failure := m.Child("error")
		switch code := wire.Number(failure.Get("code")); {
		case code == jsonrpc.CodeMethodNotFound && c.method == wire.Complete:
			// The gateway declares completions on behalf of servers that have none.
			return wire.Response(nil, "result", wire.With("completion", []byte(`{"values":[]}`)))
		case code == codeNoResource && toModern:
			failure.Set("code", wire.Int(jsonrpc.CodeInvalidParams))
		case code == mcp.CodeURLElicitationRequired && toModern:
			return urlElicitations(m)
		}
		return m
	}
	result := m.Result()
	if result == nil {
		return m
	}
	c.exposeLinks(result)
	if fromModern && !toModern {
		result.Delete("resultType", "ttlMs", "cacheScope")
		if meta := result.Child("_meta"); meta.Has(wire.MetaServer) {
			if meta.Delete(wire.MetaServer); meta.Len() == 0 {
				result.Delete("_meta")
			}
		}
		// Only the modern era allows structured content that is not an object.
		if structured := result.Get("structuredContent"); structured != nil && structured[0] != '{' {
			if result.Delete("structuredContent"); len(result.Get("content")) <= len("[]") {
				result.Set("content", wire.TextResult(string(structured)).Get("content"))
			}
		}
	}
	return m
}

// urlElicitations turns the legacy error that lists pages to visit into the modern way to ask for that.
func urlElicitations(m *wire.Message) *wire.Message {
	elicitations, _ := wire.ParseArray(m.Child("error").Child("data").Get("elicitations"), maxInputs)
	if len(elicitations) == 0 {
		m.Child("error").Set("code", wire.Int(jsonrpc.CodeInternalError))
		return m
	}
	inputs := new(wire.Object)
	for i, params := range elicitations {
		inputs.Nest(strconv.Itoa(i), inputRequest(wire.Elicit, params))
	}
	return wire.Response(nil, "result", wire.With("resultType", wire.Quote(inputRequired)).Nest("inputRequests", inputs))
}

func inputRequest(method string, params []byte) *wire.Object {
	return wire.With("method", wire.Quote(method)).Set("params", orEmpty(params))
}

// dress adds what the modern era requires of every result.
func (r *request) dress(result *wire.Object) {
	if !r.hello.modern() {
		return
	}
	result.Default("resultType", complete)
	relayed := r.method == wire.CallTool || r.method == wire.GetPrompt || r.method == wire.Complete
	if !relayed && r.method != wire.Listen && result.String("resultType") != inputRequired {
		result.Default("ttlMs", zero)
		// A shared cache in front of the gateway would serve it past the gateway's auth.
		if result.Default("cacheScope", private); r.client.Principal != "" {
			result.Set("cacheScope", private)
		}
	}
	result.Ensure("_meta").Set(wire.MetaServer, r.g.self)
}
