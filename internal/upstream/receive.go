package upstream

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	"mcplug/internal/wire"
)

// cancelEcho is how long a server may still be speaking for a call that was cancelled.
const cancelEcho = 10 * time.Second

type cancellation struct {
	id     int64
	client string
	at     time.Time
}

// receive handles what the server sent, which is borrowed. via is the call on
// whose own stream it came, or nil. It reports whether that was protocol at all.
func (c *Conn) receive(data []byte, via *Call) bool {
	if !wire.IsBatch(data) {
		return c.receiveOne(data, via)
	}
	batch, _ := wire.ParseArray(data, wire.MaxBatch)
	understood := false
	for _, one := range batch {
		understood = c.receiveOne(one, via) || understood
	}
	return understood
}

func (c *Conn) receiveOne(data []byte, via *Call) bool {
	m, err := wire.Parse(data)
	switch {
	case err != nil && m.Method == "" && m.Has("jsonrpc") && m.ID != nil:
		c.fail(wire.Number(m.ID), fmt.Errorf("its answer is not valid JSON: %w", err))
	case err != nil:
		return false
	case m.IsResponse() && (m.ID != nil || via != nil):
		c.response(m, via)
	case m.Method == "":
		return false
	case m.ID != nil:
		c.question(m.Clone(), via)
	default:
		c.notification(m, via)
	}
	return true
}

// tooLarge ends the one exchange that an oversized message belonged to.
func (c *Conn) tooLarge(e *wire.TooLargeError) {
	switch {
	case e.ID == nil:
		c.opts.Logger.Warn("dropped a message", "reason", e)
	case e.Method == "":
		c.fail(wire.Number(e.ID), e)
	default:
		c.refuse(e.ID, e.Error())
	}
}

func (c *Conn) response(m *wire.Message, via *Call) {
	id := wire.Number(m.ID)
	if via != nil && (m.ID == nil || id == 0) {
		id = via.id // servers refuse a request under a null or made-up id
	}
	if call := c.take(id); call != nil {
		call.Caller.Reply(m)
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cancelled = slices.DeleteFunc(c.cancelled, func(x cancellation) bool { return x.id == id })
}

func (c *Conn) notification(m *wire.Message, via *Call) {
	switch m.Method {
	case wire.Progress:
		c.mu.Lock()
		call := c.pending[wire.Number(m.Params().Get("progressToken"))]
		c.mu.Unlock()
		if call != nil {
			call.Caller.Notify(m)
		}
	case wire.Cancelled:
		c.withdraw(m.Params().Get("requestId"))
		c.endListen(wire.Number(m.Params().Get("requestId")))
	case wire.Updated:
		m.Meta().Delete(wire.MetaSubscription)
		c.opts.Updated(m)
	case wire.Acknowledged:
		c.acknowledged(m.Params().Child("notifications"))
	default:
		if c.listChanged(m.Method) {
			return
		}
		if peer, err := c.addressee(via); err == nil {
			peer.Notify(m)
		} else if m.Method == wire.Log {
			c.opts.Logger.Info("the server logged", "level", m.Params().String("level"), "data", excerpt(m.Params().Get("data")))
		}
	}
}

func (c *Conn) listChanged(method string) (is bool) {
	for kind, list := range wire.Lists {
		if list.Changed == method {
			c.opts.Changed(wire.Kind(kind))
			is = true
		}
	}
	return is
}

// addressee finds the client that a server's request or log line is for. On a
// shared channel these name no call, so they are delivered only when there is
// one client that they can be for: never by a guess, and never to all.
func (c *Conn) addressee(via *Call) (Peer, error) {
	c.mu.Lock()
	if via != nil && via.Client != "" {
		defer c.mu.Unlock()
		if c.pending[via.id] == nil {
			return nil, errors.New("its call is over")
		}
		return via.Caller, nil
	}
	clients := map[string]bool{}
	var newest *Call
	for _, call := range c.pending {
		if call.Client == "" {
			continue
		}
		if clients[call.Client] = true; newest == nil || call.id > newest.id {
			newest = call
		}
		if len(clients) > 1 {
			break
		}
	}
	c.forgetCancelled()
	for _, x := range c.cancelled {
		clients[x.client] = true
	}
	c.mu.Unlock()

	switch {
	case len(clients) > 1:
		return nil, errors.New("several clients are calling this server, and the request does not say which it is for")
	case newest != nil:
		return newest.Caller, nil
	}
	if sole := c.opts.Sole(); sole != nil {
		return sole, nil
	}
	return nil, errors.New("no client is calling this server")
}

func (c *Conn) rememberCancelled(call *Call) {
	c.forgetCancelled()
	if call.Client != "" {
		c.cancelled = append(c.cancelled, cancellation{call.id, call.Client, time.Now()})
	}
}

func (c *Conn) forgetCancelled() {
	for len(c.cancelled) > 0 && time.Since(c.cancelled[0].at) > cancelEcho {
		c.cancelled = c.cancelled[1:]
	}
}

// excerpt shortens a server's text for a log or an error. It cuts between
// words, since redaction would not know half a secret.
func excerpt(text []byte) string {
	const most = 500
	if text = bytes.TrimSpace(text); len(text) <= most {
		return string(text)
	}
	return string(text[:max(bytes.LastIndexAny(text[:most], " \n\""), 0)]) + "…"
}
