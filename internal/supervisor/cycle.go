package supervisor

import (
	"errors"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"

	"mcplug/internal/config"
	"mcplug/internal/state"
)

// ancestorsEnv names the configs of the gateways that a process runs under.
const ancestorsEnv = "MCPLUG_ANCESTORS"

// CheckCycle refuses to serve a config from within one of that config's own servers.
func CheckCycle(store *state.Store) error {
	if slices.Contains(strings.Fields(os.Getenv(ancestorsEnv)), store.Scope) {
		return errors.New("the config lists plug with that same config, which is a cycle; remove that entry, or give it another -config")
	}
	return nil
}

func markAncestor(environ []string, store *state.Store) []string {
	environ = slices.DeleteFunc(environ, func(pair string) bool { return strings.HasPrefix(pair, ancestorsEnv+"=") })
	return append(environ, ancestorsEnv+"="+strings.TrimSpace(os.Getenv(ancestorsEnv)+" "+store.Scope))
}

// isOwnURL reports whether raw leads back to the gateway's own listener.
func isOwnURL(server config.Server, raw string) bool {
	u, err := url.Parse(raw)
	if raw == "" || err != nil || server.Transport != config.HTTP && server.Transport != config.Ngrok ||
		!strings.HasPrefix(u.Path+"/", strings.TrimSuffix(server.Path, "/")+"/") {
		return false
	}
	for _, public := range []string{server.PublicURL, server.NgrokURL} {
		if own, err := url.Parse(public); err == nil && strings.EqualFold(own.Host, u.Host) {
			return true
		}
	}
	host, port, _ := net.SplitHostPort(server.Addr)
	return u.Port() == port && slices.Contains([]string{host, "localhost", "127.0.0.1", "::1"}, u.Hostname())
}
