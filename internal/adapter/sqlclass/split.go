package sqlclass

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// The parsers recurse and backtrack, cannot be interrupted, and end the process
// if the stack overflows. So these limits are checked first.
const (
	maxBytes      = 256 << 10
	maxStatements = 1000
	maxDepth      = 64
	// maxChain bounds the tokens from the start of an expression to any point
	// within it, since "- - - 1" and "NOT NOT x" nest without brackets.
	maxChain = 5000
	// maxWork bounds the tokens that a parser may read, counting repeats.
	maxWork = 2 * maxBytes
)

// split cuts sql at its semicolons, leaving out what is only comments. With an
// error, which means that sql must not be parsed, the pieces are a best effort.
func (l *lexicon) split(sql string) (pieces []string, err error) {
	if len(sql) > maxBytes {
		return nil, fmt.Errorf("it is longer than %d KiB; send it in parts, or pass long values as parameters", maxBytes>>10)
	}
	if !utf8.ValidString(sql) || strings.Contains(sql, "\x00") {
		err = errors.New("it holds a NUL or bytes that are not UTF-8; pass such values as parameters")
	}
	m := meter{lexicon: l}
	m.levels[0].weight = 1
	start, empty := 0, true
	for t := range l.tokens(sql) {
		if err == nil {
			err = m.add(t)
		}
		if t.text != ";" {
			empty = false
			continue
		}
		if !empty {
			pieces = append(pieces, trim(sql[start:t.pos]))
		}
		start, empty = t.pos+1, true
	}
	if !empty {
		pieces = append(pieces, trim(sql[start:]))
	}
	switch {
	case len(pieces) > maxStatements:
		return pieces, errTooMany()
	case err == nil && m.depth > 0:
		err = syntaxError(errors.New("a bracket is never closed"))
	case err == nil && len(pieces) == 0:
		err = errors.New("it holds no statement")
	}
	return pieces, err
}

func errTooMany() error {
	return fmt.Errorf("it has more than %d statements; send it in parts", maxStatements)
}

// A meter refuses tokens that a parser must not be given.
type meter struct {
	*lexicon
	previous           token
	depth, chain, work int
	// run counts the "(" just before the current token.
	run    int
	levels [maxDepth + 1]level
}

// A level is the inside of one open bracket.
type level struct {
	// chain is the chain's length at the bracket.
	chain int
	// weight is how many times the parser may read a token here.
	weight int
	// intervals counts each INTERVAL here that has not reached its unit.
	intervals int
}

func (m *meter) add(t token) error {
	switch t.kind {
	case unclosed:
		return syntaxError(fmt.Errorf("the quote or comment at %.20q is never closed", t.text))
	case executable:
		return fmt.Errorf("%s starts a comment that some servers run and others skip; write the statement without it", t.text)
	case stray:
		return fmt.Errorf("it holds the character %+q outside quotes; remove it, or quote the name", t.text)
	case word:
		m.weigh(t)
	}
	here := &m.levels[m.depth]
	m.chain++
	m.work += here.weight
	switch {
	case m.chain > maxChain:
		return fmt.Errorf("it has an expression of more than %d tokens; use IN, a join or parameters", maxChain)
	case m.work > maxWork:
		return errors.New("it nests too intricately to check; name the inner parts with WITH")
	case t.text == "(" || t.text == "[":
		if m.depth++; m.depth > maxDepth {
			return fmt.Errorf("it nests more than %d deep; name the inner parts with WITH", maxDepth)
		}
		m.levels[m.depth] = level{chain: m.chain, weight: here.weight}
		if m.previous.isAny(m.retried...) {
			m.retry(m.depth, 2, t)
		}
	case t.text == ")" || t.text == "]":
		if m.depth--; m.depth < 0 {
			return syntaxError(fmt.Errorf("%s closes nothing", t.text))
		}
		m.chain = here.chain
	case t.text == "," || t.text == ";":
		m.chain = here.chain
		for here.intervals > 0 {
			here.endInterval()
		}
	}
	if m.run++; t.text != "(" {
		m.run = 0
	}
	m.previous = t
	return nil
}

// weigh accounts for the words at which a parser tries one reading and may
// come back for another. Nested, they take exponential time.
func (m *meter) weigh(t token) {
	here := &m.levels[m.depth]
	switch {
	case m.run > 1 && t.isAny("SELECT", "WITH", "VALUES", "TABLE"):
		// Each bracket of "((SELECT" may open a query, an expression or a join.
		for i := range m.run {
			m.retry(m.depth-i, m.run-i, t)
		}
	case m.mysql && t.is("INTERVAL"):
		m.retry(m.depth, 3, t)
		here.intervals++
	case here.intervals > 0 && mysqlUnits.has(lower(t.text)):
		// Anywhere but after an operand, DAY could be a column.
		if p := m.previous; p.kind == quoted || p.isAny(")", "?") || allDigits(p.text) {
			here.endInterval()
		}
	}
}

func (m *meter) retry(depth, readings int, t token) {
	m.levels[depth].weight *= readings
	// Each failed reading also counts its way to the error from the start of the text.
	const bytesPerToken = 256
	m.work += m.levels[depth].weight * (t.pos / bytesPerToken)
}

func (l *level) endInterval() {
	l.weight /= 3
	l.intervals--
}
