package config

import (
	"errors"
	"slices"
	"strings"
	"time"

	"mcplug/internal/jsonc"
)

const (
	defaultStartTimeout = 3 * time.Minute
	defaultCallTimeout  = 10 * time.Minute
	defaultMaxRows      = 1000
)

// Adapters returns the values that an entry's "adapter" may have. The adapters
// import this package, so the one that lists them sets it; while it is nil, any name passes.
var Adapters func() []string

// Prefix returns what a server's name becomes in front of its tools, or "" if
// nothing of it can be used.
func Prefix(name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool { return !isLetter(r) && !isDigit(r) && r != '-' })
	prefix := strings.Join(words, "_")
	if prefix != "" && !isLetter(rune(prefix[0])) {
		return "server_" + prefix
	}
	return prefix
}

func isLetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }
func isDigit(r rune) bool  { return '0' <= r && r <= '9' }
func isWord(r rune) bool   { return isLetter(r) || isDigit(r) || r == '_' }

// madeOf reports whether text has only letters, digits, underscores and the characters of extra.
func madeOf(text, extra string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !isWord(r) && !strings.ContainsRune(extra, r) })
}

func (p *parser) entries(v value) {
	owners := map[string]string{}
	for _, m := range p.members(v) {
		e := p.entry(m)
		p.config.Entries = append(p.config.Entries, e)
		if e.Disabled || e.Name != "" && m.Get("prefix").Is(jsonc.String) {
			continue
		}
		if e.Prefix == "" {
			p.failf(m, `the name has no ASCII letter or digit to put in front of its tools; rename it or set "prefix"`)
		} else if other, taken := owners[e.Prefix]; taken {
			p.failf(m, `%q also names its tools %s_...; rename one of them or set "prefix"`, other, e.Prefix)
		}
		owners[e.Prefix] = e.Name
	}
}

func (p *parser) entry(v value) *Entry {
	e := &Entry{
		Name: v.Key, Prefix: Prefix(v.Key), Launch: Launch{Protocol: Auto},
		StartTimeout: defaultStartTimeout, CallTimeout: defaultCallTimeout,
		Policy: Policy{Ask: true, Mode: ReadOnly, MaxRows: defaultMaxRows},
	}
	problems, warnings := len(p.problems), len(p.warnings)
	p.object(v, entryBlock, p.entryFields(e))
	if v.Kind == jsonc.Object {
		p.checkLaunch(v, e)
		p.checkPolicy(v, e)
	}
	// The server block may come later in the file.
	bodies := !p.doc.Root.Get("server", "log", "bodies").False()
	e.LogArguments, e.LogResults = bodies, bodies && e.Launch.Adapter == ""
	if own := v.Get("logBodies"); own.Is(jsonc.Bool) {
		e.LogArguments, e.LogResults = own.True(), own.True()
	}
	if e.Disabled = slices.ContainsFunc(v.Members(), disables); e.Disabled {
		p.problems, p.warnings = p.problems[:problems], p.warnings[:warnings]
	}
	return e
}

func disables(n *jsonc.Node) bool {
	return n.Key == "disabled" && n.True() || n.Key == "enabled" && n.False()
}

func (p *parser) entryFields(e *Entry) []field {
	l := &e.Launch
	return []field{
		{"command", p.text(&l.Command)},
		{"args", p.words(&l.Args)},
		{"env", p.table(&l.Env, checkEnvName)},
		{"envFile", p.text(&l.EnvFile)},
		{"cwd", p.text(&l.Cwd)},
		{"url", p.checked(&l.URL, func(text string) error {
			if strings.Contains(text, "${") {
				return nil // checked once it is expanded
			}
			return checkURL(text)
		})},
		{"headers", p.table(&l.Headers, checkHeaderName)},
		{"oauth", func(v value) { p.object(v, oauthBlock, p.oauthFields(&l.OAuth)) }},
		{"adapter", p.adapter(&l.Adapter)},
		{"dsn", p.text(&l.DSN)},
		{"ssh", p.text(&l.SSH)},
		{"type", func(v value) {
			l.SSE = fold(v.Text) == "sse"
			if p.is(v, jsonc.String) && !slices.Contains([]string{"", "stdio", "http", "sse", "streamablehttp", "local", "remote"}, fold(v.Text)) {
				p.failf(v, "%s", notOneOf(v.Text, []string{"stdio", "http", "sse"}))
			}
		}},
		{"description", p.text(&e.Description)},
		{"disabled", p.flag(new(bool))},
		{"optional", p.flag(&e.Optional)},
		{"includeTools", p.filter(&e.Tools.Include)},
		{"excludeTools", p.filter(&e.Tools.Exclude)},
		{"prefix", func(v value) {
			if e.Prefix = Prefix(v.Text); p.is(v, jsonc.String) && v.Text != "" && e.Prefix == "" {
				p.failf(v, `has no ASCII letter or digit; write "" for no prefix`)
			}
		}},
		{"startTimeout", p.duration(&e.StartTimeout)},
		{"callTimeout", p.duration(&e.CallTimeout)},
		{"protocol", choice(p, &l.Protocol, Auto, Legacy, Modern)},
		{"lazy", p.flag(&e.Lazy)},
		{"idleTimeout", p.duration(&e.IdleTimeout)},
		{"isolate", p.flag(&e.Isolate)},
		{"roots", func(v value) {
			if l.ClientRoots = v.Text == "client"; v.Kind == jsonc.Array {
				p.names(&l.Roots)(v)
			} else if !l.ClientRoots {
				p.failf(v, `must be a list of directories, or "client"`)
			}
		}},
		{"logBodies", p.flag(new(bool))},
		{"policy", func(v value) { p.object(v, policyBlock, p.policyFields(&e.Policy)) }},

		// Other clients' keys, which must not be dropped.
		{"enabled", p.flag(new(bool))},
		{"disabledTools", p.filter(&e.Tools.Exclude)},
		{"auth", func(v value) { p.cursorAuth(v, &l.OAuth) }},
	}
}

