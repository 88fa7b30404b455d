package auth

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"
)

const (
	resourceMetadataPath = "/.well-known/oauth-protected-resource"
	serverMetadataPath   = "/.well-known/oauth-authorization-server"
	authorizePath        = "/oauth/authorize"
	registerPath         = "/oauth/register"
	tokenPath            = "/oauth/token"
	revokePath           = "/oauth/revoke"

	// recheckEvery is how long a running request can outlive its credential.
	recheckEvery = 500 * time.Millisecond
)

var errWithdrawn = errors.New("the credential was withdrawn")

// A site is a [Guard] at one [Site].
type site struct {
	*Guard
	// url is empty where the listener goes by whichever of its names the client used.
	url          string
	public, open bool
	// base is the MCP path with no trailing slash.
	base string
}

func (g *Guard) at(at Site) *site {
	s := &site{Guard: g, url: originOf(at.URL), base: strings.TrimSuffix(g.server.Path, "/")}
	s.public = at.Public || PublicListener(g.server)
	s.open = open(g.server.Auth, s.public)
	if g.server.PublicURL == "" && strings.HasPrefix(s.url, "http://") {
		s.url = ""
	}
	return s
}

// origin is the site's URL as the client of r knows it.
func (s *site) origin(r *http.Request) string {
	if s.url == "" {
		return "http://" + strings.ToLower(r.Host)
	}
	return s.url
}

// Handler serves one listener: the MCP path, the private URLs under it, the
// well-known documents and sign-in. It calls mcp for each request that it
// admits, and ends that request's context if its credential is withdrawn.
// The caller checks Host and Origin first.
func (g *Guard) Handler(at Site, mcp func(http.ResponseWriter, *http.Request, Caller)) http.Handler {
	s := g.at(at)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if route := s.route(r.URL.Path); route != nil {
			if g.OpenToBrowsers(r.URL.Path) && allowAnyOrigin(w, r) {
				return
			}
			if err := route(s, w, r); err != nil {
				s.refuse(w, r, err)
			}
			return
		}
		p, err := s.admit(r, r.URL.Path)
		if err != nil {
			s.refuse(w, r, err)
			return
		}
		p.caller.Origin = "local"
		if s.public {
			p.caller.Origin = "public"
		}
		if p.lasting() {
			mcp(w, r, p.caller)
		} else {
			s.serveWhileValid(w, r, p, mcp)
		}
	})
}

// Protect puts next, such as metrics, behind the gateway's own bearer token or
// OIDC, wherever the all-in-one URL needs one. A grant does not open it.
func (g *Guard) Protect(at Site, next http.Handler) http.Handler {
	s := g.at(at)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p, err := s.admit(r, s.base)
		if err == nil && p.granted {
			err = &refusal{http.StatusForbidden, "insufficient_scope", "a signed-in client can use MCP only; send the gateway's bearer token"}
		}
		if err != nil {
			s.refuse(w, r, err)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// OpenToBrowsers reports whether a page of any origin may call path. These
// endpoints use no cookies and trust nothing about where a request comes from.
func (g *Guard) OpenToBrowsers(path string) bool {
	return path == serverMetadataPath || path == registerPath || path == tokenPath || path == revokePath ||
		strings.HasPrefix(path, resourceMetadataPath+"/") || path == resourceMetadataPath
}

// allowAnyOrigin sets the CORS headers, and reports whether they are the whole answer.
func allowAnyOrigin(w http.ResponseWriter, r *http.Request) bool {
	w.Header().Set("Access-Control-Allow-Origin", "*")
	if r.Method != http.MethodOptions {
		return false
	}
	w.Header().Set("Access-Control-Allow-Headers", "Authorization, *")
	w.WriteHeader(http.StatusNoContent)
	return true
}

// route returns the handler of a path that needs no credential, or nil.
func (s *site) route(path string) func(*site, http.ResponseWriter, *http.Request) error {
	switch {
	case s.open && !s.public:
		return nil // a client that found metadata here would ask its user to sign in
	case strings.HasPrefix(path, resourceMetadataPath):
		return (*site).resourceMetadata
	case s.oidc != nil:
		return nil
	}
	switch path {
	case serverMetadataPath:
		return (*site).serverMetadata
	case authorizePath:
		return (*site).authorize
	case registerPath:
		return (*site).register
	case tokenPath:
		return (*site).token
	case revokePath:
		return (*site).revoke
	}
	return nil
}

// serveWhileValid calls mcp, and cuts the response off if the pass stops being
// good. A short call pays for a timer that never fires.
func (s *site) serveWhileValid(w http.ResponseWriter, r *http.Request, p pass, mcp func(http.ResponseWriter, *http.Request, Caller)) {
	ctx, cancel := context.WithCancelCause(r.Context())
	defer cancel(nil)
	watch := time.AfterFunc(recheckEvery, func() {
		tick := time.NewTicker(recheckEvery)
		defer tick.Stop()
		for s.holds(p) {
			select {
			case <-ctx.Done():
				return
			case <-tick.C:
			}
		}
		cancel(errWithdrawn)
	})
	defer watch.Stop()
	mcp(w, r.WithContext(ctx), p.caller)
	if errors.Is(context.Cause(ctx), errWithdrawn) {
		panic(http.ErrAbortHandler) // or an unanswered call would end as an empty 200
	}
}
