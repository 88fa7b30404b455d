package auth

import (
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

// offlineScope is the only scope. Clients look for it before they expect a
// refresh token; every grant gets one.
const offlineScope = "offline_access"

// resourceMetadata tells a client where to sign in (RFC 9728).
func (s *site) resourceMetadata(w http.ResponseWriter, r *http.Request) error {
	if err := allow(w, r, http.MethodGet, http.MethodHead); err != nil {
		return err
	}
	v, err := s.view()
	if err != nil {
		return err
	}
	path := strings.TrimSuffix(strings.TrimPrefix(r.URL.Path, resourceMetadataPath), "/")
	if path == "" || path == s.base {
		path = s.server.Path
	}
	if door, ok := s.door(v, path); !ok || s.open && door.caller.Endpoint == "" {
		return errNotFound
	}
	metadata := oauthex.ProtectedResourceMetadata{
		Resource:               s.origin(r) + path,
		ResourceName:           s.server.Name,
		AuthorizationServers:   []string{s.origin(r)},
		BearerMethodsSupported: []string{"header"},
	}
	if s.oidc != nil {
		metadata.AuthorizationServers = []string{s.server.Auth.Issuer}
		metadata.ScopesSupported = []string{"openid"}
		if len(s.server.Auth.AllowedEmails) > 0 {
			metadata.ScopesSupported = append(metadata.ScopesSupported, "email")
		}
	}
	writeJSON(w, http.StatusOK, metadata)
	return nil
}

// serverMetadata describes the gateway's own sign-in (RFC 8414).
func (s *site) serverMetadata(w http.ResponseWriter, r *http.Request) error {
	if err := allow(w, r, http.MethodGet, http.MethodHead); err != nil {
		return err
	}
	origin := s.origin(r)
	writeJSON(w, http.StatusOK, struct {
		oauthex.AuthServerMeta
		// This hides the SDK's field, whose empty value strict clients refuse.
		JWKSURI string `json:"jwks_uri,omitempty"`
	}{AuthServerMeta: oauthex.AuthServerMeta{
		Issuer:                                     origin,
		AuthorizationEndpoint:                      origin + authorizePath,
		TokenEndpoint:                              origin + tokenPath,
		RegistrationEndpoint:                       origin + registerPath,
		RevocationEndpoint:                         origin + revokePath,
		ScopesSupported:                            []string{offlineScope},
		ResponseTypesSupported:                     []string{"code"},
		ResponseModesSupported:                     []string{"query"},
		GrantTypesSupported:                        []string{"authorization_code", "refresh_token"},
		TokenEndpointAuthMethodsSupported:          []string{"none"},
		RevocationEndpointAuthMethodsSupported:     []string{"none"},
		CodeChallengeMethodsSupported:              []string{"S256"},
		ClientIDMetadataDocumentSupported:          true,
		AuthorizationResponseIssParameterSupported: true,
	}})
	return nil
}
