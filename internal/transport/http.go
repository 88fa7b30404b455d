package transport

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mcplug/internal/auth"
	"mcplug/internal/config"
	"mcplug/internal/gateway"
)

const (
	headerTimeout = 10 * time.Second
	// transferTimeout is for reading one request, or writing one message.
	transferTimeout = 2 * time.Minute
	// idleTimeout outlasts that of the usual proxies, which would else send on a closing connection.
	idleTimeout    = 11 * time.Minute
	maxHeader      = 64 << 10
	maxConnections = 16_384
)

// HTTPOptions describe the gateway's HTTP listeners.
type HTTPOptions struct {
	Server config.Server
	Guard  *auth.Guard
	// Endpoint, unless empty, is the only one that is served.
	Endpoint string
	// PublicURL is the origin of the tunnel or the proxy, or empty.
	PublicURL string
	// Metrics is served at /metrics, on the local listener only.
	Metrics http.Handler
}

// An HTTP serves streamable HTTP on a local listener, and perhaps a tunnel.
type HTTP struct {
	opts   HTTPOptions
	mcp    *streamable
	logger *slog.Logger
	drain  context.CancelFunc
	// outside is PublicURL, and public serves the requests that name it.
	outside url.URL
	public  http.Handler

	servers     []*http.Server
	workers     sync.WaitGroup
	failed      chan error
	connections atomic.Int64
}

// NewHTTP returns a server with no listeners yet.
func NewHTTP(g *gateway.Gateway, opts HTTPOptions) *HTTP {
	h := &HTTP{opts: opts, logger: g.Logger, failed: make(chan error, 1)}
	h.mcp = &streamable{g: g, endpoint: opts.Endpoint, limit: opts.Server.MaxMessage}
	h.mcp.unread.most = opts.Server.MaxHeld()
	h.mcp.draining, h.drain = context.WithCancel(context.Background())
	if u, err := url.Parse(opts.PublicURL); err == nil && u.Host != "" {
		h.outside, h.public = *u, opts.Guard.Handler(auth.Site{URL: opts.PublicURL, Public: true}, h.mcp.serve)
	}
	return h
}

// ServeLocal starts to serve the listener at server.addr.
func (h *HTTP) ServeLocal(listener net.Listener) {
	site := auth.Site{URL: "http://" + listener.Addr().String()}
	local, metrics := h.opts.Guard.Handler(site, h.mcp.serve), h.opts.Guard.Protect(site, h.opts.Metrics)
	// Other machines may know a listener on the network by any name.
	anyHost := !config.Loopback(hostname(h.opts.Server.Addr))
	h.serve(listener, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case h.public != nil && h.isOutside(r.Host):
			h.serveOutside(w, r)
		case !anyHost && !config.Loopback(hostname(r.Host)):
			http.Error(w, "the Host header is not this gateway's; behind a proxy, set server.public_url", http.StatusForbidden)
		case r.URL.Path == "/readyz" && h.mcp.draining.Err() != nil:
			http.Error(w, "draining", http.StatusServiceUnavailable)
		case r.URL.Path == "/readyz":
			healthy(w)
		case r.URL.Path == "/metrics":
			h.route(w, r, metrics)
		default:
			h.route(w, r, local)
		}
	})
}

// ServeTunnel starts to serve a listener that the internet reaches.
func (h *HTTP) ServeTunnel(listener net.Listener) { h.serve(listener, h.serveOutside) }

func (h *HTTP) serveOutside(w http.ResponseWriter, r *http.Request) { h.route(w, r, h.public) }

func (h *HTTP) route(w http.ResponseWriter, r *http.Request, next http.Handler) {
	switch {
	case r.URL.Path == "/healthz":
		healthy(w)
	case !h.admitsOrigin(r):
		http.Error(w, "a page on another site may not call this gateway", http.StatusForbidden)
	default:
		next.ServeHTTP(w, r)
	}
}

func healthy(w http.ResponseWriter) { _, _ = io.WriteString(w, "ok\n") }

func (h *HTTP) admitsOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	if origin == "" || h.opts.Guard.OpenToBrowsers(r.URL.Path) {
		return true
	}
	u, err := url.Parse(origin)
	if err != nil || u.Host == "" {
		return false
	}
	// A page that has rebound its own name to this address is same-origin, but has no credential.
	return config.Loopback(u.Hostname()) || h.isOutside(u.Host) ||
		strings.EqualFold(u.Host, r.Host) && !auth.Open(h.opts.Server)
}

// isOutside reports whether a host is PublicURL's. Proxies add and drop ports,
// so those count only on loopback, where nothing else tells two hosts apart.
func (h *HTTP) isOutside(host string) bool {
	name := h.outside.Hostname()
	return name != "" && strings.EqualFold(hostname(host), name) && (host == h.outside.Host || !config.Loopback(name))
}

func hostname(address string) string { return (&url.URL{Host: address}).Hostname() }

func (h *HTTP) serve(listener net.Listener, handler http.HandlerFunc) {
	server := &http.Server{
		Handler: handler, ConnState: h.count, ErrorLog: slog.NewLogLogger(h.logger.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: headerTimeout, ReadTimeout: transferTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeader,
	}
	h.servers = append(h.servers, server)
	h.workers.Go(func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			select {
			case h.failed <- err:
			default:
			}
		}
	})
}

func (h *HTTP) count(conn net.Conn, state http.ConnState) {
	if state == http.StateClosed {
		h.connections.Add(-1)
	} else if state == http.StateNew && h.connections.Add(1) > maxConnections {
		conn.Close()
	}
}

// Failed delivers the error of a listener that has stopped for good.
func (h *HTTP) Failed() <-chan error { return h.failed }

// Shutdown stops listening, and waits for the requests in flight until ctx ends.
func (h *HTTP) Shutdown(ctx context.Context) {
	h.drain()
	for _, server := range h.servers {
		h.workers.Go(func() {
			if server.Shutdown(ctx) != nil {
				_ = server.Close()
			}
		})
	}
	h.workers.Wait()
}
