package auth

import (
	"hash/maphash"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"time"
)

const (
	// An address gets tryBurst tries at once, and then one each tryEvery.
	tryBurst = 10
	tryEvery = time.Second
	// maxTurnWait is the longest that a try waits for its turn.
	maxTurnWait = 5 * time.Second
	// strongToken is the length from which a token is taken to be beyond guessing.
	strongToken = 32
	// slots bounds a throttle's memory, and the rate of all addresses together.
	slots = 1024
)

// A throttle paces tries by address. The zero value is ready.
type throttle struct {
	mu   sync.Mutex
	seed maphash.Seed
	// paid holds, for the addresses that hash to each slot, when their tries so far are paid off.
	paid []time.Time
}

// turn returns how long a try must wait, or false if that is over limit. A try
// that is counted delays later ones.
func (t *throttle) turn(from netip.Addr, count bool, limit time.Duration) (time.Duration, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.paid == nil {
		t.seed, t.paid = maphash.MakeSeed(), make([]time.Time, slots)
	}
	paid := &t.paid[maphash.Comparable(t.seed, from.As16())%slots]
	now := time.Now()
	debt := max(0, paid.Sub(now))
	wait := max(0, debt-(tryBurst-1)*tryEvery)
	if wait > limit {
		return 0, false
	}
	if count {
		*paid = now.Add(debt + tryEvery)
	}
	return wait, true
}

// guess paces an attempt at a bearer token, whose outcome the caller must not
// reveal if there is an error.
//
// A right token that is beyond guessing always passes, so nobody can lock its
// owner out. Doing that for a short one would tell a guesser who is over the
// limit when they had hit it, so there right and wrong wait their turn alike.
func (s *site) guess(r *http.Request, right bool) error {
	var limit time.Duration
	if s.envToken != "" && len(s.envToken) < strongToken {
		limit = maxTurnWait
	} else if right {
		return nil
	}
	wait, ok := s.guesses.turn(s.source(r), !right, limit)
	if !ok {
		return errTooMany
	}
	if wait > 0 {
		time.Sleep(wait)
	}
	return nil
}

// source returns the address that a request is counted against.
func (s *site) source(r *http.Request) netip.Addr {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	addr := peer.Addr().Unmap()
	// Only the last hop was written by our own proxy; the client can write the rest.
	if hops := r.Header["X-Forwarded-For"]; len(hops) > 0 && s.server.PublicURL != "" && (addr.IsLoopback() || addr.IsPrivate()) {
		last := hops[len(hops)-1]
		if client, err := netip.ParseAddr(strings.TrimSpace(last[strings.LastIndexByte(last, ',')+1:])); err == nil {
			addr = client.Unmap()
		}
	}
	if addr.Is6() { // one subscriber has a whole /64
		return netip.PrefixFrom(addr, 64).Masked().Addr()
	}
	return addr
}
