package sqldb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

const (
	// maxConns bounds the calls that run at once; the rest wait their turn.
	maxConns = 8
	// idleTimeout is shorter than the time in which firewalls forget a connection.
	idleTimeout  = 2 * time.Minute
	closeTimeout = 5 * time.Second
)

// A pool keeps read-only connections that are as good as new. One that may
// write is never kept, which is how its session state ends with its call.
type pool struct {
	connect Connect
	timeout time.Duration
	// keepNone suits a file, which is cheap to open and may be replaced.
	keepNone bool
	turns    chan struct{}

	life       context.Context
	end        context.CancelFunc
	background sync.WaitGroup

	mu        sync.Mutex
	idle      []*idleConn
	refilling bool
}

type idleConn struct {
	Conn
	// since is wall-clock time, which goes on while a laptop sleeps.
	since  time.Time
	expiry *time.Timer
}

func newPool(connect Connect, timeout time.Duration, keepNone bool) *pool {
	p := &pool{connect: connect, timeout: timeout, keepNone: keepNone, turns: make(chan struct{}, maxConns)}
	p.life, p.end = context.WithCancel(context.Background())
	return p
}

// check proves that the database answers.
func (p *pool) check(ctx context.Context) error {
	conn, err := p.open(ctx, ReadOnly)
	if err == nil {
		p.release(conn)
	}
	return err
}

// read runs a query under the engine's guard.
func (p *pool) read(ctx context.Context, q Query, out *Output) error {
	return p.inTurn(ctx, func() error {
		for {
			conn := p.take()
			fresh := conn == nil
			if fresh {
				var err error
				if conn, err = p.open(ctx, ReadOnly); err != nil {
					return err
				}
			}
			// A connection may have died while it was idle. Only what was never
			// sent is tried again.
			if err := p.run(ctx, conn, q, out); fresh || !errors.Is(err, ErrUnsent) || ctx.Err() != nil {
				return err
			}
		}
	})
}

func (p *pool) run(ctx context.Context, conn Conn, q Query, out *Output) error {
	defer p.release(conn)
	return conn.Run(ctx, q, out)
}

// write lends use a new connection, and closes it.
func (p *pool) write(ctx context.Context, access Access, use func(Conn) error) error {
	return p.inTurn(ctx, func() error {
		conn, err := p.open(ctx, access)
		if err != nil {
			return err
		}
		defer discard(conn)
		return use(conn)
	})
}

func (p *pool) inTurn(ctx context.Context, run func() error) error {
	select {
	case p.turns <- struct{}{}:
		defer func() { <-p.turns }()
		return run()
	case <-ctx.Done():
		return fmt.Errorf("%d other calls were still running: %w", maxConns, ctx.Err())
	}
}

func (p *pool) open(ctx context.Context, access Access) (Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	conn, err := p.connect(ctx, access)
	if err != nil {
		return nil, fmt.Errorf("cannot open the database: %w", err)
	}
	return conn, nil
}

func (p *pool) take() Conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.idle) > 0 {
		last := p.idle[len(p.idle)-1]
		p.remove(last)
		if time.Since(last.since) < idleTimeout {
			return last.Conn
		}
		p.background.Go(func() { discard(last.Conn) })
	}
	return nil
}

// release keeps conn, or else closes it and opens a spare, so that the next
// call does not wait for a login.
func (p *pool) release(conn Conn) {
	if p.keepNone {
		discard(conn)
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if conn.Reusable() {
		p.keep(conn)
		return
	}
	p.background.Go(func() { discard(conn) })
	if len(p.idle) == 0 && !p.refilling {
		p.refilling = true
		p.background.Go(p.refill)
	}
}

func (p *pool) refill() {
	// A failure here is met again, and reported, by the next call.
	conn, err := p.open(p.life, ReadOnly)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.refilling = false
	if err == nil {
		p.keep(conn)
	}
}

// keep and remove need p.mu.
func (p *pool) keep(conn Conn) {
	if p.life.Err() != nil || len(p.idle) == maxConns {
		p.background.Go(func() { discard(conn) })
		return
	}
	c := &idleConn{Conn: conn, since: time.Now().Round(0)}
	c.expiry = time.AfterFunc(idleTimeout, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.remove(c) {
			p.background.Go(func() { discard(conn) })
		}
	})
	p.idle = append(p.idle, c)
}

func (p *pool) remove(c *idleConn) bool {
	i := slices.Index(p.idle, c)
	if i >= 0 {
		c.expiry.Stop()
		p.idle = slices.Delete(p.idle, i, i+1)
	}
	return i >= 0
}

// close must follow the last call.
func (p *pool) close() {
	p.end()
	for conn := p.take(); conn != nil; conn = p.take() {
		p.background.Go(func() { discard(conn) })
	}
	p.background.Wait()
}

func discard(conn Conn) {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	conn.Close(ctx)
}
