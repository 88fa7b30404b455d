package auth

import (
	"cmp"
	"errors"
	"net"
	"net/url"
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

// PrivateURLs returns the private URLs of a server or endpoint, and makes their
// token on first use. The caller checks that the name is in the config.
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

// originOf returns the scheme and host of a URL, or of a bare domain.
func originOf(address string) string {
	if u, err := url.Parse(address); err == nil && u.Host != "" {
		return u.Scheme + "://" + strings.ToLower(u.Host)
	}
	return "https://" + strings.TrimSuffix(address, "/")
}

// dialable turns "every interface" into an address that a client can use.
func dialable(addr string) string {
	if host, port, _ := net.SplitHostPort(addr); host == "" || net.ParseIP(host).IsUnspecified() {
		return net.JoinHostPort("localhost", port)
	}
	return addr
}
