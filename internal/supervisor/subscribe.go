package supervisor

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"mcplug/internal/upstream"
)

const subscribeWait = 30 * time.Second

// Subscribe counts one more subscriber to a resource. The server hears of the
// first, and again whenever it restarts.
func (s *Server) Subscribe(ctx context.Context, uri string) error {
	err := s.subscribe(ctx, uri)
	if errors.Is(err, upstream.ErrUnsent) {
		err = s.subscribe(ctx, uri)
	}
	return err
}

func (s *Server) subscribe(ctx context.Context, uri string) error {
	conn, err := s.Await(ctx)
	if err != nil {
		return errors.New(err.Error()) // a refused handshake must not pass for the server's answer
	}
	s.subscribing.Lock()
	defer s.subscribing.Unlock()
	if newer := s.Conn(); newer != nil {
		conn = newer
	}
	if s.count(uri, +1) > 1 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, subscribeWait)
	defer cancel()
	if err = conn.Subscribe(ctx, uri); err != nil {
		s.count(uri, -1)
	}
	return err
}

// Unsubscribe undoes one [Server.Subscribe], and waits for the server to hear of the last.
func (s *Server) Unsubscribe(uri string) {
	s.subscribing.Lock()
	defer s.subscribing.Unlock()
	if conn := s.Conn(); s.count(uri, -1) == 0 && conn != nil {
		ctx, cancel := context.WithTimeout(s.life, subscribeWait)
		defer cancel()
		conn.Unsubscribe(ctx, uri)
		signal(s.nudge) // it may go idle again
	}
}

func (s *Server) count(uri string, change int) int {
	s.sup.mu.Lock()
	defer s.sup.mu.Unlock()
	if s.subscribers[uri] += change; s.subscribers[uri] == 0 {
		delete(s.subscribers, uri)
	}
	return s.subscribers[uri]
}

// resubscribe renews the subscriptions on a new connection. The caller holds s.subscribing.
func (s *Server) resubscribe(ctx context.Context, conn *upstream.Conn) {
	s.sup.mu.Lock()
	uris := slices.Collect(maps.Keys(s.subscribers))
	s.sup.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, subscribeWait)
	defer cancel()
	for _, uri := range uris {
		if err := conn.Subscribe(ctx, uri); err != nil {
			s.logger.Warn("could not renew a subscription", "uri", uri, "reason", err)
		}
	}
}
