package catalog

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"mcplug/internal/config"
	"mcplug/internal/wire"
)

// qualifier and a server's name end a URI that alone would not say whose it is.
// A suffix keeps the scheme, by which clients know an MCP App.
const qualifier = "mcplug="

// resources routes URIs.
type resources struct {
	// listed has the sources that list each URI, and each template as written.
	listed    map[string][]int
	templates []template
	// offering are the sources that have resources at all; tags name those in scope.
	offering []int
	tags     map[int]string
}

type template struct {
	source  int
	pattern func() *regexp.Regexp
}

func (s *Snapshot) addResources(sources []Source, scope Scope) {
	s.listed, s.tags = map[string][]int{}, map[int]string{}
	for i, source := range sources {
		if scope.Holds(source.Entry.Name) {
			s.tags[i] = config.Prefix(source.Entry.Name)
			if source.Listing != nil && source.Listing.Capability("resources") != nil {
				s.offering = append(s.offering, i)
			}
		}
	}
	for _, kind := range []wire.Kind{wire.Resources, wire.Templates} {
		all := items(sources, kind, scope, true)
		for _, item := range all {
			if !slices.Contains(s.listed[item.Name], item.Source) {
				s.listed[item.Name] = append(s.listed[item.Name], item.Source)
			}
			if kind == wire.Templates {
				s.templates = append(s.templates, template{item.Source, sync.OnceValue(func() *regexp.Regexp { return compile(item.Name) })})
			}
		}
		definitions := make([][]byte, len(all))
		for i, item := range all {
			if len(s.listed[item.Name]) > 1 {
				rename(item.definition, wire.Lists[kind].Key, s.Qualify(item.Source, item.Name))
			}
			item.definition.Default("name", item.definition.Get(wire.Lists[kind].Key))
			definitions[i] = item.definition.Bytes()
		}
		s.lists[kind] = wire.Array(definitions...)
	}
}

// compile matches what servers take for a template, which is more than RFC 6570
// expands to: they do not ask that an "@", a ":" or a space be escaped. It
// returns nil for a template that is too large.
func compile(text string) *regexp.Regexp {
	var pattern strings.Builder
	for text != "" {
		var literal, expression string
		literal, text, _ = strings.Cut(text, "{")
		expression, text, _ = strings.Cut(text, "}")
		switch pattern.WriteString(regexp.QuoteMeta(literal)); {
		case expression == "":
		case strings.ContainsAny(expression[:1], "#./;?&"):
			pattern.WriteString("(?:[" + expression[:1] + "].*)?")
		case expression[0] == '+' || strings.Contains(expression, "*"):
			pattern.WriteString(".*")
		default:
			pattern.WriteString("[^/]*")
		}
	}
	compiled, _ := regexp.Compile("^" + pattern.String() + "$")
	return compiled
}

// Qualify returns a form of uri that leads to source and no other.
func (r *resources) Qualify(source int, uri string) string {
	separator := "?"
	if strings.Contains(uri, "?") {
		separator = "&"
	}
	return uri + separator + qualifier + r.tags[source]
}

// Resource returns the routes that a URI, or a template, could take: by list,
// then by template, then to the only server with resources.
func (r *resources) Resource(uri string) []Route {
	sources := r.listed[uri]
	if i := strings.LastIndex(uri, qualifier); sources == nil && i > 0 && (uri[i-1] == '?' || uri[i-1] == '&') {
		for source, tag := range r.tags {
			if tag == uri[i+len(qualifier):] {
				return []Route{{source, uri[:i-1]}}
			}
		}
	}
	if sources == nil && len(r.offering) == 1 {
		sources = r.offering // which has every template too
	}
	if sources == nil {
		for _, t := range r.templates {
			if pattern := t.pattern(); !slices.Contains(sources, t.source) && pattern != nil && pattern.MatchString(uri) {
				sources = append(sources, t.source)
			}
		}
	}
	routes := make([]Route, len(sources))
	for i, source := range sources {
		routes[i] = Route{source, uri}
	}
	return routes
}

// Expose returns the URI under which clients get one that source returned: the
// same, unless that would lead to another server. routed is false if only a
// memory of where it came from can lead back.
func (r *resources) Expose(source int, uri string) (exposed string, routed bool) {
	routes := r.Resource(uri)
	switch {
	case len(routes) == 0:
		return uri, false
	case len(routes) == 1 && routes[0] == Route{source, uri}, !slices.Contains(r.offering, source):
		return uri, true
	}
	return r.Qualify(source, uri), true
}

// Contested reports whether a URI in source's results might need [Snapshot.Expose].
func (r *resources) Contested(source int) bool {
	return len(r.offering) != 1 || r.offering[0] != source
}

// Offering returns the sources that have resources.
func (r *resources) Offering() []int { return r.offering }
