package auth

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"mcplug/internal/config"
)

func TestGuessingDoesNotLockTheOwnerOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, config.Server{})
		s := r.signIn(allPublic, r.token(""))
		for range tryBurst / 2 {
			r.want("guess", r.call(allPublic, "guess"), 401)
			r.want("typed guess", s.allow("guess"), 403)
		}
		r.want("one guess too many", r.call(allPublic, "guess"), 429)
		r.want("one typed guess too many", s.allow("guess"), 429)
		r.want("no guess", r.do("POST", allPublic, ""), 401)
		r.want("the owner", r.call(allPublic, r.token("")), 200)
		r.want("the owner, typing", s.allow(r.token("")), 303)
		r.want("a signed-in client", r.call(allPublic, s.access), 200)
		time.Sleep(tryEvery)
		r.want("a guess, later", r.call(allPublic, "guess"), 401)
	})
}

func TestAShortTokenIsGuessedOnceASecond(t *testing.T) {
	server := withEnvToken(t, "short")
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, server)
		timed := func(token string, status int) time.Duration {
			start := time.Now()
			r.want(token, r.call(allPublic, token), status)
			return time.Since(start)
		}
		for range tryBurst {
			timed("guess", 401)
		}
		// Were the right token answered sooner, a guesser need not wait for the wrong ones.
		if wrong, right := timed("guess", 401), timed("short", 200); wrong != tryEvery || right != wrong {
			t.Errorf("a wrong token took %v and the right one %v", wrong, right)
		}
		if took := timed("short", 200); took != 0 {
			t.Errorf("the owner's own calls were counted: %v", took)
		}
		var judged atomic.Int32
		var flood sync.WaitGroup
		for range 100 {
			flood.Go(func() {
				if r.call(allPublic, "guess").Code == 401 {
					judged.Add(1)
				}
			})
		}
		flood.Wait()
		if n := judged.Load(); n != 1+int32(maxTurnWait/tryEvery) {
			t.Errorf("%d parallel guesses were judged", n)
		}
	})
}

func TestSource(t *testing.T) {
	for _, c := range []struct{ publicURL, peer, forwarded, want string }{
		{"", "127.0.0.1:1", "192.0.2.7", "127.0.0.1"},
		{publicOrigin, "127.0.0.1:1", "198.51.100.1, 192.0.2.7", "192.0.2.7"},
		{publicOrigin, "10.0.0.1:1", "unknown", "10.0.0.1"},
		{publicOrigin, "192.0.2.1:1", "192.0.2.7", "192.0.2.1"},
		{"", "[2001:db8::1:2]:1", "", "2001:db8::"},
	} {
		req := httptest.NewRequest(http.MethodGet, "/", nil)
		req.RemoteAddr = c.peer
		req.Header.Set("X-Forwarded-For", c.forwarded)
		s := site{Guard: &Guard{server: config.Server{PublicURL: c.publicURL}}}
		if got := s.source(req).String(); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
