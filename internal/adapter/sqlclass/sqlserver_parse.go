package sqlclass

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sqlc-dev/teesql/parser"
)

// tsqlQueries parses and judges the queries and row changes in tokens[:cut].
func tsqlQueries(piece string, tokens []token, cut int) (parts []part, err error) {
	if cut < len(tokens) {
		piece, tokens = piece[:tokens[cut].pos], tokens[:cut]
	}
	if i := slices.IndexFunc(tokens, func(t token) bool { return t.isAny("OPENROWSET", "OPENQUERY", "OPENDATASOURCE") }); i >= 0 {
		p := part{text: trim(piece), hidden: append(tsqlStarts(piece), piece)}
		p.raise(Destructive, "%s reaches a file or another server", strings.ToUpper(tokens[i].text))
		return []part{p}, nil
	}
	if err := tsqlCheckOrder(tokens); err != nil {
		return nil, err
	}
	code, roles := tsqlCode(piece, tokens)
	script, err := parser.Parse(context.Background(), bytes.NewReader(code))
	if err != nil {
		return nil, syntaxError(err)
	}
	if len(script.Batches) != 1 || script.TrailingGoCount > 0 {
		return nil, syntaxError(errors.New("GO is not T-SQL; send one batch at a time"))
	}
	trees := script.Batches[0].Statements
	for i, first := 0, 0; i < len(trees); i++ {
		// Each statement gets every token up to the next, whatever its span says.
		next, end := len(tokens), len(piece)
		if i+1 < len(trees) {
			end = trees[i+1].(spanned).Frag().StartOffset
			next, _ = slices.BinarySearchFunc(tokens, end, func(t token, pos int) int { return t.pos - pos })
		}
		j := tsqlJudge{finding: &finding{}, roles: roles, verbs: map[string]int{}}
		walk(trees[i], j.visit)
		if err := j.account(tokens[first:next]); err != nil {
			return nil, err
		}
		parts = append(parts, part{text: trim(piece[tsqlFrom(tokens, first):end]), finding: *j.finding})
		first = next
	}
	return parts, nil
}

// tsqlCheckOrder refuses a keyword or an operator that nothing follows, which the parser forgives.
func tsqlCheckOrder(tokens []token) error {
	for i, t := range tokens {
		if !t.isAny("SELECT", "FROM", "WHERE", "BY", "HAVING", "JOIN", "ON", "AND", "OR", "AS", "UNION", "SET", "INTO", ",", ".", "=", "+", "-") {
			continue
		}
		if i > 0 && (t.text == "." && allDigits(tokens[i-1].text) || tokens[i-1].isAny("MERGE", "HASH", "LOOP", "CONCAT")) {
			continue
		}
		if i+1 == len(tokens) || tokens[i+1].isAny(")", ",", "FROM", "WHERE", "ORDER", "GROUP") {
			return syntaxError(fmt.Errorf("something is missing after %s", t.text))
		}
	}
	return nil
}

// tsqlCode is what the parser is given: no comments, and only ASCII, so that
// its offsets, which count UTF-16 units, are those of the bytes. Harmless forms
// that it stumbles on are left out; account still checks their words.
func tsqlCode(text string, tokens []token) (code []byte, roles []role) {
	code, _ = tsqlLexicon.uncomment(text)
	for i, c := range code {
		if c >= utf8.RuneSelf {
			code[i] = '_'
		}
	}
	roles = make([]role, len(code)+1)
	for i := 1; i+1 < len(tokens); i++ {
		switch before, t, after := tokens[i-1], tokens[i], tokens[i+1]; {
		case t.is("OPTION"):
			// The parser never returns from a malformed OPTIMIZE FOR.
			end := len(tokens) - len(afterBrackets(tokens[i+1:]))
			overwrite(code, t, tokens[end-1], "")
			for _, hint := range tokens[i:end] {
				if hint.kind == quoted || hint.text[0] == '@' || isDigit(hint.text[0]) {
					roles[hint.pos] = plainName
				}
			}
			i = end - 1
		case t.is("COLLATE") && after.kind == word:
			overwrite(code, t, after, "")
			roles[after.pos] = plainName
		case t.isAny("ALL", "ANY", "SOME") && before.isAny("=", "<", ">"):
			overwrite(code, t, t, "")
		case t.text == "." && isDigit(after.text[0]) && (before.kind == symbol || before.end() < t.pos):
			overwrite(code, t, t, "0")
		}
	}
	return code, roles
}

// account makes sure that the tree tells the whole story of the tokens.
func (j tsqlJudge) account(tokens []token) error {
	if !tsqlStartsQuery(tokens[0]) {
		return tsqlMisplaced(tokens[0])
	}
	depth := 0
	for i, t := range tokens {
		var next token
		if i+1 < len(tokens) {
			next = tokens[i+1]
		}
		name := lower(t.text)
		ok := true
		switch {
		case t.text == "(":
			depth++
		case t.text == ")":
			depth--
		case t.kind == symbol:
		case t.is("MERGE") && next.isAny("JOIN", "UNION"):
		case t.isAny("SELECT", "INSERT", "UPDATE", "DELETE", "MERGE", "INTO"):
			j.verbs[name]--
			ok = j.verbs[name] >= 0
		case t.is("NEXT") && next.is("VALUE"):
			ok = j.class >= Destructive
		case j.roles[t.pos] == plainName:
			ok = next.text != "("
		case j.roles[t.pos] == skipped:
			// What is already refused need not be understood to the last word.
			ok = tsqlSyntax.has(name) || j.class >= Destructive && t.kind == word
		}
		if !ok {
			return tsqlMisplaced(t)
		}
	}
	if depth != 0 {
		return tsqlMisplaced(tokens[len(tokens)-1])
	}
	return nil
}

func tsqlMisplaced(t token) error {
	return syntaxError(fmt.Errorf("%.40q is not understood where it stands", t.text))
}