func (p *parser) adapter(name *string) func(value) {
	if Adapters == nil {
		return p.text(name)
	}
	return func(v value) { choice(p, name, Adapters()...)(v) }
}

func (p *parser) oauthFields(o *OAuth) []field {
	return []field{
		{"clientId", p.text(&o.ClientID)},
		{"clientSecret", p.text(&o.ClientSecret)},
		{"scopes", p.scopes(o)},
		{"callbackPort", p.number(&o.CallbackPort, 1, 65535)},
	}
}

func (p *parser) scopes(o *OAuth) func(value) {
	return func(v value) {
		if o.Scopes = strings.Fields(v.Text); v.Kind != jsonc.String {
			p.names(&o.Scopes)(v)
		}
	}
}

// cursorAuth reads Cursor's form of a pre-registered client.
func (p *parser) cursorAuth(v value, o *OAuth) {
	if v.Get("CLIENT_ID") == nil {
		p.failf(v, `unknown key; use "oauth" or "headers" to sign in to this server, or "server.auth" to guard the gateway`)
		return
	}
	p.object(v, oauthBlock, []field{{"CLIENT_ID", p.text(&o.ClientID)}, {"CLIENT_SECRET", p.text(&o.ClientSecret)}, {"scopes", p.scopes(o)}})
}

func (p *parser) policyFields(policy *Policy) []field {
	return []field{
		{"readOnly", p.flag(&policy.ReadOnly)},
		{"allow", p.patterns(&policy.Allow)},
		{"deny", p.patterns(&policy.Deny)},
		{"ask", p.flag(&policy.Ask)},
		{"pin", p.flag(&policy.Pin)},
		{"mode", choice(p, &policy.Mode, ReadOnly, Write, Full)},
		{"maxRows", p.number(&policy.MaxRows, 1, 1_000_000)},
	}
}

func (p *parser) checkLaunch(v value, e *Entry) {
	l := &e.Launch
	has := func(key string) bool { return !v.Get(key).Empty() }
	kinds := slices.DeleteFunc([]string{"command", "url", "adapter"}, func(key string) bool { return !has(key) })
	if len(kinds) == 0 {
		p.failf(v, `needs one of "command", "url" and "adapter"`)
		return
	} else if len(kinds) > 1 {
		p.failf(v.at(kinds[1]), "cannot go with %q; keep one of them", kinds[0])
		return
	}
	// Other clients leave such keys behind when a server changes its kind.
	for _, pair := range [][2]string{{"args", "command"}, {"cwd", "command"}, {"headers", "url"}, {"oauth", "url"}} {
		if has(pair[0]) && !has(pair[1]) {
			p.warnf(v.at(pair[0]), "does nothing without %q", pair[1])
		}
	}
	if has("env") && has("url") {
		p.warnf(v.at("env"), `is not sent to a URL; use "headers"`)
	}
	for _, key := range []string{"dsn", "ssh"} {
		if has(key) && !has("adapter") {
			p.failf(v.at(key), `needs "adapter"`)
		}
	}
	switch {
	case l.SSE && l.Protocol == Modern && has("url"):
		p.failf(v.at("protocol"), `"type": "sse" is a legacy transport; remove one of the two`)
	case l.Adapter == "":
	case l.Adapter == "ssh" && l.SSH == "":
		p.failf(v, `the ssh adapter needs "ssh", a host or an alias from ~/.ssh/config`)
	case l.Adapter == "ssh" && l.DSN != "":
		p.failf(v.at("dsn"), `the ssh adapter takes only "ssh"; remove this`)
	case l.Adapter != "ssh" && l.DSN == "":
		p.failf(v, `needs "dsn", the database's URL or, for SQLite, its path`)
	case l.Adapter == "sqlite" && l.SSH != "":
		p.failf(v.at("ssh"), "a SQLite file cannot be reached through a tunnel; remove this")
	}
}

func (p *parser) checkPolicy(v value, e *Entry) {
	if v.Get("includeTools").Is(jsonc.Array) && !v.Get("excludeTools").Empty() {
		p.failf(v.at("excludeTools"), `cannot go with "includeTools"; keep one of them`)
	}
	policy := v.at("policy")
	for _, key := range []string{"mode", "maxRows"} {
		if e.Launch.Adapter == "" && !v.Get("policy", key).Empty() {
			p.failf(policy.at(key), `applies only to an adapter; restrict this server with "readOnly" or "deny"`)
		}
	}
	if e.Policy.ReadOnly && (e.Policy.Mode == Write || e.Policy.Mode == Full) {
		p.failf(policy.at("mode"), `contradicts "readOnly"; remove one of them`)
	}
}

func checkEnvName(name string) error {
	if name == "" || strings.ContainsAny(name, "=\x00") {
		return errors.New(`this is not a variable's name; write "NAME": "value"`)
	}
	return nil
}

func checkHeaderName(name string) error {
	if name == "" || !madeOf(name, "!#$%&'*+-.^`|~") {
		return errors.New(`this is not a header's name; write "Name": "value", with no space or colon in the name`)
	}
	return nil
}
