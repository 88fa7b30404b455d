// Package transport carries messages between clients and the gateway: as lines
// on standard input or a socket, and as streamable HTTP.
package transport

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcplug/internal/config"
	"mcplug/internal/gateway"
	"mcplug/internal/wire"
)

const (
	// A client may leave [config.Server.MaxHeld] unread. Past half of that,
	// each of its requests waits up to stallWait for it to catch up.
	stallWait = time.Second
	// lastCalls is how long requests have to finish once their client has nothing more to send.
	lastCalls = 3 * time.Second
)

// A stream is a client that speaks in lines, and the [gateway.Responder] of all its messages.
type stream struct {
	lines  *wire.LineReader
	outbox *wire.Outbox
	// drop ends a client that has stopped reading.
	drop func()
	// open counts the messages that have yet to be replied to, and settled is signalled when none is.
	open    atomic.Int64
	settled chan struct{}
}

func newStream(r io.Reader, w io.Writer, limits config.Server, drop func()) *stream {
	return &stream{
		lines: wire.NewLineReader(r, limits.MaxMessage), outbox: wire.NewOutbox(w, limits.MaxHeld()),
		drop: drop, settled: make(chan struct{}, 1),
	}
}

func (s *stream) Send(b *wire.Buffer) bool {
	err := s.outbox.Send(b)
	if err != nil {
		b.Free()
		s.drop()
	}
	return err == nil
}

func (s *stream) Reply(response *wire.Buffer, _ int) {
	if response != nil {
		s.Send(response)
	}
	if s.open.Add(-1) == 0 {
		select {
		case s.settled <- struct{}{}:
		default:
		}
	}
}

// next returns the client's next message, in memory of its own.
func (s *stream) next() ([]byte, error) {
	for {
		line, err := s.lines.Next()
		if tooLarge, ok := errors.AsType[*wire.TooLargeError](err); ok {
			s.open.Add(1)
			gateway.Refuse(s, tooLarge.ID, http.StatusRequestEntityTooLarge, jsonrpc.CodeInvalidRequest, tooLarge.Error())
		} else if err != nil {
			return nil, err
		} else if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); len(line) > 0 {
			return bytes.Clone(line), nil
		}
	}
}

// serve hands the gateway first, unless that is nil, and each message after it, until the stream ends.
func (s *stream) serve(client *gateway.Client, first []byte) {
	var err error
	for message := first; err == nil; message, err = s.next() {
		if message != nil {
			s.open.Add(1)
			client.Handle(gateway.Incoming{Data: message, Out: s})
		}
		if s.outbox.Behind() {
			s.flush(stallWait)
		}
	}
}

// finish waits briefly for the answers that the client is still owed.
func (s *stream) finish(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, lastCalls)
	defer cancel()
	s.awaitAnswers(ctx)
}

// awaitAnswers returns once the client is owed nothing, or ctx ends.
func (s *stream) awaitAnswers(ctx context.Context) {
	for s.open.Load() > 0 && ctx.Err() == nil {
		select {
		case <-s.settled:
		case <-ctx.Done():
		}
	}
}

func (s *stream) flush(patience time.Duration) {
	select {
	case <-s.outbox.Idle():
	case <-time.After(patience):
	}
}
