package auth

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"

	"mcplug/internal/config"
	"mcplug/internal/state"
)

// URLs are where one server or endpoint is reached.
type URLs struct {
	// Local is the whole credential. It is empty if the listener is public.
	Local string `json:"local,omitempty"`
	// Public also needs a token or a sign-in. It is empty if nothing is public,
	// or if ngrok has yet to assign an address.
	Public string `json:"public,omitempty"`
}

// Best is the URL to hand to a client: the public one if there is one.
func (u URLs) Best() string { return cmp.Or(u.Public, u.Local) }

// Notes say what else a client needs to use the URLs of name, and what they leave open.
func (u URLs) Notes(server config.Server, name string) (notes []string) {
	note := func(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) }
	switch {
	case u.Public != "" && server.Auth.Mode == config.AuthOIDC:
		note("A client also needs a token from %s, or the one that `plug token %s` prints.", server.Auth.Issuer, name)
	case u.Public != "":
		note("A client also needs the token that `plug token %s` prints, as a bearer token or on the sign-in page.", name)
	case server.Transport == config.Ngrok:
		note("There is no public URL until ngrok has assigned one: start `plug`, then ask again.")
	case server.Transport != config.HTTP:
		note("It is served by `plug -transport http`.")
	}
	if u.Public != "" && u.Local != "" {
		note("On this machine, %s needs nothing more.", u.Local)
	}
	if Open(server) {
		who := "any program on this machine"
		if PublicListener(server) {
			who = "anyone who can reach the gateway"
		}
		note(`The all-in-one URL, %s, is still open to %s. To close it, set "server": {"auth": {"mode": "bearer"}}.`, server.Path, who)
	}
	return notes
}

// CheckEndpoint returns an error unless name is that of an enabled server or an endpoint.
func CheckEndpoint(cfg *config.Config, name string) error {
	var names []string
	for _, entry := range cfg.Entries {
		if !entry.Disabled {
			names = append(names, entry.Name)
		} else if entry.Name == name {
			return fmt.Errorf("the server %q is disabled; run `plug enable %s`", name, name)
		}
	}
	for _, endpoint := range cfg.Endpoints {
		names = append(names, endpoint.Name)
	}
	switch {
	case slices.Contains(names, name):
		return nil
	case len(names) == 0:
		return fmt.Errorf("%s has no servers; add one with `plug add`", cfg.Path)
	}
	return fmt.Errorf("no server or endpoint is named %q; choose from %s", name, strings.Join(names, ", "))
}

// PrivateURLs returns the private URLs of a server or endpoint, and makes their
// token on first use.
func PrivateURLs(store *state.Store, s config.Server, endpoint string) (URLs, error) {
	return privateURLs(store, s, endpoint, false)
}

// RotateURLs replaces the [PrivateURLs] and ends the grants made for them.
func RotateURLs(store *state.Store, s config.Server, endpoint string) (URLs, error) {
	return privateURLs(store, s, endpoint, true)
}

func privateURLs(store *state.Store, s config.Server, endpoint string, rotate bool) (URLs, error) {
	if endpoint == "" {
		return URLs{}, errors.New("a private URL needs the name of a server or endpoint")
	}
	tunnel, err := tunnelFile(store).Read()
	if err != nil {
		return URLs{}, err
	}
	token, err := credential(store, pathsOf, endpoint, "", rotate)
	if err != nil {
		return URLs{}, err
	}
	path := strings.TrimSuffix(s.Path, "/") + "/" + token

	var urls URLs
	switch {
	case s.PublicURL != "":
		urls.Public = originOf(s.PublicURL) + path
	case PublicListener(s):
		urls.Public = "http://" + dialable(s.Addr) + path
	default:
		urls.Local = "http://" + s.Addr + path
	}
	if outside := cmp.Or(s.NgrokURL, tunnel); s.Transport == config.Ngrok && outside != "" {
		urls.Public = originOf(outside) + path
	}
	return urls, nil
}

// RecordTunnel notes the tunnel's public URL, for [PrivateURLs] in other processes.
func RecordTunnel(store *state.Store, publicURL string) error {
	return tunnelFile(store).Write(publicURL)
}

func tunnelFile(store *state.Store) state.File[string] {
	return state.File[string]{Path: store.Path("tunnel.json"), Version: 1}
}

// checkPublicURL refuses a path prefix, since clients look for the well-known
// documents at the root and compare the URL in them with their own.
func checkPublicURL(s config.Server) error {
	if u, err := url.Parse(s.PublicURL); err == nil && u.Path != "" && u.Path != s.Path {
		return fmt.Errorf("server.public_url has the path %s, but MCP is served at %s; make public_url %s, put the whole path in server.path, and have the proxy pass it on unchanged", u.Path, s.Path, originOf(s.PublicURL))
	}
	return nil
}

// originOf returns a URL's scheme and host as a client would write them, or "".
func originOf(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return ""
	}
	if u.Scheme == "https" {
		u.Host = strings.TrimSuffix(u.Host, ":443")
	}
	return u.Scheme + "://" + strings.ToLower(u.Host)
}

// dialable turns "every interface" into an address that a client can use.
func dialable(addr string) string {
	if host, port, _ := net.SplitHostPort(addr); host == "" || net.ParseIP(host).IsUnspecified() {
		return net.JoinHostPort("localhost", port)
	}
	return addr
}

// GatewayURLs returns the all-in-one URL at the local listener, and at the outside origin if there is one.
func GatewayURLs(s config.Server, listening net.Addr, outside string) (local, public string) {
	if outside != "" {
		public = originOf(outside) + s.Path
	}
	return "http://" + dialable(listening.String()) + s.Path, public
}
