package gateway

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcplug/internal/catalog"
	"mcplug/internal/config"
	"mcplug/internal/supervisor"
	"mcplug/internal/upstream"
	"mcplug/internal/wire"
)

// maxResends bounds how often a call that never reached its server is tried again.
const maxResends = 2

// A call is a request on its way through to a server. It may outlive that
// request: a modern client comes back to a parked call with a new one.
//
// Every event takes mu, does what it can without waiting, and lets go.
type call struct {
	g      *Gateway
	client *Client
	owner  string
	// msg is the first request's, and is what the server gets. holder is the part
	// of it whose member key names the target.
	msg                 *wire.Message
	holder              *wire.Object
	method, key, target string

	mu sync.Mutex
	// req is nil while the call is parked. token is its progress token, or nil.
	req   *request
	token []byte
	over  bool

	// Where the call goes, as of its last routing. own is the server's name for the target.
	view   *View
	source int
	entry  *config.Entry
	server *supervisor.Server
	tool   *catalog.Tool
	own    string
	// listed is set once the call has waited for a fresh catalog.
	listed bool
	// approved names the server and tool for which the owner said yes, and answer has the verdict and rule.
	approved, answer [2]string
	approvedOn       *config.Launch
	lifted           bool
	place
	resends int

	conn *upstream.Conn
	// sent is the request that the server is working on, or nil.
	sent  *upstream.Call
	clock *time.Timer
	// humans counts the questions that stop the clock.
	humans int
	rounds
	parking
}

