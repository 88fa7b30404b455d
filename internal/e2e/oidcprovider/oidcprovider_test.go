//go:build e2e

package oidcprovider_test

import (
	"net/url"
	"testing"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"mcplug/internal/e2e/oidcprovider"
)

func TestIssuesTokensForAResource(t *testing.T) {
	const callback, resource = "http://127.0.0.1/callback", "http://127.0.0.1/mcp"
	p := oidcprovider.Start(t, oidcprovider.Options{})
	discovered, err := oidc.NewProvider(t.Context(), p.Issuer)
	if err != nil {
		t.Fatal(err)
	}
	client, err := oauthex.RegisterClient(t.Context(), p.Issuer+"/reg", &oauthex.ClientRegistrationMetadata{
		RedirectURIs: []string{callback}, TokenEndpointAuthMethod: "none", GrantTypes: []string{"authorization_code", "refresh_token"},
	}, nil)
	if err != nil {
		t.Fatal(err)
	}
	flow := oauth2.Config{ClientID: client.ClientID, Endpoint: discovered.Endpoint(), RedirectURL: callback, Scopes: []string{"mcp"}}
	verifier := oauth2.GenerateVerifier()
	back, _ := url.Parse(p.Approve(t, flow.AuthCodeURL("s", oauth2.S256ChallengeOption(verifier), oauth2.SetAuthURLParam("resource", resource)), "bob"))
	token, err := flow.Exchange(t.Context(), back.Query().Get("code"), oauth2.VerifierOption(verifier))
	if err != nil {
		t.Fatal(back, err)
	}
	claims, err := discovered.Verifier(&oidc.Config{ClientID: resource}).Verify(t.Context(), token.AccessToken)
	if err != nil || claims.Subject != "bob" || token.RefreshToken == "" {
		t.Errorf("claims = %+v, %v; refresh token = %q", claims, err, token.RefreshToken)
	}
}
