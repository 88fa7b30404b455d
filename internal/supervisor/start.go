package supervisor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"mcplug/internal/adapter"
	"mcplug/internal/adapter/builtin"
	"mcplug/internal/config"
	"mcplug/internal/login"
	"mcplug/internal/upstream"
	"mcplug/internal/wire"
)

// A launch is an entry, resolved for one start.
type launch struct {
	cfg      *config.Config
	entry    *config.Entry
	resolved *config.Resolved
	// login is nil unless the server is at a URL.
	login *login.Source
}

// An identity is all that decides which server runs, and so what it offers.
type identity struct {
	Launch  config.Launch
	Mode    config.Mode
	MaxRows int
}

func identityOf(entry *config.Entry, l config.Launch) identity {
	return identity{l, entry.Policy.Mode, entry.Policy.MaxRows}
}

func (s *Server) resolve() (*launch, error) {
	s.sup.mu.Lock()
	l := &launch{cfg: s.cfg, entry: s.entry}
	s.sup.mu.Unlock()
	var err error
	if l.resolved, err = l.cfg.Resolve(l.entry, s.sup.vault.Get); err != nil {
		return nil, err
	}
	opts := s.sup.opts
	opts.Redactor.Add(l.resolved.Secrets...)
	l.resolved.Environ = markAncestor(l.resolved.Environ, opts.Store)
	if l.resolved.URL != "" {
		l.login = login.NewSource(opts.Store, s.sup.vault, opts.Redactor, s.Name, l.resolved.Launch)
	}
	if !opts.Private && !opts.Probe && !opts.OnDemand && isOwnURL(l.cfg.Server, l.resolved.URL) {
		return nil, errors.New("its url is this gateway's own, which is a cycle; remove the entry")
	}
	return l, nil
}

// start connects to the server, lists what it offers, and makes it the running one.
func (s *Server) start(ctx context.Context, l *launch) (*upstream.Conn, error) {
	began := time.Now()
	s.sup.update(func() { s.starts, s.stale = s.starts+1, [wire.Kinds]bool{} })
	tooSlow := fmt.Errorf(`it was not ready within %s; raise its "startTimeout" if it needs longer`, l.entry.StartTimeout)
	starting, cancel := context.WithTimeoutCause(ctx, l.entry.StartTimeout, tooSlow)
	defer cancel()

	conn, err := s.dial(starting, l)
	if err != nil {
		return nil, err
	}
	listing, err := conn.List(starting, nil, wire.Tools, wire.Prompts, wire.Resources, wire.Templates)
	if err != nil {
		conn.Close()
		return nil, err
	}
	s.subscribing.Lock()
	defer s.subscribing.Unlock()
	s.resubscribe(starting, conn)

	select {
	case <-s.wake: // whoever left that is about to be served
	default:
	}
	s.transit(ctx, func() {
		s.publish(listing, wire.Tools, wire.Prompts, wire.Resources, wire.Templates)
		s.conn.Store(conn)
		s.startTook = time.Since(began)
		s.settle(Running)
	})
	s.logger.Info("is running", "revision", listing.Revision, "tools", len(listing.Items[wire.Tools]), "took", time.Since(began).Round(time.Millisecond))
	s.saveCache(l, listing)
	return conn, nil
}

func (s *Server) dial(ctx context.Context, l *launch) (*upstream.Conn, error) {
	server := l.cfg.Server
	opts := upstream.Options{
		Launch: l.resolved, Self: wire.Implementation(server.Name, server.Version), MaxMessage: server.MaxMessage,
		Stderr: &s.stderr, Logger: s.logger, Private: s.sup.opts.Private || s.sole != nil,
		Changed: func(kind wire.Kind) { s.sup.update(func() { s.markStale(kind) }) },
		Updated: func(m *wire.Message) { s.sup.events.Updated(s, m) },
		Sole:    s.sup.events.Sole,
	}
	if s.sole != nil {
		opts.Sole = func() upstream.Peer { return s.sole }
	}
	if l.login != nil {
		opts.Credentials = l.login
	}
	if l.resolved.Adapter != "" {
		kind, ok := builtin.Find(l.resolved.Adapter)
		if !ok {
			return nil, fmt.Errorf("this build has no %s adapter", l.resolved.Adapter)
		}
		var err error
		opts.Adapter, err = kind.Open(ctx, adapter.Options{
			DSN: l.resolved.DSN, SSH: l.resolved.SSH, Mode: l.entry.Policy.Mode, MaxRows: l.entry.Policy.MaxRows,
			Dir: l.cfg.Dir(), Environ: l.resolved.Environ, Store: s.sup.opts.Store,
		})
		if err != nil {
			return nil, err
		}
	}
	return upstream.Dial(ctx, opts)
}
