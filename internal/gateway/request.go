package gateway

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcplug/internal/activity"
	"mcplug/internal/config"
	"mcplug/internal/policy"
	"mcplug/internal/supervisor"
	"mcplug/internal/wire"
)

// A request is one of a client's requests, from its arrival to its one answer.
type request struct {
	g      *Gateway
	client *Client
	hello  *hello
	level  wire.Level
	out    Responder
	header http.Header
	msg    *wire.Message
	// id is the client's own; number is the gateway's.
	id     []byte
	number uint64
	// alone is set if nothing but subscriptions was in flight when it came.
	alone bool
	// target is the tool, prompt or resource as the client named it.
	method, target string
	// weight is its share of the gateway's held bytes, and is guarded with them.
	weight int
	// arrived is zero unless there are metrics.
	arrived time.Time

	// call is set if the request is being relayed.
	call atomic.Pointer[call]
	// asking is set while it waits for its owner.
	asking atomic.Bool

	mu   sync.Mutex
	done bool
	// ctx is made when first needed, and ends with the request.
	ctx  context.Context
	stop context.CancelFunc
	row  *activity.Row
	// server is empty until the request has been routed to one.
	server string
	// begun is set once the request has its row, and keepResult if that is to hold the response.
	begun, keepResult bool
}

// ErrBusy refuses a large request while too many others are held.
var ErrBusy = errors.New("the gateway holds too many large requests; try again shortly")

// maxIdleListens bounds the search for whether a request is alone.
const maxIdleListens = 16

// admit registers a request, unless there are too many.
func (g *Gateway) admit(r *request) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.quiet != nil {
		return errors.New("the gateway is shutting down")
	}
	if len(g.requests) >= maxRequests {
		return fmt.Errorf("the gateway has %d requests in flight, the most that it takes; try again shortly", maxRequests)
	}
	if size := len(r.msg.Raw); size > largeRequest {
		if g.held+size > g.settings.MaxHeld() {
			return ErrBusy
		}
		r.weight, g.held = size, g.held+size
	}
	r.number, r.alone = g.serial.Add(1), true
	for _, other := range g.requests {
		if r.alone = other.method == wire.Listen && len(g.requests) <= maxIdleListens; !r.alone {
			break
		}
	}
	g.requests[r.number] = r
	if s := g.sessions[r.client.key]; s != nil && !r.hello.modern() {
		r.level, s.used = s.level, time.Now()
	}
	g.see(r)
	return nil
}

func (g *Gateway) forget(r *request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.requests[r.number] == nil {
		return
	}
	g.held, r.weight = g.held-r.weight, 0
	if delete(g.requests, r.number); g.quiet != nil && len(g.requests) == 0 {
		close(g.quiet)
	}
}

// owner is the same for all requests that surely come from one client.
func (r *request) owner() string {
	switch {
	case r.client.key != "":
		return r.client.key
	case r.client.Personal:
		return r.client.Principal + "\x00" + r.hello.name
	}
	return strconv.FormatUint(r.number, 10)
}

func (r *request) context() context.Context {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ctx == nil {
		if r.ctx, r.stop = context.WithCancel(r.g.life); r.done {
			r.stop()
		}
	}
	return r.ctx
}

// view returns what the client sees, or else fails the request and returns nil.
func (r *request) view() *View {
	view := r.g.View(r.client.Endpoint)
	if view == nil {
		r.refuse(http.StatusNotFound, noEndpoint(r.client))
	}
	return view
}

func noEndpoint(c *Client) *wire.Error {
	return &wire.Error{Code: jsonrpc.CodeInvalidRequest, Message: fmt.Sprintf("the config has no server or endpoint named %q", c.Endpoint)}
}

// after serves the request once wait is over, which is at once if it is nil.
func (r *request) after(wait supervisor.Wait, serve func(*View)) {
	then := func() {
		if view := r.view(); view != nil {
			serve(view)
		}
	}
	if wait == nil {
		then()
		return
	}
	r.g.spawn(func() {
		if wait(r.context()) == nil {
			then()
		}
	})
}

// begin gives the request its row in the activity log. entry is nil if it goes to no server.
func (r *request) begin(entry *config.Entry, tool string) *activity.Row {
	r.mu.Lock()
	defer r.mu.Unlock()
	if entry != nil {
		r.server = entry.Name
	}
	return r.beginLocked(entry, tool)
}

