package console

import (
	"context"
	"errors"
	"sync"

	"mcplug/internal/config"
	"mcplug/internal/login"
)

// A signInView is how an entry's sign-in stands.
type signInView struct {
	// Flow is set while one waits for the owner, and Failure if the last one failed.
	Flow     *login.Flow
	Failure  error
	SignedIn bool
}

// signIns are those begun here, by entry.
type signIns struct {
	mu      sync.Mutex
	latest  map[string]signInView
	waiters sync.WaitGroup
}

func (s *signIns) of(name string) signInView {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.latest[name]
}

func (s *signIns) follow(name string, flow *login.Flow) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.latest == nil {
		s.latest = map[string]signInView{}
	}
	s.latest[name] = signInView{Flow: flow}
	s.waiters.Go(func() {
		_, err := flow.Wait(context.Background())
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.latest[name].Flow == flow {
			s.latest[name] = signInView{Failure: err}
		}
	})
}

func (s *signIns) close() {
	s.mu.Lock()
	for _, latest := range s.latest {
		if latest.Flow != nil {
			latest.Flow.Cancel()
		}
	}
	s.mu.Unlock()
	s.waiters.Wait()
}

func (c *Console) signInOf(entry *config.Entry) signInView {
	view := c.signIns.of(entry.Name)
	if entry.Launch.URL != "" {
		// A URL that has variables is not expanded for this, since that could open the keyring.
		record, _ := login.NewSource(c.store, c.vault, nil, entry.Name, entry.Launch).Record()
		view.SignedIn = record != nil
	}
	return view
}

func (c *Console) signIn(v *visit) (reply, error) {
	name := v.FormValue("name")
	if c.signIns.of(name).Flow == nil {
		flow, err := login.Begin(v.Context(), v.Config, c.store, c.vault, name)
		if err != nil {
			return reply{}, err
		}
		c.signIns.follow(name, flow)
	}
	return reply{Location: serverLink(name)}, nil
}

func (c *Console) pasteSignIn(v *visit) (reply, error) {
	flow := c.signIns.of(v.FormValue("name")).Flow
	if flow == nil {
		return reply{}, errors.New("this sign-in has ended; start another")
	}
	if err := flow.Paste(v.text("address")); err != nil {
		return reply{}, fieldError{"address", err}
	}
	_, err := flow.Wait(v.Context())
	return reply{Notice: "Signed in."}, err
}

func (c *Console) signOut(v *visit) (reply, error) {
	out, err := login.Logout(v.Context(), c.store, c.vault, v.FormValue("name"))
	done := reply{Notice: "Signed out."}
	if out.NotRevoked != nil {
		done.Notes = []string{"The issuer may still honour the tokens: " + out.NotRevoked.Error()}
	}
	return done, err
}
