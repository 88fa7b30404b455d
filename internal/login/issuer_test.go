package login

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"sync"
	"testing"

	"golang.org/x/oauth2"

	"mcplug/internal/config"
	"mcplug/internal/secret"
	"mcplug/internal/state"
)

type object = map[string]any

// A fake is a hosted server and its strict issuer: each refresh token works once.
type fake struct {
	url, root string
	launch    config.Launch

	mu               sync.Mutex
	resource, issuer object
	challenge        string
	issued           int
	// requests are the forms that the token and revocation endpoints got.
	requests []url.Values
	// intercept may answer a token request itself.
	intercept func(http.ResponseWriter) bool
}

func newFake(t *testing.T) *fake {
	t.Setenv(secret.KeyringEnv, "file")
	f, mux := &fake{root: t.TempDir()}, http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	f.url, f.launch.URL = server.URL, server.URL+"/mcp"
	f.resource = object{"resource": f.launch.URL, "authorization_servers": []string{f.url}, "scopes_supported": []string{"read"}}
	f.issuer = object{
		"issuer": f.url, "authorization_endpoint": f.url + "/authorize", "token_endpoint": f.url + "/token",
		"registration_endpoint": f.url + "/register", "revocation_endpoint": f.url + "/revoke",
		"code_challenge_methods_supported": []string{"S256"},
	}
	handle := func(pattern string, serve func(http.ResponseWriter, *http.Request) object) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			f.mu.Lock()
			defer f.mu.Unlock()
			w.Header().Set("Content-Type", "application/json")
			if reply := serve(w, r); reply != nil {
				_ = json.NewEncoder(w).Encode(reply)
			}
		})
	}
	handle("/mcp", func(w http.ResponseWriter, _ *http.Request) object {
		w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+f.url+`/resource"`)
		w.WriteHeader(http.StatusUnauthorized)
		return nil
	})
	handle("/resource", func(http.ResponseWriter, *http.Request) object { return f.resource })
	handle("/.well-known/oauth-authorization-server/", func(http.ResponseWriter, *http.Request) object { return f.issuer })
	handle("/.well-known/oauth-authorization-server", func(http.ResponseWriter, *http.Request) object { return f.issuer })
	handle("/register", func(http.ResponseWriter, *http.Request) object { return object{"client_id": "dynamic"} })
	handle("/revoke", func(_ http.ResponseWriter, r *http.Request) object { f.note(r); return nil })
	handle("/token", f.token)
	return f
}

func (f *fake) note(r *http.Request) {
	_ = r.ParseForm()
	r.Form.Set("basic", r.Header.Get("Authorization"))
	f.requests = append(f.requests, r.Form)
}

func (f *fake) token(w http.ResponseWriter, r *http.Request) object {
	f.note(r)
	if f.intercept != nil && f.intercept(w) {
		return nil
	}
	good := r.FormValue("refresh_token") == fmt.Sprint("refresh-", f.issued)
	if r.FormValue("grant_type") == "authorization_code" {
		good = oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == f.challenge
	}
	if !good || r.FormValue("resource") != f.resource["resource"] {
		w.WriteHeader(http.StatusBadRequest)
		return object{"error": "invalid_grant", "error_description": "not " + r.FormValue("refresh_token")}
	}
	f.issued++
	return object{"access_token": fmt.Sprint("access-", f.issued), "refresh_token": fmt.Sprint("refresh-", f.issued), "token_type": "Bearer", "expires_in": 3600}
}

func (f *fake) with(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
}

func (f *fake) seen() (requests []url.Values) {
	f.with(func() { requests = f.requests })
	return requests
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func storeAt(root string) *state.Store {
	return must(state.OpenAt(root, filepath.Join(root, "config")))
}

func sourceAt(root string, launch config.Launch) *Source {
	store := storeAt(root)
	return NewSource(store, secret.Open(store), new(secret.Redactor), "hosted", launch)
}

func (f *fake) source() *Source { return sourceAt(f.root, f.launch) }

// start returns a flow, and the address to which a browser would come back.
func (f *fake) start(t *testing.T) (*Flow, string) {
	t.Helper()
	flow, err := f.source().Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(flow.Cancel)
	query := must(url.Parse(flow.URL)).Query()
	f.with(func() { f.challenge = query.Get("code_challenge") })
	return flow, query.Get("redirect_uri") + "?code=c&state=" + query.Get("state")
}

func (f *fake) signIn(t *testing.T) {
	t.Helper()
	flow, back := f.start(t)
	must(0, flow.Paste(back))
	must(flow.Wait(t.Context()))
}
