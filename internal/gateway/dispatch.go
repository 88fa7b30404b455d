package gateway

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcplug/internal/wire"
)

// An Incoming is one message, or one batch, from a client.
type Incoming struct {
	// Data belongs to the gateway from here on.
	Data []byte
	// Header is nil unless the message came over HTTP.
	Header http.Header
	Out    Responder
}

// Handle takes a client's message, and answers through in.Out, sooner or later.
// It waits for nothing but a stream's handshake, which later messages must
// follow. Unless it is nil, gone is to be called if the client disconnects.
func (c *Client) Handle(in Incoming) (gone func()) {
	if wire.IsBatch(in.Data) {
		c.handleBatch(in)
		return nil
	}
	m, err := wire.Parse(in.Data)
	if err != nil {
		code := jsonrpc.CodeParseError
		if errors.Is(err, wire.ErrNotObject) {
			code = jsonrpc.CodeInvalidRequest
		}
		Refuse(in.Out, m.ID, http.StatusBadRequest, code, "the message cannot be read: "+err.Error())
		return nil
	}
	if m.IsResponse() {
		c.g.answered(c, m)
		in.Out.Reply(nil, http.StatusAccepted)
		return nil
	}
	if err := m.CheckRequest(); err != nil {
		Refuse(in.Out, m.ID, http.StatusBadRequest, jsonrpc.CodeInvalidRequest, err.Error())
		return nil
	}
	if m.ID == nil {
		c.notified(m)
		in.Out.Reply(nil, http.StatusAccepted)
		return nil
	}
	r := &request{g: c.g, client: c, out: in.Out, header: in.Header, msg: m, id: m.ID, method: m.Method, hello: noHello}
	if c.g.Metrics != nil {
		r.arrived = time.Now()
	}
	r.target = m.Params().String(wire.Target(m.Method))
	if refusal, status := r.greet(); refusal != nil {
		r.refuse(status, refusal)
	} else if err := c.g.admit(r); err != nil {
		r.refuse(http.StatusServiceUnavailable, &wire.Error{Code: jsonrpc.CodeInternalError, Message: err.Error()})
	} else {
		r.serve()
	}
	// A legacy client that disconnects has not cancelled (2025-11-25 Transports, Sending Messages).
	if in.Header != nil && r.hello.modern() {
		return func() { r.cancel("the client has gone") }
	}
	return nil
}

// Refuse answers a message that never became a request.
func Refuse(out Responder, id []byte, status, code int, message string) {
	out.Reply((&wire.Error{Code: code, Message: message}).Response(id).Buffer(), status)
}

// greet works out the request's era, and who its client says that it is.
func (r *request) greet() (refusal *wire.Error, status int) {
	meta, announced := r.msg.Meta(), r.header.Get(wire.HeaderRevision)
	revision := meta.String(wire.MetaRevision)
	modern := meta.Has(wire.MetaRevision) && !wire.IsLegacy(revision) || r.method == wire.Discover || r.method == wire.Listen ||
		announced != "" && !wire.IsLegacy(announced) && r.method != wire.Initialize
	if !modern {
		if r.hello = cmp.Or(r.client.hello.Load(), noHello); r.method == wire.Initialize {
			r.hello = legacyHello(r.msg.Params())
		}
		return nil, 0
	}

	r.hello = newHello(wire.Modern, meta.Child(wire.MetaClient), meta.Get(wire.MetaCapabilities))
	r.level = wire.ParseLevel(meta.String(wire.MetaLogLevel))
	var mismatch error
	if r.header != nil {
		mismatch = wire.CheckHeaders(r.header, r.msg)
	}
	switch requested := cmp.Or(revision, announced); {
	case revision != "" && mismatch != nil && announced != revision:
		refusal = &wire.Error{Code: mcp.CodeHeaderMismatch, Message: mismatch.Error()}
	case requested != "" && requested != wire.Modern:
		data := wire.With("supported", wire.Strings(wire.Revisions...)).Set("requested", wire.Quote(requested))
		refusal = &wire.Error{Code: mcp.CodeUnsupportedProtocolVersion, Message: "Unsupported protocol version", Data: data.Bytes()}
	case revision == "" || !bytes.HasPrefix(r.hello.capabilities, []byte("{")):
		refusal = invalid("_meta needs %s and %s", wire.MetaRevision, wire.MetaCapabilities)
	case mismatch != nil:
		refusal = &wire.Error{Code: mcp.CodeHeaderMismatch, Message: mismatch.Error()}
	case meta.Has(wire.MetaLogLevel) && r.level == 0:
		refusal = invalid("%s is not a log level", meta.Get(wire.MetaLogLevel))
	}
	return refusal, http.StatusBadRequest
}

