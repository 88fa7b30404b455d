package config

import (
	"encoding/base64"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mcplug/internal/jsonc"
	"mcplug/internal/secret"
)

const (
	// minSecret is the length from which a name alone makes a value a secret.
	minSecret = 8
	// A key in a URL's path has minPathKey characters, and unlike a hyphenated
	// name, minKeyRun letters and digits in a row, as the end of a UUID has.
	minPathKey, minKeyRun = 20, 12
)

// A secretSet collects the values that must never be shown.
type secretSet map[string]bool

func (s *secretSet) add(value string) {
	if value == "" {
		return
	}
	if *s == nil {
		*s = secretSet{}
	}
	(*s)[value] = true
}

func (s secretSet) list() []string { return slices.Sorted(maps.Keys(s)) }

// HoldsSecrets reports whether a secret is written out in the file itself.
func (c *Config) HoldsSecrets() bool { return len(c.writtenSecrets()) > 0 }

func (c *Config) writtenSecrets() (secrets []string) {
	for _, e := range c.Entries {
		secrets = append(secrets, e.Launch.WrittenSecrets()...)
	}
	return secrets
}

// Secrets returns those that are known before any entry is resolved: the gateway's
// own variables, and what the file writes out, for servers that never start too.
func (c *Config) Secrets() []string {
	secrets := c.writtenSecrets()
	for _, name := range c.gatewayVariables() {
		if value := strings.TrimSpace(os.Getenv(name)); value != "" {
			secrets = append(secrets, value)
		}
	}
	return secrets
}

// WrittenSecrets returns the secrets that are written out, and not left to a variable.
func (l Launch) WrittenSecrets() []string {
	var s secretSet
	s.launch(l)
	return slices.DeleteFunc(s.list(), func(value string) bool { return strings.Contains(value, "${") })
}

func (s *secretSet) launch(l Launch) {
	for _, table := range []map[string]string{l.Env, l.Headers} {
		for name, value := range table {
			s.named(name, value)
		}
	}
	s.add(l.OAuth.ClientSecret)
	s.within(l.URL)
	s.within(l.DSN)
	for i, arg := range l.Args {
		s.within(arg)
		if i > 0 && strings.HasPrefix(l.Args[i-1], "-") && !strings.Contains(l.Args[i-1], "=") && !strings.HasPrefix(arg, "--") {
			s.flag(l.Args[i-1], arg)
		}
		// --token=x, -e TOKEN=x, --env=TOKEN=x and --header "Authorization: x".
		for range 2 {
			end := strings.IndexAny(arg, "=:")
			if end < 0 || !madeOf(arg[:end], "-.") {
				break
			}
			s.flag(arg[:end], strings.TrimSpace(arg[end+1:]))
			arg = arg[end+1:]
		}
	}
}

// flag takes the value of a flag. That of --key is a credential, unless it is a path.
func (s *secretSet) flag(flag, value string) {
	if flag == "--key" && madeOf(value, "-") {
		flag = "api-key"
	}
	s.named(strings.TrimLeft(flag, "-"), value)
}

// named takes a value that stands under a name.
func (s *secretSet) named(name, value string) {
	if len(value) >= minSecret && secret.LooksSecret(name) {
		s.whole(value)
	} else {
		s.within(value)
	}
}

// whole takes a value that is a secret, and the parts of it that may show alone.
func (s *secretSet) whole(value string) {
	s.add(value)
	s.within(value)
}

