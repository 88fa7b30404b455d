package sqlclass

import "strings"

// These prepare the copy of a text that a parser is given. The database always
// gets the text as written.

// uncomment returns sql with spaces in place of its comments, at the same
// offsets, and the comments with the space around them.
func (l *lexicon) uncomment(sql string) (code []byte, comments []string) {
	code = []byte(sql)
	end := 0
	blankTo := func(pos int) {
		if trim(sql[end:pos]) == "" {
			return
		}
		comments = append(comments, sql[end:pos])
		for i := end; i < pos; i++ {
			if code[i] != '\n' {
				code[i] = ' '
			}
		}
	}
	for t := range l.tokens(sql) {
		blankTo(t.pos)
		end = t.end()
	}
	blankTo(len(sql))
	return code, comments
}

// overwrite puts text at the end of the stretch from first to last, and spaces before it.
func overwrite(code []byte, first, last token, text string) {
	copy(code[first.pos:], strings.Repeat(" ", last.end()-first.pos-len(text))+text)
}

// afterBrackets returns what follows the bracket that closes tokens[0].
func afterBrackets(tokens []token) []token {
	depth := 0
	for i, t := range tokens {
		switch t.text {
		case "(":
			depth++
		case ")":
			depth--
		}
		if depth == 0 {
			return tokens[i+1:]
		}
	}
	return nil
}
