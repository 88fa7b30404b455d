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
			if twin := twinOf(before, s.Name, parsed); twin != nil {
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

// twinOf returns the entry that runs the same server, by preference the one with the same name.
func twinOf(c *config.Config, name string, e *config.Entry) *config.Entry {
	if own := c.Entry(name); own != nil && sameLaunch(own.Launch, e.Launch) {
		return own
	}
	if i := slices.IndexFunc(c.Entries, func(other *config.Entry) bool { return sameLaunch(other.Launch, e.Launch) }); i >= 0 {
		return c.Entries[i]
	}
	return nil
}

// sameLaunch ignores how plug talks to the server, and takes a value that has
// since been moved to the keyring to be the one that it replaced.
func sameLaunch(ours, theirs config.Launch) bool {
	same := func(a, b string) bool {
		return a == b || strings.Contains(a, "${keyring:") && !strings.Contains(b, "${keyring:")
	}
	return ours.Command == theirs.Command && slices.Equal(ours.Args, theirs.Args) && ours.Cwd == theirs.Cwd &&
		ours.EnvFile == theirs.EnvFile && maps.EqualFunc(ours.Env, theirs.Env, same) &&
		ours.URL == theirs.URL && maps.EqualFunc(ours.Headers, theirs.Headers, same) &&
		ours.Adapter == theirs.Adapter && ours.DSN == theirs.DSN && ours.SSH == theirs.SSH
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
