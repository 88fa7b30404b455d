package shell

import (
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// A word is what can be told of an argument before the shell expands it. The
// zero word could become anything.
type word struct {
	// text is the value if known is set, and otherwise a prefix of each field.
	text  string
	known bool
	// single is set if it becomes exactly one field.
	single bool
	// spelling is the word without its quotes, and with its expansions as written.
	spelling string
}

func literal(text string) word { return word{text: text, known: true, single: true, spelling: text} }

func (a word) is(text string) bool { return a.known && a.text == text }

func (a word) in(list string) bool { return a.known && listed(list, a.text) }

func (a word) mayStartWith(prefix string) bool {
	return strings.HasPrefix(a.text, prefix) || !a.known && strings.HasPrefix(prefix, a.text)
}

func (a word) mayBeOption() bool { return a.mayStartWith("-") && !a.is("-") }

// A wordBuilder gathers a word from its parts.
type wordBuilder struct {
	spelling strings.Builder
	// prefix is how much of the spelling is certain, or -1 for all of it.
	prefix       int
	many, splits bool
}

// uncertain ends the certain prefix here, unless it has ended already.
func (b *wordBuilder) uncertain() {
	if b.prefix < 0 {
		b.prefix = b.spelling.Len()
	}
}

func (w *walker) word(source *syntax.Word) word {
	if source == nil {
		return literal("")
	}
	b := wordBuilder{prefix: -1}
	text := w.text(source)
	braces := strings.Contains(text, ",") || strings.Contains(text, "..")
	for _, part := range source.Parts {
		switch p := part.(type) {
		case *syntax.Lit:
			b.unquoted(p.Value, braces, len(text) > 1)
		case *syntax.SglQuoted:
			value := p.Value
			if p.Dollar {
				b.uncertain()
				value, _, _ = expand.Format(nil, value, nil) // the spelling serves only deny rules
			}
			b.spelling.WriteString(value)
		case *syntax.DblQuoted:
			w.doubleQuoted(&b, p)
		case *syntax.ProcSubst:
			b.spelling.WriteString("/dev/fd/")
			b.uncertain()
		default:
			b.uncertain()
			b.many, b.splits = true, true
			b.spelling.WriteString(w.text(p))
		}
	}
	a := word{spelling: b.spelling.String(), known: b.prefix < 0, single: !b.many}
	switch {
	case a.known:
		a.text = a.spelling
	case !b.splits: // a field split off a value can start with anything
		a.text = a.spelling[:b.prefix]
	}
	return a
}

// unquoted adds bare text. A bracket that is the whole word is no pattern.
func (b *wordBuilder) unquoted(text string, braces, brackets bool) {
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case c == '\\' && i+1 < len(text):
			i++
			c = text[i]
		case c == '*', c == '?', c == '[' && brackets, c == '{' && braces:
			b.uncertain()
			b.many = true
		case c == '~' && b.spelling.Len() == 0:
			if text != "~" && !strings.HasPrefix(text, "~/") {
				b.uncertain() // ~sys is /dev
			}
			b.spelling.WriteByte(c) // stands for the home directory
			b.uncertain()
			continue
		}
		b.spelling.WriteByte(c)
	}
}

func (w *walker) doubleQuoted(b *wordBuilder, quoted *syntax.DblQuoted) {
	if quoted.Dollar {
		b.uncertain()
	}
	for _, part := range quoted.Parts {
		lit, ok := part.(*syntax.Lit)
		if !ok {
			b.uncertain()
			if p, ok := part.(*syntax.ParamExp); ok && p.Param != nil && p.Param.Value == "@" {
				b.many, b.splits = true, true
			}
			b.spelling.WriteString(w.text(part))
			continue
		}
		for i := 0; i < len(lit.Value); i++ {
			if lit.Value[i] == '\\' && i+1 < len(lit.Value) {
				if next := lit.Value[i+1]; next == '\n' {
					i++
					continue
				} else if strings.IndexByte("$`\"\\", next) >= 0 {
					i++
				}
			}
			b.spelling.WriteByte(lit.Value[i])
		}
	}
}

// listed reports whether name is one of the space-separated names of list.
func listed(list, name string) bool {
	for entry := range strings.FieldsSeq(list) {
		if entry == name {
			return true
		}
	}
	return false
}

func digits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }
