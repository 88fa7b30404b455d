package sqlclass

import "slices"

// respellMariaDB rewrites, in place, MariaDB's syntax that the parser lacks
// into syntax that would be judged the same. It drops only keywords and
// numbers, so no expression escapes the walk. It reports whether it changed any.
func respellMariaDB(code []byte) (changed bool) {
	tokens := slices.Collect(mysqlLexicon.tokens(string(code)))
	for i, t := range tokens {
		rest := tokens[i:]
		starts := i == 0 || tokens[i-1].text == ";"
		var last int
		var text string
		switch {
		// ANALYZE runs its statement, so it is as good as the statement.
		case starts && startsWith(rest, "ANALYZE", "FORMAT", "=", "JSON"):
			last = 3
		case starts && t.is("ANALYZE") && len(rest) > 1 && isVerb(rest[1]):
		case t.is("VALUES") && (starts || tokens[i-1].text == "(") && startsWith(rest[1:], "("):
			text = "SELECT"
		case startsWith(rest, "OFFSET", digits, "ROWS", "FETCH"):
			last = 2
		case startsWith(rest, "MEDIAN", "(") && tokens[max(i-1, 0)].text != "." && startsWith(afterBrackets(rest[1:]), "OVER"):
			text = "MAX"
		case t.isAny("PERCENTILE_CONT", "PERCENTILE_DISC") && startsWith(rest[1:], "(", digits, ".", digits, ")", "WITHIN", "GROUP", "(", "ORDER", "BY"):
			last, text = 10, "MAX("
		default:
			continue
		}
		overwrite(code, t, rest[last], text)
		changed = true
	}
	return changed
}

// digits stands for any whole number in startsWith.
const digits = "<digits>"

func startsWith(tokens []token, want ...string) bool {
	return len(tokens) >= len(want) && slices.EqualFunc(tokens[:len(want)], want, func(t token, w string) bool {
		return t.is(w) || w == digits && allDigits(t.text)
	})
}
