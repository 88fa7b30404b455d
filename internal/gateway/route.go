package gateway

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"mcplug/internal/catalog"
	"mcplug/internal/supervisor"
	"mcplug/internal/wire"
)

// codeNoResource is the legacy era's error for a resource that is not there.
const codeNoResource = -32002

// route finds where the call goes. If nowhere, kind is the list that might yet come to hold it.
func (c *call) route(view *View) (route catalog.Route, kind wire.Kind, refusal *wire.Error) {
	r := c.req
	switch {
	case c.method == wire.CallTool:
		if c.tool = view.Tool(c.target); c.tool == nil {
			return route, wire.Tools, invalid("Unknown tool: %s", c.target)
		}
		return c.tool.Route, wire.Tools, nil
	case c.key == "name":
		route, ok := view.Prompt(c.target)
		if !ok {
			refusal = invalid("Unknown prompt: %s", c.target)
		}
		return route, wire.Prompts, refusal
	}
	route, refusal = r.routeResource(view, c.target)
	return route, wire.Resources, refusal
}

// routeResource goes by the catalog, and then by the links that servers have lately returned.
func (r *request) routeResource(view *View, uri string) (catalog.Route, *wire.Error) {
	routes := view.Resource(uri)
	if len(routes) == 1 {
		return routes[0], nil
	}
	if source := r.g.linked(view, uri); source >= 0 && len(routes) == 0 {
		return catalog.Route{Source: source, Name: uri}, nil
	}
	refusal := invalid("Resource not found: %s", uri)
	if len(routes) > 1 {
		var choices []string
		for _, route := range routes {
			choices = append(choices, view.Qualify(route.Source, uri))
		}
		refusal = invalid("several servers have %s; use one of %s", uri, strings.Join(choices, ", "))
	} else if !r.hello.modern() {
		refusal.Code = codeNoResource
	}
	refusal.Data = wire.With("uri", wire.Quote(uri)).Bytes()
	return catalog.Route{}, refusal
}

// server returns the one that the client's calls to a source go to.
func (c *Client) server(view *View, source int) (*supervisor.Server, error) {
	server := view.Servers[source]
	if view.Entries[source].Isolate {
		if owner, sole := c.isolation(); owner != "" {
			return server.For(owner, sole)
		}
	}
	return server, nil
}

// A link is the hash of a URI that a server returned at an endpoint without listing it.
type link uint64

var linkSeed = maphash.MakeSeed()

func linkOf(view *View, uri string) link {
	return link(maphash.Comparable(linkSeed, [2]string{view.Scope.Name, uri}))
}

// linked returns the source that lately returned uri, or -1.
func (g *Gateway) linked(view *View, uri string) int {
	g.mu.Lock()
	name, ok := g.links.Get(linkOf(view, uri))
	g.mu.Unlock()
	if !ok || view.Scope.Servers != nil && !slices.Contains(view.Scope.Servers, name) {
		return -1
	}
	return slices.IndexFunc(view.Servers, func(s *supervisor.Server) bool { return s.Name == name })
}

// expose returns the URI by which the client can read one that the call's server returned.
func (c *call) expose(uri string) string {
	view, source := c.view, c.source
	if c.method == wire.ReadResource && uri == c.own {
		return c.target
	}
	exposed, routed := view.Expose(source, uri)
	if routed || !slices.Contains(view.Offering(), source) {
		return exposed
	}
	if other := c.g.linked(view, uri); other >= 0 && other != source && !strings.HasPrefix(uri, "http") {
		return view.Qualify(source, uri)
	}
	c.g.mu.Lock()
	defer c.g.mu.Unlock()
	c.g.links.Add(linkOf(view, uri), c.entry.Name)
	return uri
}

// maxBlocks bounds the content of one result that is searched for links.
const maxBlocks = 100_000

// exposeLinks makes sure that the resources which a result names can be read
// back from their owner. Most results are not looked into at all.
func (c *call) exposeLinks(result *wire.Object) {
	if len(c.view.Offering()) == 0 || !c.view.Contested(c.source) && (c.method != wire.ReadResource || c.own == c.target) {
		return
	}
	for _, member := range []string{"content", "contents", "messages"} {
		if !bytes.Contains(result.Get(member), []byte(`"uri"`)) {
			continue
		}
		blocks, err := wire.ParseArray(result.Get(member), maxBlocks)
		changed := false
		for i, raw := range blocks {
			block, _ := wire.ParseObject(raw)
			for _, holder := range []*wire.Object{block, block.Child("resource"), block.Child("content"), block.Child("content").Child("resource")} {
				if uri := holder.String("uri"); uri != "" {
					if exposed := c.expose(uri); exposed != uri {
						holder.Set("uri", wire.Quote(exposed))
						blocks[i], changed = block.Bytes(), true
					}
				}
			}
		}
		if changed && err == nil {
			result.Set(member, wire.Array(blocks...))
		}
	}
}

// maxLastWords is how much of a dead child's standard error its caller is shown, in bytes.
const maxLastWords = 1000

// down words a server's failure for the agent. What a child wrote as it died
// may be about anyone's call, so it is not shown to callers from outside.
func (c *call) down(err error) string {
	text := fmt.Sprintf("server %q failed: %v", c.entry.Name, err)
	if c.server == nil || c.client.Origin == "public" || c.conn != nil && c.conn.Err() == nil {
		return text
	}
	if words := strings.Join(c.server.Status().LastLines(), "\n"); words != "" {
		text += "\nIts last output:\n" + strings.ToValidUTF8(words[max(len(words)-maxLastWords, 0):], "")
	}
	return text
}
