// Package catalog merges what the servers offer into one immutable snapshot:
// the names that clients see, the rendered lists, and the route for each name.
package catalog

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"mcplug/internal/config"
	"mcplug/internal/upstream"
	"mcplug/internal/wire"
)

// A Source is one server's part in a snapshot.
type Source struct {
	Entry *config.Entry
	// Listing is nil for a server that has not been heard from.
	Listing *upstream.Listing
	// Withheld, if not nil, picks the tools that await their owner's trust.
	Withheld func(tool string) bool
}

// A Scope is the part of the gateway that a client sees. Its zero Endpoint is all of it.
type Scope struct {
	config.Endpoint
	// Bare leaves out the prefix, for the endpoint of a single server.
	Bare bool
	// MaxName is the length of the longest tool name.
	MaxName int
}

// Holds reports whether a server is in scope.
func (s Scope) Holds(server string) bool {
	return s.Servers == nil || slices.Contains(s.Servers, server)
}

// A Route leads to a tool, prompt or resource.
type Route struct {
	// Source is an index into the sources, and Name is that server's own name or URI.
	Source int
	Name   string
}

// A Snapshot is the gateway's catalog at one moment.
type Snapshot struct {
	// Tools has every tool of the servers in scope, hidden ones too, in order.
	Tools        []*Tool
	Instructions string
	// Extensions are the capabilities' extensions that pass through, or nil.
	Extensions *wire.Object

	tools   map[string]*Tool
	prompts map[string]Route
	resources
	lists [wire.Kinds][]byte
	// legacyTools is the tool list less what only modern clients accept.
	legacyTools []byte
	digests     [wire.Kinds]uint32
}

// Build makes the snapshot of a scope.
func Build(sources []Source, scope Scope) *Snapshot {
	s := &Snapshot{tools: map[string]*Tool{}, prompts: map[string]Route{}}
	s.addResources(sources, scope)
	s.addTools(sources, scope)
	s.addPrompts(sources, scope)
	s.addGreetings(sources, scope)
	for kind, list := range s.lists {
		s.digests[kind] = crc32.ChecksumIEEE(list)
	}
	return s
}

// List returns the definitions of a kind as a JSON array.
func (s *Snapshot) List(kind wire.Kind, modern bool) []byte {
	if kind == wire.Tools && !modern {
		return s.legacyTools
	}
	return s.lists[kind]
}

// Digests are equal, in any process, for snapshots that list the same.
func (s *Snapshot) Digests() [wire.Kinds]uint32 { return s.digests }

// Tool returns the tool that a client may name so, or nil.
func (s *Snapshot) Tool(name string) *Tool { return s.tools[name] }

// Prompt routes a prompt's exposed name.
func (s *Snapshot) Prompt(name string) (Route, bool) {
	route, ok := s.prompts[name]
	return route, ok
}

// An item is one definition. Those with no name, and repeats of one, are left out.
type item struct {
	Route
	definition *wire.Object
}

func items(sources []Source, kind wire.Kind, scope Scope, inScopeOnly bool) (all []item) {
	for i, source := range sources {
		if source.Listing == nil || inScopeOnly && !scope.Holds(source.Entry.Name) {
			continue
		}
		seen := map[string]bool{"": true}
		for _, raw := range source.Listing.Items[kind] {
			definition, _ := wire.ParseObject(raw)
			if name := definition.String(wire.Lists[kind].Key); !seen[name] {
				seen[name] = true
				dropNulls(definition)
				all = append(all, item{Route{i, name}, definition})
			}
		}
	}
	return all
}

func (s *Snapshot) addPrompts(sources []Source, scope Scope) {
	prompts := items(sources, wire.Prompts, scope, scope.Bare)
	names := make([]name, len(prompts))
	for i, prompt := range prompts {
		names[i] = prefixed(sources[prompt.Source].Entry, prompt.Name, scope.Bare)
	}
	var definitions [][]byte
	for i, exposed := range distinct(names, maxPromptName) {
		if prompt := prompts[i]; scope.Holds(sources[prompt.Source].Entry.Name) {
			s.prompts[exposed] = prompt.Route
			definitions = append(definitions, rename(prompt.definition, "name", exposed).Bytes())
		}
	}
	s.lists[wire.Prompts] = wire.Array(definitions...)
}

// rename leaves a name that does not change as it was spelled.
func rename(definition *wire.Object, key, name string) *wire.Object {
	if definition.String(key) != name {
		definition.Set(key, wire.Quote(name))
	}
	return definition
}

const appsExtension = "io.modelcontextprotocol/ui"

func (s *Snapshot) addGreetings(sources []Source, scope Scope) {
	var parts []string
	for _, source := range sources {
		if source.Listing == nil || !scope.Holds(source.Entry.Name) {
			continue
		}
		if apps := source.Listing.Capability("extensions").Get(appsExtension); apps != nil {
			s.Extensions = wire.With(appsExtension, apps)
		}
		text, entry := source.Listing.Instructions, source.Entry
		switch {
		case text == "":
			continue
		case entry.Prefix != "" && !scope.Bare:
			text = fmt.Sprintf("# %s (its tools and prompts start with %s_)\n\n%s", entry.Name, entry.Prefix, text)
		case len(sources) > 1 && !scope.Bare:
			text = fmt.Sprintf("# %s\n\n%s", entry.Name, text)
		}
		parts = append(parts, text)
	}
	s.Instructions = strings.Join(parts, "\n\n")
}
