package sshconn

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"
)

// DialContext connects to addr as the host sees it, so a name is resolved
// there. It returns once the far end has accepted; ctx bounds only that. The
// network is tcp, or unix with OpenSSH 9.4 or later.
func (h *Host) DialContext(ctx context.Context, network, addr string) (net.Conn, error) {
	if !strings.HasPrefix(network, "tcp") && network != "unix" {
		return nil, fmt.Errorf("ssh cannot carry %s; give the address a TCP port", network)
	}
	p, err := h.startClient(ctx, []string{"-oLogLevel=DEBUG2", "-W", addr})
	if err != nil {
		return nil, err
	}
	// Its debug log is the only sign that ssh gives of a tunnel having opened:
	// the first line through a master, the second without one.
	if err := h.await(ctx, p, func() bool {
		log := p.stderr.String()
		return strings.Contains(log, "master session id") || strings.Contains(log, "open confirm")
	}); err != nil {
		p.stop()
		return nil, fmt.Errorf("reach %s: %w", addr, err)
	}

	// A process's own pipes have no deadlines on Windows; this one has.
	near, far := net.Pipe()
	t := &tunnel{Conn: near, addr: address{network, addr}, process: p, ended: make(chan struct{})}
	go func() {
		if _, err := io.Copy(p.Stdin, far); err != nil {
			_, _ = io.Copy(io.Discard, far) // the reader will learn why; a writer must not hang
		}
		p.stop()
	}()
	go func() {
		defer context.AfterFunc(h.life, func() { near.Close() })()
		if _, err := io.Copy(far, p.Stdout); err != nil {
			_, _ = io.Copy(io.Discard, p.Stdout) // ssh exits only when it has written everything
		} else {
			p.stop()
			<-p.Done()
			if said := p.lastWords(); said != "" {
				t.lost = &net.OpError{Op: "tunnel", Net: network, Addr: t.addr, Err: h.failure(said)}
			}
		}
		close(t.ended)
		far.Close()
	}()
	return t, nil
}

// A tunnel is one `ssh -W`.
type tunnel struct {
	net.Conn
	addr    address
	process *process
	// ended is closed when no more can arrive; lost then holds any fault of ssh's.
	ended chan struct{}
	lost  error
}

func (t *tunnel) Read(p []byte) (int, error) {
	n, err := t.Conn.Read(p)
	return n, t.explain(err)
}

func (t *tunnel) Write(p []byte) (int, error) {
	n, err := t.Conn.Write(p)
	return n, t.explain(err)
}

// explain puts ssh's words, if it left any, in place of a bare end of file.
func (t *tunnel) explain(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrClosedPipe) {
		select {
		case <-t.ended:
			if t.lost != nil {
				return t.lost
			}
		default:
		}
	}
	return err
}

// A pipe refuses deadlines once it has ended. A socket does not, and leaves it
// to the next read or write to say why.

func (t *tunnel) SetDeadline(at time.Time) error      { _ = t.Conn.SetDeadline(at); return nil }
func (t *tunnel) SetReadDeadline(at time.Time) error  { _ = t.Conn.SetReadDeadline(at); return nil }
func (t *tunnel) SetWriteDeadline(at time.Time) error { _ = t.Conn.SetWriteDeadline(at); return nil }

// Close lets the last bytes through, such as a driver's goodbye, unless they are stuck.
func (t *tunnel) Close() error {
	time.AfterFunc(time.Second, t.process.stop)
	return t.Conn.Close()
}

// RemoteAddr can be dialled again, as a driver does to cancel a query.
func (t *tunnel) RemoteAddr() net.Addr { return t.addr }

type address struct{ network, text string }

func (a address) Network() string { return a.network }
func (a address) String() string  { return a.text }
