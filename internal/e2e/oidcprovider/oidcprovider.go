// Package oidcprovider runs npm's oidc-provider for end-to-end tests, with dynamic
// registration, rotating refresh tokens and resource indicators. An access token
// is a JWT whose audience is the resource that was asked for. The scopes are
// openid, email, offline_access and mcp.
package oidcprovider

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcplug/internal/child"
	"mcplug/internal/e2e"
)

//go:embed provider.mjs
var script []byte

// Options adjust a provider. The zero value will do.
type Options struct {
	// AccessSeconds is the life of an access token; 0 means an hour.
	AccessSeconds int
	Clients       []Client
}

// A Client is registered beforehand.
type Client struct {
	ID           string   `json:"client_id"`
	Secret       string   `json:"client_secret,omitempty"`
	RedirectURIs []string `json:"redirect_uris"`
	GrantTypes   []string `json:"grant_types,omitempty"`
	// AuthMethod, if empty, is client_secret_basic.
	AuthMethod string `json:"token_endpoint_auth_method,omitempty"`
}

// A Provider is running until its test ends, or it is stopped.
type Provider struct {
	*e2e.Server
	Issuer string
}

// Start runs a provider with a new signing key.
func Start(t testing.TB, o Options) *Provider {
	t.Helper()
	path := filepath.Join(t.TempDir(), "provider.mjs")
	if err := os.WriteFile(path, script, 0o600); err != nil {
		t.Fatal(err)
	}
	o.AccessSeconds = cmp.Or(o.AccessSeconds, 3600)
	port := e2e.FreePort(t)
	settings, _ := json.Marshal(struct {
		Options
		Port int
	}{o, port})
	server := e2e.Start(t, child.Spec{Command: "node", Args: []string{e2e.Script(t, path), string(settings)}, Env: os.Environ()})
	server.WaitForPort(port)
	return &Provider{server, fmt.Sprintf("http://127.0.0.1:%d", port)}
}

// Approve signs in at an authorization URL, and returns the URL to which the
// browser would then be sent, without visiting it. The account's name is its
// subject, and its email is NAME@example.com, verified unless NAME is
// "unverified". Any other visitor who keeps cookies is signed in as "alice".
func (p *Provider) Approve(t testing.TB, authorizationURL, account string) string {
	t.Helper()
	jar, _ := cookiejar.New(nil)
	browser := &http.Client{Jar: jar, CheckRedirect: func(r *http.Request, _ []*http.Request) error {
		if !strings.HasPrefix(r.URL.String(), p.Issuer+"/") {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, authorizationURL, nil)
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set("X-Account", account)
	resp, err := browser.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusSeeOther {
		body, _ := io.ReadAll(resp.Body)
		t.Fatalf("the provider answered %s: %s", resp.Status, body)
	}
	return resp.Header.Get("Location")
}
