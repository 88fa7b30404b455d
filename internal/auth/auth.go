// Package auth decides who may use the gateway over HTTP: by a bearer token, an
// OIDC provider's token, a private URL, or the OAuth sign-in that it offers to
// clients that cannot send a fixed token.
package auth

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync/atomic"
	"unicode"

	"mcplug/internal/auth/oauthclient"
	"mcplug/internal/config"
	"mcplug/internal/seal"
	"mcplug/internal/secret"
	"mcplug/internal/state"
)

// Options are what a [Guard] is made from.
type Options struct {
	// Server's Transport is the one in use, after any flag.
	Server config.Server
	Store  *state.Store
	Key    seal.Key
	// Logger may be nil. It is never given a token or a private URL.
	Logger *slog.Logger
	// Redactor, which may be nil, is told of each one that the guard comes to know.
	Redactor *secret.Redactor
}

// A Caller is whoever a request was admitted as.
type Caller struct {
	// Principal is a stable id, to which sessions are bound; "" on an open listener.
	Principal string
	// Name is for people.
	Name string
	// Endpoint is the server or endpoint whose private URL was used; "" for all.
	Endpoint string
	// Origin is "local" or "public".
	Origin string
}

// A Site is one listener as its clients see it.
type Site struct {
	// URL is the outside origin, with no path; for a local listener, http://addr.
	URL    string
	Public bool
}

// A Guard admits or refuses requests. It starts nothing that needs stopping.
type Guard struct {
	server config.Server
	log    *slog.Logger
	known  *secret.Redactor
	key    seal.Key
	file   state.File[ledger]
	cached atomic.Pointer[view]

	// envToken is the value of token_env, which replaces the generated token.
	envToken  string
	envDigest digest
	oidc      *oidcVerifier // nil in other modes

	clients                *oauthclient.Registry
	codes, access, refresh seal.Sealer
	guesses, fetches       throttle
}

// New returns the guard of a gateway that serves HTTP. It generates the bearer
// token if one is needed and there is none.
func New(o Options) (*Guard, error) {
	g := &Guard{
		server:  o.Server,
		log:     cmp.Or(o.Logger, slog.New(slog.DiscardHandler)),
		known:   o.Redactor,
		key:     o.Key,
		file:    ledgerFile(o.Store),
		clients: oauthclient.NewRegistry(o.Key.Sealer("oauth client")),
		codes:   o.Key.Sealer("oauth code"),
		access:  o.Key.Sealer("oauth access token"),
		refresh: o.Key.Sealer("oauth refresh token"),
	}
	if err := checkPublicURL(o.Server); err != nil {
		return nil, err
	}
	var err error
	switch a := o.Server.Auth; {
	case a.Mode == config.AuthNone:
	case a.Mode == config.AuthOIDC:
		g.oidc = newOIDCVerifier(a)
	case a.TokenEnv != "":
		g.envToken, err = tokenFromEnv(a.TokenEnv)
		g.envDigest = digestOf(g.envToken)
	case !open(a, o.Server.Public()):
		_, err = Token(o.Store, "")
	}
	if err == nil {
		g.known.Add(Credentials(o.Store)...)
		err = g.dropOrphanedGrants()
	}
	if err != nil {
		return nil, err
	}
	return g, nil
}

func tokenFromEnv(name string) (string, error) {
	// A secret that was mounted from a file often keeps its line feed.
	token := strings.TrimSpace(os.Getenv(name))
	switch {
	case token == "":
		return "", fmt.Errorf("server.auth.token_env names %s, which is empty or unset; set it, or remove token_env to get a generated token", name)
	case strings.ContainsFunc(token, unicode.IsControl):
		return "", fmt.Errorf("%s holds a line break or another control character, which no client can send; make a token with `openssl rand -hex 32`", name)
	}
	return token, nil
}

// UsesGeneratedToken returns nil if the gateway's [Token] is one that it could
// ask for, and else an error that says what it takes instead.
func UsesGeneratedToken(s config.Server) error {
	switch a := s.Auth; {
	case a.Mode == config.AuthNone:
		return errors.New(`the gateway takes no token, because server.auth.mode is "none"; set it to "bearer" to get one`)
	case a.Mode == config.AuthOIDC:
		return fmt.Errorf("the gateway has no token of its own; clients get theirs from %s", a.Issuer)
	case a.TokenEnv != "":
		return fmt.Errorf("the gateway's token is the value of %s; to replace it, change that and restart plug", a.TokenEnv)
	}
	return nil
}

// PublicListener reports whether the listener at addr can be reached from other
// machines. A tunnel beside it does not make it so.
func PublicListener(s config.Server) bool {
	s.Transport = config.HTTP
	return s.Public()
}

// Open reports whether the all-in-one URL at addr admits whoever can reach it.
func Open(s config.Server) bool { return open(s.Auth, PublicListener(s)) }

func open(a config.Auth, public bool) bool {
	return a.Mode == config.AuthNone || a.Mode == config.AuthAuto && a.TokenEnv == "" && !public
}
