//go:build e2e

package sshconn

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"mcplug/internal/adapter"
	"mcplug/internal/e2e/sshserver"
)

func open(t *testing.T, server *sshserver.Server, alias string, shared bool) *Host {
	t.Helper()
	h, err := New(alias, adapter.Options{Environ: server.Environ()})
	if err != nil {
		t.Fatal(err)
	}
	h.shared = shared
	t.Cleanup(func() { h.Close() })
	return h
}

// eachWay runs test with a master, and without one as on Windows.
func eachWay(t *testing.T, test func(t *testing.T, server *sshserver.Server, shared bool)) {
	t.Parallel()
	for name, shared := range map[string]bool{"shared": true, "unshared": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, sshserver.Start(t), shared)
		})
	}
}

func listen(t *testing.T, serve func(net.Conn)) net.Listener {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	go func() {
		for {
			c, err := l.Accept()
			if err != nil {
				return
			}
			go func() { serve(c); c.Close() }()
		}
	}()
	return l
}

func echo(c net.Conn) { _, _ = io.Copy(c, c) }

func dial(t *testing.T, h *Host, l net.Listener) net.Conn {
	t.Helper()
	c, err := h.DialContext(t.Context(), "tcp", l.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return c
}

func roundTrip(t *testing.T, c net.Conn, size int) {
	t.Helper()
	sent, got := make([]byte, size), make([]byte, size)
	rand.Read(sent)
	go func() { _, _ = c.Write(sent) }()
	if _, err := io.ReadFull(c, got); err != nil || !bytes.Equal(sent, got) {
		t.Fatalf("the echo differs; error: %v", err)
	}
}

func TestTunnelCarriesBytesAndKeepsDeadlines(t *testing.T) {
	eachWay(t, func(t *testing.T, server *sshserver.Server, shared bool) {
		l := listen(t, echo)
		for _, alias := range []string{sshserver.Direct, sshserver.Proxied, sshserver.Jumped} {
			c := dial(t, open(t, server, alias, shared), l)
			_ = c.SetReadDeadline(time.Now().Add(time.Millisecond))
			if _, err := c.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
				t.Errorf("%s: read past the deadline: %v", alias, err)
			}
			_ = c.SetReadDeadline(time.Time{})
			roundTrip(t, c, 3<<20)
			if c.RemoteAddr().String() != l.Addr().String() {
				t.Errorf("%s: the remote address is %v", alias, c.RemoteAddr())
			}
		}
	})
}

func TestFarEndCloses(t *testing.T) {
	eachWay(t, func(t *testing.T, server *sshserver.Server, shared bool) {
		l := listen(t, func(c net.Conn) { _, _ = io.WriteString(c, "bye") })
		if got, err := io.ReadAll(dial(t, open(t, server, sshserver.Direct, shared), l)); string(got) != "bye" || err != nil {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

func TestTunnelsShareOneLogin(t *testing.T) {
	t.Parallel()
	server, l := sshserver.Start(t), listen(t, echo)
	h := open(t, server, sshserver.Direct, true)
	for range 12 {
		roundTrip(t, dial(t, h, l), 10)
	}
	if n := server.Connections(); n != 1 {
		t.Errorf("%d logins", n)
	}
}

func TestFailuresSayWhatToDo(t *testing.T) {
	eachWay(t, func(t *testing.T, server *sshserver.Server, shared bool) {
		gone := listen(t, echo)
		gone.Close()
		for alias, want := range map[string][2]string{
			sshserver.Stranger: {"Host key verification failed", "known_hosts"},
			sshserver.Keyless:  {"Permission denied", "ssh-add"},
			sshserver.Direct:   {gone.Addr().String(), "reachable from"},
			"direct:" + strings.TrimPrefix(gone.Addr().String(), "127.0.0.1:"): {"Connection refused", "ssh -v -p"},
		} {
			_, err := open(t, server, alias, shared).DialContext(t.Context(), "tcp", gone.Addr().String())
			if err == nil || !strings.Contains(err.Error(), want[0]) || !strings.Contains(err.Error(), want[1]) {
				t.Errorf("%s: got %v, want %q", alias, err, want)
			}
		}
	})
}

func TestDeadTunnelFailsAndComesBack(t *testing.T) {
	for name, fail := range map[string]func(*sshserver.Server){"cut": (*sshserver.Server).Cut, "frozen": (*sshserver.Server).Freeze} {
		t.Run(name, func(t *testing.T) {
			eachWay(t, func(t *testing.T, server *sshserver.Server, shared bool) {
				h, l := open(t, server, sshserver.Proxied, shared), listen(t, echo)
				c := dial(t, h, l)
				roundTrip(t, c, 10)
				fail(server)
				_, err := c.Read(make([]byte, 1))
				if err == nil || !strings.Contains(err.Error(), "ssh proxied") {
					t.Errorf("a read on the dead tunnel got %v", err)
				}
				roundTrip(t, dial(t, h, l), 10)
			})
		})
	}
}

func TestCloseEndsEverything(t *testing.T) {
	eachWay(t, func(t *testing.T, server *sshserver.Server, shared bool) {
		ended := make(chan struct{})
		l := listen(t, func(c net.Conn) {
			_, _ = io.WriteString(c, "never read")
			echo(c)
			close(ended)
		})
		h := open(t, server, sshserver.Proxied, shared)
		dial(t, h, l)
		h.Close()
		<-ended
		if shared && h.master.alive() {
			t.Error("the master is left")
		}
		if _, err := h.DialContext(t.Context(), "tcp", l.Addr().String()); !errors.Is(err, net.ErrClosed) {
			t.Errorf("a dial after Close got %v", err)
		}
	})
}
