// Package gateway is the one path that every call takes, and the translation
// between the protocol's two eras.
//
// A call runs on the goroutines that bring its messages: the client's reader
// sends it upstream, and the server's reader sends the answer back. Only a call
// that has to wait gets a goroutine of its own. Locks are taken in the order
// call, then gateway.
package gateway

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"mcplug/internal/activity"
	"mcplug/internal/config"
	"mcplug/internal/metrics"
	"mcplug/internal/pin"
	"mcplug/internal/policy"
	"mcplug/internal/seal"
	"mcplug/internal/secret"
	"mcplug/internal/supervisor"
	"mcplug/internal/upstream"
	"mcplug/internal/wire"
)

// What clients can make the gateway hold.
const (
	maxRequests = 10_000
	maxParked   = 1_000
	maxSessions = 4_096
	maxLinks    = 4_096
	maxSeen     = 256
	// Requests over largeRequest may together hold [config.Server.MaxHeld].
	// A call holds its request even if it is parked, or its client has hung up.
	largeRequest = 64 << 10
	// maxResumed is how many sessions are spared the opening of their id at each request.
	maxResumed = 512
)

// Options are a gateway's parts.
type Options struct {
	Supervisor *supervisor.Supervisor
	Gate       *policy.Gate
	Pins       *pin.Pins
	// Log is nil if nothing is recorded.
	Log *activity.Log
	// Metrics is nil if nothing is counted.
	Metrics *metrics.Requests
	// Pace, unless nil, hears of each call whether it is a small one that crosses HTTP with no other in flight.
	Pace     func(serial bool)
	Key      seal.Key
	Redactor *secret.Redactor
	Logger   *slog.Logger
}

// A Gateway serves any number of clients from one supervisor's servers.
type Gateway struct {
	Options
	// settings are the launch's: a change to them takes a restart.
	settings              config.Server
	self                  []byte
	sessionSeal, parkSeal seal.Sealer
	// life ends when the gateway closes; workers are all of its goroutines.
	life    context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup

	// sole is the client on standard input, if there is one.
	sole    atomic.Pointer[Client]
	serial  atomic.Uint64
	catalog atomic.Pointer[generation]
	// building guards the making of views, and pinned.
	building sync.Mutex
	pinned   map[string]*pinCheck

	mu        sync.Mutex
	requests  map[uint64]*request
	held      int // bytes of large requests
	parked    map[string]*call
	asked     map[int64]*ask
	lastAsk   int64
	sessions  map[string]*session
	ended     *simplelru.LRU[string, struct{}]
	resumed   *simplelru.LRU[string, *Client]
	listeners map[*listener]struct{}
	links     *simplelru.LRU[link, string]
	seen      map[identity]*Seen
	// quiet is not nil once the gateway is draining, and closes when no request is left.
	quiet chan struct{}
}

// Start starts the servers of cfg, and returns a gateway that serves them as they come up.
func Start(cfg *config.Config, opts Options) *Gateway {
	g := &Gateway{
		Options: opts, settings: cfg.Server, self: wire.Implementation(cfg.Server.Name, cfg.Server.Version),
		sessionSeal: opts.Key.Sealer("session"), parkSeal: opts.Key.Sealer("parked call"),
		pinned: map[string]*pinCheck{}, requests: map[uint64]*request{}, parked: map[string]*call{}, asked: map[int64]*ask{},
		sessions: map[string]*session{}, listeners: map[*listener]struct{}{}, seen: map[identity]*Seen{},
		// Sessions outlive a restart, so an answer to the last process must not match a request of this one.
		lastAsk: rand.Int64N(1 << 30),
	}
	g.ended, _ = simplelru.NewLRU[string, struct{}](maxSessions, nil)
	g.resumed, _ = simplelru.NewLRU[string, *Client](maxResumed, nil)
	g.links, _ = simplelru.NewLRU[link, string](maxLinks, nil)
	g.life, g.stop = context.WithCancel(context.Background())
	g.Supervisor.Start(cfg, supervisor.Events{Updated: g.resourceUpdated, Sole: func() upstream.Peer {
		if client := g.sole.Load(); client != nil {
			return client
		}
		return nil
	}})
	g.workers.Go(g.tend)
	return g
}

// tend does what no request asks for: it announces changes, reports on pins and expires sessions.
func (g *Gateway) tend() {
	sweep := time.NewTicker(sessionIdle / 24)
	defer sweep.Stop()
	for {
		changed := g.Supervisor.Changed()
		var trust <-chan time.Time
		if g.reviewPins() {
			trust = time.After(trustPoll)
		}
		g.announce()
		select {
		case <-changed:
		case <-trust:
		case <-sweep.C:
			g.expireSessions()
		case <-g.life.Done():
			return
		}
	}
}

// spawn runs work in a goroutine that Close waits for, unless it is too late for that.
func (g *Gateway) spawn(work func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.life.Err() == nil {
		g.workers.Go(work)
	}
}

// Drain refuses new requests, ends subscriptions, and waits for the requests in flight or for ctx.
func (g *Gateway) Drain(ctx context.Context) {
	g.mu.Lock()
	if g.quiet == nil {
		if g.quiet = make(chan struct{}); len(g.requests) == 0 {
			close(g.quiet)
		}
	}
	quiet := g.quiet
	g.mu.Unlock()
	for _, r := range g.findRequests(func(r *request) bool { return r.method == wire.Listen }) {
		r.result(wire.With("_meta", wire.With(wire.MetaSubscription, r.id).Bytes()))
	}
	select {
	case <-quiet:
	case <-ctx.Done():
	}
}

// Close fails what is still in flight, stops the servers and waits for them.
func (g *Gateway) Close() {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	g.Drain(ctx)
	for _, r := range g.findRequests(func(*request) bool { return true }) {
		r.interrupt("the gateway is shutting down")
	}
	g.dropParked(func(*call) bool { return true }, "the gateway is shutting down")
	g.mu.Lock()
	g.stop()
	g.mu.Unlock()
	g.Supervisor.Close()
	g.workers.Wait()
}

// Stop ends the running request that the activity log knows by this number, and reports whether there was one.
func (g *Gateway) Stop(number uint64) bool {
	found := g.findRequests(func(r *request) bool { return r.number == number })
	for _, r := range found {
		r.interrupt("the gateway's owner stopped this call")
	}
	return len(found) > 0
}

// InFlight counts the requests that wait for their answers, subscriptions aside.
func (g *Gateway) InFlight() int {
	return len(g.findRequests(func(r *request) bool { return r.method != wire.Listen }))
}

func (g *Gateway) findRequests(match func(*request) bool) (found []*request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, r := range g.requests {
		if match(r) {
			found = append(found, r)
		}
	}
	return found
}
