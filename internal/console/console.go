// Package console serves the web pages from which an owner sees and steers the
// gateways of one config. It is a client of the control API, the config file
// and the activity log. Every page is rendered here; the browser fetches it
// into a shell, and again when something has changed.
package console

import (
	"context"
	"embed"
	"errors"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"mcplug/internal/activity"
	"mcplug/internal/config"
	"mcplug/internal/secret"
	"mcplug/internal/state"
)

const (
	usualAddr  = "127.0.0.1:7584"
	headerWait = 10 * time.Second
	// closeWait is how long an edit that is under way has to finish.
	closeWait = 2 * time.Second
)

//go:embed static templates
var files embed.FS

// A Console is the pages of one config, on a loopback port of their own.
type Console struct {
	listener net.Listener
	guard    *guard
	store    *state.Store
	vault    *secret.Vault
	// lastGood is shown while the file cannot be used.
	lastGood atomic.Pointer[config.Config]
	starter  starter
	signIns  signIns
	// log opens the activity log. A failure spoils only the pages that need it.
	log func() (*activity.Reader, error)
}

// Listen opens the usual port, or any free one if that is taken.
func Listen(cfg *config.Config) (*Console, error) {
	store, err := state.Open(cfg.Path)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", usualAddr)
	if err != nil {
		if listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			return nil, err
		}
	}
	c := &Console{listener: listener, guard: newGuard(listener.Addr()), store: store, vault: secret.Open(store)}
	c.lastGood.Store(cfg)
	c.log = sync.OnceValues(func() (*activity.Reader, error) { return activity.OpenReader(store.Shared(activity.FileName)) })
	return c, nil
}

// Link lets one browser in, once.
func (c *Console) Link() string { return c.guard.link() }

// Serve serves the pages until ctx ends. It starts the shared gateway if none is running.
func (c *Console) Serve(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	server := &http.Server{
		Handler: c.handler(), ReadHeaderTimeout: headerWait,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	var workers sync.WaitGroup
	workers.Go(func() { c.keepGateway(ctx) })
	workers.Go(func() {
		<-ctx.Done()
		closing, done := context.WithTimeout(context.Background(), closeWait)
		defer done()
		_ = server.Shutdown(closing)
		_ = server.Close()
	})
	err := server.Serve(c.listener)
	cancel()
	workers.Wait()
	c.signIns.close()
	if log, err := c.log(); err == nil {
		_ = log.Close()
	}
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

func (c *Console) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /events", c.events)
	mux.Handle("GET /", page(c, "", func(*visit) (struct{}, error) { return struct{}{}, errors.New("there is no such page") }))
	mux.Handle("GET /servers", page(c, "servers", c.serversPage))
	mux.Handle("GET /server", page(c, "server", c.serverPage))
	mux.Handle("GET /add", page(c, "add", addPage))
	mux.Handle("GET /endpoint", page(c, "endpoint", endpointPage))
	mux.Handle("GET /clients", page(c, "clients", c.clientsPage))
	mux.Handle("GET /activity", page(c, "activity", c.activityPage))
	mux.Handle("GET /debugger", page(c, "debugger", c.debuggerPage))
	mux.Handle("GET /approvals", page(c, "approvals", approvalsPage))
	for path, do := range map[string]func(*visit) (reply, error){
		"/gateway/start":      c.startGateway,
		"/add/server":         c.addServer,
		"/add/import":         c.importServers,
		"/server/enable":      c.enableServer,
		"/server/tool":        c.switchTool,
		"/server/save":        c.saveServer,
		"/server/remove":      c.removeServer,
		"/server/secret":      c.storeSecret,
		"/server/policy":      c.savePolicy,
		"/server/rule":        c.addRule,
		"/server/rule/remove": c.removeRule,
		"/server/trust":       c.trustTools,
		"/server/restart":     restartServer,
		"/server/test":        testServer,
		"/server/login":       c.signIn,
		"/server/login/paste": c.pasteSignIn,
		"/server/logout":      c.signOut,
		"/endpoint/save":      c.saveEndpoint,
		"/endpoint/remove":    c.removeEndpoint,
		"/connect/url":        c.privateURL,
		"/connect/install":    c.install,
		"/clients/revoke":     c.revoke,
		"/activity/stop":      c.stopCall,
		"/debugger/call":      callTool,
		"/approvals/answer":   answer,
	} {
		mux.Handle("POST "+path, c.action(do))
	}
	return c.guard.protect(mux)
}