func (r *request) beginLocked(entry *config.Entry, tool string) *activity.Row {
	if r.begun || r.g.Log == nil {
		return r.row
	}
	event := activity.Event{
		Session: r.client.key, Method: r.method, Tool: tool, Call: r.number,
		Client: r.hello.name, Principal: r.client.Name, Endpoint: r.client.Endpoint, Origin: r.client.Origin,
	}
	keepRequest := r.g.settings.Log.Bodies
	if r.keepResult = keepRequest; entry != nil {
		event.Server, keepRequest, r.keepResult = entry.Name, entry.LogArguments, entry.LogResults
	} else if r.target != "" {
		// A call that reached no server may still have been meant for one whose bodies are not kept.
		for _, entry := range r.g.Supervisor.Set().Config.Entries {
			keepRequest = keepRequest && (entry.LogArguments || entry.Disabled)
		}
	}
	if keepRequest {
		event.Request = r.msg.Raw
	}
	r.begun, r.row = true, r.g.Log.Begin(event)
	return r.row
}

// finish gives the request its answer, unless it has had one. failure is empty for a success.
func (r *request) finish(response *wire.Buffer, status int, failure string) {
	r.mu.Lock()
	if r.done {
		r.mu.Unlock()
		response.Free()
		return
	}
	if r.done = true; r.stop != nil {
		r.stop()
	}
	row := r.beginLocked(nil, r.target)
	outcome := activity.Outcome{OK: failure == "", Error: failure}
	if response != nil && r.keepResult {
		outcome.Response = response.B
	}
	if r.g.Metrics != nil {
		r.g.Metrics.Observe(r.server, r.method, time.Since(r.arrived), failure != "")
	}
	r.mu.Unlock()
	if r.asking.Load() {
		row.SetVerdict(policy.VerdictWithdrawn, "")
	}
	row.End(outcome)
	r.out.Reply(response, status)
	r.g.forget(r)
}

// result answers with a result of the gateway's own.
func (r *request) result(result *wire.Object) { r.respond(wire.Response(r.id, "result", result)) }

// fail answers with an error of the gateway's own.
func (r *request) fail(err *wire.Error) { r.respond(err.Response(r.id)) }

// refuse is fail with the HTTP status given.
func (r *request) refuse(status int, err *wire.Error) {
	r.finish(err.Response(r.id).Buffer(), status, err.Message)
}

// failCall tells the agent what went wrong in the way that it can act on: for a tool, as a tool error.
func (r *request) failCall(text string) {
	text = r.g.Redactor.Redact(text)
	if r.method != wire.CallTool {
		r.refuse(http.StatusOK, &wire.Error{Code: jsonrpc.CodeInternalError, Message: text})
		return
	}
	response := wire.Response(r.id, "result", wire.TextResult(text).Set("isError", wire.True))
	r.dress(response.Result())
	r.finish(response.Buffer(), http.StatusOK, text)
}

// respond sends a response, in the client's era and under its id.
func (r *request) respond(m *wire.Message) {
	m.Set("id", r.id).Default("jsonrpc", wire.Version)
	status, failure := http.StatusOK, ""
	if result := m.Result(); m.Has("error") {
		code := int(wire.Number(m.Child("error").Get("code")))
		if failure = r.complaint(m.Child("error").String("message"), "error "+strconv.Itoa(code)); r.hello.modern() {
			status = modernStatus(code)
		}
	} else if result != nil {
		if r.dress(result); result.True("isError") {
			failure = r.complaint(firstText(result), "tool error")
		}
	}
	response := m.Buffer()
	if size := len(response.B); size > r.client.maxResult {
		response.Free()
		r.failCall(fmt.Sprintf("the result is %.1f MiB and this client takes at most %.0f; ask for less, or set server.max_message_mb",
			float64(size)/(1<<20), float64(r.client.maxResult)/(1<<20)))
		return
	}
	r.finish(response, status, failure)
}

// complaint is a failure's text for the log. That is part of the result, so it is kept only where results are.
func (r *request) complaint(text, otherwise string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if text == "" || r.begun && !r.keepResult {
		return otherwise
	}
	return text
}

func firstText(result *wire.Object) string {
	content, _ := wire.ParseArray(result.Get("content"), 1)
	if len(content) == 0 {
		return ""
	}
	first, _ := wire.ParseObject(content[0])
	return first.String("text")
}

// modernStatus is the HTTP status that goes with an error (Streamable HTTP, Request Metadata).
func modernStatus(code int) int {
	switch code {
	case jsonrpc.CodeMethodNotFound:
		return http.StatusNotFound
	case mcp.CodeHeaderMismatch, mcp.CodeMissingRequiredClientCapabilities, mcp.CodeUnsupportedProtocolVersion:
		return http.StatusBadRequest
	}
	return http.StatusOK
}

// cancel ends the request without an answer, as its client asked.
func (r *request) cancel(reason string) {
	failure := "cancelled: " + reason
	if r.method == wire.Listen {
		failure = "" // that is how a subscription ends
	}
	r.finish(nil, http.StatusOK, failure)
	r.abandon(reason)
}

// interrupt ends the request with an error.
func (r *request) interrupt(reason string) {
	r.failCall(reason)
	r.abandon(reason)
}

func (r *request) abandon(reason string) {
	if c := r.call.Load(); c != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.req == r {
			c.end(reason)
		}
	}
}