func invalid(format string, args ...any) *wire.Error {
	return &wire.Error{Code: jsonrpc.CodeInvalidParams, Message: fmt.Sprintf(format, args...)}
}

func (r *request) serve() {
	legacy := !r.hello.modern()
	switch method := r.method; {
	case method == wire.CallTool || method == wire.GetPrompt || method == wire.ReadResource || method == wire.Complete:
		r.relay()
	case method == wire.Discover:
		r.after(r.g.Supervisor.Greeted(), r.discover)
	case method == wire.Listen:
		r.listen()
	case legacy && method == wire.Initialize:
		r.initialize()
	case legacy && method == wire.Ping:
		r.result(new(wire.Object))
	case legacy && method == wire.SetLevel:
		r.setLevel()
	case legacy && method == wire.Subscribe:
		r.subscribe()
	case legacy && method == wire.Unsubscribe:
		r.unsubscribe()
	default:
		for kind, list := range wire.Lists {
			if method == list.Method {
				r.after(r.g.Supervisor.Listed(wire.Kind(kind)), func(view *View) { r.list(view, wire.Kind(kind)) })
				return
			}
		}
		r.fail(&wire.Error{Code: jsonrpc.CodeMethodNotFound, Message: "Method not found: " + method})
	}
}

func (c *Client) notified(m *wire.Message) {
	switch m.Method {
	case wire.Cancelled:
		id := m.Params().Get("requestId")
		found := c.g.findRequests(func(r *request) bool { return c.key != "" && r.client.key == c.key && wire.Same(r.id, id) })
		// Some hosts run several conversations in one session, each counting from 1.
		if len(found) == 1 {
			found[0].cancel(cmp.Or(m.Params().String("reason"), "cancelled by the client"))
		}
	case wire.Initialized, wire.RootsChanged:
		// A server that asked for roots before its client was there asks again.
		if h := c.hello.Load(); h != nil && c.stream != nil && h.lacks(wire.ListRoots, nil) == "" {
			owner, _ := c.isolation()
			for _, conn := range c.g.Supervisor.Conns(owner) {
				if conn.RelaysRoots() && !conn.Greeting().Modern() {
					conn.Notify(wire.RootsChanged, nil)
				}
			}
		}
	}
}

// handleBatch splits a batch, so that each of its requests passes the gate alone.
func (c *Client) handleBatch(in Incoming) {
	messages, err := wire.ParseArray(in.Data, wire.MaxBatch)
	switch {
	case err != nil:
		Refuse(in.Out, nil, http.StatusBadRequest, jsonrpc.CodeParseError, "the batch cannot be read: "+err.Error())
	case len(messages) == 0 || in.Header.Get(wire.HeaderRevision) == wire.Modern:
		Refuse(in.Out, nil, http.StatusBadRequest, jsonrpc.CodeInvalidRequest, "a batch must hold requests of a revision before "+wire.Modern)
	default:
		b := &batch{Responder: in.Out, left: len(messages), room: c.maxResult}
		for _, message := range messages {
			if wire.IsBatch(message) {
				Refuse(b, nil, http.StatusBadRequest, jsonrpc.CodeInvalidRequest, "a batch cannot hold a batch")
			} else {
				c.Handle(Incoming{message, in.Header, b})
			}
		}
	}
}

// A batch gathers its requests' responses into one.
type batch struct {
	Responder
	mu         sync.Mutex
	left, room int
	responses  [][]byte
}

func (b *batch) Reply(response *wire.Buffer, _ int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if response != nil {
		if len(response.B) > b.room {
			m, _ := wire.Parse(response.B)
			tooLarge := wire.Error{Code: jsonrpc.CodeInternalError, Message: "the batch's responses are too large together; send fewer requests at once"}
			response = tooLarge.Response(m.ID).Buffer()
		}
		b.responses, b.room = append(b.responses, response.B), b.room-len(response.B)-1
	}
	switch b.left--; {
	case b.left > 0:
	case b.responses == nil:
		b.Responder.Reply(nil, http.StatusAccepted)
	default:
		b.Responder.Reply(&wire.Buffer{B: wire.Array(b.responses...)}, http.StatusOK)
	}
}
