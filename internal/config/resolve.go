package config

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/joho/godotenv"

	"mcplug/internal/textfile"
)

// Resolve expands an entry's variables and works out its child's environment.
// keyring reads a ${keyring:NAME}, and is called only if the entry has one.
// The error names every variable that failed, and never holds a value.
func (c *Config) Resolve(e *Entry, keyring func(name string) (string, error)) (*Resolved, error) {
	x := &expander{config: c, keyring: keyring}
	l := e.Launch
	if l.EnvFile = c.absolute(x.expand("envFile", l.EnvFile)); l.EnvFile != "" && x.failures == nil {
		x.readEnvFile(l.EnvFile, e.Launch.EnvFile)
	}
	l.Command = expandHome(x.expand("command", l.Command))
	l.Args = x.expandList("args", l.Args)
	l.Env = x.expandTable("env", l.Env)
	l.Cwd = c.absolute(x.expand("cwd", l.Cwd))
	l.URL = x.expand("url", l.URL)
	l.Headers = x.expandTable("headers", l.Headers)
	l.OAuth.ClientID = x.expand("oauth.clientId", l.OAuth.ClientID)
	l.OAuth.ClientSecret = x.expand("oauth.clientSecret", l.OAuth.ClientSecret)
	l.OAuth.Scopes = x.expandList("oauth.scopes", l.OAuth.Scopes)
	l.DSN = expandHome(x.expand("dsn", l.DSN))
	l.SSH = x.expand("ssh", l.SSH)
	l.Roots = x.expandList("roots", l.Roots)
	for i, root := range l.Roots {
		l.Roots[i] = c.absolute(root)
	}
	if x.failures == nil {
		x.check(e.Launch, l)
	}
	if x.failures != nil {
		return nil, errors.New(strings.Join(slices.Compact(x.failures), "\n"))
	}

	env := c.inherited(e)
	for _, layer := range []map[string]string{x.fileEnv, l.Env} {
		for name, value := range layer {
			env[envKey(name)] = name + "=" + value
		}
	}
	environ := slices.Sorted(maps.Values(env))
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		x.secrets.named(name, value)
	}
	x.secrets.launch(l)
	return &Resolved{Launch: l, Environ: environ, Secrets: x.secrets.list()}, nil
}

func (x *expander) expandList(key string, list []string) []string {
	list = slices.Clone(list)
	for i, text := range list {
		list[i] = x.expand(key, text)
	}
	return list
}

func (x *expander) expandTable(key string, table map[string]string) map[string]string {
	table = maps.Clone(table)
	for _, name := range slices.Sorted(maps.Keys(table)) {
		table[name] = x.expand(key+"."+name, table[name])
	}
	return table
}

// check refuses what only shows once the variables are in. A value that
// expands to nothing would otherwise mean a default: another database, say.
func (x *expander) check(written, l Launch) {
	for _, v := range [][3]string{
		{"command", written.Command, l.Command}, {"cwd", written.Cwd, l.Cwd}, {"url", written.URL, l.URL},
		{"dsn", written.DSN, l.DSN}, {"ssh", written.SSH, l.SSH},
	} {
		if v[1] != "" && v[2] == "" {
			x.failf(v[0], "is empty once its variables are expanded; give them values")
		}
	}
	if slices.Contains(l.Roots, "") {
		x.failf("roots", "a directory is empty once its variables are expanded; give them values")
	}
	if err := checkURL(l.URL); l.URL != "" && err != nil {
		x.failf("url", "%v once its variables are expanded", err)
	}
	for _, name := range slices.Sorted(maps.Keys(l.Headers)) {
		if strings.ContainsAny(l.Headers[name], "\r\n\x00") {
			x.failf("headers."+name, "has a line break; a header's value is one line")
		}
	}
}

func (x *expander) readEnvFile(path, written string) {
	data, err := textfile.Read(path, maxFileMiB)
	if err != nil {
		x.failf("envFile", "%s cannot be read: %s; a relative path starts at %s", written, reason(err), x.config.Dir())
		return
	}
	// Editors and Node take a $ in this file as text, where godotenv would cut
	// a password short at it. No environment can hold the stand-in.
	env, err := godotenv.Unmarshal(strings.ReplaceAll(string(textfile.Decode(data)), "$", "\x00"))
	if _, nameless := env[""]; err != nil || nameless {
		// The parser's message quotes the file.
		x.failf("envFile", "%s has a line that is not NAME=value, or a quote that is not closed", written)
		return
	}
	for name, value := range env {
		env[name] = strings.ReplaceAll(value, "\x00", "$")
	}
	x.fileEnv = env
}

// reason is a file error without its path, which may have come from a variable.
func reason(err error) string {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err.Error()
	}
	return "it is too large"
}

// inherited returns the NAME=value pairs that an entry's child gets from us, by [envKey].
func (c *Config) inherited(e *Entry) map[string]string {
	withheld := map[string]bool{}
	for _, other := range c.Entries {
		for _, name := range references(other.Launch.values(), "", "env") {
			withheld[envKey(name)] = !isBasic(name)
		}
	}
	// A child may itself read a variable that its arguments name, as in
	// `docker run -e TOKEN` or `sh -c 'x $TOKEN'`.
	own := references(e.Launch.values(), "", "env")
	for _, arg := range e.Launch.Args {
		own = append(own, strings.FieldsFunc(arg, func(r rune) bool { return !isWord(r) })...)
	}
	for _, name := range own {
		delete(withheld, envKey(name))
	}
	for _, name := range c.gatewayVariables() {
		withheld[envKey(name)] = true
	}
	env := map[string]string{}
	for _, pair := range os.Environ() {
		// Windows has variables whose names start with "=".
		if i := strings.IndexByte(pair[min(1, len(pair)):], '='); i >= 0 && !withheld[envKey(pair[:i+1])] {
			env[envKey(pair[:i+1])] = pair
		}
	}
	return env
}

// envKey is a variable's name as the platform compares it.
func envKey(name string) string {
	if runtime.GOOS == "windows" {
		return strings.ToUpper(name)
	}
	return name
}

// isBasic reports whether programs in general need the variable, whoever refers to it.
func isBasic(name string) bool {
	switch name = strings.ToUpper(name); name {
	case "PATH", "HOME", "USER", "LOGNAME", "SHELL", "PWD", "TERM", "LANG", "TZ", "TMPDIR", "TMP", "TEMP",
		"DISPLAY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS", "SSH_AUTH_SOCK",
		"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS",
		"USERPROFILE", "USERNAME", "HOMEDRIVE", "HOMEPATH", "APPDATA", "LOCALAPPDATA", "PROGRAMDATA", "PROGRAMFILES",
		"SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT":
		return true
	}
	return strings.HasPrefix(name, "XDG_") || strings.HasPrefix(name, "LC_")
}
