// Package tunnel gives the gateway a public HTTPS address through ngrok.
package tunnel

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strings"
	"sync"
	"time"

	"golang.ngrok.com/ngrok/v2"

	"mcplug/internal/build"
	"mcplug/internal/config"
	"mcplug/internal/printable"
)

// These are the ngrok agent's connect_url (host:port) and connect_cas (a PEM
// file), for an account with its own agent ingress.
const (
	ConnectURLEnv = "NGROK_CONNECT_URL"
	ConnectCAsEnv = "NGROK_CONNECT_CAS"
)

const (
	startTimeout  = 30 * time.Second
	authtokenPage = "https://dashboard.ngrok.com/get-started/your-authtoken"
)

var errNoAnswer = fmt.Errorf("ngrok did not answer in %v", startTimeout)

// Options describe a tunnel.
type Options struct {
	// URL is a reserved domain's; "" lets ngrok choose.
	URL string
	// Logger may be nil.
	Logger *slog.Logger
}

// Listen opens a tunnel, and returns its connections and its origin. They carry
// plain HTTP, with the public name as Host. If the tunnel drops it reconnects,
// and the same listener goes on.
//
// As with [net.ListenConfig.Listen], ctx bounds only the start. The tunnel ends
// once the listener and each of its connections is closed, so a server can drain.
func Listen(ctx context.Context, o Options) (ln net.Listener, publicURL string, err error) {
	token := strings.TrimSpace(os.Getenv(config.NgrokTokenEnv))
	if token == "" {
		return nil, "", fmt.Errorf("http_ngrok needs an ngrok authtoken; set %s to yours, from %s", config.NgrokTokenEnv, authtokenPage)
	}
	life, end := context.WithCancelCause(context.Background())
	w := &watcher{token: token, log: cmp.Or(o.Logger, slog.New(slog.DiscardHandler)), life: life, giveUp: end}
	agent, err := newAgent(token, w.handle)
	if err != nil {
		return nil, "", err
	}

	defer context.AfterFunc(ctx, func() { end(ctx.Err()) })()
	defer time.AfterFunc(startTimeout, func() { end(errNoAnswer) }).Stop()
	endpoint, err := agent.Listen(life, ngrok.WithURL(o.URL))
	if err = cmp.Or(context.Cause(life), err); err != nil {
		end(err)
		if ctx.Err() != nil {
			return nil, "", ctx.Err()
		}
		return nil, "", w.explain(err)
	}
	l := &listener{Listener: endpoint, watcher: w}
	l.users.Store(1)
	return l, strings.TrimSuffix(endpoint.URL().String(), "/"), nil
}

func newAgent(token string, handle ngrok.EventHandler) (ngrok.Agent, error) {
	options := []ngrok.AgentOption{
		ngrok.WithAuthtoken(token),
		ngrok.WithClientInfo("mcplug", build.Version),
		ngrok.WithEventHandler(handle),
		// The SDK's own log would show the token where ngrok echoes it.
		ngrok.WithLogger(slog.New(slog.DiscardHandler)),
	}
	if addr := os.Getenv(ConnectURLEnv); addr != "" {
		if _, _, err := net.SplitHostPort(addr); err != nil || strings.Contains(addr, "/") {
			return nil, fmt.Errorf("%s is %q; write it as host:port, or unset it", ConnectURLEnv, addr)
		}
		options = append(options, ngrok.WithAgentConnectURL(addr))
	}
	if path := os.Getenv(ConnectCAsEnv); path != "" {
		pem, err := os.ReadFile(path)
		pool := x509.NewCertPool()
		if err == nil && !pool.AppendCertsFromPEM(pem) {
			err = fmt.Errorf("%s holds no certificate", path)
		}
		if err != nil {
			return nil, fmt.Errorf("%s must name a PEM file, or be unset: %w", ConnectCAsEnv, err)
		}
		options = append(options, ngrok.WithAgentConnectCAs(pool))
	}
	return ngrok.NewAgent(options...)
}

// A watcher follows the agent's connection, which the SDK would retry in silence for ever.
type watcher struct {
	token  string
	log    *slog.Logger
	life   context.Context
	giveUp context.CancelCauseFunc

	mu          sync.Mutex
	wasUp, isUp bool
	lastFault   string
}

func (w *watcher) handle(event ngrok.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch event := event.(type) {
	case *ngrok.EventAgentConnectSucceeded:
		if w.wasUp {
			w.log.Info("the ngrok tunnel is back")
		}
		w.wasUp, w.isUp = true, true
	case *ngrok.EventAgentDisconnected:
		if event.Error == nil || w.life.Err() != nil {
			return
		}
		// Later on even a refusal is retried: after a drop, our own old session
		// may still count against the account's limit.
		if !w.wasUp && errorCode(event.Error) != "" {
			w.giveUp(event.Error)
			return
		}
		if fault := w.describe(event.Error); w.isUp || fault != w.lastFault {
			w.log.Warn("no connection to ngrok; trying again", "error", fault)
			w.isUp, w.lastFault = false, fault
		}
	}
}

// explain turns a failed start into an error that says what to do.
func (w *watcher) explain(err error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch code := errorCode(err); {
	case code == "ERR_NGROK_105" || code == "ERR_NGROK_106" || code == "ERR_NGROK_107" || code == "ERR_NGROK_4018":
		return fmt.Errorf("ngrok refused the authtoken in %s (%s); copy yours from %s", config.NgrokTokenEnv, code, authtokenPage)
	case errors.Is(err, errNoAnswer):
		return fmt.Errorf("%w (%s); check the network and any firewall", err, cmp.Or(w.lastFault, "no error"))
	}
	return fmt.Errorf("ngrok refused the tunnel: %s; check server.ngrok_url, and that no other agent is using the account", w.describe(err))
}

// describe returns ngrok's message on one line, without the token.
func (w *watcher) describe(err error) string {
	return printable.Line(strings.Join(strings.Fields(strings.ReplaceAll(err.Error(), w.token, "[authtoken]")), " "))
}

func errorCode(err error) string {
	// Events carry the SDK's inner error, and Listen its public one.
	var inner interface{ ErrorCode() string }
	if errors.As(err, &inner) {
		return inner.ErrorCode()
	}
	if outer, ok := errors.AsType[ngrok.Error](err); ok {
		return outer.Code()
	}
	return ""
}
