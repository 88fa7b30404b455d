package upstream

import (
	"context"
	"fmt"

	"mcplug/internal/wire"
)

// A waiter is the caller of one of the gateway's own requests.
type waiter struct {
	done   chan struct{}
	result *wire.Object
	err    error
}

func (w *waiter) Reply(m *wire.Message) {
	if err := m.Err(); err != nil {
		w.Fail(err)
		return
	}
	w.result = m.Clone().Result()
	close(w.done)
}

func (w *waiter) Fail(err error) {
	w.err = err
	close(w.done)
}

func (*waiter) Notify(*wire.Message) {}
func (*waiter) Ask(q *Question)      { q.Refuse("no client is behind this request") }

// request makes one of the gateway's own requests, and waits for its result.
func (c *Conn) request(ctx context.Context, method string, params *wire.Object) (*wire.Object, error) {
	m := wire.Request(wire.Null, method, params.Bytes())
	if g := c.greeting.Load(); method == wire.Discover || g != nil && g.Modern() {
		m.Params().Ensure("_meta").
			Set(wire.MetaRevision, wire.Quote(wire.Modern)).
			Set(wire.MetaClient, c.opts.Self).
			Set(wire.MetaCapabilities, c.capabilities())
	}
	w := &waiter{done: make(chan struct{})}
	call := &Call{Caller: w, listens: method == wire.Listen}
	if err := c.Send(call, m); err != nil {
		return nil, err
	}
	select {
	case <-w.done:
		return w.result, w.err
	case <-ctx.Done():
		c.Cancel(call, "no longer needed")
		return nil, fmt.Errorf("no answer to %s: %w", method, context.Cause(ctx))
	}
}
