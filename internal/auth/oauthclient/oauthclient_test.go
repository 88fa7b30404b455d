package oauthclient

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"testing"

	"mcplug/internal/config"
	"mcplug/internal/seal"
)

func newRegistry() *Registry { return NewRegistry(seal.Key("key").Sealer("test")) }

func mayFetch() error { return nil }

func TestRegister(t *testing.T) {
	r := newRegistry()
	c, err := r.Register(Client{ID: "chosen", Name: " a\n\x1b" + strings.Repeat("é", 100), Callbacks: []string{"https://app.test/cb"}})
	if err != nil {
		t.Fatal(err)
	}
	found, err := newRegistry().Find(t.Context(), c.ID, nil)
	if err != nil || !strings.HasPrefix(found.Name, `a \x1b`) || len([]rune(found.Name)) != maxName || !slices.Equal(found.Callbacks, c.Callbacks) {
		t.Errorf("found %+v, %v", found, err)
	}
	for _, uris := range [][]string{
		nil, {""}, {"/cb"}, {"https:cb"}, {"http://app.test/cb"}, {"http://localhost.app.test/"}, {"JavaScript:alert(1)"}, {"data:text/html,x"},
		{"https://app.test/#"}, {"https://claude.ai@app.test/"}, {`https://app.test/\`}, {"https://cl\u0430ude.ai/"}, {"https://cl%D0%B0ude.ai/"},
		slices.Repeat([]string{"https://app.test/cb"}, 200),
	} {
		if _, err := r.Register(Client{Callbacks: uris}); err == nil {
			t.Errorf("registered %.60q", uris)
		}
	}
}

func TestCallback(t *testing.T) {
	for _, c := range []struct{ registered, asked, owner string }{
		{"https://chatgpt.com/connector_platform_oauth_redirect", "", "ChatGPT"},
		{"https://chatgpt.com/connector/oauth/aB_1-x", "", "ChatGPT"},
		{"https://claude.ai/api/mcp/auth_callback", "", "Claude"},
		{"cursor://anysphere.cursor-mcp/oauth/callback", "", "Cursor"},
		{"http://localhost/callback", "http://localhost:50123/callback", "A program"},
		{"http://[::1]:1/callback", "http://[::1]:2/callback", "A program"},
		{"https://chatgpt.com/connector/oauth/../../share", "", "unknown"},
		{"https://claude.ai/api/mcp/auth_callback?next=x", "", "unknown"},
		{"https://claude.ai.app.test/api/mcp/auth_callback", "", "unknown"},
		{"app://localhost/cb", "", "unknown"},
		{"https://app.test/cb", "https://app.test:444/cb", "refused"},
		{"https://app.test/cb", "https://app.test/cb/", "refused"},
		{"http://localhost/callback", "http://localhost:1/other", "refused"},
	} {
		got, err := Client{Callbacks: []string{c.registered}}.Callback(c.asked)
		if err != nil {
			got.Owner = "refused"
		} else if got.Owner == "" {
			got.Owner = "unknown"
		}
		if !strings.HasPrefix(got.Owner, c.owner) {
			t.Errorf("%+v: got %s", c, got.Owner)
		}
	}
}

func FuzzCallback(f *testing.F) {
	f.Add("http://localhost/cb", "http://localhost:1/cb")
	f.Add("https://app.test/cb", "https://app.test/cb")
	f.Fuzz(func(t *testing.T, registered, asked string) {
		got, err := Client{Callbacks: []string{registered}}.Callback(asked)
		if err != nil {
			return
		}
		u, _ := url.Parse(got.URI)
		if got.URI != registered && !config.Loopback(u.Hostname()) || strings.ContainsAny(got.URI, "\r\n#") {
			t.Errorf("%q may return to %q", registered, got.URI)
		}
	})
}

// fakeNetwork resolves every name to addrs. It only records what would be
// dialled, and connects to server, if there is one, in its place.
func fakeNetwork(server *httptest.Server, addrs ...string) (*Registry, *[]string) {
	var dialled []string
	r := newRegistry()
	r.documents.client = network{
		lookup: func(context.Context, string, string) (found []netip.Addr, _ error) {
			for _, addr := range addrs {
				found = append(found, netip.MustParseAddr(addr))
			}
			return found, nil
		},
		dial: func(_ context.Context, _, addr string) (net.Conn, error) {
			dialled = append(dialled, addr)
			if server == nil {
				return nil, errors.New("there is no network in this test")
			}
			return net.Dial("tcp", server.Listener.Addr().String())
		},
	}.client()
	if server != nil {
		r.documents.client.Transport.(*http.Transport).TLSClientConfig = server.Client().Transport.(*http.Transport).TLSClientConfig
	}
	return r, &dialled
}

func TestOnlyPublicAddressesAreDialled(t *testing.T) {
	r, dialled := fakeNetwork(nil,
		"127.0.0.2", "10.1.2.3", "172.16.0.9", "192.168.1.9", "169.254.1.1", "100.64.0.9", "0.0.0.0", "0.1.2.3", "224.0.0.9", "255.255.255.255", "198.18.0.1",
		"::", "::1", "fe80::1", "fd00::1", "fec0::1", "::ffff:10.1.2.3", "::10.1.2.3", "64:ff9b::a01:203", "2002:a01:203::", "2001::1",
		"::ffff:11.0.0.1", "2600::1")
	_, err := r.Find(t.Context(), "https://example.com/client.json", mayFetch)
	if want := []string{"11.0.0.1:443", "[2600::1]:443"}; err == nil || !slices.Equal(*dialled, want) {
		t.Errorf("dialled %v, want %v; error %v", *dialled, want, err)
	}
	*dialled = nil
	for _, id := range []string{
		"http://example.com/c", "https://example.com", "https://example.com/", "https://u@example.com/c", "https://example.com/c#", "https://example.com/a/../c", "file:///c",
	} {
		if _, err := r.Find(t.Context(), id, mayFetch); err == nil || len(*dialled) > 0 {
			t.Errorf("%s: error %v, dialled %v", id, err, *dialled)
		}
	}
}

func TestDocuments(t *testing.T) {
	const origin = "https://example.com" // the name in httptest's certificate
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		id, more := origin+r.URL.Path, ""
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/plain", http.StatusFound)
			return
		case "/impostor":
			id = origin + "/plain"
		case "/huge":
			more = `,"logo_uri":"` + strings.Repeat("x", maxDocument) + `"`
		case "/keyed":
			more = `,"token_endpoint_auth_method":"private_key_jwt"`
		case "/chatgpt":
			more = `,"token_endpoint_auth_method":"private_key_jwt","token_endpoint_auth_methods_supported":["none","private_key_jwt"]`
		}
		fmt.Fprintf(w, `{"client_id":%q,"client_name":"App","redirect_uris":["https://app.test/cb"]%s}`, id, more)
	}))
	defer server.Close()
	r, _ := fakeNetwork(server, "11.0.0.1")
	for path, want := range map[string]string{
		"/plain": "", "/chatgpt": "", "/moved": "status 302", "/impostor": "its own URL", "/huge": "at most", "/keyed": `"none"`,
	} {
		c, err := r.Find(t.Context(), origin+path, mayFetch)
		if want == "" && (err != nil || c.Name != "App" || c.Publisher != "example.com") || want != "" && !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %+v, %v", path, c, err)
		}
	}
	limited := errors.New("limited")
	for path, want := range map[string]error{"/plain": nil, "/new": limited} {
		if _, err := r.Find(t.Context(), origin+path, func() error { return limited }); !errors.Is(err, want) {
			t.Errorf("%s, past the limit on fetches: %v", path, err)
		}
	}
	for i := range maxDocuments + 1 {
		if _, err := r.Find(t.Context(), fmt.Sprint(origin, "/", i), mayFetch); err != nil || len(r.documents.recent) > maxDocuments {
			t.Fatalf("%d documents are kept; error %v", len(r.documents.recent), err)
		}
	}
}
