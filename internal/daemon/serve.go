package daemon

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"syscall"
	"time"

	"mcplug/internal/auth"
	"mcplug/internal/config"
	"mcplug/internal/control"
	"mcplug/internal/socket"
	"mcplug/internal/supervisor"
	"mcplug/internal/transport"
	"mcplug/internal/tunnel"
)

const (
	// Calls in flight get drainWait to finish after a signal, which is within
	// Kubernetes' 30 s. A stdio client allows less before it kills.
	drainWait      = 20 * time.Second
	stdioDrainWait = 3 * time.Second
	// lastWrites is how long clients have to take the errors of the calls that did not finish.
	lastWrites = 2 * time.Second
	// heapBallast is never touched, so it takes no memory, but it paces the collector:
	// a heap as small as a gateway's would else be collected every few hundred calls.
	heapBallast = 4 << 20
	// socketRetry is how often an HTTP gateway looks whether another has given up the socket.
	socketRetry = time.Second
)

// Serve runs a gateway until ctx ends or its stdio client leaves. The transport is the config's if empty.
func Serve(ctx context.Context, cfg *config.Config, kind config.Transport, opts Options) error {
	releaseInitPages()
	ballast := make([]byte, heapBallast)
	defer runtime.KeepAlive(ballast)
	d, err := prepare(cfg, kind, opts)
	if err != nil {
		return err
	}
	// A client that closes its end must not end the process before the children are stopped.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	for _, warning := range cfg.Warnings {
		d.logger.Warn(warning.String())
	}
	if len(cfg.Enabled()) == 0 {
		d.logger.Warn("there are no servers yet; run `plug add` or `plug import`, or `plug init` for a config to edit", "config", cfg.Path)
	}
	switch d.launch.Server.Transport {
	case config.Stdio:
		return d.serveStdio(ctx)
	case config.Unix:
		return d.serveUnix(ctx)
	}
	return d.serveHTTP(ctx)
}

// run starts the servers, and returns a context that also ends, with that
// cause, when a required one fails. stop ends it and what run has started.
func (d *Daemon) run(parent context.Context) (ctx context.Context, stop func()) {
	d.start(supervisor.Options{Private: d.launch.Server.Transport == config.Stdio})
	d.openControl()
	ctx, cancel := context.WithCancelCause(parent)
	var workers sync.WaitGroup
	workers.Go(func() { d.watchConfig(ctx) })
	workers.Go(func() {
		select {
		case err := <-d.Supervisor.Fatal():
			cancel(err)
		case <-ctx.Done():
		}
	})
	return ctx, func() {
		cancel(nil)
		workers.Wait()
	}
}

// finish lets the calls in flight end, for up to wait, and closes the gateway.
// It returns the failure that ended ctx, if one did.
func (d *Daemon) finish(ctx context.Context, wait time.Duration) error {
	failure, failed := errors.AsType[supervisor.StartError](context.Cause(ctx))
	if !failed {
		draining, cancel := context.WithTimeout(context.Background(), wait)
		defer cancel()
		d.Drain(draining)
	}
	if d.Close(); failed {
		return failure
	}
	return nil
}

func (d *Daemon) serveStdio(ctx context.Context) error {
	ctx, stop := d.run(ctx)
	defer stop()
	stdio := transport.ServeStdio(d.Gateway, d.opts.Endpoint, d.launch.Server)
	defer stdio.Close()
	d.greetTerminal()
	select {
	case <-stdio.Gone():
	case <-ctx.Done():
	}
	return d.finish(ctx, stdioDrainWait)
}

func (d *Daemon) claimSocket() (net.Listener, string, error) {
	path, err := socket.Shared(d.store, d.launch.Server.Socket)
	if err != nil {
		return nil, "", err
	}
	listener, err := socket.Claim(path)
	return listener, path, err
}

func (d *Daemon) serveSocket(listener net.Listener, path string) *transport.Socket {
	d.note(func(info *control.Info) { info.Socket = path })
	return transport.ServeSocket(d.Gateway, listener, d.opts.Endpoint, d.launch.Server)
}

