package sshconn

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"mcplug/internal/child"
)

const (
	// loginTimeout leaves a person time to unlock an agent or touch a key.
	loginTimeout = time.Minute
	probeTimeout = 2 * time.Second
	// maxTempDir keeps a socket's path, with the 17 bytes that ssh adds while
	// it binds, inside the 104 that macOS allows.
	maxTempDir = 60
)

// A master is the ssh that holds the login which the others share. It is our
// own child, not a ControlPersist daemon, so that it ends with us.
type master struct {
	*process
	socket string
	// settled is closed once the login has worked, or has failed with err.
	settled chan struct{}
	err     error
}

// Login logs in now if need be, for a caller whose driver would retry a failed
// dial in silence. Where there is no shared connection it does nothing.
func (h *Host) Login(ctx context.Context) (err error) {
	if h.shared {
		_, err = h.login(ctx)
	}
	return err
}

// login returns a master that is ready. A caller that gives up leaves the
// attempt running for the next.
func (h *Host) login(ctx context.Context) (*master, error) {
	m, err := h.currentMaster()
	if err != nil {
		return nil, err
	}
	select {
	case <-m.settled:
		return m, m.err
	case <-ctx.Done():
		return nil, h.gaveUp(ctx, words(m.stderr.String()))
	}
}

func (h *Host) currentMaster() (*master, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if m := h.master; m != nil {
		select {
		case <-m.settled:
			if m.alive() {
				return m, nil
			}
			m.stop()
		default:
			return m, nil
		}
	}
	dir, err := os.MkdirTemp(socketRoot(os.TempDir()), "plug-ssh")
	if err != nil {
		return nil, fmt.Errorf("make a directory for ssh's socket: %w; set TMPDIR to a writable one", err)
	}
	m := &master{socket: filepath.Join(dir, "s"), settled: make(chan struct{})}
	m.process, err = h.start(h.args("-N", "-oControlMaster=yes", "-oLogLevel=INFO", "-S", m.socket), func() {
		h.dismiss(m)
		_ = os.RemoveAll(dir)
	})
	if err != nil {
		_ = os.RemoveAll(dir)
		return nil, err
	}
	h.master = m
	go func() {
		ctx, cancel := context.WithTimeout(h.life, loginTimeout)
		defer cancel()
		if m.err = h.await(ctx, m.process, m.alive); m.err != nil {
			m.stop()
		}
		close(m.settled)
	}()
	return m, nil
}

// socketRoot avoids a directory that is too long, or in which ssh would expand something.
func socketRoot(temp string) string {
	if len(temp) > maxTempDir || strings.ContainsAny(temp, "%$") || !filepath.IsAbs(temp) {
		return "/tmp"
	}
	return temp
}

// alive reports whether the master greets a client. It listens only after it
// has logged in, and one that is merely slow counts as alive.
func (m *master) alive() bool {
	conn, err := net.DialTimeout("unix", m.socket, probeTimeout)
	if err != nil {
		return false
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(probeTimeout))
	_, err = conn.Read(make([]byte, 256))
	return err == nil || errors.Is(err, os.ErrDeadlineExceeded)
}

// dismiss asks the master to log out, since it ignores the end of its input.
func (h *Host) dismiss(m *master) {
	if !m.alive() {
		return
	}
	if p, err := child.Start(child.Spec{Command: "ssh", Args: h.args("-O", "exit", "-S", m.socket), Env: h.environ, Dir: h.dir}); err == nil {
		p.Stop()
	}
}
