package supervisor

import (
	"fmt"
	"time"

	"mcplug/internal/upstream"
)

const (
	// maxIsolated bounds the children of one isolated entry.
	maxIsolated = 16
	// isolatedIdle is the idleTimeout of an isolated entry that sets none.
	isolatedIdle = 30 * time.Minute
)

// For returns the child that owner has to itself, starting it if need be.
// sole is the owner's channel, if it is one client with one.
func (s *Server) For(owner string, sole upstream.Peer) (*Server, error) {
	s.sup.mu.Lock()
	defer s.sup.mu.Unlock()
	if instance := s.instances[owner]; instance != nil {
		return instance, nil
	}
	if s.life.Err() != nil {
		return s, nil
	}
	if len(s.instances) == maxIsolated {
		return nil, fmt.Errorf("it already runs for %d clients, the most that it may; close one of them", maxIsolated)
	}
	instance := s.sup.newServer(s.life, s.cfg, s.entry)
	instance.parent, instance.sole = s, sole
	s.instances[owner] = instance
	s.sup.workers.Go(func() { instance.runOnce(owner) })
	return instance, nil
}

// runOnce is the life of an isolated child. Its state dies with it, so it is
// not restarted: its owner's next call starts another.
func (s *Server) runOnce(owner string) {
	l, err := s.resolve()
	var conn *upstream.Conn
	if err == nil {
		conn, err = s.start(s.life, l)
	}
	if err == nil {
		err = s.serve(s.life, l, conn)
	}
	s.sup.update(func() {
		if s.parent.instances[owner] == s {
			delete(s.parent.instances, owner)
		}
		if conn == nil && s.life.Err() == nil {
			s.err, s.failures = err, s.failures+1
		}
		s.remove()
	})
}

// Release stops the children that owner had to itself.
func (s *Supervisor) Release(owner string) {
	s.update(func() {
		for _, server := range s.Set().Servers {
			if instance := server.instances[owner]; instance != nil {
				instance.remove()
				delete(server.instances, owner)
			}
		}
	})
}

// Conns returns the running connections that owner's calls would take.
func (s *Supervisor) Conns(owner string) (conns []*upstream.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, server := range s.Set().Servers {
		if instance := server.instances[owner]; instance != nil {
			server = instance
		}
		if conn := server.Conn(); conn != nil {
			conns = append(conns, conn)
		}
	}
	return conns
}
