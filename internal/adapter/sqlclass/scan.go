package sqlclass

import (
	"errors"
	"fmt"
	"iter"
	"strings"
	"unicode/utf8"
)

// The parsers recurse, and Go cannot recover from a stack overflow, so these
// are checked first.
const (
	maxBytes      = 256 << 10
	maxStatements = 1000
	maxDepth      = 64
	// maxChain bounds the tokens from the start of an expression to any point
	// within it, since "- - - 1" and "NOT NOT x" nest without brackets.
	maxChain = 5000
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
	// doubledBracket makes "]]" a "]" within a bracketed name.
	doubledBracket bool
	// postgres adds $tag$ and E'' strings.
	postgres bool
	// mysql adds # comments and executable ones, and wants a space after --.
	mysql bool
}

type tokenKind int

const (
	blank tokenKind = iota // space or a comment
	word                   // a keyword, a bare name or a number
	quoted
	symbol // one byte
	executable
	unclosed // runs to the end of the text
)

type token struct {
	kind tokenKind
	text string
	pos  int
}

func (t token) is(keyword string) bool {
	return len(t.text) == len(keyword) && strings.EqualFold(t.text, keyword)
}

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
	case isWordByte(c):
		n := 1
		for n < len(s) && isWordByte(s[n]) {
			n++
		}
		return word, n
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
		return quoted, closeQuote(s, 1, ']', l.doubledBracket, false)
	}
	return quoted, closeQuote(s, 1, c, true, strings.IndexByte(l.backslash, c) >= 0)
}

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

// split cuts sql at its semicolons, leaving out what is only comments. With an
// error, which means that sql must not be parsed, the pieces are a best effort.
func (l *lexicon) split(sql string) (pieces []string, err error) {
	if len(sql) > maxBytes {
		return nil, fmt.Errorf("it is longer than %d KiB; send it in parts, or pass long values as parameters", maxBytes>>10)
	}
	if !utf8.ValidString(sql) || strings.Contains(sql, "\x00") {
		err = errors.New("it holds a NUL or bytes that are not UTF-8; pass such values as parameters")
	}
	var nest nesting
	start, empty := 0, true
	for t := range l.tokens(sql) {
		if err == nil {
			err = nest.add(t)
		}
		if t.text != ";" {
			empty = false
			continue
		}
		if !empty {
			pieces = append(pieces, trim(sql[start:t.pos]))
		}
		if len(pieces) > maxStatements {
			return pieces, fmt.Errorf("it has more than %d statements; send it in parts", maxStatements)
		}
		start, empty = t.pos+1, true
	}
	if !empty {
		pieces = append(pieces, trim(sql[start:]))
	}
	if err == nil && len(pieces) == 0 {
		err = errors.New("it holds no statement")
	}
	return pieces, err
}

// nesting refuses tokens that a parser must not be given.
type nesting struct {
	depth, chain int
	// opened holds the chain's length at each open bracket.
	opened [maxDepth + 1]int
}

func (n *nesting) add(t token) error {
	n.chain++
	switch {
	case t.kind == unclosed:
		return fmt.Errorf("it does not parse: the quote or comment at %.20q is never closed", t.text)
	case t.kind == executable:
		return fmt.Errorf("%s starts a comment that some servers run and others skip; write the statement without it", t.text)
	case n.chain > maxChain:
		return fmt.Errorf("it has an expression of more than %d tokens; use IN, a join or parameters", maxChain)
	case t.text == "(" || t.text == "[":
		if n.depth++; n.depth > maxDepth {
			return fmt.Errorf("it nests more than %d deep; name the inner parts with WITH", maxDepth)
		}
		n.opened[n.depth] = n.chain
	case (t.text == ")" || t.text == "]") && n.depth > 0:
		n.chain = n.opened[n.depth]
		n.depth--
	case t.text == "," || t.text == ";":
		n.chain = n.opened[n.depth]
	}
	return nil
}
