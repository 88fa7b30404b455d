package auth

import (
	"encoding/binary"
	"net/http"
	"strings"
	"time"

	"mcplug/internal/seal"
)

// A pass is why a request was admitted.
type pass struct {
	caller  Caller
	granted bool
	// url and bearer must stay in the ledger while the request runs, and until
	// must not come. Each is zero if it does not apply.
	url, bearer digest
	until       time.Time
}

// lasting reports whether nothing can withdraw the pass.
func (p pass) lasting() bool { return p.url == digest{} && p.bearer == digest{} && p.until.IsZero() }

func (s *site) holds(p pass) bool {
	v, err := s.view()
	if err != nil {
		return false
	}
	live := func(d digest) bool { return d == digest{} || v.live[d] }
	return live(p.url) && live(p.bearer) && (p.until.IsZero() || time.Now().Before(p.until))
}

// privatePart returns what follows the MCP path in path: "" for the all-in-one
// URL, and else what should be a private URL's token.
func (s *site) privatePart(path string) (token string, ok bool) {
	rest, ok := strings.CutPrefix(strings.TrimSuffix(path, "/"), s.base)
	if !ok || rest == "" {
		return "", ok
	}
	token, ok = strings.CutPrefix(rest, "/")
	return token, ok && token != ""
}

// door returns the private URL at path, or the zero value for the all-in-one URL.
func (s *site) door(v *view, path string) (credentialID, bool) {
	token, ok := s.privatePart(path)
	if !ok || token == "" {
		return credentialID{}, ok
	}
	door, ok := v.paths[digestOf(token)]
	return door, ok
}

// admit decides whether r may use the MCP URL at path.
func (s *site) admit(r *http.Request, path string) (pass, error) {
	private, ok := s.privatePart(path)
	if !ok {
		return pass{}, errNotFound
	}
	if private == "" && s.open {
		return pass{}, nil
	}
	// Nothing in the state directory can withdraw a token from the environment.
	if private == "" && s.envToken != "" && s.envDigest.equal(digestOf(bearerToken(r))) {
		return pass{caller: tokenHolder}, s.guess(r, true)
	}
	v, err := s.view()
	if err != nil {
		return pass{}, err
	}
	door, ok := s.door(v, path)
	if !ok {
		return pass{}, errNotFound
	}
	if private != "" && !s.public {
		return pass{caller: door.caller, url: door.digest}, nil
	}
	p, err := s.identify(r, v, door.caller.Endpoint, private)
	p.url = door.digest
	return p, err
}

// identify judges the Authorization header of a request to an endpoint, whose
// URL ends in private.
func (s *site) identify(r *http.Request, v *view, endpoint, private string) (pass, error) {
	token := bearerToken(r)
	if token == "" {
		return pass{}, errNoToken
	}
	own, right := v.tokens[endpoint]
	right = right && own.digest.equal(digestOf(token))
	if !right {
		if s.oidc != nil {
			p, err := s.oidc.verify(r.Context(), token, private)
			p.caller.Endpoint = endpoint
			return p, err
		}
		if id, expiry, ok := openTicket(s.access, token); ok {
			in, ok := v.grants[id]
			switch {
			case !ok:
				return pass{}, invalidToken("this sign-in has ended; sign in again")
			case time.Now().Unix() >= expiry:
				return pass{}, invalidToken("the access token has expired; refresh it")
			case in.caller.Endpoint != endpoint || in.origin != s.origin(r):
				return pass{}, invalidToken("the access token was made for another URL; sign in at this one")
			}
			return pass{caller: in.caller, bearer: in.digest, granted: true}, nil
		}
	}
	if err := s.guess(r, right); err != nil {
		return pass{}, err
	}
	switch {
	case right:
		return pass{caller: own.caller, bearer: own.digest}, nil
	case endpoint != "":
		return pass{}, invalidToken("a private URL takes its own token, which `plug token NAME` prints")
	}
	return pass{}, invalidToken("that is not the gateway's bearer token")
}

func bearerToken(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

// A ticket is a sealed grant id and a number: the expiry of an access token, or
// the generation of a refresh token. Each kind has its own sealer.
func sealTicket(kind seal.Sealer, id string, n int64) string {
	return kind.Seal(append(binary.BigEndian.AppendUint64(nil, uint64(n)), id...))
}

func openTicket(kind seal.Sealer, ticket string) (id string, n int64, ok bool) {
	value, err := kind.Open(ticket)
	if err != nil {
		return "", 0, false
	}
	return string(value[8:]), int64(binary.BigEndian.Uint64(value)), true
}
