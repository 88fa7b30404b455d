package supervisor

import (
	"context"
	"time"

	"mcplug/internal/wire"
)

// How long after launch a client is kept waiting for servers with no cached
// listing. Claude Desktop gives up after 60 s, and Codex after 10 s.
const (
	handshakeWait = 5 * time.Second
	requiredWait  = 50 * time.Second
	optionalWait  = 8 * time.Second
	// refreshWait is how long a list waits for servers that are being listed again.
	refreshWait = 2 * time.Second
)

// wait runs check, under the lock, after each change until it is done. Unless
// it is zero, until is when to check again even if nothing has changed.
func (s *Supervisor) wait(ctx context.Context, check func() (until time.Time, done bool)) error {
	for {
		s.mu.Lock()
		until, done := check()
		changed := s.changed
		s.mu.Unlock()
		if done {
			return nil
		}
		var due <-chan time.Time
		if !until.IsZero() {
			due = time.After(time.Until(until))
		}
		select {
		case <-changed:
		case <-due:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// A Wait blocks until servers are ready or their time is up. Nil means that there is nothing to wait for.
type Wait func(context.Context) error

// waitFor waits while any server has a deadline that lies ahead.
func (s *Supervisor) waitFor(deadline func(*Server) time.Time) Wait {
	check := func() (until time.Time, done bool) {
		for _, server := range s.Set().Servers {
			if t := deadline(server); t.After(until) {
				until = t
			}
		}
		return until, !until.After(time.Now())
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, done := check(); done {
		return nil
	}
	return func(ctx context.Context) error { return s.wait(ctx, check) }
}

// Greeted is the wait before a client's handshake, which carries the servers' instructions.
func (s *Supervisor) Greeted() Wait {
	return s.waitFor(func(server *Server) (deadline time.Time) {
		if server.unlisted {
			return s.began.Add(handshakeWait)
		}
		return deadline
	})
}

// Listed is the wait before a kind is listed, or one of its names is called
// unknown. It also renews the old lists of servers that announce no changes.
func (s *Supervisor) Listed(kind wire.Kind) Wait {
	now := time.Now()
	var asked map[*Server]int
	return s.waitFor(func(server *Server) (deadline time.Time) {
		switch {
		case server.unlisted && server.entry.Optional:
			return s.began.Add(optionalWait)
		case server.unlisted:
			return s.began.Add(requiredWait)
		case server.Conn() == nil:
			return deadline
		}
		if listed := server.listed[kind]; !listed.IsZero() && now.Sub(listed) > trustedFor[kind] {
			server.listed[kind] = now
			server.markStale(kind)
		}
		// Changes announced after the wait began do not prolong it.
		if _, known := asked[server]; !known && server.answered < server.asked {
			if asked == nil {
				asked = map[*Server]int{}
			}
			asked[server] = server.asked
		}
		if server.answered < asked[server] {
			return now.Add(refreshWait)
		}
		return deadline
	})
}

// Booted waits until the required servers, or all of them, have had their first
// start. A required one that fails is never booted: see [Supervisor.Fatal].
func (s *Supervisor) Booted(ctx context.Context, all bool) error {
	return s.wait(ctx, func() (until time.Time, done bool) {
		for _, server := range s.Set().Servers {
			if server.booting && (all || !server.entry.Optional) {
				return until, false
			}
		}
		return until, true
	})
}
