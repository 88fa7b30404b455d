package sqlclass

import (
	"strings"
	"sync"
)

// A vocabulary is what is known of one dialect by name.
type vocabulary struct {
	// nodes are the kinds of node that do nothing but hold others.
	nodes set
	// functions are the built-ins that only compute a result.
	functions set
	// effects only sharpens the reason: what is not in functions is refused anyway.
	effects set
}

func (f *finding) call(v *vocabulary, name string) {
	switch {
	case v.functions.has(name):
	case v.effects.has(name):
		f.raise(Destructive, "%s() does more than compute a result", name)
	default:
		f.raise(Unknown, "%.80s() is not a built-in function known to be harmless", name)
	}
}

// other judges a node that has no rule of its own, and reports whether its children matter.
func (f *finding) other(v *vocabulary, node any) bool {
	switch kind := kindOf(node); {
	case v.nodes.has(kind):
		return true
	case strings.HasSuffix(kind, "Stmt"):
		f.command(strings.TrimSuffix(kind, "Stmt"))
	default:
		f.raise(Unknown, "it uses syntax that is not known to be harmless (%s)", kind)
	}
	return false
}

// A set is a list of words with space between, indexed at its first use.
type set struct {
	words string
	once  sync.Once
	index map[string]bool
}

func (s *set) has(word string) bool {
	s.once.Do(func() {
		s.index = map[string]bool{}
		for w := range strings.FieldsSeq(s.words) {
			s.index[w] = true
		}
	})
	return s.index[word]
}

// lower folds ASCII letters only, as databases do for built-in names.
// strings.ToLower would also turn the Kelvin sign into k.
func lower(s string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'A' && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, s)
}

// qualified joins the parts of a name, such that "a.b" cannot pass for a.b.
func qualified(parts []string) string {
	for i, part := range parts {
		if strings.Contains(part, ".") {
			parts[i] = `"` + part + `"`
		}
	}
	return strings.Join(parts, ".")
}
