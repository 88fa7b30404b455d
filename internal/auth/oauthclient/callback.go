package oauthclient

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"mcplug/internal/config"
)

const maxCallback = 2 << 10

// A Callback is an address to which a client may have its code sent.
type Callback struct {
	URI string
	// Host is the part of URI that decides who gets the code.
	Host string
	// Owner says whose address it is; "" if it is not a known one.
	Owner string
}

// Callback returns uri if the client registered it. A client with only one
// may leave it out.
func (c Client) Callback(uri string) (Callback, error) {
	if uri == "" && len(c.Callbacks) == 1 {
		uri = c.Callbacks[0]
	}
	u, err := parseCallback(uri)
	if err != nil {
		return Callback{}, err
	}
	registered := slices.ContainsFunc(c.Callbacks, func(listed string) bool {
		other, err := parseCallback(listed)
		return listed == uri || err == nil && sameButForPort(*u, *other)
	})
	if !registered {
		return Callback{}, errors.New("the client asked to return to an address that it has not registered; remove the connection in the client and add it again")
	}
	host := u.Host
	if !isWeb(u) {
		host = u.Scheme + "://" + u.Host
	}
	return Callback{URI: uri, Host: host, Owner: ownerOf(u)}, nil
}

// sameButForPort lets a native program listen on whichever port is free (RFC 8252 section 7.3).
func sameButForPort(a, b url.URL) bool {
	a.Host, b.Host = a.Hostname(), b.Hostname()
	return a.Scheme == "http" && a == b
}

func parseCallback(uri string) (*url.URL, error) {
	u, err := url.Parse(uri)
	var fault string
	switch {
	case len(uri) > maxCallback:
		fault = fmt.Sprintf("is longer than %d bytes", maxCallback)
	case err != nil || u.Scheme == "" || isWeb(u) && u.Hostname() == "":
		fault = "is not an absolute URI"
	// Browsers read a backslash as a slash, and other scripts have letters that look like ours.
	case strings.ContainsFunc(uri+u.Host, func(r rune) bool { return r <= ' ' || r > '~' || r == '\\' }):
		fault = "must be plain ASCII, with no spaces or backslashes"
	case u.User != nil || strings.Contains(uri, "#"):
		fault = "may have no user name or fragment"
	case u.Scheme == "http" && !config.Loopback(u.Hostname()), runsInBrowser(u.Scheme):
		fault = "must be https, http on loopback, or an application's own scheme"
	default:
		return u, nil
	}
	return nil, fmt.Errorf("the redirect URI %.80q %s", uri, fault)
}

func isWeb(u *url.URL) bool { return u.Scheme == "https" || u.Scheme == "http" }

func runsInBrowser(scheme string) bool {
	switch scheme {
	case "javascript", "vbscript", "data", "blob", "file", "filesystem", "about", "view-source", "ftp", "ws", "wss":
		return true
	}
	return false
}

func ownerOf(u *url.URL) string {
	uri := u.String()
	id, isConnector := strings.CutPrefix(uri, "https://chatgpt.com/connector/oauth/")
	switch {
	case uri == "https://chatgpt.com/connector_platform_oauth_redirect", isConnector && id != "" && !strings.ContainsAny(id, "./%?"):
		return "ChatGPT's own address"
	case uri == "https://claude.ai/api/mcp/auth_callback":
		return "Claude's own address"
	case u.Scheme == "cursor":
		return "Cursor, on this computer"
	case isWeb(u) && config.Loopback(u.Hostname()):
		return "A program on this computer. Any program here could use this name"
	}
	return ""
}
