package sqlclass

import (
	"slices"
	"strings"
)

// aliases appends the spellings of one statement that deny rules match, and
// with nested, those of the statements inside it.
func (l *lexicon) aliases(list []string, text string, nested bool) []string {
	plain := l.plain(text)
	forms := []string{plain}
	if nested {
		forms = append(forms, l.inner(plain)...)
	}
	for _, form := range forms {
		spellings := []string{form, strings.ToUpper(form), strings.ToLower(form)}
		for i, s := range spellings {
			if !slices.Contains(spellings[:i], s) {
				list = append(list, s)
			}
		}
	}
	return list
}

// plain puts one space in place of each run of space and comments, and between
// a keyword and a quoted name. What an executable comment holds is code, and stays.
func (l *lexicon) plain(text string) string {
	var b strings.Builder
	b.Grow(len(text))
	var last token
	skipTo, marked := 0, false
	for t := range l.tokens(text) {
		switch {
		case t.kind == executable:
			marked, skipTo = true, len(text)-len(strings.TrimLeft(text[t.end():], "0123456789"))
		case marked && strings.HasPrefix(text[t.pos:], "*/"):
			marked, skipTo = false, t.pos+2
		}
		if t.end() <= skipTo || t.kind == stray {
			continue
		}
		if t.pos < skipTo { // the version runs into the first word
			t.text, t.pos = text[skipTo:t.end()], skipTo
		}
		touching := last.kind == word && t.kind == quoted && t.text[0] != '\'' || last.kind == quoted && t.kind == word
		if b.Len() > 0 && (t.pos > last.end() || touching) {
			b.WriteByte(' ')
		}
		b.WriteString(t.text)
		last = t
	}
	return b.String()
}

// inner finds the statements within EXPLAIN or WITH: each runs from a verb to
// the end of the brackets around it. A column named like a verb only gives deny
// rules more to match.
func (l *lexicon) inner(plain string) (found []string) {
	// Past the budget only the heads are kept, so that the result stays linear
	// in the text, yet no amount of padding hides a verb.
	const head = 256
	budget := 4 * len(plain)
	starts := [][]int{nil} // for each open bracket
	closeAt := func(end int) {
		for _, start := range starts[len(starts)-1] {
			text := trim(plain[start:end])
			if budget -= len(text); budget < 0 {
				text = text[:min(len(text), head)]
			}
			found = append(found, text)
		}
		starts = starts[:len(starts)-1]
	}
	var previous token
	for t := range l.tokens(plain) {
		switch {
		case t.pos == 0 && !wraps(t):
			return nil
		case t.text == "(":
			starts = append(starts, nil)
		case t.text == ")" && len(starts) > 1:
			closeAt(t.pos)
		case t.pos > 0 && isVerb(t) && !previous.isAny(".", "FOR"):
			starts[len(starts)-1] = append(starts[len(starts)-1], t.pos)
		}
		previous = t
	}
	for len(starts) > 0 {
		closeAt(len(plain))
	}
	return found
}

func wraps(t token) bool {
	return t.text == "(" || t.isAny("WITH", "EXPLAIN", "ANALYZE", "DESCRIBE", "DESC", "CREATE", "PREPARE", "COPY")
}

func isVerb(t token) bool {
	return t.isAny("SELECT", "INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE", "CREATE", "REFRESH", "EXECUTE", "WITH")
}
