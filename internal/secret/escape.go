package secret

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// An escaping is a way of spelling bytes, named by the byte that starts each
// escape. The standard decoders do not serve here: the text is cut, mixed with
// prose, and what is found in it must be traced back to where it stood.
type escaping byte

const (
	backslash escaping = '\\'
	percent   escaping = '%'
)

// unit appends the meaning of the escape that starts text, and returns its
// length. What is no escape stands for itself.
func (e escaping) unit(out []byte, text string) ([]byte, int) {
	if e == percent {
		if c, ok := hexAt(text, 1, 2); ok {
			return append(out, byte(c)), 3
		}
	} else if len(text) > 1 {
		if i := strings.IndexByte(`n"\/trbf`, text[1]); i >= 0 {
			return append(out, "\n\"\\/\t\r\b\f"[i]), 2
		}
		if r, ok := hexAt(text, 2, 4); ok && text[1] == 'u' {
			if low, ok := hexAt(text, 8, 4); ok && text[6:8] == `\u` && utf16.DecodeRune(r, low) != utf8.RuneError {
				return utf8.AppendRune(out, utf16.DecodeRune(r, low)), 12
			}
			return utf8.AppendRune(out, r), 6
		}
	}
	return append(out, text[0]), 1
}

func hexAt(text string, at, digits int) (rune, bool) {
	if len(text) < at+digits {
		return 0, false
	}
	n, err := strconv.ParseUint(text[at:at+digits], 16, 16)
	return rune(n), err == nil
}

// decode returns text without its escapes, and whether it had any.
func (e escaping) decode(text string) (string, bool) {
	i := strings.IndexByte(text, byte(e))
	if i < 0 {
		return text, false
	}
	var (
		out     strings.Builder
		scratch [utf8.UTFMax]byte
	)
	out.Grow(len(text))
	rest := text
	for ; i >= 0; i = strings.IndexByte(rest, byte(e)) {
		meaning, n := e.unit(scratch[:0], rest[i:])
		out.WriteString(rest[:i])
		out.Write(meaning)
		rest = rest[i+n:]
	}
	out.WriteString(rest)
	return out.String(), out.Len() < len(text)
}

// locate moves ordered spans of the decoded text to where they stand in text.
func (e escaping) locate(text string, spans []span) []span {
	var scratch [utf8.UTFMax]byte
	at, decoded := 0, 0
	advance := func(to int) int {
		for decoded < to {
			if text[at] != byte(e) {
				at, decoded = at+1, decoded+1
				continue
			}
			meaning, n := e.unit(scratch[:0], text[at:])
			at, decoded = at+n, decoded+len(meaning)
		}
		return at
	}
	for i := range spans {
		spans[i].start = advance(spans[i].start)
		spans[i].end = advance(spans[i].end)
	}
	return spans
}
