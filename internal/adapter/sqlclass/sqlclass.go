// Package sqlclass says what each statement of a SQL text would do.
//
// Every dialect goes the same way: scan the text to bound and split it, parse
// it with that dialect's parser, and visit every node of the tree. A node kind
// or a function passes only by being listed as harmless. Nothing here does I/O.
package sqlclass

import (
	"fmt"
	"strings"
)

// A Class is how much a statement may do. A higher one includes the lower.
type Class int

const (
	// Read changes nothing.
	Read Class = iota
	// Write inserts rows, or changes those that a real WHERE picks.
	Write
	// Destructive is anything else that is understood: DDL, a change to every
	// row, locks, files, session state.
	Destructive
	// Unknown does not parse, or uses something not known to be harmless.
	Unknown
)

func (c Class) String() string {
	return [...]string{"read", "write", "destructive", "unknown"}[c]
}

// A Statement is one statement of a text, with the verdict on it.
type Statement struct {
	// Text is as written, trimmed, without the final semicolon.
	Text string
	// Aliases are other spellings, for deny rules: without comments, with space
	// collapsed, in upper and lower case; and likewise each statement nested in
	// EXPLAIN ANALYZE or WITH.
	Aliases []string
	Class   Class
	// Reason tells the agent why Class is not Read.
	Reason string
	// Opaque marks text that could not be split, and may hide more statements.
	Opaque bool
}

// A finding is the worst thing seen so far in one statement.
type finding struct {
	class  Class
	reason string
	// planOnly is set by an EXPLAIN that does not run its statement.
	planOnly bool
}

func (f *finding) raise(class Class, format string, args ...any) {
	if class > f.class {
		f.class, f.reason = class, fmt.Sprintf(format, args...)
	}
}

// change is raise for what happens only if the statement runs. Function calls
// are never that, because planners evaluate some.
func (f *finding) change(class Class, format string, args ...any) {
	if !f.planOnly {
		f.raise(class, format, args...)
	}
}

// filtered records an UPDATE or DELETE.
func (f *finding) filtered(verb string, narrowed bool) {
	if narrowed {
		f.change(Write, "%s changes rows", verb)
	} else {
		f.change(Destructive, "%s has no WHERE that picks rows of its table by their columns, so it may change them all", verb)
	}
}

func (f *finding) command(name string) {
	f.raise(Destructive, "it is neither a query nor a change to rows (%s)", name)
}

// A part is the text of one statement and what was found in it.
type part struct {
	text string
	finding
	// hidden is where further statements may start, if text could not be split.
	hidden []string
}

// A judge turns a text that is within the limits into its parts. It is also
// given the text's pieces between semicolons.
type judge func(sql string, pieces []string) ([]part, error)

func (l *lexicon) classify(sql string, judge judge) []Statement {
	var parts []part
	pieces, err := l.split(sql)
	if err == nil {
		parts, err = judge.safely(sql, pieces)
	}
	if err != nil {
		parts = whole(sql, pieces, Unknown, fmt.Sprintf("%.250s", err))
	}
	statements := make([]Statement, len(parts))
	for i, p := range parts {
		s := Statement{Text: p.text, Class: p.class, Reason: p.reason, Opaque: p.hidden != nil}
		if !s.Opaque {
			s.Aliases = l.aliases(nil, p.text, !p.planOnly)
		}
		for _, text := range p.hidden {
			s.Aliases = l.aliases(s.Aliases, text, true)
		}
		statements[i] = s
	}
	return statements
}

// safely keeps a panic in one of the parsers, which are young, from ending the gateway.
func (j judge) safely(sql string, pieces []string) (parts []part, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("it does not parse: the parser failed: %v", r)
		}
	}()
	return j(sql, pieces)
}

func syntaxError(err error) error { return fmt.Errorf("it does not parse: %w", err) }

// whole makes all of sql one part. Deny rules still see its pieces.
func whole(sql string, pieces []string, class Class, reason string) []part {
	return []part{{
		text:    trim(strings.TrimSuffix(trim(sql), ";")),
		finding: finding{class: class, reason: reason},
		hidden:  append([]string{}, pieces...),
	}}
}

// judgeEach pairs each piece of sql with its tree.
func judgeEach[T any](sql string, pieces []string, trees []T, judge func(*finding, T)) []part {
	if len(trees) != len(pieces) {
		// A trigger or a routine has semicolons inside it.
		return whole(sql, pieces, Destructive, "it holds a block of statements")
	}
	parts := make([]part, len(trees))
	for i, tree := range trees {
		parts[i].text = pieces[i]
		judge(&parts[i].finding, tree)
	}
	return parts
}

func trim(s string) string { return strings.Trim(s, spaces) }
