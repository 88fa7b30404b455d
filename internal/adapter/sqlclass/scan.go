package sqlclass

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const spaces = " \t\n\r\f"

// A lexicon says where a dialect's strings, quoted names and comments end.
type lexicon struct {
	// quotes are the characters that open a string or a name.
	quotes string
	// backslash lists the quotes within which a backslash escapes.
	backslash string
	// lineEnds are the characters that end a line comment.
	lineEnds       string
	nestedComments bool
	// postgres adds $tag$ and E'' strings.
	postgres bool
	// mysql adds # comments and executable ones, and wants a space after --.
	mysql bool
	// tsql lets names hold @ and #, and makes "]]" a "]" within brackets.
	tsql bool
	// retried lists the functions whose arguments the parser may read twice.
	retried []string
}

type tokenKind int

const (
	blank tokenKind = iota // space or a comment
	word                   // a keyword, a bare name or a number
	quoted
	symbol     // one byte
	stray      // a control character, or a foreign one that is no part of a name
	executable // the start of /*! … */
	unclosed   // runs to the end of the text
)

type token struct {
	kind tokenKind
	text string
	pos  int
}

func (t token) is(keyword string) bool {
	return len(t.text) == len(keyword) && strings.EqualFold(t.text, keyword)
}

func (t token) isAny(keywords ...string) bool { return slices.ContainsFunc(keywords, t.is) }

func (t token) end() int { return t.pos + len(t.text) }

// tokens yields all of sql but its blanks.
func (l *lexicon) tokens(sql string) iter.Seq[token] {
	return func(yield func(token) bool) {
		for pos := 0; pos < len(sql); {
			kind, n := l.next(sql[pos:])
			if n < 0 {
				kind, n = unclosed, len(sql)-pos
			}
			if kind != blank && !yield(token{kind, sql[pos : pos+n], pos}) {
				return
			}
			pos += n
		}
	}
}

// next measures the token that starts s. The length is -1 if it never closes.
func (l *lexicon) next(s string) (tokenKind, int) {
	c := s[0]
	switch {
	case c <= ' ' && strings.IndexByte(spaces, c) >= 0:
		return blank, 1
	case l.postgres && c == '$':
		return dollarQuoted(s)
	case l.postgres && (c == 'E' || c == 'e') && strings.HasPrefix(s[1:], "'"):
		return quoted, l.escapeString(s)
	case c < ' ' || c == 0x7f:
		return stray, 1
	case l.inWord(c):
		return l.word(s)
	case l.startsLineComment(s):
		if n := strings.IndexAny(s, l.lineEnds); n >= 0 {
			return blank, n
		}
		return blank, len(s)
	case l.mysql && (strings.HasPrefix(s, "/*!") || strings.HasPrefix(s, "/*M!")):
		return executable, strings.IndexByte(s, '!') + 1
	case strings.HasPrefix(s, "/*"):
		return blank, l.blockComment(s)
	case strings.IndexByte(l.quotes, c) < 0:
		return symbol, 1
	case c == '[':
		return quoted, closeQuote(s, 1, ']', l.tsql, false)
	}
	return quoted, closeQuote(s, 1, c, true, strings.IndexByte(l.backslash, c) >= 0)
}

func (l *lexicon) word(s string) (tokenKind, int) {
	for i, r := range s {
		switch {
		case r < utf8.RuneSelf && l.inWord(byte(r)):
		case r >= utf8.RuneSelf && unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit):
		case i > 0:
			return word, i
		default:
			// Servers disagree on whether such a character separates words.
			_, n := utf8.DecodeRuneInString(s)
			return stray, n
		}
	}
	return word, len(s)
}

func (l *lexicon) inWord(c byte) bool { return isWordByte(c) || l.tsql && (c == '@' || c == '#') }

func isWordByte(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || isDigit(c) || c == '_' || c == '$' || c >= utf8.RuneSelf
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func (l *lexicon) startsLineComment(s string) bool {
	if !l.mysql {
		return strings.HasPrefix(s, "--")
	}
	return s[0] == '#' || strings.HasPrefix(s, "--") && (len(s) == 2 || s[2] <= ' ')
}

func (l *lexicon) blockComment(s string) int {
	depth := 1
	for i := 2; i+1 < len(s); i++ {
		switch {
		case s[i] == '*' && s[i+1] == '/':
			i++
			if depth--; depth == 0 {
				return i + 1
			}
		case l.nestedComments && s[i] == '/' && s[i+1] == '*':
			i++
			depth++
		}
	}
	return -1
}

func closeQuote(s string, from int, quote byte, doubled, backslash bool) int {
	for i := from; i < len(s); i++ {
		switch {
		case backslash && s[i] == '\\':
			i++
		case s[i] != quote:
		case doubled && i+1 < len(s) && s[i+1] == quote:
			i++
		default:
			return i + 1
		}
	}
	return -1
}

// escapeString measures E'…'. A string on a later line continues it, escapes and all.
func (l *lexicon) escapeString(s string) int {
	for open := 1; ; {
		end := closeQuote(s, open+1, '\'', true, true)
		if end < 0 {
			return end
		}
		for open = end; open < len(s) && (s[open] <= ' ' || l.startsLineComment(s[open:])); {
			_, n := l.next(s[open:])
			open += n
		}
		if !strings.HasPrefix(s[open:], "'") || !strings.ContainsAny(s[end:open], l.lineEnds) {
			return end
		}
	}
}

// dollarQuoted measures $tag$…$tag$, or else the $ of a parameter.
func dollarQuoted(s string) (tokenKind, int) {
	n := 1
	for n < len(s) && s[n] != '$' && isWordByte(s[n]) {
		n++
	}
	if n == len(s) || s[n] != '$' || isDigit(s[1]) {
		return symbol, 1
	}
	tag := s[:n+1]
	body := strings.Index(s[len(tag):], tag)
	if body < 0 {
		return quoted, -1
	}
	return quoted, body + 2*len(tag)
}

func allDigits(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }
