package login

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"mcplug/internal/config"
	"mcplug/internal/secret"
	"mcplug/internal/state"
)

// ErrNeeded reports that a person must sign in. Errors that wrap it name the command.
var ErrNeeded = errors.New("sign-in is needed")

const (
	// earlyWait is how long a call waits for a refresh while the old token is still good.
	earlyWait = 3 * time.Second
	// earlyRetry is the pause between attempts at an early refresh.
	earlyRetry = 30 * time.Second
)

// A Source is the sign-in of one entry. It is safe for concurrent use.
type Source struct {
	slot     slot
	name     string
	launch   config.Launch
	server   string
	redactor *secret.Redactor
	updates  singleflight.Group
	view     atomic.Pointer[view]
	// nextEarly is when, in Unix milliseconds, an early refresh may next be tried.
	nextEarly atomic.Int64
}

// A view is what this process last saw of the sign-in. It is never changed.
type view struct {
	stat     os.FileInfo
	revision string
	// grant is nil if nobody is signed in, and previous is the one that it replaced.
	grant, previous *grant
	// unread is set if the tokens could not be read.
	unread bool
	// refusal is the issuer's final answer to the refresh token.
	refusal error
}

// NewSource returns the sign-in of an entry, given its launch settings with
// their variables expanded. vault is the one from [secret.Open]. Tokens are
// added to redactor, which may be nil. It does no I/O.
func NewSource(store *state.Store, vault *secret.Vault, redactor *secret.Redactor, entryName string, launch config.Launch) *Source {
	s := &Source{slot: newSlot(store, vault, entryName), name: entryName, launch: launch, server: digest(launch.URL), redactor: redactor}
	s.view.Store(&view{})
	return s
}

// Record describes the sign-in, or is nil if there is none for the entry's URL.
// It touches neither the keyring nor the network.
func (s *Source) Record() (*Record, error) {
	rec, err := s.slot.record.Read()
	if err != nil || rec.Server != s.server {
		return nil, err
	}
	return &rec, nil
}

// Changed reports whether any process has signed in or out, or refreshed, since
// the last [Source.Token] or [Source.Rejected]. It costs one stat.
func (s *Source) Changed() bool { return !state.Unchanged(s.slot.stat(), s.view.Load().stat) }

// Token returns the bearer token to send, or "" if nobody has signed in. Call
// it for each request: that is how signing out binds.
func (s *Source) Token(ctx context.Context) (string, error) {
	v := s.view.Load()
	switch g := v.grant; {
	case v.unread || !state.Unchanged(s.slot.stat(), v.stat):
	case g == nil:
		return "", nil
	case !passed(g.Due):
		return g.Access, nil
	case !passed(g.Expiry):
		return s.early(ctx, g), nil
	}
	return s.renew(ctx, "")
}

// early has one caller refresh a token that still works, and none fail for it.
func (s *Source) early(ctx context.Context, g *grant) string {
	next, now := s.nextEarly.Load(), time.Now()
	if now.UnixMilli() < next || !s.nextEarly.CompareAndSwap(next, now.Add(earlyRetry).UnixMilli()) {
		return g.Access
	}
	ctx, cancel := context.WithTimeout(ctx, min(earlyWait, time.Until(g.Expiry)/2))
	defer cancel()
	if token, err := s.renew(ctx, ""); err == nil {
		return token
	}
	return g.Access
}

// Rejected returns the token to try, once, after the server answered 401 to
// token: a newer one, or else an error that wraps [ErrNeeded]. Any other error
// may pass, such as an issuer that is down.
func (s *Source) Rejected(ctx context.Context, token string) (string, error) {
	next, err := s.renew(ctx, token)
	if err == nil && next == "" {
		err = s.Needed()
	}
	return next, err
}

// Needed returns [ErrNeeded] with the command to run.
func (s *Source) Needed() error {
	name := s.name
	if strings.ContainsAny(name, " '()&;") {
		name = `"` + name + `"`
	}
	return fmt.Errorf("%w; run `plug login %s`", ErrNeeded, name)
}

// renew outlives a caller that gives up: a refresh that is cut short loses a rotating token.
func (s *Source) renew(ctx context.Context, rejected string) (string, error) {
	select {
	case result := <-s.updates.DoChan(rejected, func() (any, error) { return s.update(rejected) }):
		return result.Val.(string), result.Err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// update reads what other processes have stored and, if that will not do, refreshes.
func (s *Source) update(rejected string) (string, error) {
	if s.slot.stat() == nil {
		s.view.Store(&view{})
		return "", nil
	}
	unlock, err := s.slot.lock(context.Background())
	if err != nil {
		return "", err
	}
	defer unlock()
	v := *s.view.Load()
	defer func() {
		v.stat = s.slot.stat()
		s.view.Store(&v)
	}()
	rec, err := s.read(&v)
	if v.unread = err != nil; v.unread || v.grant == nil {
		return "", err
	}
	g := v.grant
	if g.Access != rejected && !passed(g.Due) {
		return g.Access, nil
	}
	if err := s.refresh(&v, rec); err != nil && (g.Access == rejected || passed(g.Expiry)) {
		return "", err
	}
	return v.grant.Access, nil
}

func (s *Source) read(v *view) (*Record, error) {
	rec, err := s.Record()
	if rec == nil {
		*v = view{}
		return nil, err
	}
	if rec.Revision == v.revision {
		return rec, nil
	}
	g, err := s.slot.load()
	if err != nil {
		return nil, fmt.Errorf("read the sign-in of %s: %w", s.name, err)
	}
	if g != nil && g.Server != s.server {
		g = nil
	}
	s.adopt(v, g)
	v.revision = rec.Revision
	return rec, nil
}

// adopt keeps two generations of tokens redacted, so that the list does not grow with time.
func (s *Source) adopt(v *view, g *grant) {
	if old := v.previous; old != nil && g != nil && passed(old.Expiry) {
		s.redactor.Forget(old.Access)
		if v.grant != nil && old.Refresh != v.grant.Refresh {
			s.redactor.Forget(old.Refresh)
		}
	}
	if g != nil {
		s.redactor.Add(g.secrets()...)
	}
	v.grant, v.previous, v.refusal = g, v.grant, nil
}

func (s *Source) refresh(v *view, rec *Record) error {
	g := *v.grant
	if g.Refresh == "" {
		return s.Needed()
	} else if v.refusal != nil {
		return v.refusal
	}
	if client := s.launch.OAuth; client.ClientID == g.ClientID {
		g.ClientSecret = client.ClientSecret // it may have been rotated
	}
	next, err := g.request(context.Background(), url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.Refresh}})
	if failure, ok := errors.AsType[*issuerError](err); ok && failure.refused {
		v.refusal = fmt.Errorf("the sign-in has ended (%w): %w", err, s.Needed())
		return v.refusal
	} else if err != nil {
		return fmt.Errorf("refresh the sign-in of %s: %w", s.name, err)
	}
	s.adopt(v, next)
	s.nextEarly.Store(0)
	if err = s.slot.revise(rec); err == nil {
		v.revision = rec.Revision
	}
	if err = errors.Join(err, s.slot.tokens.Replace(s.slot.name, next.encode())); err != nil {
		slog.Warn("cannot store a refreshed sign-in; it lasts while this process does", "server", s.name, "error", err)
	}
	return nil
}
