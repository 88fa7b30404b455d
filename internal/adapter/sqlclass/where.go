package sqlclass

import (
	"slices"
	"strings"
)

// A shape is what a dialect's node means to the test for a real WHERE.
type shape struct {
	form     form
	operands []any
	// table qualifies a column's name, and may be empty.
	table string
	// text is a column's name or a string's value.
	text string
}

type form int

const (
	other form = iota
	and
	or
	not
	group      // brackets, IS TRUE: as good as its operand
	comparison // of two operands
	like       // an operand and a pattern
	call       // of a function: only its operands can be columns
	column
	literal // a string
	subquery
)

// binary is the shape of an operator with two operands.
func binary(isAnd, isOr bool, left, right any) shape {
	s := shape{form: comparison, operands: []any{left, right}}
	if isAnd {
		s.form = and
	} else if isOr {
		s.form = or
	}
	return s
}

// A filter decides whether a condition picks rows of the table being changed.
// It catches a WHERE that is there for form's sake. Whether a condition on a
// column happens to hold for every row, only the data can say.
type filter struct {
	shapeOf func(node any) shape
	// target is the changed table's name and alias.
	// If it is empty, any table will do.
	target []string
}

func (f filter) narrows(condition any) bool { return f.picks(condition, false) }

// narrowsJoined is narrows for a change that may reach its table through a
// join, with the WHERE on another table.
func (f filter) narrowsJoined(where any, joins []any) bool {
	return f.narrows(where) || filter{shapeOf: f.shapeOf}.narrows(where) && slices.ContainsFunc(joins, f.narrows)
}

func (f filter) picks(node any, negated bool) bool {
	s := f.shapeOf(node)
	switch s.form {
	case and, or:
		if (s.form == and) != negated {
			return slices.ContainsFunc(s.operands, func(n any) bool { return f.picks(n, negated) })
		}
		return !slices.ContainsFunc(s.operands, func(n any) bool { return !f.picks(n, negated) })
	case not:
		return f.picks(s.operands[0], !negated)
	case group:
		return f.picks(s.operands[0], negated)
	case comparison:
		a, b := f.bare(s.operands[0]), f.bare(s.operands[1])
		if a.form == column && b.form == column && strings.EqualFold(a.text, b.text) && f.sameTable(a, b) {
			return false
		}
	case like:
		if p := f.bare(s.operands[1]); p.form == literal && p.text != "" && strings.Trim(p.text, "%") == "" {
			return false
		}
	}
	return f.mentions(node, false)
}

func (f filter) bare(node any) shape {
	s := f.shapeOf(node)
	for s.form == group {
		s = f.shapeOf(s.operands[0])
	}
	return s
}

func (f filter) sameTable(a, b shape) bool {
	return strings.EqualFold(a.table, b.table) || f.target != nil && f.owns(a) && f.owns(b)
}

func (f filter) owns(col shape) bool {
	return col.table == "" || f.target == nil || slices.ContainsFunc(f.target, func(name string) bool { return strings.EqualFold(name, col.table) })
}

// mentions reports whether node uses a column of the target. Within a subquery
// a bare name is most likely the subquery's own.
func (f filter) mentions(node any, inSubquery bool) (found bool) {
	walk(node, func(n any) bool {
		switch s := f.shapeOf(n); {
		case found:
		case s.form == column:
			found = f.owns(s) && (!inSubquery || s.table != "" && f.target != nil)
		case s.form == subquery && !inSubquery:
			found = f.mentions(n, true)
		case s.operands != nil || s.form == call:
			found = f.mentions(s.operands, inSubquery)
		default:
			return true
		}
		return false
	})
	return found
}
