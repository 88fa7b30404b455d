//go:build e2e && unix

package sqldb_test

import (
	"context"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"mcplug/internal/adapter"
	"mcplug/internal/adapter/adaptertest"
	"mcplug/internal/config"
	"mcplug/internal/e2e"
	"mcplug/internal/e2e/dbserver"
	"mcplug/internal/e2e/sshserver"
	"mcplug/internal/mcptest"
)

// A server is an engine at the far end of a connection.
type server struct {
	*engine
	// running counts the endless queries, and encrypted gives 1 over TLS.
	running, encrypted string
	// verify is the DSN with full verification of the certificate.
	verify string
	// dropOthers ends the idle sessions.
	dropOthers func(t *testing.T, owner *adaptertest.Client)
	// native is the DSN in the driver's own form.
	native func(host, port string) string
}

func (s server) suite(t *testing.T) {
	t.Run("login", s.testLogin)
	t.Run("cancel", func(t *testing.T) { s.testCancel(t, s.open(t, "")) })
	t.Run("dropped while idle", s.testDropped)
	t.Run("tunnel", s.testTunnel)
}

func refused(t *testing.T, e *engine, opts adapter.Options, want string) {
	t.Helper()
	_, err := e.dialect.Kind().Open(t.Context(), opts)
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), dbserver.Password) || strings.Contains(err.Error(), "\n") {
		t.Errorf("got %v, want one line with %q and no password", err, want)
	}
}

func (s server) testLogin(t *testing.T) {
	u, _ := url.Parse(s.dsn)
	c := adaptertest.Open(t, s.dialect.Kind(), adapter.Options{DSN: s.native(u.Hostname(), u.Port())})
	equal(t, rows(t, c, "SELECT count(*) FROM t"), "[[3]]")
	refused(t, s.engine, adapter.Options{DSN: strings.Replace(s.dsn, "@", "wrong@", 1)}, "password")
	closed := s.native(u.Hostname(), strconv.Itoa(e2e.FreePort(t)))
	refused(t, s.engine, adapter.Options{DSN: closed}, "connection refused; check the dsn")
}

// start runs the endless query, and returns once the server is at work on it.
func (s server) start(ctx context.Context, t *testing.T, c *adaptertest.Client, call args) <-chan adaptertest.Result {
	done := make(chan adaptertest.Result, 1)
	go func() { done <- c.CallContext(ctx, "query", call, true) }()
	s.await(t, "[[1]]")
	return done
}

func (s server) await(t *testing.T, count string) {
	t.Helper()
	c := s.without(t, true, false)
	mcptest.Eventually(t, count+" endless queries", func() bool { return rows(t, c, s.running) == count })
	equal(t, c.Close(), nil)
}

func (s server) testCancel(t *testing.T, c *adaptertest.Client) {
	unchanged := s.watch(t)
	for _, sql := range []string{s.endless, "INSERT INTO orders (id) " + s.endless} {
		ctx, cancel := context.WithCancel(t.Context())
		s.start(ctx, t, c, args{"sql": sql, "timeout": 600})
		cancel()
		s.await(t, "[[0]]")
	}
	unchanged("a cancelled write")
	equal(t, rows(t, c, "SELECT 1"), "[[1]]")
}

func (s server) testDropped(t *testing.T) {
	c := s.open(t, "")
	s.dropOthers(t, s.open(t, config.Full))
	equal(t, rows(t, c, "SELECT 1"), "[[1]]")
}

func (s server) testTunnel(t *testing.T) {
	bastion := sshserver.Start(t)
	opts := adapter.Options{DSN: s.verify, SSH: sshserver.Proxied, Environ: bastion.Environ()}
	// The certificate is for localhost, and not for its address.
	refused(t, s.engine, opts, "certificate")
	opts.DSN = strings.Replace(s.verify, "127.0.0.1", "localhost", 1)
	c := adaptertest.Open(t, s.dialect.Kind(), opts)
	equal(t, succeeds(t, c.CallApproved("query", args{"sql": s.encrypted})).Structured.Get("rows").Raw, "[[1]]")
	if !strings.Contains(bastion.Log(), "target localhost port") {
		t.Error("the name was not left for the far end to resolve")
	}

	logins := bastion.Connections()
	fails(t, c.Call("query", args{"sql": "SELECT nte FROM t"}), "nte")
	s.testCancel(t, c)
	equal(t, bastion.Connections(), logins)

	for sql, want := range map[string]string{s.endless: "connection was lost", "INSERT INTO orders (id) " + s.endless: "may or may not"} {
		done := s.start(t.Context(), t, c, args{"sql": sql, "timeout": 600})
		bastion.Cut()
		fails(t, <-done, want)
		equal(t, rows(t, c, "SELECT count(*) FROM t"), "[[3]]")
		// The cancellation goes through the new tunnel.
		s.await(t, "[[0]]")
	}
}
