// Package upstream is one long-lived connection to a server, in either protocol era.
package upstream

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"mcplug/internal/adapter"
	"mcplug/internal/child"
	"mcplug/internal/config"
	"mcplug/internal/wire"
)

// ErrUnsent marks a request that the server never ran, the only kind that may be sent again.
var ErrUnsent = errors.New("the connection ended before the request was taken")

// errClosed is why calls fail when the gateway itself ends the connection.
var errClosed = errors.New("it was stopped")

// Options say which server to reach and who hears from it.
type Options struct {
	Launch *config.Resolved
	// Adapter is the open instance of a built-in server, which the connection then owns.
	Adapter adapter.Instance
	// Credentials is nil unless the server may be signed in to.
	Credentials Credentials
	// Self is the gateway's name and version, as an Implementation object.
	Self       []byte
	MaxMessage int
	Stderr     *child.Tail
	Logger     *slog.Logger
	// Private is set if only one client can reach this server.
	Private bool

	// Changed and Updated hear of a changed list and an updated resource. Sole
	// returns the one client of a private server, or nil. None may block.
	Changed func(wire.Kind)
	Updated func(*wire.Message)
	Sole    func() Peer
}

// A Peer is a client, as a server's own messages reach it. Its methods must not block.
type Peer interface {
	// Notify borrows a notification, such as progress or a log line.
	Notify(*wire.Message)
	// Ask takes a request, which must be answered or refused.
	Ask(*Question)
}

// A Caller hears how its call goes: it gets one Reply or Fail, unless it cancels first.
type Caller interface {
	Peer
	// Reply borrows the server's response.
	Reply(*wire.Message)
	Fail(error)
}

// A Call is one request. The fields are set before [Conn.Send].
type Call struct {
	Caller Caller
	// Client is the same for calls of one client, and empty for the gateway's own.
	Client string
	// Mirrors are the arguments that go in headers too.
	Mirrors []wire.Mirror
	// Approved tells an adapter that its refusal has been lifted.
	Approved bool

	id      int64
	listens bool
	// ahead is how many calls were pending when this one was sent.
	ahead int
	// A call with an HTTP request of its own has that request's context.
	ctx   context.Context
	abort context.CancelFunc
}

// A link carries messages to a server, and hands what comes back to its Conn.
type link interface {
	// send takes a message, of call or of none, and does not wait for the server.
	send(m *wire.Message, call *Call) error
	// sendNow returns once the server has a notification ahead of any later message.
	sendNow(ctx context.Context, m *wire.Message) error
	close()
}

// A Conn multiplexes every client's calls onto one server.
type Conn struct {
	opts Options
	link link
	// life ends when the connection is closed; workers are the goroutines that follow it.
	life    context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup
	// greeting is nil until the handshake is over.
	greeting atomic.Pointer[Greeting]
	level    atomic.Int32
	leveling sync.Mutex
	lastID   atomic.Int64
	closing  sync.Once

	mu        sync.Mutex
	pending   map[int64]*Call
	cancelled []cancellation
	questions map[string]*Question
	lastLoose time.Time // when a loose question last ended
	watches   map[string]*subscription
	// calls counts clients' pending calls; the last one ended at idleSince.
	calls     int
	idleSince time.Time
	drained   chan struct{} // if not nil, closed when calls reaches zero
	err       error
	retired   chan struct{}
}

func newConn(opts Options) *Conn {
	c := &Conn{
		opts: opts, retired: make(chan struct{}), idleSince: time.Now(),
		pending: map[int64]*Call{}, questions: map[string]*Question{}, watches: map[string]*subscription{},
	}
	c.life, c.stop = context.WithCancel(context.Background())
	return c
}

// Adapter returns the built-in server behind the connection, or nil.
func (c *Conn) Adapter() adapter.Instance { return c.opts.Adapter }

// Send gives m a new id, and a progress token if it has one, and sends it. m
// is borrowed. After an error, the caller hears nothing more.
func (c *Conn) Send(call *Call, m *wire.Message) error {
	call.id = c.lastID.Add(1)
	id := wire.Int(call.id)
	m.Set("id", id).Set("jsonrpc", wire.Version) // any other version ends some servers, for all their clients
	if meta := m.Meta(); meta.Has("progressToken") {
		meta.Set("progressToken", id)
	}

	if _, ok := c.link.(*httpLink); ok {
		call.ctx, call.abort = context.WithCancel(c.life)
	}

	c.mu.Lock()
	if c.err != nil {
		defer c.mu.Unlock()
		return unsent(c.err)
	}
	call.ahead = len(c.pending)
	c.pending[call.id] = call
	if call.Client != "" {
		c.calls++
	}
	c.mu.Unlock()

	err := c.link.send(m, call)
	if err != nil && c.take(call.id) == nil {
		return nil // the connection ended meanwhile, and has told the caller
	}
	return err
}

