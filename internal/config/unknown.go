package config

import (
	"fmt"
	"slices"
	"strings"

	"mcplug/internal/jsonc"
)

// A block is a kind of object in the file, named as the manual names it.
type block string

const (
	topBlock      block = "the top level"
	serverBlock   block = `"server"`
	authBlock     block = `"server.auth"`
	logBlock      block = `"server.log"`
	entryBlock    block = `an entry of "mcpServers"`
	oauthBlock    block = `an entry's "oauth"`
	policyBlock   block = `an entry's "policy"`
	endpointBlock block = `a member of "endpoints"`
)

// keys returns the keys that a block takes.
func (b block) keys() []string {
	var p parser
	switch b {
	case serverBlock:
		return keysOf(p.serverFields(&Server{}, &olderAuth{}))
	case authBlock:
		return keysOf(p.authFields(&Auth{}))
	case logBlock:
		return keysOf(p.logFields(&Log{}))
	case entryBlock:
		return keysOf(p.entryFields(&Entry{}))
	case oauthBlock:
		return keysOf(p.oauthFields(&OAuth{}))
	case policyBlock:
		return keysOf(p.policyFields(&Policy{}))
	case endpointBlock:
		return keysOf(p.endpointFields(&Endpoint{}))
	}
	return keysOf(p.topFields())
}

func keysOf(fields []field) []string {
	keys := make([]string, len(fields))
	for i, f := range fields {
		keys[i] = f.key
	}
	return keys
}

// unknown judges a key that its block does not take. Only blocks that other
// clients also write may hold one, and only if it is not meant for us.
func (p *parser) unknown(v value, b block, fields []field) {
	if !foreign(b, v.Key) {
		if hint := meant(v, b, keysOf(fields)); hint != "" {
			p.failf(v, "unknown key%s", hint)
			return
		}
	}
	if b == topBlock || b == entryBlock || b == oauthBlock {
		p.warnf(v, "is not a key of plug's, and is ignored")
		return
	}
	p.failf(v, "unknown key; %s takes %s", b, strings.Join(keysOf(fields), ", "))
}

// foreign reports whether other clients write this key, which resembles one of ours.
func foreign(b block, key string) bool {
	switch b {
	case topBlock:
		return key == "version" || key == "name" || key == "description"
	case entryBlock:
		return slices.Contains([]string{"name", "version", "transport", "dev", "autoApprove", "alwaysAllow"}, key)
	}
	return false
}

// meant returns the end of a message that says what an unknown key was meant to be, or "".
func meant(v value, b block, keys []string) string {
	var elsewhere []block
	switch b {
	case topBlock:
		if v.Key == "servers" || v.Key == "context_servers" {
			return `; rename it to "mcpServers", or run "plug import" on this file`
		}
		if v.Get("command").Is(jsonc.String) || v.Get("url").Is(jsonc.String) || v.Get("adapter").Is(jsonc.String) {
			return `; a server belongs inside "mcpServers"`
		}
		elsewhere = []block{serverBlock, authBlock, entryBlock, policyBlock}
	case serverBlock:
		elsewhere = []block{authBlock, logBlock, topBlock}
	case entryBlock:
		switch fold(v.Key) {
		case "serverurl", "httpurl", "endpoint":
			return `; did you mean "url"?`
		case "environment":
			return `; did you mean "env"?`
		case "exclude", "blockedtools", "deniedtools", "denytools", "disallowedtools", "hiddentools":
			return `; did you mean "excludeTools"?`
		case "include", "allowedtools", "allowtools", "enabledtools":
			return `; did you mean "includeTools"?`
		case "tools":
			if v.Kind == jsonc.Array && string(v.JSON()) != `["*"]` {
				return `; did you mean "includeTools"?`
			}
		}
		elsewhere = []block{policyBlock}
	}
	if hint := Suggest(v.Key, keys); hint != "" {
		return hint
	}
	for _, other := range elsewhere {
		for _, key := range other.keys() {
			if fold(key) == fold(v.Key) {
				return fmt.Sprintf(" here; %q belongs in %s", key, other)
			}
		}
	}
	return ""
}

// Suggest returns `; did you mean "x"?` for the choice that word most likely
// misspells, or "" if it resembles none.
func Suggest(word string, choices []string) string {
	best, least := "", 3
	word = fold(word)
	for _, c := range choices {
		folded, allowed := fold(c), 1
		if len(folded) > 6 {
			allowed = 2
		}
		if len(word) > len(folded)+allowed {
			continue
		}
		if d := distance(word, folded); d <= allowed && d < least {
			best, least = c, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

// fold removes what differs between camelCase, snake_case and kebab-case.
func fold(key string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(key))
}

// distance counts the insertions, deletions, changes and swaps from a to b.
func distance(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				d[i][j] = 1 + min(d[i-2][j-2], d[i-1][j], d[i][j-1])
			default:
				d[i][j] = 1 + min(d[i-1][j-1], d[i-1][j], d[i][j-1])
			}
		}
	}
	return d[len(a)][len(b)]
}
