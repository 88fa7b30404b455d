package supervisor

import (
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"mcplug/internal/config"
	"mcplug/internal/state"
	"mcplug/internal/wire"
)

// booting returns a supervisor whose one server has no cache and is still starting.
func booting(optional bool) (*Supervisor, *Server) {
	s := New(Options{Store: new(state.Store), Logger: slog.New(slog.DiscardHandler)})
	entry := &config.Entry{Name: "slow", Optional: optional}
	server := s.newServer(s.life, nil, entry)
	server.booting, server.unlisted = true, true
	s.set.Store(&Set{Entries: []*config.Entry{entry}, Servers: []*Server{server}})
	return s, server
}

func TestClientsWaitForASlowServerOnlySoLong(t *testing.T) {
	listed := func(s *Supervisor) Wait { return s.Listed(wire.Tools) }
	for name, c := range map[string]struct {
		optional bool
		wait     func(*Supervisor) Wait
		boots    time.Duration
		want     time.Duration
	}{
		"the handshake":             {false, (*Supervisor).Greeted, 90 * time.Second, 5 * time.Second},
		"a list, for a required":    {false, listed, 90 * time.Second, 50 * time.Second},
		"a list, for an optional":   {true, listed, 90 * time.Second, 8 * time.Second},
		"a list, until it is ready": {false, listed, 20 * time.Second, 20 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, server := booting(c.optional)
				defer time.AfterFunc(c.boots, func() { s.update(func() { server.settle(Running) }) }).Stop()
				if err := c.wait(s)(t.Context()); err != nil || time.Since(s.began) != c.want {
					t.Errorf("waited %s, %v; want %s", time.Since(s.began), err, c.want)
				}
				if c.wait(s) != nil {
					t.Error("the next client waits too")
				}
			})
		})
	}
}

func TestCallWaitsOnlyBrieflyForARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, server := booting(false)
		server.entry.Launch.Command, server.err, server.state = "slow", errIdle, Restarting
		if _, err := server.Await(t.Context()); err == nil || time.Since(s.began) != restartWait {
			t.Errorf("waited %s, %v", time.Since(s.began), err)
		}
	})
}