// relay starts the call that a request asks for, or takes up the parked one.
func (r *request) relay() {
	params := r.msg.Params()
	if r.method == wire.CallTool && r.search() {
		return
	}
	if r.hello.modern() && r.resume() {
		return
	}
	c := &call{g: r.g, client: r.client, owner: r.owner(), msg: r.msg, holder: params, method: r.method, key: wire.Target(r.method)}
	if r.method == wire.Complete {
		if c.holder, c.key = params.Child("ref"), "uri"; c.holder.String("type") == "ref/prompt" {
			c.key = "name"
		}
	}
	if c.target = c.holder.String(c.key); c.target == "" {
		r.fail(invalid("%s needs a %s", r.method, c.key))
		return
	}
	if r.method == wire.CallTool {
		if params.Default("arguments", wire.Empty); params.Get("arguments")[0] != '{' {
			r.fail(invalid("arguments must be an object"))
			return
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.attach(r) {
		c.advance()
	}
}

// attach makes r the call's request, and reports whether it is still wanted.
func (c *call) attach(r *request) bool {
	c.req, c.token = r, nil
	if meta := r.msg.Meta(); meta.Has("progressToken") {
		c.token = meta.Get("progressToken")
	}
	r.call.Store(c)
	r.mu.Lock()
	done := r.done
	r.mu.Unlock()
	if done {
		c.end("cancelled")
	}
	return !done
}

// advance takes the call as far as it can go: route, gate, server. After any
// wait it starts again from the top, so that what runs was judged under the
// config and the catalog of that moment.
func (c *call) advance() {
	r := c.req
	if c.view = c.g.View(c.client.Endpoint); c.view == nil {
		r.refuse(http.StatusNotFound, noEndpoint(c.client))
		c.end("")
		return
	}
	route, kind, refusal := c.route(c.view)
	if refusal != nil && !c.listed {
		c.listed = true
		if wait := c.g.Supervisor.Listed(kind); wait != nil {
			c.waitInLine(catalogLine, wait)
			return
		}
	}
	if refusal == nil && c.tool != nil && r.header != nil && r.hello.modern() && r.target == c.target {
		if err := wire.CheckMirrors(r.header, r.msg, c.tool.Mirrors); err != nil {
			refusal = &wire.Error{Code: mcp.CodeHeaderMismatch, Message: err.Error()}
		}
	}
	if refusal != nil {
		r.fail(refusal)
		c.end("")
		return
	}
	c.source, c.entry, c.own = route.Source, c.view.Entries[route.Source], route.Name
	r.begin(c.entry, c.own)

	// A refused call starts nothing, but an adapter has to be running to judge one.
	judges := c.entry.Launch.Adapter != ""
	if !judges && !c.pass(nil) {
		return
	}
	server, err := c.client.server(c.view, c.source)
	if err != nil {
		c.fail(c.down(err))
		return
	}
	c.server = server
	conn := server.Conn()
	if conn == nil || c.mustQueue(server.Name) {
		c.awaitServer(server)
		return
	}
	// The server publishes a new listing before its connection.
	if c.g.View(c.client.Endpoint) != c.view {
		c.advance()
		return
	}
	if judges && !c.pass(conn.Adapter()) {
		return
	}
	if level := r.level; !conn.Logs(level) {
		c.waitInLine(server.Name, func(ctx context.Context) error {
			conn.LogFrom(ctx, level)
			return nil
		})
		return
	}
	c.send(conn)
}

// wait runs something that blocks in a goroutine of its own, and then advances the call.
func (c *call) wait(block func(context.Context) error) {
	ctx := c.req.context()
	c.g.spawn(func() {
		err := block(ctx)
		c.mu.Lock()
		defer c.mu.Unlock()
		switch refusal, refused := errors.AsType[refusedError](err); {
		case c.over || ctx.Err() != nil: // whoever ended the request ends the call
		case refused:
			c.fail(string(refusal))
		case err != nil:
			c.fail(c.down(err))
		default:
			c.advance()
		}
	})
}

// A refusedError is already worded for the agent.
type refusedError string

func (e refusedError) Error() string { return string(e) }

func (c *call) awaitServer(server *supervisor.Server) {
	c.waitInLine(server.Name, func(ctx context.Context) error {
		_, err := server.Await(ctx)
		if errors.Is(err, supervisor.ErrStopped) && c.g.life.Err() == nil {
			return nil // routing again finds its successor, or that it has none
		}
		return err
	})
}

func (c *call) send(conn *upstream.Conn) {
	if refusal := c.translate(conn); refusal != nil {
		c.req.fail(refusal)
		c.end("")
		return
	}
	sent := &upstream.Call{Caller: c, Client: c.owner, Approved: c.lifted}
	if c.tool != nil {
		sent.Mirrors = c.tool.Mirrors
	}
	if r, launch := c.req, &c.entry.Launch; c.g.Pace != nil {
		c.g.Pace(r.alone && len(r.msg.Raw) <= largeRequest && launch.Adapter == "" && (r.header != nil || launch.URL != ""))
	}
	c.conn = conn
	if err := conn.Send(sent, c.msg); err != nil {
		c.failed(err)
		return
	}
	c.sent = sent
	c.leaveLine()
	c.restartClock()
}

// Fail implements [upstream.Caller].
func (c *call) Fail(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sent = nil; !c.over {
		c.failed(err)
	}
}

func (c *call) failed(err error) {
	if !errors.Is(err, upstream.ErrUnsent) || c.resends == maxResends || c.req == nil {
		c.fail(c.down(err))
		return
	}
	c.resends++
	c.stopClock()
	c.awaitServer(c.server)
}

// Reply implements [upstream.Caller].
func (c *call) Reply(m *wire.Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sent = nil
	c.stopClock()
	switch {
	case c.over:
	case c.req == nil:
		c.outcome = m.Clone()
	case m.Result().String("resultType") == inputRequired && c.conn.Greeting().Modern():
		c.needsInput(m)
	default:
		c.deliver(m)
	}
}

func (c *call) deliver(m *wire.Message) {
	c.req.respond(c.untranslate(m))
	c.end("")
}

// Notify implements [upstream.Peer].
func (c *call) Notify(m *wire.Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	r := c.req
	switch {
	case c.over || r == nil:
	case m.Method == wire.Progress:
		if c.restartClock(); c.token != nil {
			m.Params().Set("progressToken", c.token)
			r.out.Send(m.Buffer())
		}
	case wanted(m, r.hello, r.level):
		c.g.send(c.client, r.out, m)
	}
}

// fail ends the call with an error of the gateway's own.
func (c *call) fail(text string) {
	if c.req == nil {
		c.failure = text
		c.withdraw(text)
		return
	}
	c.req.failCall(text)
	c.end(text)
}

// withdraw tells the server that its work is no longer wanted.
func (c *call) withdraw(reason string) {
	c.stopClock()
	if c.sent != nil {
		c.conn.Cancel(c.sent, reason)
		c.sent = nil
	}
	for _, q := range c.questions {
		q.Refuse("the call is over")
	}
}

// end lets go of all that the call holds.
func (c *call) end(reason string) {
	c.over = true
	c.withdraw(reason)
	c.leaveLine()
	if c.unpark(); c.weight > 0 {
		c.g.mu.Lock()
		defer c.g.mu.Unlock()
		c.g.held, c.weight = c.g.held-c.weight, 0
	}
}

// restartClock gives the server the whole of its callTimeout, unless a human is being waited for.
func (c *call) restartClock() {
	timeout := c.entry.CallTimeout
	switch {
	case c.sent == nil || c.humans > 0:
		c.stopClock()
	case c.clock != nil:
		c.clock.Reset(timeout)
	default:
		c.clock = time.AfterFunc(timeout, func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			if c.over || c.sent == nil || c.humans > 0 {
				return
			}
			if since := c.conn.SinceQuestion(); since < timeout {
				c.clock.Reset(timeout - since)
			} else {
				c.fail(fmt.Sprintf(`server %q timed out: no answer within %s; raise its "callTimeout" if it needs longer`, c.entry.Name, timeout))
			}
		})
	}
}

func (c *call) stopClock() {
	if c.clock != nil {
		c.clock.Stop()
	}
}
