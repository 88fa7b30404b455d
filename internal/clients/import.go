package clients

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"

	"mcplug/internal/config"
	"mcplug/internal/glob"
	"mcplug/internal/jsonc"
	"mcplug/internal/secret"
	"mcplug/internal/state"
)

// An Outcome is what became of one of a client's servers.
type Outcome struct {
	Name string `json:"name"`
	// As is its name in plug's config, and is empty if it was skipped.
	As       string `json:"as,omitempty"`
	Added    bool   `json:"added"`
	Disabled bool   `json:"disabled,omitempty"`
	// Reason is why it was not added.
	Reason string   `json:"reason,omitempty"`
	Notes  []string `json:"notes,omitempty"`
}

// Describe says in a line what was done, or in a dry run what would be.
func (o Outcome) Describe(dryRun bool) string {
	as := ""
	if o.As != "" && o.As != o.Name {
		as = " as " + o.As
	}
	if !o.Added {
		return "skipped " + o.Name + ": " + o.Reason + as
	}
	if o.Disabled {
		as += " (disabled)"
	}
	if dryRun {
		return "would add " + o.Name + as
	}
	return "added " + o.Name + as
}

// Import adds the source's servers to a draft of plug's config, as optional
// ones. It changes no entry that is there, so importing twice is harmless.
func (src *Source) Import(d *config.Draft) ([]Outcome, error) {
	before, err := d.Config()
	if err != nil {
		return nil, err
	}
	store, err := state.Open(before.Path)
	if err != nil {
		return nil, err
	}
	outcomes := []Outcome{}
	var added []string
	for _, s := range src.Servers {
		o := Outcome{Name: s.Name, Reason: s.Skip}
		entry, parsed, err := s.check()
		switch {
		case o.Reason != "":
		case err != nil:
			o.Reason = err.Error()
		case isPlug(parsed.Launch.Command) || pointsAt(before.Server, parsed.Launch.URL):
			o.Reason = "it is plug itself"
		default:
			if twin := s.twin(parsed, src.Servers, before.Entries, secret.Open(store)); twin != nil {
				o.As, o.Reason = twin.Name, "it is already there"
				if hidesMore(parsed.Tools, twin.Tools) {
					o.Notes = []string{"the client limits its tools otherwise than plug does; compare includeTools and excludeTools"}
				}
				break
			}
			o.As = freeName(before, added, s.Name, cmp.Or(src.Client.Name, "imported"))
			if err := d.Add(o.As, entry); err != nil {
				return nil, err
			}
			added = append(added, o.As)
			o.Added, o.Disabled, o.Notes = true, s.Entry.Disabled, s.Notes
			if parsed.Launch.URL != "" && len(parsed.Launch.Headers) == 0 {
				o.Notes = append(o.Notes, "sign-ins are not copied; if it needs one, run `plug login "+o.As+"`")
			}
		}
		outcomes = append(outcomes, o)
	}
	return outcomes, nil
}

// check returns the entry's JSON, and how plug reads it.
func (s *Server) check() ([]byte, *config.Entry, error) {
	spec := s.Entry
	if spec.IncludeTools != nil {
		// Exclusion wins, and a config takes only one of the two keys.
		spec.DisabledTools, spec.ExcludeTools = spec.ExcludeTools, nil
	}
	doc, err := jsonc.Parse(spec.JSON())
	for _, m := range s.own {
		if err == nil {
			err = doc.Set([]string{m.Key}, m.JSON())
		}
	}
	if err != nil {
		return nil, nil, err
	}
	entry := doc.Bytes()
	c, err := config.Parse(config.FileName, slices.Concat([]byte(`{"mcpServers":{"s":`), entry, []byte(`}}`)))
	if problems, ok := errors.AsType[config.Problems](err); ok {
		return nil, nil, errors.New(strings.TrimPrefix(problems[0].Key, "mcpServers.s.") + ": " + problems[0].Message)
	} else if err != nil {
		return nil, nil, err
	}
	return entry, c.Entries[0], nil
}

