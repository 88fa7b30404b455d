package upstream

import (
	"context"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcplug/internal/wire"
)

// An sseLink speaks the HTTP+SSE transport of 2024-11-05, through the SDK.
type sseLink struct {
	conn   *Conn
	sender *sender
	stream mcp.Connection
}

func openSSE(ctx context.Context, c *Conn) error {
	sender, err := newSender(c.opts)
	if err != nil {
		return err
	}
	// The stream lives as long as the connection; only the wait for it is ctx's.
	defer context.AfterFunc(ctx, c.stop)()
	transport := &mcp.SSEClientTransport{Endpoint: c.opts.Launch.URL, HTTPClient: sender.client(), MaxEventSize: c.opts.MaxMessage}
	stream, err := transport.Connect(c.life)
	if err != nil {
		sender.transport.CloseIdleConnections()
		return withoutURL(err)
	}
	c.link = &sseLink{c, sender, stream}
	c.workers.Go(func() {
		for {
			message, err := stream.Read(c.life)
			if err != nil {
				c.end(fmt.Errorf("its event stream ended: %w", withoutURL(err)))
				return
			}
			if data, err := jsonrpc.EncodeMessage(message); err == nil {
				c.receive(data, nil)
			}
		}
	})
	return nil
}

func (l *sseLink) send(m *wire.Message, call *Call) error {
	data := m.Bytes()
	return l.conn.spawn(func() {
		if err := l.write(l.conn.life, data); err != nil && call != nil {
			l.conn.fail(call.id, err)
		}
	})
}

func (l *sseLink) sendNow(ctx context.Context, m *wire.Message) error { return l.write(ctx, m.Bytes()) }

func (l *sseLink) write(ctx context.Context, data []byte) error {
	message, err := jsonrpc.DecodeMessage(data)
	if err != nil {
		return err
	}
	if err = withoutURL(l.stream.Write(ctx, message)); isSignIn(err) {
		l.conn.retire(err)
	}
	return err
}

func (l *sseLink) close() {
	_ = l.stream.Close()
	l.conn.workers.Wait()
	l.sender.transport.CloseIdleConnections()
}
