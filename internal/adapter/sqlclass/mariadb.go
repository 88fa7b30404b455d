package sqlclass

import (
	"slices"
	"strings"
)

// respellMariaDB rewrites MariaDB's syntax that the parser lacks into syntax
// that is judged the same. It drops only keywords and numbers, so no expression
// escapes the walk.
func respellMariaDB(code string) string {
	var b strings.Builder
	tokens := slices.Collect(mysqlLexicon.tokens(code))
	copied := 0
	for i := 0; i < len(tokens); i++ {
		before := token{text: ";"}
		if i > 0 {
			before = tokens[i-1]
		}
		if n, text := mariaDBSpelling(before, tokens[i:]); n > 0 {
			b.WriteString(code[copied:tokens[i].pos] + " " + text)
			i += n - 1
			copied = tokens[i].end()
		}
	}
	return b.String() + code[copied:]
}

// mariaDBSpelling returns how many of the tokens to replace, and with what.
func mariaDBSpelling(before token, tokens []token) (n int, text string) {
	t, rest := tokens[0], tokens[1:]
	switch {
	case t.kind != word || before.isAny(".", "@"):
	// ANALYZE runs its statement, so it is as good as the statement.
	case before.is(";") && startsWith(tokens, "ANALYZE", "FORMAT", "=", "JSON"):
		return 4, ""
	case before.is(";") && t.is("ANALYZE") && len(rest) > 0 && isVerb(rest[0]):
		return 1, ""
	case before.is("EXPLAIN") && t.isAny("EXTENDED", "PARTITIONS"):
		return 1, ""
	case before.isAny(";", "(") && startsWith(tokens, "VALUES", "("):
		return 1, "SELECT"
	case before.is("AS") && t.isAny("INT", "INTEGER", "VARCHAR"):
		return 1, "CHAR"
	case startsWith(tokens, "OFFSET", digits, "ROWS", "FETCH"):
		return 3, ""
	case before.isAny("ROW", "ROWS") && startsWith(tokens, "WITH", "TIES"):
		return 2, "ONLY"
	case before.is("SHOW") && (startsWith(tokens, "ALL", "SLAVES", "STATUS") || startsWith(tokens, "ALL", "REPLICAS", "STATUS")):
		return 2, ""
	case startsWith(tokens, "LIMIT", digits, ")"): // as in GROUP_CONCAT
		return 2, ""
	case startsWith(tokens, "JSON_ARRAYAGG", "("): // which takes ORDER BY
		return 1, "GROUP_CONCAT"
	// Without OVER it would be a stored function.
	case startsWith(tokens, "MEDIAN", "(") && startsWith(afterBrackets(rest), "OVER"):
		return 1, "MAX"
	case t.isAny("PERCENTILE_CONT", "PERCENTILE_DISC") && startsWith(rest, "(", digits, ".", digits, ")", "WITHIN", "GROUP", "(", "ORDER", "BY"):
		return 11, "MAX("
	}
	return 0, ""
}

// digits stands for any whole number in startsWith.
const digits = "<digits>"

func startsWith(tokens []token, want ...string) bool {
	return len(tokens) >= len(want) && slices.EqualFunc(tokens[:len(want)], want, func(t token, w string) bool {
		return t.is(w) || w == digits && allDigits(t.text)
	})
}
