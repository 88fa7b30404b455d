package upstream

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v4"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcplug/internal/wire"
)

// Backoff returns the waits between attempts at something that keeps failing.
func Backoff() *backoff.ExponentialBackOff {
	return backoff.NewExponentialBackOff(
		backoff.WithInitialInterval(500*time.Millisecond), backoff.WithMultiplier(2), backoff.WithRandomizationFactor(0),
		backoff.WithMaxInterval(30*time.Second), backoff.WithMaxElapsedTime(0))
}

// Steady is how long something must have worked for its backoff to start afresh.
const Steady = time.Minute

// sleep waits for d, and reports whether ctx is still alive.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// keepOpen runs a long-lived stream again each time that it ends, until it says not to.
func (c *Conn) keepOpen(ctx context.Context, stream func() (again bool)) {
	_ = c.spawn(func() {
		waits := Backoff()
		for began := time.Now(); stream() && c.Err() == nil; began = time.Now() {
			if time.Since(began) > Steady {
				waits.Reset()
			}
			if !sleep(ctx, waits.NextBackOff()) {
				return
			}
		}
	})
}

// followChanges opens whichever stream this server announces changes on.
func (c *Conn) followChanges() {
	greeting := c.Greeting()
	if link, ok := c.link.(*httpLink); ok && !greeting.Modern() {
		c.keepOpen(c.life, link.listen)
	}
	filter := new(wire.Object)
	for _, list := range wire.Lists {
		if greeting.Modern() && greeting.Capability(list.Capability).True("listChanged") {
			filter.Set(list.Filter, wire.True)
		}
	}
	if filter.Len() > 0 {
		c.listen(c.life, filter.Bytes())
	}
}

func (c *Conn) listen(ctx context.Context, filter []byte) {
	c.keepOpen(ctx, func() bool {
		_, err := c.request(ctx, wire.Listen, wire.With("notifications", filter))
		_, refused := errors.AsType[*wire.Error](err)
		return !refused
	})
}

// endListen handles a modern server's way to end a stream on stdio (Cancellation).
func (c *Conn) endListen(id int64) {
	c.mu.Lock()
	call := c.pending[id]
	c.mu.Unlock()
	if call != nil && call.listens {
		c.fail(id, errors.New("the server ended the subscription"))
	}
}

// Subscribe asks for a resource's updates.
func (c *Conn) Subscribe(ctx context.Context, uri string) error {
	if !c.Greeting().Modern() {
		_, err := c.request(ctx, wire.Subscribe, wire.With("uri", wire.Quote(uri)))
		return err
	}
	if !c.Greeting().Capability("resources").True("subscribe") {
		return &wire.Error{Code: jsonrpc.CodeMethodNotFound, Message: "this resource's server offers no subscriptions"}
	}
	c.mu.Lock()
	if c.watches[uri] != nil {
		c.mu.Unlock()
		return nil
	}
	watch, cancel := context.WithCancel(c.life)
	w := &subscription{cancel: cancel, open: make(chan struct{})}
	c.watches[uri] = w
	c.mu.Unlock()
	c.listen(watch, wire.With("resourceSubscriptions", wire.Strings(uri)).Bytes())
	// Once the client has its answer, it must miss no update.
	select {
	case <-w.open:
	case <-ctx.Done():
	case <-time.After(acknowledgeWait):
	}
	return nil
}

const acknowledgeWait = 2 * time.Second

// A subscription is a modern server's stream of one resource's updates.
type subscription struct {
	cancel       context.CancelFunc
	open         chan struct{}
	acknowledged bool
}

// acknowledged handles the first message of a subscriptions/listen stream.
func (c *Conn) acknowledged(filter *wire.Object) {
	// What changed before the stream was open went unannounced.
	for kind, list := range wire.Lists {
		if filter.True(list.Filter) {
			c.opts.Changed(wire.Kind(kind))
		}
	}
	uris, _ := wire.ParseArray(filter.Get("resourceSubscriptions"), 1)
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, uri := range uris {
		if w := c.watches[wire.Text(uri)]; w != nil && !w.acknowledged {
			w.acknowledged = true
			close(w.open)
		}
	}
}

// Unsubscribe ends a resource's updates.
func (c *Conn) Unsubscribe(ctx context.Context, uri string) {
	if !c.Greeting().Modern() {
		_, _ = c.request(ctx, wire.Unsubscribe, wire.With("uri", wire.Quote(uri)))
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if w := c.watches[uri]; w != nil {
		w.cancel()
		delete(c.watches, uri)
	}
}

// Logs reports whether the server already sends log lines of this level, if it ever will.
func (c *Conn) Logs(level wire.Level) bool {
	current := wire.Level(c.level.Load())
	return level == 0 || c.Greeting().Modern() || current != 0 && current <= level
}

// LogFrom lowers a legacy server's log level. It is never raised, since other
// clients may want the lines; each client's own level is applied on delivery.
func (c *Conn) LogFrom(ctx context.Context, level wire.Level) {
	c.leveling.Lock()
	defer c.leveling.Unlock()
	if c.Logs(level) {
		return
	}
	if c.Greeting().Capability("logging") != nil {
		ctx, cancel := context.WithTimeout(ctx, acknowledgeWait)
		defer cancel()
		_, _ = c.request(ctx, wire.SetLevel, wire.With("level", wire.Quote(level.String())))
	}
	c.level.Store(int32(level))
}
