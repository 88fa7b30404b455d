package clients

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"mcplug/internal/config"
	"mcplug/internal/jsonc"
)

// A translation is one entry on its way into plug's terms.
type translation struct {
	*reader
	*Server
}

// translate reads an entry. Clients' keys do not clash, so one switch serves them all.
func (r *reader) translate(name string, n *jsonc.Node) *Server {
	t := translation{r, &Server{Name: name, Entry: config.Spec{Optional: true}}}
	var dropped []string
	for _, m := range n.Children {
		if !t.launchKey(m) && !t.limitKey(m) && !m.Empty() && !m.False() {
			dropped = append(dropped, m.Key)
		}
	}
	e := &t.Entry
	kind := cmp.Or(n.Get("type").Scalar(), n.Get("transport").Scalar())
	if e.Command != "" && e.URL != "" {
		if kind == "stdio" || kind == "" {
			e.URL = ""
		} else {
			e.Command = ""
		}
	}
	if e.URL != "" {
		if len(e.Env) > 0 {
			dropped = append(dropped, "env")
		}
		e.Args, e.Env, e.Cwd = nil, nil, ""
		if kind == "sse" {
			e.Type = kind
		}
	} else {
		e.Headers, e.OAuth = nil, config.OAuth{}
	}
	switch {
	case kind == "ws" || kind == "sdk":
		t.Skip = "plug does not speak the " + kind + " transport"
	case e.Command == "" && e.URL == "" && e.Adapter == "":
		t.Skip = "it has no command or URL; an extension may provide it"
	}
	t.pinPaths()
	if len(dropped) > 0 && t.Skip == "" {
		t.notef("not carried over: %s", strings.Join(dropped, ", "))
	}
	return t.Server
}

func (s *Server) notef(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(s.Notes, note) {
		s.Notes = append(s.Notes, note)
	}
}

// launchKey takes a key that says how the server starts, and reports whether it is one.
func (t translation) launchKey(m *jsonc.Node) bool {
	e := &t.Entry
	switch m.Key {
	case "type", "transport", "name", "source", "created_at", "updated_at":
	case "policy", "prefix", "protocol", "lazy", "idleTimeout", "isolate", "roots", "logBodies":
		t.own = append(t.own, m)
	case "adapter":
		e.Adapter = m.Scalar()
	case "dsn":
		e.DSN = m.Scalar()
	case "ssh":
		e.SSH = m.Scalar()
	case "description":
		e.Description = m.Scalar()
	case "command", "path":
		if words := t.list(m); len(words) > 0 {
			e.Command, e.Args = words[0], slices.Concat(words[1:], e.Args)
		} else {
			e.Command = t.text(m.Scalar())
		}
		for _, nested := range m.Members() { // older Zed
			t.launchKey(nested)
		}
	case "args":
		e.Args = append(e.Args, t.list(m)...)
	case "env", "environment":
		for _, v := range m.Members() {
			if v.Kind != jsonc.Null {
				set(&e.Env, v.Key, t.text(v.Scalar()))
			}
		}
	case "env_vars":
		for _, v := range m.Children {
			if name := cmp.Or(v.Scalar(), v.Get("name").Scalar()); name != "" && e.Env[name] == "" {
				set(&e.Env, name, "${env:"+name+":-}")
			}
		}
	case "envFile":
		e.EnvFile = t.text(m.Scalar())
	case "cwd":
		e.Cwd = t.text(m.Scalar())
	case "httpUrl":
		e.URL = t.text(m.Scalar())
	case "url", "serverUrl", "endpoint":
		e.URL = cmp.Or(e.URL, t.text(m.Scalar()))
	case "headers", "http_headers":
		for _, v := range m.Members() {
			set(&e.Headers, v.Key, t.text(v.Scalar()))
		}
	case "env_http_headers":
		for _, v := range m.Members() {
			set(&e.Headers, v.Key, "${env:"+v.Scalar()+"}")
		}
	case "bearer_token_env_var":
		set(&e.Headers, "Authorization", "Bearer ${env:"+m.Scalar()+"}")
	case "scopes":
		e.OAuth.Scopes = t.scopes(m)
	case "oauth", "auth":
		t.oauth(m)
	default:
		return false
	}
	return true
}

func set(table *map[string]string, key, value string) {
	if *table == nil {
		*table = map[string]string{}
	}
	(*table)[key] = value
}

func (t translation) oauth(n *jsonc.Node) {
	o := &t.Entry.OAuth
	for _, m := range n.Members() {
		switch m.Key {
		case "clientId", "CLIENT_ID", "client_id":
			o.ClientID = t.text(m.Scalar())
		case "clientSecret", "CLIENT_SECRET", "client_secret":
			o.ClientSecret = t.text(m.Scalar())
		case "scopes", "scope":
			o.Scopes = t.scopes(m)
		case "callbackPort":
			o.CallbackPort, _ = strconv.Atoi(m.Scalar())
		case "enabled":
		default:
			t.notef("not carried over: %s.%s", n.Key, m.Key)
		}
	}
}

func (t translation) scopes(n *jsonc.Node) []string {
	return append(t.list(n), strings.Fields(t.text(n.Scalar()))...)
}

// limitKey takes a key that restricts the server, and reports whether it is one.
func (t translation) limitKey(m *jsonc.Node) bool {
	e := &t.Entry
	switch m.Key {
	case "disabled":
		e.Disabled = e.Disabled || m.True()
	case "enabled":
		e.Disabled = e.Disabled || m.False()
	case "optional":
	case "includeTools", "enabled_tools", "enabledTools", "tools":
		if names := texts(m); names != nil && !slices.Equal(names, []string{"*"}) {
			e.IncludeTools = t.patterns(names)
		}
		return m.Kind == jsonc.Array
	case "excludeTools", "disabledTools", "disabled_tools":
		e.ExcludeTools = append(e.ExcludeTools, t.patterns(texts(m))...)
	case "startTimeout":
		e.StartTimeout = m.Scalar()
	case "callTimeout":
		e.CallTimeout = m.Scalar()
	case "startup_timeout_sec":
		e.StartTimeout = duration(m, "s")
	case "startup_timeout_ms":
		e.StartTimeout = duration(m, "ms")
	case "tool_timeout_sec":
		e.CallTimeout = duration(m, "s")
	case "timeout":
		if t.client.Name == gemini {
			e.CallTimeout = duration(m, "ms")
		}
		return t.client.Name == gemini // elsewhere its unit and meaning vary
	default:
		return false
	}
	return true
}

func duration(n *jsonc.Node, unit string) string {
	if d, err := time.ParseDuration(n.Scalar() + unit); err == nil && d > 0 {
		return d.String()
	}
	return ""
}

// patterns returns the filter for a client's list of tool names.
func (t translation) patterns(names []string) []string {
	patterns := []string{}
	for _, name := range names {
		if name != "" && t.client.Name != "" {
			name = config.ToolPattern(name)
		}
		if name != "" {
			patterns = append(patterns, name)
		}
	}
	return patterns
}

// pinPaths makes relative paths absolute, since plug's config lives elsewhere
// and a client starts a project's servers in the project.
func (t translation) pinPaths() {
	e := &t.Entry
	if e.Command != "" && e.Cwd == "" && t.project != "" {
		e.Cwd = "."
	}
	paths := []*string{&e.Cwd, &e.EnvFile}
	if e.Adapter == "sqlite" && !strings.Contains(e.DSN, ":") {
		paths = append(paths, &e.DSN)
	}
	for _, m := range t.own {
		for _, root := range m.Children {
			if m.Key == "roots" {
				paths = append(paths, &root.Text)
			}
		}
	}
	for _, path := range paths {
		if *path != "" && !filepath.IsAbs(*path) && !strings.HasPrefix(*path, "~") && !strings.HasPrefix(*path, "${") {
			*path = filepath.Join(config.Literal(cmp.Or(t.project, t.dir)), *path)
		}
	}
}

func (t translation) list(n *jsonc.Node) []string {
	list := texts(n)
	for i, text := range list {
		list[i] = t.text(text)
	}
	return list
}