// within takes the credentials in a header's value, a URL, a connection string or a JSON object.
func (s *secretSet) within(text string) {
	if strings.HasPrefix(text, "{") {
		if doc, err := jsonc.Parse([]byte(text)); err == nil {
			s.inJSON(doc.Root)
			return
		}
	}
	if scheme, token, _ := strings.Cut(text, " "); slices.Contains([]string{"bearer", "basic", "token"}, strings.ToLower(scheme)) {
		if token = strings.TrimSpace(token); len(token) >= minSecret && !strings.Contains(token, " ") {
			s.add(token)
			if pair, err := base64.StdEncoding.DecodeString(token); err == nil && strings.EqualFold(scheme, "basic") {
				_, password, _ := strings.Cut(string(pair), ":")
				s.named("password", password)
			}
		}
	}
	if scheme, rest, isURL := strings.Cut(text, "://"); isURL {
		s.inURL(rest)
		if scheme = strings.ToLower(scheme); strings.HasSuffix(scheme, "http") || strings.HasSuffix(scheme, "https") {
			s.inPath(rest)
		}
	} else if at := max(strings.LastIndex(text, "@tcp("), strings.LastIndex(text, "@unix("), strings.LastIndex(text, "@/")); at > 0 {
		_, password, _ := strings.Cut(text[:at], ":") // MySQL's user:password@tcp(host)/db
		s.add(password)
	}
	if lower := strings.ToLower(text); strings.Contains(text, "=") && (strings.Contains(lower, "password") || strings.Contains(lower, "pwd")) {
		s.inPairs(text)
	}
}

func (s *secretSet) inJSON(n *jsonc.Node) {
	s.named(n.Key, n.Text)
	for _, child := range n.Children {
		s.inJSON(child)
	}
}

// inURL takes what follows "://". It does not use net/url, because a URL that
// fails to parse is the one most likely to be quoted in an error.
func (s *secretSet) inURL(rest string) {
	if at := userinfoEnd(rest); at >= 0 {
		user, password, _ := strings.Cut(rest[:at], ":")
		s.escaped(password, url.PathUnescape)
		if password == "" && len(user) >= 2*minSecret {
			s.escaped(user, url.PathUnescape) // a token in the user's place
		}
	}
	_, query, _ := strings.Cut(rest, "?")
	for pair := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(pair, "=")
		if isPasswordKey(name) || len(value) >= minSecret && (name == "key" || name == "sig" || secret.LooksSecret(name)) {
			s.escaped(value, url.QueryUnescape)
		}
	}
}

// inPath takes each segment that looks like a key, as in a webhook or a private MCP URL.
func (s *secretSet) inPath(rest string) {
	if end := strings.IndexAny(rest, "?# "); end >= 0 {
		rest = rest[:end]
	}
	isHook := strings.Contains(strings.ToLower(rest), "hook")
	for _, segment := range strings.Split(rest, "/")[1:] {
		if len(segment) < minPathKey || !madeOf(segment, "-=:%") {
			continue
		}
		words := strings.FieldsFunc(segment, func(r rune) bool { return !isLetter(r) && !isDigit(r) })
		unbroken := slices.ContainsFunc(words, func(word string) bool { return len(word) >= minKeyRun })
		if unbroken && strings.ContainsFunc(segment, isLetter) && (isHook || strings.ContainsFunc(segment, isDigit)) {
			s.escaped(segment, url.PathUnescape)
		}
	}
}

func (s *secretSet) escaped(value string, unescape func(string) (string, error)) {
	s.add(value)
	if plain, err := unescape(value); err == nil {
		s.add(plain)
	}
}

var passwordPair = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:^|[\s;])(?:\w*password|pwd)\s*=\s*(?:'((?:[^'\\]|\\.|'')*)'|"((?:[^"]|"")*)"|\{((?:[^}]|\}\})*)\}|(.*))`)
})

// inPairs takes the password of libpq's `a=b password=c` and ADO's `A=b;Password=c`.
func (s *secretSet) inPairs(text string) {
	for _, m := range passwordPair().FindAllStringSubmatch(text, -1) {
		s.add(m[1] + m[2] + m[3])
		s.add(strings.NewReplacer(`\\`, `\`, `\'`, `'`, `''`, `'`).Replace(m[1]))
		s.add(strings.ReplaceAll(m[2], `""`, `"`))
		s.add(strings.ReplaceAll(m[3], "}}", "}"))
		separator := " "
		if strings.Contains(text, ";") {
			separator = ";"
		}
		bare, rest, _ := strings.Cut(m[4], separator)
		s.add(strings.TrimSpace(bare))
		if rest != "" {
			s.inPairs(rest)
		}
	}
}
