package config

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"mcplug/internal/build"
	"mcplug/internal/jsonc"
)

// The variables that hold the gateway's own secrets, beside the one that token_env names.
const (
	NgrokTokenEnv = "NGROK_AUTHTOKEN"
	SealKeyEnv    = "MCPLUG_SECRET"
)

const noAuthThroughNgrok = `"none" would open every tool to the internet through http_ngrok; remove "auth" to get a generated token`

func defaultServer() Server {
	return Server{
		Name: "mcplug", Version: build.Version, Transport: Stdio,
		Addr: "127.0.0.1:8080", Path: "/mcp",
		MaxToolName: 50, MaxMessage: 64 << 20,
		// The TypeScript SDK drops the connection at 10 MiB, and counts the
		// start of the next message if one read brings both.
		MaxStdioResult: 10<<20 - 64<<10,
		Log:            Log{Retention: 720 * time.Hour, MaxMB: 500, Bodies: true},
	}
}

func transports() []Transport { return []Transport{Stdio, HTTP, Ngrok, Unix} }

// MaxHeld is how many bytes of messages may wait in one place, such as a client's
// unread answers or all requests in flight: four of the largest, and 64 MiB at least.
func (s Server) MaxHeld() int { return 4 * max(s.MaxMessage, 16<<20) }

// Public reports whether the HTTP listener can be reached from other machines.
func (s Server) Public() bool {
	host, _, _ := net.SplitHostPort(s.Addr)
	return s.Transport == Ngrok || s.PublicURL != "" || !Loopback(host)
}

// Loopback reports whether a host, with no port, is this machine alone.
func Loopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

// WithTransport returns the config with another transport; "" changes nothing.
func (c *Config) WithTransport(t Transport) (*Config, error) {
	changed := *c
	changed.Server.Transport = cmp.Or(t, c.Server.Transport)
	if !slices.Contains(transports(), changed.Server.Transport) {
		return nil, fmt.Errorf("the transport %s", notOneOf(t, transports()))
	}
	if t == Ngrok && c.Server.Auth.Mode == AuthNone {
		return nil, Problems{{File: c.Path, Key: "server.auth.mode", Message: noAuthThroughNgrok}}
	}
	return &changed, nil
}

func (c *Config) gatewayVariables() []string {
	if name := c.Server.Auth.TokenEnv; name != "" {
		return []string{name, NgrokTokenEnv, SealKeyEnv}
	}
	return []string{NgrokTokenEnv, SealKeyEnv}
}

// olderAuth is the form that came before the auth block.
type olderAuth struct {
	required bool
	tokenEnv string
}

func (p *parser) serverFields(s *Server, older *olderAuth) []field {
	return []field{
		{"name", p.checked(&s.Name, checkLiteral)},
		{"version", p.checked(&s.Version, checkLiteral)},
		{"transport", choice(p, &s.Transport, transports()...)},
		{"addr", p.checked(&s.Addr, checkAddr)},
		{"path", p.checked(&s.Path, checkPath)},
		{"socket", p.checked(&s.Socket, checkLiteral)},
		{"ngrok_url", p.checked(&s.NgrokURL, func(text string) error { return checkOwnURL(withScheme(text)) })},
		{"public_url", p.checked(&s.PublicURL, checkOwnURL)},
		{"auth", func(v value) { p.auth(v, &s.Auth) }},
		{"max_tool_name", p.number(&s.MaxToolName, 16, 128)},
		{"max_message_mb", func(v value) {
			var mb int
			p.number(&mb, 1, 1024)(v)
			s.MaxMessage, s.MaxStdioResult = mb<<20, mb<<20
		}},
		{"log", func(v value) { p.object(v, logBlock, p.logFields(&s.Log)) }},
		{"require_auth", p.flag(&older.required)},
		{"auth_token_env", p.checked(&older.tokenEnv, checkTokenEnv)},
	}
}

func (p *parser) server(v value) {
	s := &p.config.Server
	var older olderAuth
	p.object(v, serverBlock, p.serverFields(s, &older))
	s.Socket, s.NgrokURL = p.config.absolute(s.Socket), withScheme(s.NgrokURL)
	s.PublicURL = strings.TrimRight(s.PublicURL, "/")
	if s.Path != "/" {
		s.Path = strings.TrimSuffix(s.Path, "/")
	}
	if older.required || older.tokenEnv != "" && !v.Get("require_auth").False() {
		if s.Auth.Mode == AuthNone && older.required {
			p.failf(v.at("require_auth"), `contradicts "mode": "none"; remove one of them`)
		}
		if s.Auth.Mode = cmp.Or(s.Auth.Mode, AuthBearer); s.Auth.Mode == AuthBearer {
			s.Auth.TokenEnv = cmp.Or(s.Auth.TokenEnv, older.tokenEnv)
		}
	}
	switch mode := v.at("auth").at("mode"); {
	case s.Auth.Mode != AuthNone:
	case s.Transport == Ngrok:
		p.failf(mode, noAuthThroughNgrok)
	case s.Public():
		p.warnf(mode, `anyone who can reach this listener can call every tool; remove "auth" to get a generated token`)
	}
}

