package upstream

import (
	"context"

	"mcplug/internal/adapter"
	"mcplug/internal/wire"
)

// An adapterLink speaks to a built-in server in memory.
type adapterLink struct{ conn *adapter.Conn }

func openAdapter(_ context.Context, c *Conn) error {
	conn, err := adapter.Connect(c.opts.Adapter, func(message []byte) { c.receive(message, nil) })
	if err == nil {
		c.link = adapterLink{conn}
	}
	return err
}

func (l adapterLink) send(m *wire.Message, call *Call) error {
	b := m.Buffer()
	defer b.Free()
	return l.conn.Send(b.B, call != nil && call.Approved)
}

func (l adapterLink) sendNow(_ context.Context, m *wire.Message) error { return l.send(m, nil) }

func (l adapterLink) close() { _ = l.conn.Close() }
