package config

import (
	"fmt"
	"iter"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcplug/internal/textfile"
)

// A reference is what stands between ${ and }.
type reference struct {
	// source is the part before the colon, and is empty for ${NAME}.
	source, name string
	fallback     string
	hasFallback  bool
}

func parseReference(body string) reference {
	var r reference
	r.name, r.fallback, r.hasFallback = strings.Cut(body, ":-")
	if source, name, ok := strings.Cut(r.name, ":"); ok {
		r.source, r.name = source, name
	}
	if r.source == "file" || r.source == "keyring" {
		return reference{source: r.source, name: body[len(r.source)+1:]}
	}
	return r
}

// pieces cuts text into literal runs and references. Each step gives the
// literal text and then the body of the reference after it, if there is one.
func pieces(text string) iter.Seq2[string, string] {
	return func(yield func(literal, body string) bool) {
		for {
			before, after, found := strings.Cut(text, "${")
			end := closingBrace(after)
			var literal, body string
			switch {
			case !found:
				yield(text, "")
				return
			case strings.HasSuffix(before, "$"):
				literal, text = before+"{", after
			case end <= 0:
				literal, text = before+"${", after
			default:
				literal, body, text = before, after[:end], after[end+1:]
			}
			if !yield(literal, body) {
				return
			}
		}
	}
}

// maxReference bounds a reference's length, and with it their nesting.
const maxReference = 4096

// closingBrace skips references within this one, as in ${file:${userHome}/token}.
func closingBrace(text string) int {
	depth := 0
	for i := range min(len(text), maxReference) {
		if strings.HasPrefix(text[i:], "${") {
			depth++
		} else if text[i] == '}' {
			if depth--; depth < 0 {
				return i
			}
		}
	}
	return -1
}

// Literal returns the config text that expands to exactly text.
func Literal(text string) string { return strings.ReplaceAll(text, "${", "$${") }

func isVariableName(name string) bool {
	return name != "" && !isDigit(rune(name[0])) && madeOf(name, "")
}

// values returns every text in which a variable may stand.
func (l Launch) values() []string {
	return slices.Concat(
		[]string{l.Command, l.EnvFile, l.Cwd, l.URL, l.DSN, l.SSH, l.OAuth.ClientID, l.OAuth.ClientSecret},
		l.Args, l.Roots, l.OAuth.Scopes, slices.Collect(maps.Values(l.Env)), slices.Collect(maps.Values(l.Headers)))
}

// references returns the names that texts take from any of the sources.
func references(texts []string, sources ...string) []string {
	var names []string
	for _, text := range texts {
		for _, body := range pieces(text) {
			if r := parseReference(body); body != "" {
				if slices.Contains(sources, r.source) {
					names = append(names, r.name)
				}
				names = append(names, references([]string{r.name, r.fallback}, sources...)...)
			}
		}
	}
	return names
}

// KeyringNames returns the names in the launch's ${keyring:NAME} references.
func (l Launch) KeyringNames() []string { return references(l.values(), "keyring") }

// Variables returns the environment variables that the gateway and its enabled
// entries name, less those that any program has.
func (c *Config) Variables() []string {
	names := c.gatewayVariables()
	if c.Server.Transport != Ngrok {
		names = slices.DeleteFunc(names, func(name string) bool { return name == NgrokTokenEnv })
	}
	return slices.Concat(names, VariablesOf(c.Enabled()))
}

// VariablesOf returns, in order, those that the entries name, less those that any program has.
func VariablesOf(entries []*Entry) []string {
	var names []string
	for _, entry := range entries {
		names = append(names, references(entry.Launch.values(), "", "env")...)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		return isBasic(name) || !isVariableName(name) ||
			slices.Contains([]string{"userHome", "workspaceFolder", "workspaceFolderBasename", "pathSeparator"}, name)
	})
}

// An expander replaces the references of one entry.
type expander struct {
	config  *Config
	keyring func(name string) (string, error)
	// fileEnv is the entry's envFile, which comes before our own environment.
	fileEnv  map[string]string
	secrets  secretSet
	failures []string
}

func (x *expander) failf(key, format string, args ...any) {
	x.failures = append(x.failures, key+": "+fmt.Sprintf(format, args...))
}

// expand returns the text of the entry's key with its references replaced.
func (x *expander) expand(key, text string) string {
	var out strings.Builder
	for literal, body := range pieces(text) {
		out.WriteString(literal)
		if body == "" {
			continue
		}
		value := x.lookup(key, body)
		if key == "dsn" && endsInPassword(out.String()) {
			value = strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
		}
		out.WriteString(value)
	}
	return out.String()
}

