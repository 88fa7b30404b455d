package gateway

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mcplug/internal/upstream"
	"mcplug/internal/wire"
)

// maxLabel bounds the name and version that a client gives itself.
const maxLabel = 100

// Access is what a transport knows of a client.
type Access struct {
	// Principal is a stable id, and Name is the same for people. Both are empty without auth.
	Principal, Name string
	// Personal is set if the principal is one person, not a token that several may hold.
	Personal bool
	// Endpoint is the server or endpoint that the client is held to; empty for all.
	Endpoint string
	// Origin is the way that it came in, for the activity log.
	Origin string
}

// A Sender takes messages for a client, and owns them whatever it returns. It
// reports false if it cannot deliver one.
type Sender interface {
	Send(*wire.Buffer) bool
}

// A Responder is the way back for one incoming message.
type Responder interface {
	// Send takes the notifications and requests that belong to the call.
	Sender
	// Reply is called once, last, with the status that HTTP would give. The
	// response is nil for a notification (202) and for a cancelled request (200).
	Reply(response *wire.Buffer, status int)
}

// A Client is the far end of a stream, a legacy HTTP session, or one HTTP request that has no session.
type Client struct {
	Access
	g *Gateway
	// key is the stream's or the session's id. It is empty for a lone request.
	key string
	// stream is nil over HTTP.
	stream Sender
	// maxResult is the size of the largest response that the client can take.
	maxResult int
	// hello is nil until a legacy client has shaken hands.
	hello atomic.Pointer[hello]

	// A stream's calls keep their order while a server starts: turns has the last in line for each.
	waiting atomic.Int32
	mu      sync.Mutex
	turns   map[string]chan struct{}
}

// A hello is what a client says of itself: once in a handshake, or with each modern request.
type hello struct {
	revision, name, version string
	// capabilities is a JSON object, or nil.
	capabilities []byte
	// lists are the digests as of a handshake.
	lists [wire.Kinds]uint32
}

var noHello = &hello{}

func newHello(revision string, info *wire.Object, capabilities []byte) *hello {
	return &hello{revision: revision, name: label(info.String("name")), version: label(info.String("version")), capabilities: capabilities}
}

// label shortens a client's text for keeping, and lets go of the rest of it.
func label(text string) string {
	if len(text) > maxLabel {
		text = strings.Clone(text[:maxLabel])
	}
	return strings.ToValidUTF8(text, "")
}

func (h *hello) modern() bool { return h.revision == wire.Modern }

// lacks returns the capability that a server's request needs and the client did not declare, or "".
func (h *hello) lacks(method string, params []byte) string {
	has, _ := wire.ParseObject(h.capabilities)
	asks, _ := wire.ParseObject(params)
	name, _, _ := strings.Cut(method, "/")
	switch {
	case method != wire.Elicit && method != wire.Sample && method != wire.ListRoots:
		return method
	case !has.Has(name):
		return name
	case method == wire.Sample && asks.Has("tools") && !has.Child(name).Has("tools"):
		return "sampling with tools"
	case method == wire.Elicit:
		// An empty capability means forms, from before there were modes.
		mode, modes := cmp.Or(asks.String("mode"), "form"), has.Child(name)
		if !modes.Has(mode) && (mode != "form" || modes.Has("url")) {
			return mode + " elicitation"
		}
	}
	return ""
}

func (g *Gateway) stranger(access Access) *Client {
	return &Client{Access: access, g: g, maxResult: g.settings.MaxMessage}
}

// Connect returns the client on a stream of messages. sole says that the
// stream is the gateway's own standard input. End it with [Client.Close].
func (g *Gateway) Connect(access Access, stream Sender, sole bool) *Client {
	c := &Client{Access: access, g: g, key: rand.Text(), stream: stream, maxResult: g.settings.MaxStdioResult, turns: map[string]chan struct{}{}}
	if sole {
		g.sole.Store(c)
	}
	return c
}

