// Package glob matches the patterns of tool filters and policy rules.
//
// A pattern covers the whole text: * is any text, slashes and line breaks too,
// ? is one character, and \ makes the next character literal.
package glob

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Pattern is a glob that [Parse] accepted.
type Pattern struct {
	// both is the pattern, up to size, and then its folded form if that differs.
	// One string keeps a Pattern comparable and small enough for registers.
	both string
	size int32
	// lead and foldedLead are the lengths of their plain starts, which settle most matches.
	lead, foldedLead int32
}

func compile(text string) Pattern {
	folded := Fold(text)
	p := Pattern{text, int32(len(text)), int32(plainLength(text)), int32(plainLength(folded))}
	if folded != text {
		p.both += folded
	}
	return p
}

// Parse checks a pattern.
func Parse(text string) (Pattern, error) {
	if text == "" {
		return Pattern{}, errors.New(`the pattern is empty; write "*" to match everything`)
	}
	if (len(text)-len(strings.TrimRight(text, `\`)))%2 == 1 {
		return Pattern{}, errors.New(`the pattern ends in a lone backslash; double it or remove it`)
	}
	return compile(text), nil
}

var quoter = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`)

// Literal returns the pattern that matches text and nothing else.
func Literal(text string) Pattern { return compile(quoter.Replace(text)) }

// String returns the pattern as it is written in a config.
func (p Pattern) String() string { return p.both[:p.size] }

// MarshalText implements [encoding.TextMarshaler].
func (p Pattern) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// Match reports whether the pattern covers all of text. Only the latest star
// is ever retried, so the cost is at worst the product of the two lengths.
func (p Pattern) Match(text string) bool {
	if !strings.HasPrefix(text, p.both[:p.lead]) {
		return false
	}
	pattern, text, ok := matchRun(p.both[p.lead:p.size], text[p.lead:])
	if !ok {
		return false
	}
	for pattern != "" {
		if pattern = pattern[1:]; pattern == "" {
			return true
		} else if pattern[0] == '*' {
			continue
		}
		if pattern, text, ok = findRun(pattern, text); !ok {
			return false
		}
	}
	return text == ""
}

// matchRun matches the pattern, as far as its first star, against the start
// of text, and returns what is left of each.
func matchRun(pattern, text string) (_, _ string, ok bool) {
	for pattern != "" && pattern[0] != '*' {
		switch c := pattern[0]; {
		case text == "":
			return pattern, text, false
		case c == '?':
			pattern, text = pattern[1:], dropRune(text)
		case c == '\\' && pattern[1] == text[0]:
			pattern, text = pattern[2:], text[1:]
		case c != '\\' && c == text[0]:
			pattern, text = pattern[1:], text[1:]
		default:
			return pattern, text, false
		}
	}
	return pattern, text, true
}

// findRun is [matchRun] at the first place in text where it succeeds. The
// pattern's last run must also end the text.
func findRun(pattern, text string) (_, _ string, ok bool) {
	plain := plainLength(pattern)
	if plain == len(pattern) {
		return "", "", strings.HasSuffix(text, pattern)
	}
	for {
		skip := strings.Index(text, pattern[:plain])
		if skip < 0 || text == "" {
			return "", "", false
		}
		text = text[skip:]
		if rest, left, ok := matchRun(pattern[plain:], text[plain:]); ok && (rest != "" || left == "") {
			return rest, left, true
		}
		text = dropRune(text)
	}
}

func plainLength(pattern string) (n int) {
	for n < len(pattern) && !special(pattern[n]) {
		n++
	}
	return n
}

func special(c byte) bool { return c == '*' || c == '?' || c == '\\' }

// Extends reports whether the pattern could match a longer text that starts with prefix.
func (p Pattern) Extends(prefix string) bool {
	n := min(int(p.lead), len(prefix))
	if p.both[:n] != prefix[:n] {
		return false
	}
	pattern, text, ok := matchRun(p.both[n:p.size], prefix[n:])
	return pattern != "" && (ok || text == "")
}

// Wild reports whether the pattern has a wildcard.
func (p Pattern) Wild() bool {
	for i := 0; i < int(p.size); i++ {
		if p.both[i] == '\\' {
			i++
		} else if special(p.both[i]) {
			return true
		}
	}
	return false
}

// Folded returns the pattern that ignores letter case in text from [Fold].
func (p Pattern) Folded() Pattern {
	if folded := p.both[p.size:]; folded != "" {
		return Pattern{folded, int32(len(folded)), p.foldedLead, p.foldedLead}
	}
	return p
}

// Fold gives every letter one case. Going through upper case also joins the
// letters that some programs take for ASCII ones, such as the long s.
func Fold(text string) string {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, text)
		}
	}
	return strings.ToLower(text)
}

func dropRune(text string) string {
	_, size := utf8.DecodeRuneInString(text)
	return text[size:]
}

// A List is a set of patterns, in the order that they were written.
type List []Pattern

// Find returns the first pattern that matches text.
func (l List) Find(text string) (Pattern, bool) {
	for _, p := range l {
		if p.Match(text) {
			return p, true
		}
	}
	return Pattern{}, false
}

// A Filter picks names. The zero Filter admits all of them.
type Filter struct {
	// Include, unless nil, admits only what it matches; an empty list admits nothing.
	Include List
	// Exclude wins over Include.
	Exclude List
}

// Admits reports whether name passes the filter.
func (f Filter) Admits(name string) bool {
	if _, excluded := f.Exclude.Find(name); excluded {
		return false
	}
	_, included := f.Include.Find(name)
	return included || f.Include == nil
}
