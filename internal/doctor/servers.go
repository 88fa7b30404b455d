package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcplug/internal/auth"
	"mcplug/internal/child"
	"mcplug/internal/config"
	"mcplug/internal/control"
	"mcplug/internal/login"
	"mcplug/internal/secret"
	"mcplug/internal/supervisor"
)

func (e *exam) servesHTTP() bool {
	return e.cfg.Server.Transport == config.HTTP || e.cfg.Server.Transport == config.Ngrok
}

func (e *exam) variables() string {
	vault := secret.Open(e.store)
	for _, entry := range e.cfg.Enabled() {
		resolved, err := e.cfg.Resolve(entry, vault.Get)
		if err == nil {
			e.launches = append(e.launches, launch{entry, resolved})
			continue
		}
		for failure := range strings.SplitSeq(err.Error(), "\n") {
			e.relay(severity(entry.Optional), fmt.Sprintf("server %q: %s", entry.Name, failure), "give it a value")
		}
	}
	needed := func(name, what string) {
		if strings.TrimSpace(os.Getenv(name)) == "" {
			e.report(Problem, name+" is not set, so the gateway will not start", "set it to "+what)
		}
	}
	if name := e.cfg.Server.Auth.TokenEnv; name != "" && e.servesHTTP() {
		needed(name, "the bearer token, or remove server.auth.token_env to have one generated")
	}
	if e.cfg.Server.Transport == config.Ngrok {
		needed(config.NgrokTokenEnv, "your ngrok authtoken")
	}
	return "all have values here"
}

func (e *exam) commands() string {
	for _, l := range e.launches {
		command := l.Command
		if l.SSH != "" {
			command = "ssh"
		}
		if command == "" {
			continue
		}
		if _, err := child.LookPath(command, l.Environ, l.Cwd); err != nil {
			e.relay(severity(l.entry.Optional), l.redact(fmt.Sprintf("server %q: %v", l.entry.Name, err)), "correct its entry")
		}
	}
	return "none is missing"
}

func (l launch) redact(text string) string {
	var redactor secret.Redactor
	redactor.Add(l.Secrets...)
	return redactor.Redact(text)
}

func (e *exam) signIns() string {
	var signedIn, unknown []string
	for _, l := range e.launches {
		if l.URL == "" {
			continue
		}
		name := l.entry.Name
		record, err := login.NewSource(e.store, secret.Open(e.store), nil, name, l.Launch).Record()
		switch state := e.stateOf(name); {
		case err != nil:
			e.report(Warning, fmt.Sprintf("server %q: %v", name, err), "run `plug login "+name+"`")
		case state == supervisor.NeedsLogin || record == nil && l.OAuth.ClientID != "":
			e.report(Warning, fmt.Sprintf("server %q needs sign-in", name), "run `plug login "+name+"`")
		case record != nil:
			signedIn = append(signedIn, name)
		case state != supervisor.Running:
			unknown = append(unknown, name)
		}
	}
	var facts []string
	if signedIn != nil {
		facts = append(facts, "signed in to "+strings.Join(signedIn, ", "))
	}
	if unknown != nil {
		facts = append(facts, "not signed in to "+strings.Join(unknown, ", ")+"; `plug ls` shows if that is needed")
	}
	return cmp.Or(strings.Join(facts, "; "), "none is needed")
}

// stateOf returns how a server stands in the oldest gateway that runs it, or "".
func (e *exam) stateOf(name string) supervisor.State {
	for _, g := range e.gateways {
		if i := slices.IndexFunc(g.Servers, func(s control.Server) bool { return s.Name == name }); i >= 0 {
			return g.Servers[i].State
		}
	}
	return ""
}

// directories looks for servers that could rewrite their own policy, or read the tokens.
func (e *exam) directories() string {
	for _, l := range e.launches {
		for _, dir := range l.directories(e.cfg.Dir()) {
			var held []string
			if !e.cfg.Embedded && holds(dir, e.path) || holds(dir, e.cfg.Dir()) {
				held = append(held, "the config")
			}
			if holds(dir, e.store.Path()) {
				held = append(held, "the state directory")
			}
			if held != nil {
				e.report(Warning, l.redact(fmt.Sprintf("server %q is given %s, which holds %s", l.entry.Name, dir, strings.Join(held, " and "))),
					"if its tools reach files there, an agent can change its own policy or read tokens: give it a narrower directory")
			}
		}
	}
	return "no server is given one that holds the config or the state"
}

// directories returns what a launch names that may be a directory: whole values,
// and parts of them, as in --root=DIR or a volume's DIR:/data. With no cwd, a
// relative one starts at base, where the shared gateway runs.
func (l launch) directories(base string) []string {
	dirs := slices.Clone(l.Roots)
	settings := maps.Clone(l.Env)
	delete(settings, "HOME")
	delete(settings, "PATH")
	home, _ := os.UserHomeDir()
	for _, value := range slices.Concat(l.Args, slices.Collect(maps.Values(settings))) {
		parts := strings.FieldsFunc(value, func(r rune) bool { return r == '=' || r == ',' })
		for _, part := range parts {
			if volume := len(filepath.VolumeName(part)); strings.Contains(part[volume:], ":") {
				parts = append(parts, part[:volume+strings.IndexByte(part[volume:], ':')])
			}
		}
		for _, part := range append(parts, value) {
			if rest, ok := strings.CutPrefix(part, "~"); ok && home != "" && (rest == "" || os.IsPathSeparator(rest[0])) {
				part = home + rest
			}
			if filepath.IsAbs(part) {
				dirs = append(dirs, filepath.Clean(part))
			} else if part != "" {
				dirs = append(dirs, filepath.Join(cmp.Or(l.Cwd, base), part))
			}
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// holds reports whether dir is a directory that has path in it, or is path, whatever links lead to either.
func holds(dir, path string) bool {
	outer, err := os.Stat(dir)
	if err != nil || !outer.IsDir() {
		return false
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	for ; ; path = filepath.Dir(path) {
		if inner, err := os.Stat(path); err == nil && os.SameFile(outer, inner) {
			return true
		} else if path == filepath.Dir(path) {
			return false
		}
	}
}

func (e *exam) ports() string {
	settings := e.cfg.Server
	// A flag may have put a gateway on HTTP, whatever the config says.
	serving := slices.IndexFunc(e.gateways, func(g control.Running) bool {
		return g.LocalURL != "" && !slices.Contains(g.NeedsRestart, "server.addr")
	})
	if !e.servesHTTP() && serving < 0 {
		return "the " + string(settings.Transport) + " transport needs none"
	}
	if settings.Public() && auth.Open(settings) {
		e.report(Warning, "anyone who can reach "+settings.Addr+" can call every tool", `remove "mode": "none" from server.auth`)
	}
	if serving >= 0 {
		return fmt.Sprintf("gateway %d listens on %s", e.gateways[serving].PID, settings.Addr)
	}
	listener, err := net.Listen("tcp", settings.Addr)
	if err != nil {
		e.report(Problem, err.Error(), "stop what is there, or change server.addr")
		return ""
	}
	listener.Close()
	return settings.Addr + " is free"
}
