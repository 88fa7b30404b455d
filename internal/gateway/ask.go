package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcplug/internal/upstream"
	"mcplug/internal/wire"
)

// humanWait is how long a client has to answer a server's request.
const humanWait = 15 * time.Minute

// An ask is a request that the gateway has put to a legacy client.
type ask struct {
	client string
	// done gets the response, which is borrowed, or else why there is none.
	done func(*wire.Message, error)
	stop func()
}

// send delivers a message on a call's own stream, or else on its session's.
func (g *Gateway) send(c *Client, out Sender, m *wire.Message) bool {
	if out.Send(m.Buffer()) {
		return true
	}
	stream := g.sessionStream(c)
	return stream != nil && stream.Send(m.Buffer())
}

// ask sends a legacy client a request, and withdraws it when ctx ends. Unless
// it returns an error, done is called once, from another goroutine.
func (g *Gateway) ask(ctx context.Context, c *Client, h *hello, out Sender, m *wire.Message, done func(*wire.Message, error)) error {
	if lacking := h.lacks(m.Method, m.Get("params")); lacking != "" {
		return unsupported(lacking)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, humanWait, fmt.Errorf("the client did not answer within %s", humanWait))
	g.mu.Lock()
	g.lastAsk++
	id := g.lastAsk
	g.asked[id] = &ask{c.key, done, cancel}
	g.mu.Unlock()

	if m.Set("id", wire.Int(id)); !g.send(c, out, m) && g.takeAsk(id, c) != nil {
		return errors.New("the client has no stream to take a request on")
	}
	context.AfterFunc(ctx, func() {
		if a := g.takeAsk(id, c); a != nil {
			params := wire.With("requestId", wire.Int(id)).Set("reason", wire.Quote(context.Cause(ctx).Error()))
			g.send(c, out, wire.Request(nil, wire.Cancelled, params.Bytes()))
			a.done(nil, context.Cause(ctx))
		}
	})
	return nil
}

func unsupported(capability string) error {
	return fmt.Errorf("the client does not support %s", capability)
}

// takeAsk removes an open request, which only the client that was asked may do.
func (g *Gateway) takeAsk(id int64, c *Client) *ask {
	g.mu.Lock()
	defer g.mu.Unlock()
	a := g.asked[id]
	if a == nil || a.client != c.key {
		return nil
	}
	delete(g.asked, id)
	a.stop()
	return a
}

func (g *Gateway) answered(c *Client, m *wire.Message) {
	if a := g.takeAsk(wire.Number(m.ID), c); a != nil {
		a.done(m, nil)
	}
}

func (g *Gateway) dropAsks(c *Client) {
	var ids []int64
	g.mu.Lock()
	for id, a := range g.asked {
		if a.client == c.key {
			ids = append(ids, id)
		}
	}
	g.mu.Unlock()
	for _, id := range ids {
		if a := g.takeAsk(id, c); a != nil {
			a.done(nil, errors.New("the client has gone"))
		}
	}
}

// relayQuestion puts a legacy server's request to a legacy client.
func (g *Gateway) relayQuestion(c *Client, h *hello, out Sender, q *upstream.Question) {
	err := g.ask(q.Context, c, h, out, wire.Request(wire.Null, q.Method, q.Params), func(m *wire.Message, err error) {
		switch {
		case err != nil:
			q.Refuse(err.Error())
		case m.Has("error") && json.Unmarshal(m.Get("error"), new(jsonrpc.Error)) != nil:
			q.Refuse("the client refused, with an error that is malformed")
		case m.Has("error"):
			q.Answer("error", m.Get("error"))
		default:
			q.Answer("result", m.Get("result"))
		}
	})
	if err != nil {
		q.Refuse(err.Error())
	}
}

// Ask implements [upstream.Peer].
func (c *call) Ask(q *upstream.Question) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.over {
		q.Refuse("the call is over")
		return
	}
	c.humans++
	c.stopClock()
	context.AfterFunc(q.Context, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.humans--
		c.restartClock()
	})
	if r := c.req; r != nil && !r.hello.modern() {
		c.g.relayQuestion(c.client, r.hello, r.out, q)
	} else {
		c.hold(q)
	}
}
