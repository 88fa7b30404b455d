package sqlclass

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// SQLServer classifies each statement of a T-SQL batch. The result is never empty.
//
// T-SQL needs no semicolons, and its parser skips what it does not understand.
// So the parser is trusted with less than the others are: commands are found by
// their reserved words and never reach it, and the tree of a query or row change
// must account for every token.
func SQLServer(sql string) []Statement {
	statements := tsqlLexicon.classify(sql, parseTSQL)
	if s := &statements[0]; s.Opaque && s.Class == Unknown && len(sql) <= maxBytes {
		for _, text := range tsqlStarts(s.Text) {
			s.Aliases = tsqlLexicon.aliases(s.Aliases, text, true)
		}
	}
	return statements
}

var tsqlLexicon = lexicon{quotes: `'"[`, lineEnds: "\n", nestedComments: true, tsql: true}

func parseTSQL(sql string, pieces []string) (parts []part, err error) {
	if _, comments := tsqlLexicon.uncomment(sql); slices.ContainsFunc(comments, tsqlOddLineEnd) {
		return nil, errors.New("a -- comment holds a line break other than LF or CRLF; remove the comment")
	}
	for _, piece := range pieces {
		tokens := slices.Collect(tsqlLexicon.tokens(piece))
		if err := tsqlCheckTokens(tokens); err != nil {
			return nil, err
		}
		cut := tsqlFirstCommand(tokens)
		if cut > 0 {
			queries, err := tsqlQueries(piece, tokens, cut)
			if err != nil {
				return nil, err
			}
			parts = append(parts, queries...)
		}
		if cut < len(tokens) {
			parts = append(parts, tsqlCommand(piece[tsqlFrom(tokens, cut):], tokens[cut]))
		}
	}
	if len(parts) > maxStatements {
		return nil, errTooMany()
	}
	return parts, nil
}

// tsqlFrom is where the statement at tokens[i] starts. The first keeps its comments.
func tsqlFrom(tokens []token, i int) int {
	if i == 0 {
		return 0
	}
	return tokens[i].pos
}

func tsqlOddLineEnd(comment string) bool {
	return strings.Contains(comment, "--") && strings.ContainsAny(strings.ReplaceAll(comment, "\r\n", ""), "\r\v\f\u0085\u2028\u2029")
}

// tsqlCheckTokens refuses words that the server would cut in two: it reads
// "1DELETE", "1.eDELETE" and "$1DELETE" as a number and a keyword.
func tsqlCheckTokens(tokens []token) error {
	for i, t := range tokens {
		text := lower(t.text)
		ok := true
		switch {
		case t.kind == symbol:
			ok = !t.isAny(`\`, "`", "?")
		case t.kind != word:
		case text[0] == '$':
			ok = allDigits(text[1:]) || t.isAny("$action", "$identity", "$rowguid", "$partition")
		case strings.HasPrefix(text, "0x"):
			ok = strings.Trim(text[2:], "0123456789abcdef") == ""
		case isDigit(text[0]) || i > 1 && tokens[i-1].text == "." && allDigits(strings.TrimPrefix(tokens[i-2].text, "$")) && tokens[i-1].end() == t.pos:
			whole, exponent, _ := strings.Cut(text, "e")
			ok = allDigits("0" + whole + exponent)
		}
		if !ok {
			return syntaxError(fmt.Errorf("%.40q is neither a name nor a number; parameters are @p1, @p2, …", t.text))
		}
	}
	return nil
}

func tsqlStartsQuery(t token) bool {
	return t.isAny("SELECT", "WITH", "(", "INSERT", "UPDATE", "DELETE", "MERGE")
}

// tsqlFirstCommand finds the first token that starts something other than a
// query or a row change. It returns len(tokens) if there is none.
func tsqlFirstCommand(tokens []token) int {
	if !tsqlStartsQuery(tokens[0]) {
		return 0
	}
	cases, updating := 0, false
	for i, t := range tokens {
		switch {
		case t.kind != word:
		case t.is("CASE"):
			cases++
		case t.is("END") && cases > 0:
			cases--
		case t.is("UPDATE"):
			if i+1 < len(tokens) && tokens[i+1].is("STATISTICS") {
				return i
			}
			updating = true
		case t.is("SET") && updating:
			updating = false
		case t.is("FETCH") && tokens[i-1].isAny("ROW", "ROWS"):
		case t.is("USE") && tokens[i-1].isAny("(", ",") && i+1 < len(tokens) && tokens[i+1].is("HINT"):
		case tsqlCommands.has(lower(t.text)):
			return i
		}
	}
	return len(tokens)
}

// tsqlCommand judges text from a command's first word to the next semicolon.
func tsqlCommand(text string, first token) part {
	p := part{text: text}
	if tsqlCommands.has(lower(first.text)) || first.is("UPDATE") {
		p.command(strings.ToUpper(first.text))
	} else {
		p.raise(Unknown, "%.40q starts no known statement; at the start of a batch it would run a procedure", first.text)
	}
	if p.hidden = tsqlStarts(text); p.hidden != nil {
		p.hidden = append(p.hidden, text)
	}
	return p
}

// tsqlStarts cuts text before each later word that could start a statement.
// It returns each stretch both up to the next such word and up to the one
// after, since UPDATE … SET and DROP … IF EXISTS span two.
func tsqlStarts(text string) (found []string) {
	var cuts []int
	for t := range tsqlLexicon.tokens(text) {
		// The server would end a number where the letters start.
		name := strings.TrimLeft(t.text, "$0123456789")
		if t.kind == word && (tsqlCommands.has(lower(name)) || isVerb(token{text: name}) && !t.isAny("WITH", "REPLACE", "REFRESH")) {
			cuts = append(cuts, t.end()-len(name))
		}
	}
	if len(cuts) > 0 && trim(tsqlLexicon.plain(text[:cuts[0]])) == "" {
		cuts = cuts[1:]
	}
	for i, start := range cuts {
		for next := i + 1; next <= i+2 && next <= len(cuts); next++ {
			end := len(text)
			if next < len(cuts) {
				end = cuts[next]
			}
			found = append(found, strings.TrimRight(text[start:end], spaces+";"))
		}
	}
	return found
}