func (d *Daemon) serveUnix(ctx context.Context) error {
	listener, path, err := d.claimSocket()
	if errors.Is(err, socket.ErrLive) {
		return fmt.Errorf("%w; use that one with `plug bridge`, or see `plug status`", err)
	} else if err != nil {
		return err
	}
	ctx, stop := d.run(ctx)
	defer stop()
	clients := d.serveSocket(listener, path)
	defer clients.Close()
	d.logger.Info("listening; connect a client with `plug bridge`", "socket", path)
	for ctx.Err() == nil {
		var idle <-chan time.Time
		if limit := d.opts.IdleExit; limit > 0 {
			left := limit - min(clients.Idle(), d.watchers.Idle())
			if left <= 0 {
				d.logger.Info("stopping, since no client is left")
				break
			}
			idle = time.After(left)
		}
		select {
		case <-idle:
		case <-ctx.Done():
		}
	}
	clients.StopAccepting()
	return d.finish(ctx, drainWait)
}

// shareSocket serves the socket beside HTTP, as soon as no other gateway does,
// until ctx ends. It returns nil if it never came to.
func (d *Daemon) shareSocket(ctx context.Context) *transport.Socket {
	for told := false; d.opts.Endpoint == "" && ctx.Err() == nil; told = true {
		listener, path, err := d.claimSocket()
		if err == nil {
			clients := d.serveSocket(listener, path)
			<-ctx.Done()
			clients.StopAccepting()
			return clients
		}
		if !told {
			d.logger.Warn("`plug bridge` does not reach this gateway for now", "reason", err)
		}
		select {
		case <-time.After(socketRetry):
		case <-ctx.Done():
		}
	}
	return nil
}

func (d *Daemon) serveHTTP(ctx context.Context) error {
	settings := d.launch.Server
	guard, err := auth.New(auth.Options{Server: settings, Store: d.store, Key: d.key, Logger: d.logger, Redactor: d.redactor})
	if err != nil {
		return err
	}
	web := transport.HTTPOptions{Server: settings, Guard: guard, Endpoint: d.opts.Endpoint, PublicURL: settings.PublicURL}
	var outside net.Listener
	if settings.Transport == config.Ngrok {
		if outside, web.PublicURL, err = tunnel.Listen(ctx, tunnel.Options{URL: settings.NgrokURL, Logger: d.logger}); err != nil {
			return err
		}
		defer outside.Close()
		if err := auth.RecordTunnel(d.store, web.PublicURL); err != nil {
			return err
		}
	}

	ctx, stop := d.run(ctx)
	shared := make(chan *transport.Socket, 1)
	go func() { shared <- d.shareSocket(ctx) }()
	defer func() {
		if clients := <-shared; clients != nil {
			clients.Close()
		}
	}()
	web.Metrics = d.metrics()
	server := transport.NewHTTP(d.Gateway, web)
	if d.Supervisor.Booted(ctx, false) == nil {
		err = d.listen(ctx, server, outside, web.PublicURL)
	}
	stop()

	// The listeners close first, so that a load balancer sends new requests elsewhere.
	closing, cancel := context.WithTimeout(context.Background(), drainWait+lastWrites)
	defer cancel()
	var listeners sync.WaitGroup
	defer listeners.Wait()
	listeners.Go(func() { server.Shutdown(closing) })
	return errors.Join(err, d.finish(ctx, drainWait))
}

// listen serves HTTP until ctx ends or a listener fails.
func (d *Daemon) listen(ctx context.Context, server *transport.HTTP, outside net.Listener, publicURL string) error {
	local, err := net.Listen("tcp", d.launch.Server.Addr)
	if err != nil {
		return fmt.Errorf("%w; stop what is there (`plug status` shows other gateways), or change server.addr", err)
	}
	if server.ServeLocal(local); outside != nil {
		server.ServeTunnel(outside)
	}
	d.note(func(info *control.Info) {
		info.LocalURL, info.PublicURL = auth.GatewayURLs(d.launch.Server, local.Addr(), publicURL)
	})
	d.announce()
	select {
	case err = <-server.Failed():
	case <-ctx.Done():
	}
	return err
}
