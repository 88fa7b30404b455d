package auth

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"

	"mcplug/internal/config"
	"mcplug/internal/state"
)

// A digest stands for a secret, so that comparing or looking one up takes a time
// that says nothing about the secret, its length included.
type digest [sha256.Size]byte

func digestOf(secret string) digest {
	var onStack [256]byte
	return sha256.Sum256(append(onStack[:0], secret...))
}

func (d digest) equal(other digest) bool { return subtle.ConstantTimeCompare(d[:], other[:]) == 1 }

// tokenHolder is whoever sends the gateway's own token.
var tokenHolder = Caller{Principal: "token", Name: "bearer token"}

// A view is the ledger at one moment, indexed for requests. It is never changed.
type view struct {
	stamp state.Stamp

	// tokens holds bearer tokens by endpoint, the gateway's under "".
	tokens map[string]credentialID
	paths  map[digest]credentialID
	grants map[string]signedIn
	// live holds the digest of each of the above.
	live map[digest]bool
}

// A credentialID is a credential that can be withdrawn, and who holds it.
type credentialID struct {
	digest digest
	caller Caller
}

type signedIn struct {
	credentialID
	origin string
}

// view returns the ledger as it is now. One stat for each request is what makes
// another process's rotation or revocation bind at once.
func (g *Guard) view() (*view, error) {
	stamp := state.StampOf(g.file.Path)
	if v := g.cached.Load(); v != nil && v.stamp.Holds(stamp) {
		return v, nil
	}
	l, err := g.file.Read()
	if err != nil {
		return nil, err
	}
	g.known.Add(l.credentials()...)
	v := g.index(&l)
	v.stamp = stamp
	g.cached.Store(v)
	return v, nil
}

func (g *Guard) index(l *ledger) *view {
	v := &view{
		tokens: map[string]credentialID{},
		paths:  map[digest]credentialID{},
		grants: map[string]signedIn{},
		live:   map[digest]bool{},
	}
	add := func(secret string, caller Caller) credentialID {
		id := credentialID{digestOf(secret), caller}
		v.live[id.digest] = true
		return id
	}
	if token := g.gatewayToken(l); token != "" {
		v.tokens[""] = add(token, tokenHolder)
	}
	for name, token := range l.Tokens {
		if name != "" {
			v.tokens[name] = add(token, Caller{Principal: "token:" + name, Name: "token of " + name, Endpoint: name})
		}
	}
	for name, path := range l.Paths {
		id := add(path, Caller{Principal: "url:" + name, Name: "URL of " + name, Endpoint: name})
		v.paths[id.digest] = id
	}
	owner := g.owner(l)
	for _, gr := range l.Grants {
		if gr.Owner == owner {
			caller := Caller{Principal: "grant:" + gr.ID, Name: gr.Client, Endpoint: gr.Endpoint}
			v.grants[gr.ID] = signedIn{add(gr.ID, caller), gr.Origin}
		}
	}
	return v
}

// gatewayToken returns the token that opens everything, or "" if none does.
func (g *Guard) gatewayToken(l *ledger) string {
	switch {
	case g.envToken != "":
		return g.envToken
	case g.server.Auth.Mode == config.AuthNone || g.oidc != nil:
		return ""
	}
	return l.Tokens[""]
}

// owner is the fingerprint under which grants are made, and without which they end.
func (g *Guard) owner(l *ledger) string { return g.fingerprint(g.gatewayToken(l)) }

func (g *Guard) fingerprint(text string) string {
	mac := hmac.New(sha256.New, []byte(g.key))
	mac.Write([]byte("fingerprint " + text))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:16])
}
