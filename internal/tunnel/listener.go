package tunnel

import (
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// unbindWait bounds the SDK's Close, which waits for ngrok's answer with no deadline.
const unbindWait = 2 * time.Second

// A listener keeps the agent's session for as long as it or a connection is open.
type listener struct {
	net.Listener
	watcher *watcher
	users   atomic.Int64
	closed  atomic.Bool
}

func (l *listener) Accept() (net.Conn, error) {
	c, err := l.Listener.Accept()
	switch {
	case err == nil:
		l.users.Add(1)
		return &conn{Conn: c, release: sync.OnceFunc(l.release)}, nil
	case l.closed.Load():
		return nil, net.ErrClosed
	}
	return nil, fmt.Errorf("ngrok ended the tunnel: %s; start plug again", l.watcher.describe(err))
}

func (l *listener) Close() error {
	if l.closed.Swap(true) {
		return nil
	}
	// Ending the session fails an unbind that is stuck, and frees the address anyway.
	defer time.AfterFunc(unbindWait, func() { l.watcher.giveUp(net.ErrClosed) }).Stop()
	go func() { // the SDK cannot close while a connection waits to be accepted
		for c, err := l.Listener.Accept(); err == nil; c, err = l.Listener.Accept() {
			c.Close()
		}
	}()
	_ = l.Listener.Close()
	l.release()
	return nil
}

func (l *listener) release() {
	if l.users.Add(-1) == 0 {
		l.watcher.giveUp(net.ErrClosed)
	}
}

type conn struct {
	net.Conn
	release func()
}

func (c *conn) Close() error {
	defer c.release()
	return c.Conn.Close()
}