// Close cancels what the client has in flight, and lets go of all that was held for it.
func (c *Client) Close() {
	if c.key == "" {
		return
	}
	for _, r := range c.g.findRequests(func(r *request) bool { return r.client.key == c.key }) {
		r.cancel("the client has gone")
	}
	c.g.dropAsks(c)
	c.g.dropParked(func(parked *call) bool { return parked.client.key == c.key }, "the client has gone")
	c.g.endSession(c)
	if c.stream != nil {
		c.g.Supervisor.Release(c.key)
	}
}

// isolation names the owner of the client's own child of an isolated server; "" shares the entry's.
func (c *Client) isolation() (owner string, sole upstream.Peer) {
	switch {
	case c.stream == nil:
		return c.Principal, nil
	case c.g.sole.Load() == c:
		return "", nil
	}
	return c.key, c
}

// Notify delivers what a server that the client has to itself sent outside any call.
func (c *Client) Notify(m *wire.Message) {
	if h := c.hello.Load(); h != nil && wanted(m, h, c.g.sessionLevel(c)) {
		c.stream.Send(m.Buffer())
	}
}

// Ask delivers a request from a server that the client has to itself, made outside any call.
func (c *Client) Ask(q *upstream.Question) {
	c.g.relayQuestion(c, cmp.Or(c.hello.Load(), noHello), c.stream, q)
}

// wanted reports whether a client whose log level is level should get a server's notification.
func wanted(m *wire.Message, h *hello, level wire.Level) bool {
	if m.Method != wire.Log {
		return !h.modern() // the modern era has no others that are not tied to a request
	}
	if level == 0 {
		return !h.modern() // a modern client gets logs only by asking
	}
	return wire.ParseLevel(m.Params().String("level")) >= level
}

type identity struct {
	Access
	name, version, revision string
}

// Seen is a client that has made requests. Those that look alike are one.
type Seen struct {
	Name      string    `json:"name"`
	Version   string    `json:"version"`
	Revision  string    `json:"revision"`
	Principal string    `json:"principal,omitempty"`
	Endpoint  string    `json:"endpoint,omitempty"`
	Origin    string    `json:"origin"`
	Requests  int64     `json:"requests"`
	LastSeen  time.Time `json:"last_seen"`
	// LastCall is the tool that it last called.
	LastCall string `json:"last_call,omitempty"`
}

// see notes a request. The caller holds mu.
func (g *Gateway) see(r *request) {
	id := identity{r.client.Access, r.hello.name, r.hello.version, r.hello.revision}
	seen := g.seen[id]
	if seen == nil {
		if len(g.seen) == maxSeen {
			delete(g.seen, oldest(g.seen, func(s *Seen) (time.Time, bool) { return s.LastSeen, true }))
		}
		seen = &Seen{Name: id.name, Version: id.version, Revision: id.revision, Principal: id.Name, Endpoint: id.Endpoint, Origin: id.Origin}
		g.seen[id] = seen
	}
	seen.Requests++
	if seen.LastSeen = time.Now(); r.method == wire.CallTool {
		seen.LastCall = label(r.target)
	}
}

// oldest returns the key of the least recently used value that may go, or the zero key.
func oldest[K comparable, V any](table map[K]V, used func(V) (last time.Time, mayGo bool)) (key K) {
	var earliest time.Time
	for k, v := range table {
		if last, mayGo := used(v); mayGo && (earliest.IsZero() || last.Before(earliest)) {
			key, earliest = k, last
		}
	}
	return key
}

// Clients lists the clients that have made requests, the latest first.
func (g *Gateway) Clients() []Seen {
	g.mu.Lock()
	defer g.mu.Unlock()
	clients := make([]Seen, 0, len(g.seen))
	for _, seen := range g.seen {
		clients = append(clients, *seen)
	}
	slices.SortFunc(clients, func(a, b Seen) int { return b.LastSeen.Compare(a.LastSeen) })
	return clients
}
