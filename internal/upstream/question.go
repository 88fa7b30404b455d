package upstream

import (
	"context"
	"errors"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcplug/internal/wire"
)

// maxQuestions bounds one server's unanswered requests.
const maxQuestions = 256

// ErrAnswered is the cause of a [Question]'s context once it has been answered.
var ErrAnswered = errors.New("answered")

// A Question is a legacy server's request to a client, such as an elicitation.
type Question struct {
	Method string
	// Params is a JSON object, or nil.
	Params []byte
	// Context ends when the question is answered or withdrawn, or the connection closes.
	Context context.Context

	conn *Conn
	id   []byte
	end  context.CancelCauseFunc
	// loose is set if it came on a channel that calls share.
	loose bool
}

func (c *Conn) question(m *wire.Message, via *Call) {
	switch {
	case m.Method == wire.Ping:
		c.respond(m.ID, "result", wire.Empty)
		return
	case m.Method == wire.ListRoots && c.Roots() != nil:
		c.respond(m.ID, "result", c.Roots())
		return
	case m.Method == wire.ListRoots && !c.RelaysRoots():
		c.refuse(m.ID, `roots are not offered to this server; see its "roots" setting`)
		return
	}
	peer, err := c.addressee(via)
	if err != nil {
		c.opts.Logger.Warn("refused the server's request", "method", m.Method, "reason", err)
		// An SDK shows "method not found" without its message, and this reason is worth reading.
		_ = c.link.send((&wire.Error{Code: jsonrpc.CodeInternalError, Message: err.Error()}).Response(m.ID), nil)
		return
	}
	q := &Question{Method: m.Method, Params: m.Get("params"), conn: c, id: m.ID, loose: via == nil}
	c.mu.Lock()
	full := len(c.questions) >= maxQuestions || c.questions[string(q.id)] != nil
	if !full {
		q.Context, q.end = context.WithCancelCause(c.life)
		c.questions[string(q.id)] = q
	}
	c.mu.Unlock()
	if full {
		c.refuse(m.ID, "too many requests are unanswered, or one with this id is")
		return
	}
	peer.Ask(q)
}

// Answer sends the value of the response's member, "result" or "error". Only the first answer counts.
func (q *Question) Answer(member string, value []byte) {
	if q.conn.settle(q.id, q, ErrAnswered) {
		q.conn.respond(q.id, member, value)
	}
}

// Refuse answers with an error.
func (q *Question) Refuse(reason string) {
	if q.conn.settle(q.id, q, errors.New(reason)) {
		q.conn.refuse(q.id, reason)
	}
}

func (c *Conn) withdraw(id []byte) { c.settle(id, nil, errors.New("the server withdrew its request")) }

// settle ends the open question with that id, which must be only, if that is not nil.
func (c *Conn) settle(id []byte, only *Question, cause error) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	q := c.questions[string(id)]
	if q == nil || only != nil && q != only {
		return false
	}
	delete(c.questions, string(id))
	if q.end(cause); q.loose {
		c.lastLoose = time.Now()
	}
	return true
}

// SinceQuestion returns how long no question has been open that could be for any of the calls.
func (c *Conn) SinceQuestion() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, q := range c.questions {
		if q.loose {
			return 0
		}
	}
	return time.Since(c.lastLoose)
}

// respond builds its own envelope, so that nothing else in a client's response reaches the server.
func (c *Conn) respond(id []byte, member string, value []byte) {
	m := wire.Response(id, member, nil)
	m.Set(member, value)
	_ = c.link.send(m, nil)
}

func (c *Conn) refuse(id []byte, reason string) {
	refusal := wire.Error{Code: jsonrpc.CodeMethodNotFound, Message: reason}
	_ = c.link.send(refusal.Response(id), nil)
}

// RelaysRoots reports whether the server may see its caller's roots. A legacy
// server keeps them for later calls, so it may only if it has no other caller.
func (c *Conn) RelaysRoots() bool {
	g := c.greeting.Load()
	return c.opts.Launch.ClientRoots && (c.opts.Private || g != nil && g.Modern())
}

// Roots returns the entry's own roots as the result of roots/list, or nil if it has none.
func (c *Conn) Roots() []byte {
	if len(c.opts.Launch.Roots) == 0 {
		return nil
	}
	var roots [][]byte
	for _, dir := range c.opts.Launch.Roots {
		uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(dir), "/")}
		roots = append(roots, wire.With("uri", wire.Quote(uri.String())).Set("name", wire.Quote(filepath.Base(dir))).Bytes())
	}
	return wire.With("roots", wire.Array(roots...)).Bytes()
}
