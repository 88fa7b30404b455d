package oauthclient

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"
)

const (
	fetchTimeout = 10 * time.Second
	// dialTimeout leaves time for a host's other addresses.
	dialTimeout = 3 * time.Second
)

var errNotPublic = errors.New("not a public address")

// A network reaches public addresses only, since a stranger chooses the URL.
type network struct {
	lookup func(ctx context.Context, network, host string) ([]netip.Addr, error)
	dial   func(ctx context.Context, network, addr string) (net.Conn, error)
}

func systemNetwork() network {
	return network{net.DefaultResolver.LookupNetIP, (&net.Dialer{Timeout: dialTimeout}).DialContext}
}

// client follows no redirect and uses no proxy, which would resolve the name again.
func (n network) client() *http.Client {
	return &http.Client{
		Timeout:       fetchTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			DialContext:            n.dialPublic,
			ForceAttemptHTTP2:      true,
			DisableKeepAlives:      true,
			TLSHandshakeTimeout:    fetchTimeout,
			MaxResponseHeaderBytes: maxDocument,
		},
	}
}

// dialPublic dials the very addresses that it checked, so a second DNS answer cannot differ.
func (n network) dialPublic(ctx context.Context, _, hostPort string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(hostPort)
	if err != nil {
		return nil, err
	}
	addrs, err := n.lookup(ctx, "ip", host)
	if err != nil {
		return nil, err
	}
	err = errNotPublic
	for _, addr := range slices.DeleteFunc(addrs, func(a netip.Addr) bool { return !public(a) }) {
		var conn net.Conn
		if conn, err = n.dial(ctx, "tcp", net.JoinHostPort(addr.Unmap().String(), port)); err == nil {
			return conn, nil
		}
	}
	return nil, err
}

// special lists what IANA's special-purpose registries add to the private,
// loopback, link-local and multicast ranges, and Azure's host address.
const special = "0.0.0.0/8 100.64.0.0/10 168.63.129.16/32 192.0.0.0/24 192.0.2.0/24 192.88.99.0/24 198.18.0.0/15 " +
	"198.51.100.0/24 203.0.113.0/24 240.0.0.0/4 2001::/23 2001:db8::/32 2002::/16 3fff::/20"

func public(addr netip.Addr) bool {
	addr = addr.Unmap()
	if !addr.IsGlobalUnicast() || addr.IsPrivate() || addr.Is6() && !netip.MustParsePrefix("2000::/3").Contains(addr) {
		return false
	}
	for prefix := range strings.FieldsSeq(special) {
		if netip.MustParsePrefix(prefix).Contains(addr) {
			return false
		}
	}
	return true
}
