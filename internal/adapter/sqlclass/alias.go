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

// plain puts one space in place of each run of space and comments. What an
// executable comment holds is code, and stays.
func (l *lexicon) plain(text string) string {
	var b strings.Builder
	b.Grow(len(text))
	end, marked := 0, false
	for t := range l.tokens(text) {
		if t.kind == executable {
			marked = true
			continue
		}
		if marked && t.text == "*" && strings.HasPrefix(text[t.pos:], "*/") {
			continue
		}
		if marked && t.text == "/" && text[t.pos-1] == '*' {
			marked = false
			continue
		}
		if marked && text[t.pos-1] == '!' {
			t.text = strings.TrimLeft(t.text, "0123456789") // the version
		}
		if t.text == "" {
			continue
		}
		if t.pos > end && b.Len() > 0 {
			b.WriteByte(' ')
		}
		b.WriteString(t.text)
		end = t.pos + len(t.text)
	}
	return b.String()
}

// inner finds the statements within EXPLAIN or WITH: the bodies of the CTEs,
// and what follows them. A wrong guess only gives deny rules more to match.
func (l *lexicon) inner(plain string) (found []string) {
	// Only reads can be deeper than EXPLAIN (WITH x AS (…)), and the limit
	// keeps the result linear in the text.
	const deepest = 2
	var starts [deepest + 1]int
	var previous token
	depth, tails := 0, 0
	for t := range l.tokens(plain) {
		switch {
		case t.pos == 0 && !wraps(t):
			return nil
		case t.text == "(":
			depth++
		case t.text == ")" && depth > 0:
			if depth <= deepest && starts[depth] > 0 {
				found = append(found, trim(plain[starts[depth]:t.pos]))
				starts[depth] = 0
			}
			depth--
		case t.pos == 0 || depth > deepest || !isVerb(t):
		case depth == 0 && tails < 3: // EXPLAIN, CREATE … AS, WITH …, DELETE
			found = append(found, plain[t.pos:])
			tails++
		case depth > 0 && starts[depth] == 0 && (previous.text == "(" || previous.text == ")"):
			if !t.is("WITH") {
				starts[depth] = t.pos
			}
		}
		previous = t
	}
	return found
}

func wraps(t token) bool {
	return t.text == "(" || slices.ContainsFunc([]string{"WITH", "EXPLAIN", "ANALYZE", "DESCRIBE", "DESC", "CREATE", "PREPARE", "COPY"}, t.is)
}

func isVerb(t token) bool {
	return slices.ContainsFunc([]string{"SELECT", "INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE", "CREATE", "REFRESH", "EXECUTE", "WITH"}, t.is)
}