// An unsentError reads as its cause, and is also an [ErrUnsent].
type unsentError struct{ error }

func unsent(cause error) error           { return unsentError{cause} }
func (e unsentError) Unwrap() error      { return e.error }
func (unsentError) Is(target error) bool { return target == ErrUnsent }

// Cancel abandons a call and tells the server. Whatever it still sends for the call is dropped.
func (c *Conn) Cancel(call *Call, reason string) {
	c.mu.Lock()
	wasPending := c.remove(call.id) != nil
	if wasPending {
		c.rememberCancelled(call)
	}
	c.mu.Unlock()
	if !wasPending {
		return
	}
	// Over modern HTTP, closing the stream is the cancellation; and a handshake has none.
	if g := c.greeting.Load(); g != nil && (call.abort == nil || !g.Modern()) {
		params := wire.With("requestId", wire.Int(call.id)).Set("reason", wire.Quote(reason))
		c.Notify(wire.Cancelled, params.Bytes())
	}
	if call.abort != nil {
		call.abort()
	}
}

// Notify sends a notification if it can.
func (c *Conn) Notify(method string, params []byte) {
	_ = c.link.send(wire.Request(nil, method, params), nil)
}

// take removes a pending call, which makes the taker the one to end it.
func (c *Conn) take(id int64) *Call {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.remove(id)
}

func (c *Conn) remove(id int64) *Call {
	call := c.pending[id]
	if call == nil {
		return nil
	}
	delete(c.pending, id)
	if call.Client != "" {
		c.idleSince = time.Now()
		if c.calls--; c.calls == 0 && c.drained != nil {
			close(c.drained)
			c.drained = nil
		}
	}
	return call
}

func (c *Conn) isPending(call *Call) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.pending[call.id] != nil
}

func (c *Conn) fail(id int64, err error) {
	if call := c.take(id); call != nil {
		call.Caller.Fail(err)
	}
}

// Retired is closed once the connection takes no new calls; [Conn.Err] says why.
func (c *Conn) Retired() <-chan struct{} { return c.retired }

// Err is nil until the connection retires. It is an [ErrUnsent] if the server
// only forgot its session, so that a new connection will work at once.
func (c *Conn) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}

// retire refuses new calls. Those in flight go on.
func (c *Conn) retire(cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.retireLocked(cause)
}

func (c *Conn) retireLocked(cause error) {
	if c.err == nil {
		c.err = cause
		close(c.retired)
	}
}

// end retires the connection and fails the calls in flight.
func (c *Conn) end(cause error) {
	c.mu.Lock()
	c.retireLocked(cause)
	pending := maps.Clone(c.pending)
	c.mu.Unlock()
	for id := range pending {
		c.fail(id, cause)
	}
}

// Idle reports whether no client's call is in flight.
func (c *Conn) Idle() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.calls == 0
}

// RetireIfIdle retires the connection if no client has used it for d, and
// otherwise returns how long it is until that could be so.
func (c *Conn) RetireIfIdle(d time.Duration) (left time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.calls > 0 {
		return d
	}
	if left = d - time.Since(c.idleSince); left <= 0 {
		c.retireLocked(errClosed)
	}
	return max(left, 0)
}

// Drain retires the connection and waits for the calls in flight, or for ctx.
func (c *Conn) Drain(ctx context.Context) {
	drained := make(chan struct{})
	c.mu.Lock()
	c.retireLocked(errClosed)
	if c.calls == 0 {
		close(drained)
	} else {
		c.drained = drained
	}
	c.mu.Unlock()
	select {
	case <-drained:
	case <-ctx.Done():
	}
}

// Close fails what is in flight, stops the server, and waits for both.
func (c *Conn) Close() {
	c.closing.Do(func() {
		c.end(errClosed)
		c.mu.Lock()
		c.stop()
		c.mu.Unlock()
		if c.link != nil {
			c.link.close()
		}
		c.workers.Wait()
	})
}

// spawn runs work in a goroutine that Close waits for, unless it is too late for that.
func (c *Conn) spawn(work func()) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.life.Err() != nil {
		return unsent(errClosed)
	}
	c.workers.Go(work)
	return nil
}
