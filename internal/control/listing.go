package control

import (
	"encoding/json"
	"fmt"
	"slices"

	"mcplug/internal/catalog"
	"mcplug/internal/gateway"
	"mcplug/internal/policy"
	"mcplug/internal/wire"
)

// bytesPerToken is about what models' tokenizers make of JSON schemas.
const bytesPerToken = 4

// A Listing is what a gateway offers at one endpoint.
type Listing struct {
	Servers []ListedServer `json:"servers"`
	// Tokens is roughly what the tool list costs a model.
	Tokens int `json:"tokens"`
}

// A ListedServer is a server with all of its tools, hidden ones too.
type ListedServer struct {
	Server
	Tools     []Tool `json:"tools"`
	Prompts   int    `json:"prompts"`
	Resources int    `json:"resources"`
	Tokens    int    `json:"tokens"`
}

// A Tool is one of a server's tools.
type Tool struct {
	// Name is what clients call it by; it is empty if the entry filters it out. Own is the server's name for it.
	Name        string `json:"name,omitempty"`
	Own         string `json:"own_name"`
	Description string `json:"description,omitempty"`
	// Hidden is why clients do not see it, or empty. The rest is set only if they do.
	Hidden     string          `json:"hidden,omitempty"`
	Policy     policy.Prospect `json:"policy,omitempty"`
	Definition json.RawMessage `json:"definition,omitempty"`
}

// List describes an endpoint or a server, or everything for "".
func List(g *gateway.Gateway, endpoint string) (Listing, error) {
	view := g.View(endpoint)
	if view == nil {
		return Listing{}, fmt.Errorf("no server or endpoint is named %q", endpoint)
	}
	var listing Listing
	all := make([]ListedServer, len(view.Servers))
	for i, server := range servers(g, view) {
		all[i] = ListedServer{Server: server, Tools: []Tool{}}
		if offered := view.Servers[i].Listing(); offered != nil {
			all[i].Prompts, all[i].Resources = len(offered.Items[wire.Prompts]), len(offered.Items[wire.Resources])+len(offered.Items[wire.Templates])
		}
	}
	for _, tool := range view.Tools {
		server, tokens := &all[tool.Source], len(tool.Definition)/bytesPerToken
		server.Tools, server.Tokens, listing.Tokens = append(server.Tools, describe(view, tool)), server.Tokens+tokens, listing.Tokens+tokens
	}
	listing.Servers = slices.DeleteFunc(all, func(s ListedServer) bool { return !view.Scope.Holds(s.Name) })
	return listing, nil
}

func describe(view *gateway.View, tool *catalog.Tool) Tool {
	described := Tool{Name: tool.Exposed, Own: tool.Name, Description: wire.Text(tool.Description), Hidden: tool.Hidden, Definition: tool.Definition}
	if entry := view.Entries[tool.Source]; tool.Hidden == "" {
		described.Policy = policy.Outlook(&entry.Policy, tool.Name, tool.ReadOnly, entry.Launch.Adapter != "")
	}
	return described
}
