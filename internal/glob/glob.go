// Package glob matches the patterns of tool filters and policy rules.
//
// A pattern covers the whole text: * is any text, slashes and line breaks too,
// ? is one character, and \ makes the next character literal.
package glob

import (
	"errors"
	"strings"
	"unicode/utf8"
)

// A Pattern is a glob that [Parse] accepted.
type Pattern struct{ text string }

// Parse checks a pattern.
func Parse(text string) (Pattern, error) {
	if text == "" {
		return Pattern{}, errors.New(`the pattern is empty; write "*" to match everything`)
	}
	if (len(text)-len(strings.TrimRight(text, `\`)))%2 == 1 {
		return Pattern{}, errors.New(`the pattern ends in a lone backslash; double it or remove it`)
	}
	return Pattern{text}, nil
}

var quoter = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`)

// Literal returns the pattern that matches text and nothing else.
func Literal(text string) Pattern { return Pattern{quoter.Replace(text)} }

// String returns the pattern as it is written in a config.
func (p Pattern) String() string { return p.text }

// MarshalText implements [encoding.TextMarshaler].
func (p Pattern) MarshalText() ([]byte, error) { return []byte(p.text), nil }

// Match reports whether the pattern covers all of text. Only the latest star
// is ever retried, so the cost is at worst the product of the two lengths.
func (p Pattern) Match(text string) bool {
	pattern := p.text
	var afterStar, resume string
	starred := false
	for text != "" {
		if pattern != "" {
			switch c := pattern[0]; {
			case c == '*':
				if pattern = pattern[1:]; pattern == "" {
					return true
				}
				starred, afterStar, resume = true, pattern, text
				continue
			case c == '?':
				pattern, text = pattern[1:], dropRune(text)
				continue
			case c == '\\' && pattern[1] == text[0]:
				pattern, text = pattern[2:], text[1:]
				continue
			case c != '\\' && c == text[0]:
				pattern, text = pattern[1:], text[1:]
				continue
			}
		}
		if !starred {
			return false
		}
		resume = dropRune(resume)
		pattern, text = afterStar, resume
	}
	return strings.Trim(pattern, "*") == ""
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
