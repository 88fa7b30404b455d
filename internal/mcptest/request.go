package mcptest

import (
	"cmp"
	"fmt"
	"net/http"
	"sync/atomic"

	"github.com/tidwall/gjson"
)

// A Request is a message that a fake server received, and the way to answer it.
// Nothing stops a test from answering twice, or late.
type Request struct {
	Message
	// Header is nil on stdio.
	Header http.Header
	// Process is nil over HTTP.
	Process *Process

	peer      *peer
	send      func(line string)
	cancelled atomic.Bool
}

// Reply answers with a result, adding only the resultType that a modern one needs.
func (r *Request) Reply(result string) {
	if r.modern() && !gjson.Get(result, "resultType").Exists() {
		result = prepend(result, `"resultType":"complete"`)
	}
	r.send(response(r.ID(), "result", result))
}

// Fail answers with a JSON-RPC error.
func (r *Request) Fail(code int, text string) {
	r.send(response(r.ID(), "error", fmt.Sprintf(`{"code":%d,"message":%s}`, code, Quote(text))))
}

// Send writes anything at all where the answer would go.
func (r *Request) Send(line string) { r.send(line) }

// Progress reports progress under the request's token.
func (r *Request) Progress(progress int) {
	token := cmp.Or(r.Get("params._meta.progressToken").Raw, "null")
	r.send(message("", "notifications/progress", fmt.Sprintf(`{"progressToken":%s,"progress":%d}`, token, progress)))
}

// Log sends a log line, whatever level the client asked for.
func (r *Request) Log(level, text string) {
	r.send(message("", "notifications/message", `{"level":`+Quote(level)+`,"data":`+Quote(text)+`}`))
}

// Cancelled reports whether the client has cancelled the request in the way
// that its era and transport prescribe.
func (r *Request) Cancelled() bool { return r.cancelled.Load() }

func (r *Request) modern() bool { return r.Meta("protocolVersion").Exists() }

func (r *Request) notifyListener(method, params string) {
	r.send(message("", method, withMeta(params, `"`+metaPrefix+`subscriptionId":`+r.ID())))
}
