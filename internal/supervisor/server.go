package supervisor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mcplug/internal/child"
	"mcplug/internal/config"
	"mcplug/internal/upstream"
	"mcplug/internal/wire"
)

// restartWait is how long a call waits for a server that has failed to come back.
const restartWait = 10 * time.Second

// ErrStopped is the error of waiting for a server that has been removed from the
// config, or for an isolated child that has ended.
var ErrStopped = errors.New("it was stopped")

// A State is how a server stands.
type State string

// The states.
const (
	Starting   State = "starting"
	Running    State = "running"
	Idle       State = "idle" // stopped until the next call
	Restarting State = "restarting"
	Failed     State = "failed" // did not start, and will be tried again
	NeedsLogin State = "needs-login"
	Stopped    State = "stopped"
)

// A Server is one entry of the config, through all of its restarts.
type Server struct {
	Name string

	sup    *Supervisor
	logger *slog.Logger
	life   context.Context
	end    context.CancelFunc
	stderr child.Tail
	// wake tells an idle server of a call, and nudge a running one of a stale list or new settings.
	wake, nudge chan struct{}
	// parent is set on the child that one client has to itself, and sole if that client has a channel.
	parent *Server
	sole   upstream.Peer

	// conn is nil unless the server is running.
	conn        atomic.Pointer[upstream.Conn]
	listing     atomic.Pointer[upstream.Listing]
	subscribing sync.Mutex
	// cache is what is on disk, as far as the goroutine that runs the server knows.
	cache cached

	// The rest is guarded by sup.mu.
	cfg   *config.Config
	entry *config.Entry
	// relaunch ends the current launch, so that the next one reads the entry again.
	relaunch context.CancelFunc
	// booting lasts until a server of the first config has started, failed or
	// proved lazy; unlisted ends sooner if its listing is in the cache.
	booting, unlisted bool
	state             State
	since, retryAt    time.Time
	startTook         time.Duration
	// starts counts attempts, and failures those that failed.
	starts, failures int
	err              error
	// stale kinds are to be listed again, and such lists asked for and answered are
	// counted. listed is zero for a kind whose changes the server announces.
	stale           [wire.Kinds]bool
	listed          [wire.Kinds]time.Time
	asked, answered int
	subscribers     map[string]int
	instances       map[string]*Server
}

func (s *Supervisor) newServer(life context.Context, cfg *config.Config, entry *config.Entry) *Server {
	server := &Server{
		Name: entry.Name, sup: s, logger: s.opts.Logger.With("server", entry.Name),
		wake: make(chan struct{}, 1), nudge: make(chan struct{}, 1),
		cfg: cfg, entry: entry, relaunch: func() {}, state: Starting, since: time.Now(),
		subscribers: map[string]int{}, instances: map[string]*Server{},
	}
	server.life, server.end = context.WithCancel(life)
	return server
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// configure gives the server its entry in a new config. The caller holds sup.mu.
func (s *Server) configure(cfg *config.Config, entry *config.Entry) {
	old := s.entry
	s.cfg, s.entry = cfg, entry
	if !reflect.DeepEqual(identityOf(old, old.Launch), identityOf(entry, entry.Launch)) || old.Isolate != entry.Isolate {
		s.restart()
	} else if old.Lazy && !entry.Lazy {
		signal(s.wake)
	}
	signal(s.nudge)
}

// Restart starts the server afresh, reading its variables again. Calls in flight finish on the old one.
func (s *Server) Restart() { s.sup.update(s.restart) }

func (s *Server) restart() {
	s.relaunch()
	s.conn.Store(nil)
	s.enter(Starting)
	for _, instance := range s.instances {
		instance.remove()
	}
	clear(s.instances)
}

// remove stops the server for good, once its calls have finished. The caller holds sup.mu.
func (s *Server) remove() {
	s.end()
	s.conn.Store(nil)
	s.enter(Stopped)
}

func (s *Server) enter(state State) {
	if s.state != Stopped {
		s.state, s.since = state, time.Now()
	}
}

// Listing returns what the server offers, or last offered, or nil if that is not known.
func (s *Server) Listing() *upstream.Listing { return s.listing.Load() }

// Conn returns the connection of a running server, or nil; see [Server.Await].
func (s *Server) Conn() *upstream.Conn { return s.conn.Load() }

// Await returns once the server is running, which starts an idle one. It waits
// out a first start, but a restart only briefly.
func (s *Server) Await(ctx context.Context) (*upstream.Conn, error) {
	var conn *upstream.Conn
	var err error
	failures, giveUp := -1, time.Now().Add(restartWait)
	waitErr := s.sup.wait(ctx, func() (until time.Time, done bool) {
		if failures < 0 {
			failures = s.failures
		}
		if conn = s.Conn(); conn != nil && conn.Err() == nil {
			return until, true
		}
		conn = nil
		switch {
		case s.state == Stopped && s.failures == failures:
			err = ErrStopped
		case s.state == NeedsLogin || s.failures > failures:
			err = s.err
		case s.state == Idle:
			signal(s.wake)
		case s.state == Restarting || s.state == Failed:
			// Dialling a URL costs little, so a call may cut its backoff short.
			if s.entry.Launch.Command == "" {
				signal(s.wake)
			} else if s.retryAt.After(giveUp) {
				err = s.err
			}
			if until = giveUp; !time.Now().Before(giveUp) {
				err = s.err
			}
		}
		return until, err != nil
	})
	return conn, errors.Join(waitErr, err)
}

// A Status is a server as its owner sees it. Its texts hold no secrets, but come from the server.
type Status struct {
	Name     string `json:"name"`
	State    State  `json:"state"`
	Optional bool   `json:"optional"`
	Revision string `json:"revision,omitempty"`
	// Since is when the state began, and StartMS how long the last start took.
	Since    time.Time `json:"since"`
	StartMS  int64     `json:"start_ms"`
	Restarts int       `json:"restarts"`
	// Isolated counts the children that clients have to themselves.
	Isolated int `json:"isolated,omitempty"`
	// Error is the last failure, even if the server has since recovered.
	Error  string `json:"error,omitempty"`
	Stderr string `json:"stderr,omitempty"`
}

// Status describes the server.
func (s *Server) Status() Status {
	redact := s.sup.opts.Redactor.Redact
	stderr := redact(strings.TrimSpace(s.stderr.String()))
	s.sup.mu.Lock()
	defer s.sup.mu.Unlock()
	status := Status{
		Name: s.Name, State: s.state, Optional: s.entry.Optional, Since: s.since,
		StartMS: s.startTook.Milliseconds(), Restarts: max(s.starts-1, 0), Isolated: len(s.instances), Stderr: stderr,
	}
	if listing := s.Listing(); listing != nil {
		status.Revision = listing.Revision
	}
	if s.err != nil {
		status.Error = redact(s.err.Error())
	}
	return status
}

// LastLines returns the end of what the server wrote to its standard error.
func (s Status) LastLines() []string {
	const most = 15
	lines := strings.FieldsFunc(s.Stderr, func(r rune) bool { return r == '\n' || r == '\r' })
	return lines[max(len(lines)-most, 0):]
}

// A StartError is the failure of a required server's first start.
type StartError struct{ Status }

func (e StartError) Error() string {
	text := fmt.Sprintf("server %q did not start: %s", e.Name, e.Status.Error)
	text = strings.Join(append([]string{text}, e.LastLines()...), "\n  | ")
	return text + "\n" + `Fix its entry, or add "optional": true to it to run without it.`
}
