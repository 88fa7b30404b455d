package gateway

import (
	"sync"

	"mcplug/internal/catalog"
	"mcplug/internal/config"
	"mcplug/internal/search"
	"mcplug/internal/supervisor"
	"mcplug/internal/wire"
)

// A generation is the catalog as of one version of the servers. Each endpoint's view is made when first needed.
type generation struct {
	version uint64
	set     *supervisor.Set
	sources []catalog.Source
	views   sync.Map // from an endpoint's name to its *View
}

// A View is the gateway as one endpoint shows it. A route's Source indexes the set's entries and servers.
type View struct {
	*catalog.Snapshot
	*supervisor.Set
	Scope catalog.Scope
	index func() (*search.Index, []*catalog.Tool)
}

// View returns the current view of an endpoint or a server, or of everything
// for "". It returns nil if there is none of that name.
func (g *Gateway) View(endpoint string) *View {
	if gen := g.catalog.Load(); gen != nil && gen.version == g.Supervisor.Version() {
		if view, ok := gen.views.Load(endpoint); ok {
			return view.(*View)
		}
	}
	g.building.Lock()
	defer g.building.Unlock()
	gen := g.catalog.Load()
	if version := g.Supervisor.Version(); gen == nil || gen.version != version {
		gen = &generation{version: version, set: g.Supervisor.Set()}
		for i, entry := range gen.set.Entries {
			source := catalog.Source{Entry: entry, Listing: gen.set.Servers[i].Listing()}
			if entry.Policy.Pin {
				source.Withheld = g.checkPins(source).withholds
			}
			gen.sources = append(gen.sources, source)
		}
		g.catalog.Store(gen)
	}
	if view, ok := gen.views.Load(endpoint); ok {
		return view.(*View)
	}
	scope, ok := scopeOf(gen.set.Config, endpoint)
	if !ok {
		return nil
	}
	scope.MaxName = g.settings.MaxToolName
	view := &View{Snapshot: catalog.Build(gen.sources, scope), Set: gen.set, Scope: scope}
	view.index = sync.OnceValues(view.buildIndex)
	gen.views.Store(endpoint, view)
	return view
}

func scopeOf(cfg *config.Config, name string) (scope catalog.Scope, ok bool) {
	if name == "" {
		return scope, true
	}
	if endpoint := cfg.Endpoint(name); endpoint != nil {
		return catalog.Scope{Endpoint: *endpoint}, true
	}
	return catalog.Scope{Endpoint: config.Endpoint{Name: name, Servers: []string{name}}, Bare: true}, cfg.Entry(name) != nil
}

// digests stand for an endpoint's lists, so that a change can be told from a false alarm.
func (g *Gateway) digests(endpoint string) (digests [wire.Kinds]uint32) {
	if view := g.View(endpoint); view != nil {
		if digests = view.Digests(); view.Scope.Search {
			digests[wire.Tools] = 1 // always the same two
		}
	}
	return digests
}
