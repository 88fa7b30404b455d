package supervisor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"mcplug/internal/config"
	"mcplug/internal/login"
	"mcplug/internal/upstream"
)

const (
	// loginPoll is how often a server that needs sign-in looks for one.
	loginPoll = time.Second
	// leastWait is the part of a backoff that no call can cut short.
	leastWait = 250 * time.Millisecond
	// handover is how long a new child waits for the old one to let go of its ports and locks.
	handover = 3 * time.Second
)

var errIdle = errors.New("it was idle")

// run keeps the server up through each of its launch settings, until it is removed.
func (s *Server) run() {
	for first := true; s.life.Err() == nil; first = false {
		ctx, cancel := context.WithCancel(s.life)
		s.sup.update(func() { s.relaunch = cancel })
		s.keepUp(ctx, first)
		cancel()
	}
	s.sup.update(s.remove)
}

// keepUp starts the server, and starts it again whenever it ends, until ctx does.
func (s *Server) keepUp(ctx context.Context, first bool) {
	waits := upstream.Backoff()
	for asleep := false; ctx.Err() == nil; first = false {
		l, err := s.resolve()
		if first && err == nil && !s.sup.opts.Probe && s.loadCache(l) {
			asleep = l.entry.Lazy || s.sup.opts.OnDemand
		}
		if asleep && err == nil {
			if !s.sleep(ctx) {
				return
			}
			l, err = s.resolve()
		}
		var conn *upstream.Conn
		if err == nil {
			conn, err = s.start(ctx, l)
		}
		// A session that does not outlast its own start is a failure like any other.
		lostAtOnce := err == nil && conn.Err() != nil
		if err == nil {
			began := time.Now()
			if err = s.serve(ctx, l, conn); time.Since(began) > upstream.Steady {
				waits.Reset()
			}
		}
		asleep = errors.Is(err, errIdle)
		switch {
		case ctx.Err() != nil, asleep:
		case conn != nil && errors.Is(err, upstream.ErrUnsent) && !lostAtOnce:
			s.logger.Info("starting a new session", "reason", err)
		case errors.Is(err, login.ErrNeeded):
			s.awaitLogin(ctx, l)
		default:
			s.backOff(ctx, err, conn != nil, waits.NextBackOff())
		}
	}
}

// transit makes a change unless ctx has ended, since whoever ended it has set the state.
func (s *Server) transit(ctx context.Context, change func()) {
	s.sup.update(func() {
		if ctx.Err() == nil {
			change()
		}
	})
}

// settle enters a state in which nobody should wait for the server's first start.
func (s *Server) settle(state State) {
	s.booting, s.unlisted = false, false
	s.enter(state)
}

func (s *Server) sleep(ctx context.Context) (woken bool) {
	s.transit(ctx, func() { s.settle(Idle) })
	select {
	case <-s.wake:
		s.transit(ctx, func() { s.enter(Starting) })
		return true
	case <-ctx.Done():
		return false
	}
}

func (s *Server) awaitLogin(ctx context.Context, l *launch) {
	s.logger.Warn(fmt.Sprintf("needs sign-in; run `plug login %s`", s.Name))
	s.transit(ctx, func() {
		s.err = fmt.Errorf("it needs sign-in; run `plug login %s`", s.Name)
		s.settle(NeedsLogin)
	})
	poll := time.NewTicker(loginPoll)
	defer poll.Stop()
	for ctx.Err() == nil && (s.sup.opts.Probe || !l.login.Changed()) {
		select {
		case <-poll.C:
		case <-ctx.Done():
		}
	}
	s.transit(ctx, func() { s.enter(Starting) })
}

func (s *Server) backOff(ctx context.Context, err error, wasRunning bool, wait time.Duration) {
	var fatal, repeated bool
	once := s.sup.opts.Probe || s.sup.opts.OnDemand
	s.transit(ctx, func() {
		fatal, repeated = s.booting && !s.entry.Optional && !once, !wasRunning && s.err != nil && s.err.Error() == err.Error()
		if s.err, s.retryAt = err, time.Now().Add(wait); once {
			s.retryAt = s.retryAt.Add(time.Hour)
		}
		if wasRunning {
			s.enter(Restarting)
			return
		}
		s.failures++
		// A fatal server stays unlisted, so that no client is served without it.
		if s.enter(Failed); !fatal {
			s.settle(Failed)
		}
	})
	if fatal {
		select {
		case s.sup.fatal <- StartError{s.Status()}:
		default:
		}
	}
	if fatal || once {
		<-ctx.Done()
		return
	}
	if !repeated {
		s.logger.Warn("is down and will be tried again", "reason", err, "stderr", s.Status().LastLines())
	}
	for _, step := range []struct {
		wait time.Duration
		wake chan struct{}
	}{{leastWait, nil}, {wait - leastWait, s.wake}} {
		select {
		case <-time.After(step.wait):
		case <-step.wake:
		case <-ctx.Done():
		}
	}
}

// serve hands out a started server's connection until that ends, and says why it did.
func (s *Server) serve(ctx context.Context, l *launch, conn *upstream.Conn) error {
	defer s.release(conn, l.entry)
	idle := time.NewTimer(0)
	defer idle.Stop()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-conn.Retired():
			return conn.Err()
		case <-s.nudge:
			s.refresh(ctx, l, conn)
		case <-idle.C:
		}
		if timeout := s.idleTimeout(); timeout > 0 {
			left := conn.RetireIfIdle(timeout)
			if left == 0 {
				return errIdle
			}
			idle.Reset(left)
		}
	}
}

// idleTimeout is zero if the server must stay up.
func (s *Server) idleTimeout() time.Duration {
	s.sup.mu.Lock()
	defer s.sup.mu.Unlock()
	switch {
	case len(s.subscribers) > 0:
		return 0
	case s.entry.IdleTimeout == 0 && s.entry.Isolate && !s.sup.opts.Private:
		return isolatedIdle
	}
	return s.entry.IdleTimeout
}

// release closes a connection once its calls have finished.
func (s *Server) release(conn *upstream.Conn, entry *config.Entry) {
	s.sup.update(func() {
		s.conn.CompareAndSwap(conn, nil)
		s.answered = s.asked
	})
	closed := make(chan struct{})
	s.sup.workers.Go(func() {
		defer close(closed)
		conn.Drain(s.sup.life) // each call has a clock of its own
		conn.Close()
	})
	if entry.Launch.Command != "" && conn.Idle() {
		select {
		case <-closed:
		case <-time.After(handover):
		}
	}
}