func (p *parser) logFields(l *Log) []field {
	return []field{
		{"retention", p.duration(&l.Retention)},
		{"max_mb", p.number(&l.MaxMB, 1, 1<<20)},
		{"bodies", p.flag(&l.Bodies)},
		{"disabled", p.flag(&l.Disabled)},
	}
}

func (p *parser) authFields(a *Auth) []field {
	return []field{
		{"mode", choice(p, &a.Mode, AuthNone, AuthBearer, AuthOIDC)},
		{"token_env", p.checked(&a.TokenEnv, checkTokenEnv)},
		{"issuer", p.checked(&a.Issuer, checkKeyURL)},
		{"audience", p.checked(&a.Audience, checkLiteral)},
		{"jwks_url", p.checked(&a.JWKSURL, checkKeyURL)},
		{"allowed_emails", p.names(&a.AllowedEmails)},
		{"allowed_subjects", p.names(&a.AllowedSubjects)},
	}
}

func (p *parser) auth(v value, a *Auth) {
	p.object(v, authBlock, p.authFields(a))
	allowed := len(a.AllowedEmails) + len(a.AllowedSubjects)
	oidc := a.Issuer != "" || a.Audience != "" || a.JWKSURL != "" || allowed > 0
	switch {
	case v.Kind != jsonc.Object:
	case a.Mode == AuthAuto:
		p.failf(v, `needs "mode": "bearer", "oidc" or "none"`)
	case a.Mode == AuthBearer && oidc:
		p.failf(v.at("mode"), `"bearer" would ignore the OIDC keys beside it; remove them, or set "oidc"`)
	case a.Mode == AuthNone && (oidc || a.TokenEnv != ""):
		p.warnf(v.at("mode"), `is "none", so the other keys of "auth" do nothing`)
	case a.Mode == AuthOIDC:
		if a.Issuer == "" {
			p.failf(v, `OIDC needs "issuer", the provider's URL`)
		}
		if a.Audience == "" {
			p.failf(v, `OIDC needs "audience", the aud claim of the tokens to accept`)
		}
		if allowed == 0 {
			p.failf(v, `OIDC needs someone in "allowed_emails" or "allowed_subjects"`)
		}
		if a.TokenEnv != "" {
			p.warnf(v.at("token_env"), `does nothing unless "mode" is "bearer"`)
		}
	}
}

func checkLiteral(text string) error {
	if strings.Contains(text, "${") {
		return errors.New(`variables expand only in "mcpServers"; write the value out`)
	}
	return nil
}

func checkTokenEnv(name string) error {
	if !isVariableName(name) {
		return errors.New(`must be the name of a variable, such as "MCPLUG_TOKEN", and not its value`)
	}
	return nil
}

func checkAddr(addr string) error {
	_, port, err := net.SplitHostPort(addr)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil {
		return errors.New(`must be a host and a port, such as "127.0.0.1:8080"`)
	}
	return checkLiteral(addr)
}

func checkPath(text string) error {
	clean := path.Clean(text)
	if text[0] != '/' || text != clean && text != clean+"/" || text == "//" || (&url.URL{Path: text}).EscapedPath() != text {
		return errors.New(`must be a plain URL path, such as "/mcp"`)
	}
	if clean == "/healthz" || strings.HasPrefix(clean+"/", "/.well-known/") {
		return errors.New(`is a path that the gateway serves itself; choose another, such as "/mcp"`)
	}
	return nil
}

func withScheme(domain string) string {
	if domain == "" || strings.Contains(domain, "://") {
		return domain
	}
	return "https://" + domain
}

func checkURL(text string) error {
	if u, err := url.Parse(text); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return errors.New("must be a URL that starts with https:// or http://")
	}
	return nil
}

func checkOwnURL(text string) error {
	if err := cmp.Or(checkLiteral(text), checkURL(text)); err != nil {
		return err
	}
	if strings.ContainsAny(text, "?#@") {
		return errors.New("must be a URL with no user, query or fragment")
	}
	return nil
}

// checkKeyURL refuses to trust signing keys that arrive in the clear.
func checkKeyURL(text string) error {
	if err := cmp.Or(checkLiteral(text), checkURL(text)); err != nil {
		return err
	}
	if u, _ := url.Parse(text); u.Scheme == "http" && !Loopback(u.Hostname()) {
		return errors.New("must start with https://, unless the provider is on this machine")
	}
	return nil
}
