// Package bridge connects a client on standard input to the gateway that
// clients share, and starts that gateway if need be.
package bridge

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcplug/internal/socket"
	"mcplug/internal/state"
	"mcplug/internal/transport"
	"mcplug/internal/wire"
)

const (
	// Whoever ran a gateway that has gone gets grace to bring it back, before the bridge starts its own.
	grace     = 2 * time.Second
	redialGap = 20 * time.Millisecond
	// The bridge gives up after maxBrief connections in a row that each lasted less than brief.
	maxBrief = 5
	brief    = 5 * time.Second
	// MaxLine bounds a message where the gateway's own limit is not known.
	MaxLine = 1 << 30
)

// Options say which gateway a bridge leads to.
type Options struct {
	Socket string
	// Config is the file whose gateway is started if nothing listens at Socket. If it is empty, none is.
	Config string
	Store  *state.Store
	// Endpoint, unless empty, is all that the client gets.
	Endpoint string
	// MaxMessage is the size of the largest message that is taken from the client.
	MaxMessage int
	// Warn tells the client's owner of something that the client is not told.
	Warn func(string)
}

type bridge struct {
	Options
	// failed has the error of a gateway that this bridge started.
	failed  chan error
	started bool
	// hangUp ends the wait for a gateway, once the client has nothing more to send.
	hangUp context.CancelFunc

	writing sync.Mutex
	out     io.Writer

	mu      sync.Mutex
	session *session
	// conn is nil between gateways, and connected is signalled when that ends.
	conn      *net.UnixConn
	connected sync.Cond
	hungUp    bool
}

// Run relays lines between a client and the gateway, until the client has ended
// and has had its answers, or ctx ends. A read of in may outlast it.
func Run(ctx context.Context, in io.Reader, out io.Writer, opts Options) error {
	b := &bridge{Options: opts, out: out, failed: make(chan error, 1), session: newSession(opts.Warn)}
	b.connected.L = &b.mu
	ended := make(chan error, 1)
	go func() { ended <- b.run(ctx, in) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return nil
	}
}

func (b *bridge) run(ctx context.Context, in io.Reader) error {
	conn, err := b.dial(ctx)
	if err != nil {
		return err
	}
	wanted, hangUp := context.WithCancel(ctx)
	defer hangUp()
	b.hangUp = hangUp
	b.attach(conn)
	go b.fromClient(in)
	for briefs := 0; ; b.attach(conn) {
		began, stop := time.Now(), context.AfterFunc(ctx, b.disconnect)
		listening := b.fromGateway(conn)
		if stop(); !b.detach() || !listening || wanted.Err() != nil {
			return b.failure(ctx)
		}
		if briefs++; time.Since(began) > brief {
			briefs = 0
		} else if briefs == maxBrief {
			return fmt.Errorf("the gateway at %s hung up %d times in a row; see `plug status`", b.Socket, maxBrief)
		}
		b.Warn("the gateway has gone; connecting again")
		if conn, err = b.redial(wanted); errors.Is(err, context.Canceled) {
			return b.failure(ctx)
		} else if err != nil {
			return err
		}
	}
}

// dial connects, after starting the gateway if it must and may.
func (b *bridge) dial(ctx context.Context) (*net.UnixConn, error) {
	conn, err := socket.Dial(b.Socket)
	if err == nil {
		return conn, nil
	} else if b.Config == "" {
		return nil, fmt.Errorf("%w; start the gateway that serves it, or leave out -socket to have one started", err)
	}
	started, err := ensure(ctx, b.Config, b.Store, b.Socket)
	if err != nil {
		return nil, err
	}
	if started != nil {
		b.started = true
		go func() {
			if <-started.ended; started.err != nil {
				select {
				case b.failed <- started.err:
				default:
				}
			}
		}()
	}
	if conn, err = socket.Dial(b.Socket); err != nil {
		if failure := b.failure(ctx); failure != nil {
			return nil, failure
		}
	}
	return conn, err
}

