package catalog

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"mcplug/internal/config"
)

const (
	maxPromptName = 256
	hashLength    = 6
)

// A name is what a tool or prompt would like to be called.
type name struct {
	server, own, wanted string
	// altered is set if wanted is more than a prefix and own.
	altered bool
}

func prefixed(entry *config.Entry, own string, bare bool) name {
	n := name{server: entry.Name, own: own, wanted: own}
	if entry.Prefix != "" && !bare {
		n.wanted = entry.Prefix + "_" + own
	}
	return n
}

// legal replaces the characters that models' APIs refuse in a tool's name.
func (n name) legal() name {
	legal := strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'A' <= r && r <= 'Z' || 'a' <= r && r <= 'z' {
			return r
		}
		return '_'
	}, n.wanted)
	n.wanted, n.altered = legal, legal != n.wanted
	return n
}

// distinct gives each name its exposed form, which does not depend on their
// order. A name that is too long ends in a hash. So do names that collide,
// unless just one is unaltered: were two servers' names settled by their order,
// a call would change servers when the first one came or went.
func distinct(names []name, limit int) []string {
	type claims struct{ all, unaltered int }
	claimed := make(map[string]claims, len(names))
	for _, n := range names {
		c := claimed[n.wanted]
		if c.all++; !n.altered {
			c.unaltered++
		}
		claimed[n.wanted] = c
	}
	exposed := make([]string, len(names))
	for i, n := range names {
		c := claimed[n.wanted]
		if len(n.wanted) <= limit && (c.all == 1 || c.unaltered == 1 && !n.altered) {
			exposed[i] = n.wanted
			continue
		}
		stem := strings.ToValidUTF8(n.wanted[:min(len(n.wanted), limit-hashLength-1)], "")
		for try := 0; exposed[i] == "" || claimed[exposed[i]].all > 0; try++ {
			sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %d", n.server, n.own, try))
			exposed[i] = stem + "_" + hex.EncodeToString(sum[:])[:hashLength]
		}
		claimed[exposed[i]] = claims{all: 1}
	}
	return exposed
}
