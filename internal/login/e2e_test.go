//go:build e2e

package login_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/coreos/go-oidc/v3/oidc"

	"mcplug/internal/e2e"
	"mcplug/internal/e2e/oidcprovider"
	"mcplug/internal/mcptest"
)

// protect serves a fake server that takes the provider's tokens, and returns
// a function that makes it refuse every token that it has seen.
func protect(t *testing.T, p *oidcprovider.Provider) (server *mcptest.Server, revoke func() int) {
	provider, err := oidc.NewProvider(t.Context(), p.Issuer)
	if err != nil {
		t.Fatal(err)
	}
	var mu sync.Mutex
	refused := map[string]bool{}
	admits := func(r *http.Request, resource string) bool {
		token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		if _, err := provider.Verifier(&oidc.Config{ClientID: resource}).Verify(r.Context(), token); err != nil {
			return false
		}
		mu.Lock()
		defer mu.Unlock()
		if _, seen := refused[token]; !seen {
			refused[token] = false
		}
		return !refused[token]
	}
	server = mcptest.Serve(t, mcptest.ServerSpec{Transport: mcptest.HTTP, Middleware: func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch resource := "http://" + r.Host; {
			case r.URL.Path == "/.well-known/oauth-protected-resource":
				w.Header().Set("Content-Type", "application/json")
				fmt.Fprintf(w, `{"resource":%q,"authorization_servers":[%q],"scopes_supported":["mcp"]}`, resource, p.Issuer)
			case admits(r, resource):
				next.ServeHTTP(w, r)
			default:
				w.WriteHeader(http.StatusUnauthorized)
			}
		})
	}})
	return server, func() int {
		mu.Lock()
		defer mu.Unlock()
		for token := range refused {
			refused[token] = true
		}
		return len(refused)
	}
}

func TestRealProvider(t *testing.T) {
	port := e2e.FreePort(t)
	p := oidcprovider.Start(t, oidcprovider.Options{Clients: []oidcprovider.Client{{
		ID: "given", Secret: "a secret & more", GrantTypes: []string{"authorization_code", "refresh_token"},
		RedirectURIs: []string{fmt.Sprintf("http://localhost:%d/callback", port)},
	}}})
	for name, c := range map[string]struct {
		oauth  object
		browse func(link string) string
	}{
		"registered, pasted": {object{}, func(link string) string { return p.Approve(t, link, "ann") }},
		"given, called back": {object{"clientId": "given", "clientSecret": "a secret & more", "callbackPort": port}, func(link string) string {
			if resp, err := http.Get(p.Approve(t, link, "ann")); err == nil {
				resp.Body.Close()
			}
			return ""
		}},
	} {
		t.Run(name, func(t *testing.T) {
			server, revoke := protect(t, p)
			home := mcptest.NewHome(t, object{"mcpServers": object{"hosted": server.Entry(object{"oauth": c.oauth})}})
			gateways := []*mcptest.Client{home.Run().Connect(mcptest.ClientSpec{}), home.Run().Connect(mcptest.ClientSpec{})}
			signIn(t, home, c.browse)
			for _, g := range gateways {
				awaitTool(t, g, "hosted_echo")
			}
			// The provider ends a sign-in whose refresh token is used twice.
			for round := 1; round <= 4; round++ {
				if tokens := revoke(); tokens != round {
					t.Fatalf("%d tokens in round %d", tokens, round)
				}
				var calls []*mcptest.Call
				for i := range 8 {
					calls = append(calls, gateways[i%2].Start("tools/call", `{"name":"hosted_echo"}`))
				}
				for _, call := range calls {
					if reply := call.Wait(); !strings.Contains(reply.Text(), "tools/call") {
						t.Fatalf("got %s", reply)
					}
				}
			}
			if out, err := home.Command("logout", "hosted").CombinedOutput(); err != nil || string(out) != "Signed out of hosted.\n" {
				t.Errorf("got %v: %s", err, out)
			}
		})
	}
}