// twin returns the one of entries that runs the same server as s, which parses
// to e, by preference the one with its name. A client that lists a server twice
// has two accounts there, so the namesake and twin of another does not count.
func (s *Server) twin(e *config.Entry, all []*Server, entries []*config.Entry, vault *secret.Vault) *config.Entry {
	var found *config.Entry
	for _, ours := range entries {
		claimed := slices.ContainsFunc(all, func(other *Server) bool {
			if other == s || other.Name != ours.Name {
				return false
			}
			_, theirs, err := other.check()
			return err == nil && sameLaunch(ours.Launch, theirs.Launch, vault)
		})
		if (found == nil || ours.Name == s.Name) && !claimed && sameLaunch(ours.Launch, e.Launch, vault) {
			found = ours
		}
	}
	return found
}

// sameLaunch ignores how plug talks to the server, and looks up the values that
// have since been moved to the keyring.
func sameLaunch(ours, theirs config.Launch, vault *secret.Vault) bool {
	same := func(a, b string) bool {
		for _, name := range ours.KeyringNames() {
			if reference := "${keyring:" + name + "}"; a != b && strings.Contains(a, reference) {
				if value, err := vault.Get(name); err == nil {
					a = strings.ReplaceAll(a, reference, config.Literal(value))
				}
			}
		}
		return a == b
	}
	return ours.Command == theirs.Command && ours.Cwd == theirs.Cwd && ours.EnvFile == theirs.EnvFile &&
		ours.Adapter == theirs.Adapter && ours.DSN == theirs.DSN && ours.SSH == theirs.SSH &&
		slices.EqualFunc(ours.Args, theirs.Args, same) && maps.EqualFunc(ours.Env, theirs.Env, same) &&
		same(ours.URL, theirs.URL) && maps.EqualFunc(ours.Headers, theirs.Headers, same)
}

// hidesMore reports whether the client's filter may hide a tool that ours shows.
func hidesMore(theirs, ours glob.Filter) bool {
	outside := func(list glob.List) func(glob.Pattern) bool {
		return func(p glob.Pattern) bool { return !slices.Contains(list, p) }
	}
	return slices.ContainsFunc(theirs.Exclude, outside(ours.Exclude)) ||
		theirs.Include != nil && (ours.Include == nil || slices.ContainsFunc(ours.Include, outside(theirs.Include)))
}

// freeName returns name, or name with a suffix if it or its tools' prefix is in use.
func freeName(c *config.Config, added []string, name, suffix string) string {
	for n, try := 1, name; ; n++ {
		prefix := config.Prefix(try)
		clashes := func(other string) bool { return config.Prefix(other) == prefix }
		if prefix != "" && c.Endpoint(try) == nil && !slices.ContainsFunc(added, clashes) &&
			!slices.ContainsFunc(c.Entries, func(e *config.Entry) bool { return clashes(e.Name) || e.Prefix == prefix }) {
			return try
		}
		if try = name + "-" + suffix; n > 1 {
			try = fmt.Sprint(try, "-", n)
		}
	}
}

// pointsAt reports whether a URL leads to this gateway, or to one of its endpoints.
func pointsAt(s config.Server, address string) bool {
	u, err := url.Parse(address)
	if err != nil || address == "" {
		return false
	}
	for _, public := range []string{s.PublicURL, s.NgrokURL} {
		if public != "" && strings.HasPrefix(address, public+s.Path) {
			return true
		}
	}
	host, port, _ := net.SplitHostPort(s.Addr)
	// Other servers use port 8080 too, so it is ours only if we listen.
	return (s.Transport == config.HTTP || s.Transport == config.Ngrok) && u.Port() == port && strings.HasPrefix(u.Path+"/", s.Path+"/") &&
		slices.Contains([]string{host, "localhost", "127.0.0.1", "::1"}, u.Hostname())
}