// endsInPassword reports whether what follows this start of a URL is a
// password, or a port, which escaping leaves alone.
func endsInPassword(start string) bool {
	_, rest, isURL := strings.Cut(start, "://")
	if i := strings.LastIndexAny(rest, "?&"); i >= 0 && (!isURL || strings.Contains(rest, "?")) {
		name, ok := strings.CutSuffix(rest[i+1:], "=")
		return ok && isPasswordKey(name)
	}
	user, ok := strings.CutSuffix(rest, ":")
	return isURL && ok && !strings.ContainsAny(user, ":/")
}

func (x *expander) lookup(key, body string) string {
	switch body {
	case "userHome":
		home, err := os.UserHomeDir()
		if err != nil {
			x.failf(key, "${userHome}: %v", err)
		}
		return home
	case "workspaceFolder":
		return x.config.workspace()
	case "workspaceFolderBasename":
		return filepath.Base(x.config.workspace())
	case "pathSeparator", "/":
		return string(filepath.Separator)
	}
	r := parseReference(body)
	forChild := key == "command" || key == "args"
	switch {
	case r.source == "env", r.source == "" && !forChild && isVariableName(r.name):
		return x.variable(key, r)
	case r.source == "keyring":
		return x.stored(key, r.name)
	case r.source == "file":
		data, err := textfile.Read(x.config.absolute(x.expand(key, r.name)), maxFileMiB)
		if err != nil {
			x.failf(key, "${file:%s} cannot be read: %s", r.name, reason(err))
		}
		value := strings.TrimRight(string(textfile.Decode(data)), "\r\n")
		x.secrets.whole(value)
		return value
	case r.source == "input":
		x.failf(key, "plug cannot prompt for ${input:%s}; run `plug secret set %[1]s` and write ${keyring:%[1]s}", r.name)
	case !forChild:
		x.failf(key, "has a ${...} that is not a variable; use ${env:NAME}, ${keyring:NAME} or ${file:PATH}, or write $${ for a literal ${")
	}
	return "${" + x.expand(key, body) + "}"
}

func (x *expander) variable(key string, r reference) string {
	value, set := x.fileEnv[r.name]
	if !set {
		value, set = os.LookupEnv(r.name)
	}
	if value == "" && r.hasFallback {
		value = x.expand(key, r.fallback)
	} else if !set {
		x.failf(key, "the variable %s is not set; export it where plug starts, or run `plug secret set %[1]s` and write ${keyring:%[1]s}", r.name)
	}
	x.secrets.named(r.name, value)
	return value
}

func (x *expander) stored(key, name string) string {
	if x.keyring == nil {
		x.failf(key, "${keyring:%s}: no keyring is open", name)
		return ""
	}
	value, err := x.keyring(name)
	if err != nil {
		hint := ""
		if !strings.Contains(err.Error(), "plug secret set") {
			hint = "; run `plug secret set " + name + "`"
		}
		x.failf(key, "${keyring:%s}: %v%s", name, err, hint)
	}
	x.secrets.whole(value)
	return value
}

// workspace is the project that holds the config, else the working directory.
func (c *Config) workspace() string {
	if dir := ProjectOf(c.Path); dir != "" {
		return dir
	}
	dir, _ := os.Getwd()
	return dir
}

// ProjectOf returns the project that holds a config file, ours or a client's,
// or "" for a file that belongs to the user as a whole.
func ProjectOf(path string) string {
	home, _ := os.UserHomeDir()
	settings, _ := os.UserConfigDir()
	dir := filepath.Dir(path)
	if slices.Contains([]string{".cursor", ".vscode", ".gemini", ".zed", ".codex", ".mcplug"}, filepath.Base(dir)) {
		if dir = filepath.Dir(dir); dir != home {
			return dir
		}
	}
	// A repository of dotfiles, at home or in the settings directory, is no project.
	for ; dir != home && dir != settings && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil || filepath.Base(path) == ".mcp.json" {
			return dir
		}
	}
	return ""
}

// absolute returns a path from the config as an absolute one; "" stays.
func (c *Config) absolute(path string) string {
	if path = expandHome(path); path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(c.Dir(), path)
}

func expandHome(path string) string {
	if path == "~" || len(path) > 1 && path[0] == '~' && os.IsPathSeparator(path[1]) {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, path[1:])
		}
	}
	return path
}
