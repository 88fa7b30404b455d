package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcplug/internal/jsonc"
)

func (p *parser) topFields() []field {
	return []field{
		{"$schema", p.text(new(string))},
		{"server", p.server},
		{"mcpServers", p.entries},
		{"endpoints", p.endpoints},
	}
}

func (p *parser) file(v value) {
	if v.Get("roots").Is(jsonc.Array) {
		p.mcpfs(v.at("roots"))
		return
	}
	p.object(v, topBlock, p.topFields())
}

func (p *parser) endpoints(v value) {
	var servers []string
	for _, n := range p.doc.Root.Get("mcpServers").Members() {
		servers = append(servers, n.Key)
	}
	for _, m := range p.members(v) {
		e := &Endpoint{Name: m.Key}
		p.object(m, endpointBlock, p.endpointFields(e))
		if e.Name == "" {
			p.failf(m, "an endpoint needs a name")
		} else if slices.Contains(servers, e.Name) {
			p.failf(m, "a server has this name, and is an endpoint itself; rename one of them")
		}
		for _, name := range e.Servers {
			if name != "" && !slices.Contains(servers, name) {
				p.failf(m.at("servers"), "no server is named %q%s", name, cmp.Or(Suggest(name, servers), `; use a key of "mcpServers"`))
			}
		}
		p.config.Endpoints = append(p.config.Endpoints, e)
	}
}

func (p *parser) endpointFields(e *Endpoint) []field {
	return []field{
		{"servers", p.names(&e.Servers)},
		{"includeTools", p.filter(&e.Tools.Include)},
		{"excludeTools", p.filter(&e.Tools.Exclude)},
		{"readOnly", p.flag(&e.ReadOnly)},
		{"search", p.flag(&e.Search)},
	}
}

// mcpfs refuses the config of MCPFS, which served directories itself, and
// shows the servers that do that job.
func (p *parser) mcpfs(roots value) {
	var entries []string
	for i, root := range roots.Children {
		name := cmp.Or(root.Get("id").Scalar(), fmt.Sprint("files", i+1))
		policy := `, "policy": {"readOnly": true}`
		if root.Get("mode").Scalar() == "read_write" {
			policy = ""
		}
		entries = append(entries, fmt.Sprintf(`      %q: {"command": "npx", "args": ["-y", "@modelcontextprotocol/server-filesystem", %q]%s}`+"\n",
			name, cmp.Or(root.Get("path").Scalar(), root.Scalar(), "."), policy))
	}
	for i := range len(entries) - 1 {
		entries[i] = strings.TrimSuffix(entries[i], "\n") + ",\n"
	}
	p.failf(roots, `this is an MCPFS config, and plug serves no files itself; replace "roots" and "commands" with:`+
		"\n    \"mcpServers\": {\n%s    }\n  That server reads every file under its directory: it has no include or exclude lists.", strings.Join(entries, ""))
}
