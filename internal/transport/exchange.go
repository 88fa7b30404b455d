package transport

import (
	"context"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"mcplug/internal/wire"
)

const (
	// keepAlive is how long a response stays silent. Proxies give up after 30 s or more.
	keepAlive = 15 * time.Second
	// maxUnsent bounds the notifications that wait for one slow reader; its response is always kept.
	maxUnsent = 16 << 20
)

var jsonType = []string{"application/json"}

// An exchange is the way back to one HTTP request. The gateway leaves messages
// in it, and the request's own goroutine writes them.
type exchange struct {
	w      http.ResponseWriter
	unread *unread
	// streams is set if the client takes events, and streaming once the header has promised them.
	streams, streaming bool
	wake               chan struct{}

	mu     sync.Mutex
	events []*wire.Buffer
	unsent int
	// status is zero until the reply has come.
	status   int
	response *wire.Buffer
	left     bool
}

func newExchange(w http.ResponseWriter, r *http.Request, unread *unread) *exchange {
	x := &exchange{w: w, unread: unread, wake: make(chan struct{}, 1)}
	for _, accept := range r.Header["Accept"] {
		x.streams = x.streams || strings.Contains(accept, wire.EventStream)
	}
	return x
}

func (x *exchange) Send(b *wire.Buffer) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	if !x.streams || x.left || x.status != 0 || x.unsent > maxUnsent {
		b.Free()
		return false
	}
	x.events, x.unsent = append(x.events, b), x.unsent+cap(b.B)
	x.signal()
	return true
}

func (x *exchange) Reply(response *wire.Buffer, status int) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.response, x.status = response, status
	x.signal()
}

func (x *exchange) signal() {
	select {
	case x.wake <- struct{}{}:
	default:
	}
}

// await writes what comes until the reply, which it returns. The status is
// zero if the client left or ctx ended first, or if end closed.
func (x *exchange) await(ctx context.Context, end <-chan struct{}) (response *wire.Buffer, status int) {
	silence := time.NewTimer(keepAlive)
	defer silence.Stop()
	for alive := true; alive; {
		select {
		case <-x.wake:
			x.mu.Lock()
			events := x.events
			response, status, x.events, x.unsent = x.response, x.status, nil, 0
			x.mu.Unlock()
			for _, event := range events {
				x.event(event)
			}
			if status != 0 {
				return response, status
			}
			alive = len(events) == 0 || x.flush()
		case <-silence.C:
			if x.streams {
				x.begin()
				_, _ = io.WriteString(x.w, ": keep-alive\n\n")
				alive = x.flush()
				silence.Reset(keepAlive)
			}
		case <-ctx.Done():
			alive = false
		case <-end:
			alive = false
		}
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.left, x.events = true, nil
	return nil, 0
}

// begin readies the response for another event.
func (x *exchange) begin() {
	x.extendDeadline()
	if !x.streaming {
		x.streaming = true
		header := x.w.Header()
		header.Set("Content-Type", wire.EventStream)
		header.Set("Cache-Control", "no-cache, no-transform")
		header.Set("X-Accel-Buffering", "no")
		x.w.WriteHeader(http.StatusOK)
	}
}

// extendDeadline gives each write its own time, since a whole response may take any.
func (x *exchange) extendDeadline() {
	_ = http.NewResponseController(x.w).SetWriteDeadline(time.Now().Add(transferTimeout))
}

func (x *exchange) event(message *wire.Buffer) {
	x.begin()
	x.unread.during(x.w, len(message.B), func() { _ = wire.WriteEvent(x.w, message.B) }) // the next flush fails too
	message.Free()
}

func (x *exchange) flush() bool { return http.NewResponseController(x.w).Flush() == nil }

// finish writes the reply.
func (x *exchange) finish(response *wire.Buffer, status int) {
	switch {
	case response == nil && status == http.StatusOK:
		x.begin() // a cancelled request gets a stream with no response in it
	case response == nil && !x.streaming:
		x.w.WriteHeader(status)
	case response == nil:
	case x.streaming:
		x.event(response)
	default:
		header := x.w.Header()
		header["Content-Type"], header["Content-Length"] = jsonType, []string{strconv.Itoa(len(response.B))}
		x.extendDeadline()
		x.w.WriteHeader(status)
		x.unread.during(x.w, len(response.B), func() { _, _ = x.w.Write(response.B) })
		response.Free()
	}
}
