// Package supervisor starts, watches, restarts and stops the configured servers.
package supervisor

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"mcplug/internal/config"
	"mcplug/internal/secret"
	"mcplug/internal/state"
	"mcplug/internal/upstream"
	"mcplug/internal/wire"
)

// Options are what every server's start needs.
type Options struct {
	Store *state.Store
	// Redactor learns each entry's secrets.
	Redactor *secret.Redactor
	Logger   *slog.Logger
	// Private is set if one client, on stdio, has the servers to itself.
	Private bool
	// Probe starts every server once, whatever its cache or its lazy setting.
	Probe bool
	// OnDemand treats every server as lazy, and none as required.
	OnDemand bool
	// Choose, if not nil, picks the enabled entries that are to run.
	Choose func(*config.Config) []*config.Entry
}

// Events are what servers send of their own accord. Neither may block.
type Events struct {
	// Updated borrows a notification that a resource has changed.
	Updated func(*Server, *wire.Message)
	// Sole returns the client of a private supervisor, or nil before it has come.
	Sole func() upstream.Peer
}

// A Set is a config and the servers of its enabled entries, in the same order. It never changes.
type Set struct {
	Config  *config.Config
	Entries []*config.Entry
	Servers []*Server
}

// Find returns the server of that name and its entry, or nils.
func (s *Set) Find(name string) (*Server, *config.Entry) {
	for i, entry := range s.Entries {
		if entry.Name == name {
			return s.Servers[i], entry
		}
	}
	return nil, nil
}

// A Supervisor keeps the servers of one config running.
type Supervisor struct {
	opts   Options
	events Events
	vault  *secret.Vault
	began  time.Time
	// life ends when the supervisor closes; workers are all of its goroutines.
	life    context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup
	fatal   chan error

	set     atomic.Pointer[Set]
	version atomic.Uint64
	// mu guards the changing fields of every Server too. None is on the path of a call.
	mu      sync.Mutex
	changed chan struct{}
}

// New returns a supervisor with no servers.
func New(opts Options) *Supervisor {
	s := &Supervisor{opts: opts, vault: secret.Open(opts.Store), began: time.Now(), fatal: make(chan error, 1), changed: make(chan struct{})}
	s.life, s.stop = context.WithCancel(context.Background())
	return s
}

// Start starts the servers of cfg, all at once, and does not wait for them.
func (s *Supervisor) Start(cfg *config.Config, events Events) {
	s.events = events
	s.Reconcile(cfg)
}

// Reconcile makes the running servers those of cfg. A server restarts only if
// its launch settings have changed, and calls in flight finish on the old one.
func (s *Supervisor) Reconcile(cfg *config.Config) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		return
	}
	old, next := s.set.Load(), &Set{Config: cfg, Entries: cfg.Enabled()}
	if s.opts.Choose != nil {
		next.Entries = s.opts.Choose(cfg)
	}
	atLaunch := old == nil
	if atLaunch {
		old = new(Set)
	}
	for _, entry := range next.Entries {
		server, _ := old.Find(entry.Name)
		if server == nil {
			server = s.newServer(s.life, cfg, entry)
			server.booting, server.unlisted = atLaunch, atLaunch
			s.workers.Go(server.run)
		} else {
			server.configure(cfg, entry)
		}
		next.Servers = append(next.Servers, server)
	}
	for _, server := range old.Servers {
		if kept, _ := next.Find(server.Name); kept == nil {
			server.remove()
		}
	}
	s.set.Store(next)
	s.version.Add(1)
	s.announce()
}

// Set returns the current config and servers.
func (s *Supervisor) Set() *Set { return s.set.Load() }

// Version grows whenever the set or a server's listing changes. It does so
// before the server takes a call under that listing.
func (s *Supervisor) Version() uint64 { return s.version.Load() }

// Changed returns a channel that closes at the next change of any server's state or listing.
func (s *Supervisor) Changed() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.changed
}

// announce wakes whoever waits for a change. The caller holds mu.
func (s *Supervisor) announce() {
	close(s.changed)
	s.changed = make(chan struct{})
}

// update makes a change under the lock, and announces it.
func (s *Supervisor) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.announce()
}

// Fatal delivers the failure of a required server's first start.
func (s *Supervisor) Fatal() <-chan error { return s.fatal }

// Close stops every server and waits until their processes are gone.
func (s *Supervisor) Close() {
	s.update(s.stop)
	s.workers.Wait()
}
