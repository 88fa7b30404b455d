package supervisor

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"time"

	"mcplug/internal/state"
	"mcplug/internal/upstream"
	"mcplug/internal/wire"
)

const (
	refreshLimit = time.Minute
	// refreshPause spaces out the lists of a server that announces change after change.
	refreshPause = 20 * time.Millisecond
)

// trustedFor is how long a list is served without asking again, if its server announces no changes or failed to give it.
var trustedFor = [wire.Kinds]time.Duration{wire.Tools: time.Minute, wire.Prompts: time.Minute, wire.Resources: time.Second, wire.Templates: time.Minute}

// publish makes listing the server's own. The caller holds sup.mu.
func (s *Server) publish(listing *upstream.Listing, fresh ...wire.Kind) {
	for _, kind := range fresh {
		s.listed[kind] = time.Time{}
		if capability := listing.Capability(wire.Lists[kind].Capability); listing.Unsure[kind] || capability != nil && !capability.True("listChanged") {
			s.listed[kind] = time.Now()
		}
	}
	if s.parent == nil && !listing.Equal(s.Listing()) {
		s.listing.Store(listing)
		s.sup.version.Add(1)
	}
}

// markStale has a kind listed again. The caller holds sup.mu.
func (s *Server) markStale(kind wire.Kind) {
	if s.parent == nil {
		s.stale[kind] = true
		s.asked++
		signal(s.nudge)
	}
}

func (s *Server) refresh(ctx context.Context, l *launch, conn *upstream.Conn) {
	var kinds []wire.Kind
	var asked int
	s.sup.update(func() {
		for kind, stale := range s.stale {
			if stale {
				kinds = append(kinds, wire.Kind(kind))
			}
		}
		s.stale, asked = [wire.Kinds]bool{}, s.asked
	})
	limited, cancel := context.WithTimeout(ctx, refreshLimit)
	defer cancel()
	listing, err := conn.List(limited, s.Listing(), kinds...)
	s.transit(ctx, func() {
		if err == nil {
			s.publish(listing, kinds...)
		} else {
			for _, kind := range kinds {
				s.listed[kind] = time.Now()
			}
		}
		s.answered = asked
	})
	if err == nil {
		s.saveCache(l, listing)
	} else if ctx.Err() == nil && conn.Err() == nil {
		s.logger.Warn("could not list its tools again", "reason", err)
	}
	if len(s.nudge) > 0 {
		time.Sleep(refreshPause)
	}
}

// A cached listing counts only for the resolved entry that made it.
type cached struct {
	Identity string            `json:"identity"`
	Listing  *upstream.Listing `json:"listing"`
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}

func (l *launch) digest() string {
	data, _ := json.Marshal(identityOf(l.entry, l.resolved.Launch))
	return digest(data)
}

func (s *Server) cacheFile() state.File[cached] {
	return state.File[cached]{Path: s.sup.opts.Store.Path("catalog", digest([]byte(s.Name))+".json"), Version: 1}
}

// loadCache reports whether there was a listing to load. A damaged cache is only a slower start.
func (s *Server) loadCache(l *launch) bool {
	c, err := s.cacheFile().Read()
	if err != nil || c.Listing == nil || c.Identity != l.digest() {
		return false
	}
	s.cache = c
	s.sup.update(func() {
		s.publish(c.Listing)
		s.unlisted = false
	})
	return true
}

func (s *Server) saveCache(l *launch, listing *upstream.Listing) {
	identity := l.digest()
	if s.parent != nil || s.cache.Identity == identity && s.cache.Listing.Equal(listing) {
		return
	}
	s.cache = cached{identity, listing}
	if err := s.cacheFile().Write(s.cache); err != nil {
		s.logger.Warn("could not cache its lists", "reason", err)
	}
}
