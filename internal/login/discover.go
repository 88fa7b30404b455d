package login

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"mcplug/internal/config"
)

// A site is what a server says about signing in to it.
type site struct {
	resource string
	scopes   []string
	issuer   *oauthex.AuthServerMeta
}

func discover(ctx context.Context, launch config.Launch) (*site, error) {
	server, err := url.Parse(launch.URL)
	if err != nil || !encrypted(server) {
		return nil, errors.New("its url would carry tokens in the clear; use https")
	}
	challenge, client, err := probe(ctx, launch)
	if err != nil {
		return nil, err
	}
	origin := server.Scheme + "://" + server.Host
	s, issuer := &site{resource: origin + server.EscapedPath(), scopes: strings.Fields(challenge["scope"])}, origin
	// With no resource metadata the server is its own issuer, as revision 2025-03-26 has it.
	meta, metaErr := resourceMetadata(ctx, client, server, challenge["resource_metadata"])
	if meta != nil && len(meta.AuthorizationServers) > 0 {
		s.resource, issuer = meta.Resource, meta.AuthorizationServers[0]
		if len(s.scopes) == 0 {
			s.scopes = meta.ScopesSupported
		}
	} else if challenge["resource_metadata"] != "" && metaErr != nil {
		return nil, fmt.Errorf("its resource metadata does not fit: %s; check the entry's url", brief(metaErr.Error()))
	}
	switch s.issuer, err = auth.GetAuthServerMetadata(ctx, issuer, client); {
	case err != nil:
		return nil, fmt.Errorf("cannot use its issuer: %s", brief(err.Error()))
	case s.issuer == nil:
		return nil, errors.New(`it offers no OAuth sign-in; if it takes an API key, put that in the entry's "headers"`)
	case !slices.Contains(s.issuer.CodeChallengeMethodsSupported, "S256"):
		return nil, errors.New("its issuer does not offer PKCE with S256, which MCP requires")
	}
	for _, endpoint := range []string{s.issuer.AuthorizationEndpoint, s.issuer.TokenEndpoint, cmp.Or(s.issuer.RevocationEndpoint, issuer)} {
		if u, err := url.Parse(endpoint); err != nil || !encrypted(u) {
			return nil, fmt.Errorf("its issuer names the endpoint %q, which is not https", brief(endpoint))
		}
	}
	if len(launch.OAuth.Scopes) > 0 {
		s.scopes = slices.Clone(launch.OAuth.Scopes)
	}
	// Without it, an OpenID provider gives no refresh token.
	if slices.Contains(s.issuer.ScopesSupported, offline) && !slices.Contains(s.scopes, offline) {
		s.scopes = append(s.scopes, offline)
	}
	return s, nil
}

const offline = "offline_access"

// encrypted reports whether what is sent to u is hidden from the network.
func encrypted(u *url.URL) bool {
	return u.Scheme == "https" || u.Scheme == "http" && config.Loopback(u.Hostname())
}

// probe returns the parameters of the server's bearer challenge, if it makes
// one, and the client with which to fetch the documents that it points to.
func probe(ctx context.Context, launch config.Launch) (map[string]string, *http.Client, error) {
	// With no transport of its own, the SDK keeps a public server from pointing
	// into the private network. A server that is inside it may.
	client := &http.Client{Timeout: requestWait}
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
		if addr, ok := info.Conn.RemoteAddr().(*net.TCPAddr); ok && inside(addr.AddrPort().Addr().Unmap()) {
			client.Transport = http.DefaultTransport
		}
	}})
	method, body := http.MethodPost, `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	if launch.SSE {
		method, body = http.MethodGet, ""
	}
	req, err := http.NewRequestWithContext(ctx, method, launch.URL, strings.NewReader(body))
	if err != nil {
		return nil, nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	for name, value := range launch.Headers {
		req.Header.Set(name, value)
	}
	if req.Header.Get("Authorization") != "" {
		return nil, nil, errors.New(`its "headers" already hold an Authorization; remove that to sign in instead`)
	}
	resp, err := directClient().Do(req)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot reach it: %w; check the entry's url", errors.Unwrap(err)) // without the URL, which may hold a key
	}
	resp.Body.Close()
	challenges, _ := oauthex.ParseWWWAuthenticate(resp.Header.Values("WWW-Authenticate")) // the well-known places remain
	for _, c := range challenges {
		if c.Scheme == "bearer" {
			return c.Params, client, nil
		}
	}
	return nil, client, nil
}

// inside covers the shared address space too, where tailnets live.
func inside(ip netip.Addr) bool {
	return ip.IsPrivate() || netip.MustParsePrefix("100.64.0.0/10").Contains(ip)
}

// resourceMetadata finds the server's RFC 9728 document. The resource that it
// names must be the server's URL, give or take a query or a last slash, or its origin.
func resourceMetadata(ctx context.Context, client *http.Client, server *url.URL, hinted string) (*oauthex.ProtectedResourceMetadata, error) {
	const wellKnown = "/.well-known/oauth-protected-resource"
	origin, path := server.Scheme+"://"+server.Host, strings.TrimSuffix(server.EscapedPath(), "/")
	places := []string{hinted}
	if hinted == "" {
		places = slices.Compact([]string{origin + wellKnown + path, origin + wellKnown})
	}
	resources := []string{origin + path, origin + path + "/", origin, origin + "/"}
	if server.RawQuery != "" {
		resources = append(resources, origin+server.RequestURI())
	}
	var first error
	for _, place := range places {
		for _, resource := range resources {
			meta, err := oauthex.GetProtectedResourceMetadata(ctx, place, resource, client)
			if err == nil {
				return meta, nil
			}
			first = cmp.Or(first, err)
		}
	}
	return nil, first
}
