package auth

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-jose/go-jose/v4"

	"mcplug/internal/config"
	"mcplug/internal/mcptest"
)

type claims = map[string]any

// An issuer publishes one key, on loopback.
type issuer struct {
	*httptest.Server
	key  atomic.Pointer[jose.JSONWebKey]
	down atomic.Bool
}

func newKey(id string) *jose.JSONWebKey {
	return &jose.JSONWebKey{Key: must(rsa.GenerateKey(rand.Reader, 2048)), KeyID: id}
}

func newIssuer(t testing.TB) (*issuer, config.Server) {
	p := new(issuer)
	p.key.Store(newKey("first"))
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case p.down.Load():
			w.WriteHeader(http.StatusBadGateway)
		case r.URL.Path == "/keys":
			writeJSON(w, 200, jose.JSONWebKeySet{Keys: []jose.JSONWebKey{p.key.Load().Public()}})
		default:
			writeJSON(w, 200, claims{"issuer": p.URL, "jwks_uri": p.URL + "/keys"})
		}
	}))
	t.Cleanup(p.Close)
	return p, config.Server{Auth: config.Auth{
		Mode: config.AuthOIDC, Issuer: p.URL, Audience: allPublic,
		AllowedEmails: []string{"Kim@example.com"}, AllowedSubjects: []string{"alice"},
	}}
}

func (p *issuer) payload(changes claims) []byte {
	c := claims{"iss": p.URL, "aud": allPublic, "sub": "alice", "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(c, changes)
	maps.DeleteFunc(c, func(_ string, value any) bool { return value == nil })
	return must(json.Marshal(c))
}

func sign(key jose.SigningKey, payload []byte) string {
	return must(must(must(jose.NewSigner(key, nil)).Sign(payload)).CompactSerialize())
}

func (p *issuer) token(changes claims) string {
	return sign(jose.SigningKey{Algorithm: jose.RS256, Key: p.key.Load()}, p.payload(changes))
}

func TestOIDC(t *testing.T) {
	p, server := newIssuer(t)
	r := newRig(t, server)
	encode := base64.RawURLEncoding.EncodeToString
	kim := func(email string, verified any) string {
		return p.token(claims{"sub": "7", "email": email, "email_verified": verified})
	}
	for name, c := range map[string]struct {
		token  string
		status int
	}{
		"allowed subject":        {p.token(nil), 200},
		"one audience of two":    {p.token(claims{"aud": []string{"other", allPublic}}), 200},
		"verified email":         {kim("kim@EXAMPLE.com", true), 200},
		"verified, as text":      {kim("kim@example.com", "true"), 200},
		"email with no mark":     {kim("kim@example.com", nil), 200},
		"unverified email":       {kim("kim@example.com", false), 403},
		"unverified, as text":    {kim("kim@example.com", "false"), 403},
		"look-alike email":       {kim("\u212aim@example.com", true), 403},
		"email as subject":       {p.token(claims{"sub": "kim@example.com"}), 403},
		"stranger":               {p.token(claims{"sub": "Alice"}), 403},
		"no subject":             {p.token(claims{"sub": nil, "email": "kim@example.com"}), 401},
		"wrong audience":         {p.token(claims{"aud": "other"}), 401},
		"wrong issuer":           {p.token(claims{"iss": p.URL + "/other"}), 401},
		"expired":                {p.token(claims{"exp": time.Now().Unix() - 1}), 401},
		"no expiry":              {p.token(claims{"exp": nil}), 401},
		"not yet valid":          {p.token(claims{"nbf": time.Now().Unix() + 1800}), 401},
		"alg none":               {encode([]byte(`{"alg":"none"}`)) + "." + encode(p.payload(nil)) + ".", 401},
		"HMAC of the public key": {sign(jose.SigningKey{Algorithm: jose.HS256, Key: must(p.key.Load().Public().MarshalJSON())}, p.payload(nil)), 401},
		"another's key":          {sign(jose.SigningKey{Algorithm: jose.RS256, Key: newKey("first")}, p.payload(nil)), 401},
		"too long":               {p.token(claims{"pad": strings.Repeat("x", maxJWT)}), 401},
		"a generated token":      {r.token(""), 401},
	} {
		for range 2 { // the second may come from the cache
			got := r.want(name, r.call(allPublic, c.token), c.status)
			if c.status == 401 && !strings.Contains(got.Header().Get("WWW-Authenticate"), publicOrigin+resourceMetadataPath) {
				t.Errorf("%s: challenge %q", name, got.Header().Get("WWW-Authenticate"))
			}
		}
	}

	if got := r.do("GET", publicOrigin+resourceMetadataPath+"/mcp", ""); got.get("authorization_servers.0") != p.URL {
		t.Errorf("metadata = %s", got.Body)
	}
	r.want("our own sign-in", r.do("GET", publicOrigin+serverMetadataPath, ""), 404)
	r.want("the local listener", r.do("POST", allLocal, ""), 401)
	r.want("an endpoint's own token", r.call(r.urls("a").Public, r.token("a")), 200)
	forA := p.token(claims{"aud": r.urls("a").Public})
	r.want("made for a private URL", r.call(r.urls("a").Public, forA), 200)
	r.want("then sent to another", r.call(r.urls("b").Public, forA), 401)
	r.want("then sent to all", r.call(allPublic, forA), 401)
	token := p.token(nil)
	private, all, other := r.call(r.urls("a").Public, token), r.call(allPublic, token), r.call(allPublic, kim("kim@example.com", true))
	if private.get("Endpoint") != "a" || all.get("Endpoint") != "" || all.get("Principal") == other.get("Principal") || other.get("Name") != "kim@example.com" {
		t.Errorf("callers: %s %s %s", private.Body, all.Body, other.Body)
	}
}

func TestOIDCKeys(t *testing.T) {
	for _, discovered := range []bool{true, false} {
		p, server := newIssuer(t)
		if !discovered {
			server.Auth.JWKSURL = p.URL + "/keys"
		}
		p.down.Store(true)
		r := newRig(t, server)
		r.want("provider down", r.call(allPublic, p.token(nil)), 500)
		r.want("provider down, not a JWT", r.call(allPublic, "text"), 401)
		if !strings.Contains(r.log.String(), p.URL) {
			t.Errorf("log = %s", &r.log)
		}
		p.down.Store(false)
		// The library shares a finished fetch for an instant, so a first try may see the old answer.
		admitted := func() bool { return r.call(allPublic, p.token(nil)).Code == 200 }
		old := p.token(claims{"jti": "unused"})
		mcptest.Eventually(t, "the provider to be tried again", admitted)
		p.key.Store(newKey("second"))
		mcptest.Eventually(t, "a rotated key to be fetched", admitted)
		r.guard.oidc.keys.current.Load().found = time.Now().Add(-keysFor)
		r.want("withdrawn key", r.call(allPublic, old), 401)
	}
}

func TestARememberedTokenStillExpires(t *testing.T) {
	p, server := newIssuer(t)
	r := newRig(t, server)
	r.want("fetch the keys", r.call(allPublic, p.token(nil)), 200)
	synctest.Test(t, func(*testing.T) {
		token := p.token(claims{"exp": time.Now().Unix() + 60})
		r.want("fresh", r.call(allPublic, token), 200)
		time.Sleep(61 * time.Second)
		r.want("expired", r.call(allPublic, token), 401)
	})
}