func (b *bridge) redial(ctx context.Context) (*net.UnixConn, error) {
	patience := grace
	if b.Config == "" {
		patience = listenWait
	}
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		select {
		case err := <-b.failed:
			return nil, err
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(redialGap):
		}
		if conn, err := socket.Dial(b.Socket); err == nil {
			return conn, nil
		}
	}
	return b.dial(ctx)
}

// failure returns the error of a gateway that this bridge started, if that is why the socket is dead.
func (b *bridge) failure(ctx context.Context) error {
	if !b.started || socket.Live(b.Socket) {
		return nil
	}
	select {
	case err := <-b.failed:
		return err
	case <-time.After(grace): // it gives up the socket before it says why
	case <-ctx.Done():
	}
	return nil
}

// attach tells a gateway what the last one knew of the client, and then lets the client's messages through.
func (b *bridge) attach(conn *net.UnixConn) {
	b.mu.Lock()
	defer b.mu.Unlock()
	var opening []byte
	if b.Endpoint != "" {
		opening = line(nil, wire.Request(nil, transport.ChooseEndpoint, wire.With("name", wire.Quote(b.Endpoint)).Bytes()))
	}
	if opening = b.session.resume(opening); len(opening) > 0 {
		_, _ = conn.Write(opening) // a failed write shows as the end of the reading
	}
	if b.conn = conn; b.hungUp {
		_ = conn.CloseWrite()
	}
	b.connected.Signal()
}

func (b *bridge) disconnect() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.conn != nil {
		b.conn.Close()
		b.conn = nil
	}
}

// detach fails what a lost gateway left unanswered, and reports whether the client still listens.
func (b *bridge) detach() bool {
	b.disconnect()
	b.mu.Lock()
	lost := b.session.interrupt()
	b.mu.Unlock()
	return b.tell(lost)
}

func (b *bridge) tell(lines []byte) bool {
	if len(lines) == 0 {
		return true
	}
	b.writing.Lock()
	defer b.writing.Unlock()
	_, err := b.out.Write(lines)
	return err == nil
}

func (b *bridge) fromClient(in io.Reader) {
	for lines := wire.NewLineReader(in, b.MaxMessage); ; {
		data, err := lines.Next()
		if tooLarge, ok := errors.AsType[*wire.TooLargeError](err); ok {
			b.tell(line(nil, (&wire.Error{Code: jsonrpc.CodeInvalidRequest, Message: tooLarge.Error()}).Response(tooLarge.ID)))
			continue
		} else if err != nil {
			break
		}
		b.mu.Lock()
		for b.conn == nil {
			b.connected.Wait()
		}
		conn := b.conn
		b.session.sending(bytes.TrimPrefix(data, []byte("\ufeff")))
		b.mu.Unlock()
		_, _ = conn.Write(append(data, '\n')) // in the place of its own line end, so nothing is copied
	}
	b.hangUp()
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.hungUp = true; b.conn != nil {
		_ = b.conn.CloseWrite()
	}
}

// fromGateway relays until the connection ends, and reports whether the client still listens.
func (b *bridge) fromGateway(conn io.Reader) bool {
	source := &watchedReader{Reader: conn}
	for lines := wire.NewLineReader(source, MaxLine); ; {
		data, err := lines.Next()
		if err != nil || source.ended { // a line that the end cut short would spoil the next one too
			return true
		}
		b.mu.Lock()
		pass, instead := b.session.received(data)
		b.mu.Unlock()
		if pass {
			data = append(data, '\n')
		} else {
			data = instead
		}
		if !b.tell(data) {
			return false
		}
	}
}

type watchedReader struct {
	io.Reader
	ended bool
}

func (r *watchedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.ended = err != nil
	return n, err
}

func line(dst []byte, m *wire.Message) []byte { return append(m.AppendTo(dst), '\n') }
