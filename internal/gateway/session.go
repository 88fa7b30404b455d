package gateway

import (
	"encoding/json"
	"errors"
	"time"

	"mcplug/internal/wire"
)

const (
	// sessionIdle is how long an HTTP session's log level and subscriptions outlast its last use.
	sessionIdle = 24 * time.Hour
	// maxCapabilities bounds what a session id, which is a header, carries of them.
	maxCapabilities = 1 << 10
)

// ErrNoSession reports a session id that is not this client's, or has been ended.
var ErrNoSession = errors.New("the session is unknown or has ended; initialize again")

var errTooManySessions = errors.New("too many sessions have a stream open; close some")

// A ticket is what a legacy session's id says, under seal. It is all that most
// sessions need, so they cost no memory and survive a restart.
type ticket struct {
	Format       int                `json:"f"`
	Revision     string             `json:"r"`
	Name         string             `json:"n,omitempty"`
	Version      string             `json:"v,omitempty"`
	Capabilities json.RawMessage    `json:"c,omitempty"`
	Principal    string             `json:"p,omitempty"`
	Endpoint     string             `json:"e,omitempty"`
	Lists        [wire.Kinds]uint32 `json:"l"`
}

// Session returns the id of the session that the client's request has just opened, or "".
func (c *Client) Session() string {
	h := c.hello.Load()
	if h == nil || c.key != "" {
		return ""
	}
	data, _ := json.Marshal(ticket{1, h.revision, h.name, h.version, shrink(h.capabilities), c.Principal, c.Endpoint, h.lists})
	return c.g.sessionSeal.Seal(data)
}

// shrink cuts oversized capabilities down to the names of those that are relayed.
func shrink(capabilities []byte) []byte {
	if len(capabilities) <= maxCapabilities {
		return capabilities
	}
	all, _ := wire.ParseObject(capabilities)
	kept := new(wire.Object)
	for name, modes := range map[string][]string{"sampling": {"tools", "context"}, "elicitation": {"form", "url"}, "roots": nil} {
		if all.Has(name) {
			settings := kept.Ensure(name)
			for _, mode := range modes {
				if all.Child(name).Has(mode) {
					settings.Ensure(mode)
				}
			}
		}
	}
	return kept.Bytes()
}

// Resume returns the client of a session, which only the principal that opened it may use.
// With no id, it is the client of one request.
func (g *Gateway) Resume(access Access, id string) (*Client, error) {
	if id == "" {
		return g.stranger(access), nil
	}
	g.mu.Lock()
	known, _ := g.resumed.Get(id)
	ended := known == nil && g.ended.Contains(id)
	g.mu.Unlock()
	if known != nil && known.Access == access {
		return known, nil
	}
	data, err := g.sessionSeal.Open(id)
	t, _ := wire.ParseObject(data)
	if err != nil || ended || t.String("p") != access.Principal || t.String("e") != access.Endpoint {
		return nil, ErrNoSession
	}
	c := g.stranger(access)
	c.key = id
	h := &hello{revision: t.String("r"), name: t.String("n"), version: t.String("v"), capabilities: t.Get("c")}
	lists, _ := wire.ParseArray(t.Get("l"), len(h.lists))
	for kind, digest := range lists {
		h.lists[kind] = uint32(wire.Number(digest))
	}
	c.hello.Store(h)
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.ended.Contains(id) {
		g.resumed.Add(id, c)
	}
	return c, nil
}

// A session is the state of a legacy client that has needed some. It is guarded by the gateway's lock.
type session struct {
	listener
	level wire.Level
	used  time.Time
	// replaced closes when the session's stream is to end.
	replaced chan struct{}
}

// session returns the client's state, making it if need be. The caller holds mu.
func (g *Gateway) session(c *Client) (*session, error) {
	s := g.sessions[c.key]
	if s != nil {
		s.used = time.Now()
		return s, nil
	}
	if c.key == "" {
		return nil, errors.New("this needs a session; initialize first")
	}
	if len(g.sessions) >= maxSessions {
		idle := oldest(g.sessions, func(s *session) (time.Time, bool) { return s.used, s.out == nil })
		if idle == "" {
			return nil, errTooManySessions
		}
		g.dropSession(idle)
	}
	s = &session{listener: listener{endpoint: c.Endpoint, kinds: allKinds}, used: time.Now()}
	g.sessions[c.key] = s
	return s, nil
}

func (g *Gateway) sessionLevel(c *Client) wire.Level {
	g.mu.Lock()
	defer g.mu.Unlock()
	if s := g.sessions[c.key]; s != nil {
		return s.level
	}
	return 0
}

// Attach gives a legacy client the stream on which it hears of changes, in the
// place of any earlier one. The stream is to end when the channel closes.
func (c *Client) Attach(out Sender) (replaced <-chan struct{}, detach func(), err error) {
	g := c.g
	digests := g.digests(c.Endpoint)
	g.mu.Lock()
	defer g.mu.Unlock()
	s, err := g.session(c)
	if err != nil {
		return nil, nil, err
	}
	if s.replaced == nil {
		s.told = c.hello.Load().lists
	} else if s.out != nil {
		close(s.replaced)
	}
	mine := make(chan struct{})
	s.out, s.replaced = out, mine
	g.listeners[&s.listener] = struct{}{}
	s.announce(digests) // what changed while it had no stream
	return mine, func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		if s.replaced == mine {
			s.out, s.used = nil, time.Now()
		}
	}, nil
}

// sessionStream returns the stream that [Client.Attach] was given, or nil.
func (g *Gateway) sessionStream(c *Client) Sender {
	g.mu.Lock()
	defer g.mu.Unlock()
	if s := g.sessions[c.key]; s != nil {
		return s.out
	}
	return nil
}

func (g *Gateway) endSession(c *Client) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.dropSession(c.key); c.stream == nil {
		g.ended.Add(c.key, struct{}{})
		g.resumed.Remove(c.key)
	}
}

// dropSession forgets a session's state. The caller holds mu.
func (g *Gateway) dropSession(key string) {
	s := g.sessions[key]
	if s == nil {
		return
	}
	if s.out != nil {
		close(s.replaced)
	}
	delete(g.sessions, key)
	g.dropListener(&s.listener)
}

func (g *Gateway) expireSessions() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for key, s := range g.sessions {
		if s.out == nil && time.Since(s.used) > sessionIdle {
			g.dropSession(key)
		}
	}
}
