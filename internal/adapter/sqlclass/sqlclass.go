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

// A dialect is what differs between databases.
type dialect struct {
	lexicon
	// parse returns the tree of each statement.
	parse func(sql string) ([]any, error)
	judge func(f *finding, tree any)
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

func (f *finding) unknownFunction(name string) {
	f.raise(Unknown, "%.80s() is not a built-in function known to be harmless", name)
}

func (f *finding) unknownNode(node any) {
	f.raise(Unknown, "it uses syntax that is not known to be harmless (%s)", kindOf(node))
}

// command records a statement that is neither a query nor a row change.
func (f *finding) command(node any) {
	f.raise(Destructive, "it is neither a query nor a change to rows (%s)", kindOf(node))
}

func (d *dialect) classify(sql string) (statements []Statement) {
	pieces, err := d.split(sql)
	if err != nil {
		return d.opaque(sql, pieces, finding{class: Unknown, reason: err.Error()})
	}
	// The parsers are young, and a panic in one must not end the gateway.
	defer func() {
		if r := recover(); r != nil {
			statements = d.opaque(sql, pieces, finding{class: Unknown, reason: fmt.Sprintf("the parser failed on it: %.200v", r)})
		}
	}()
	trees, err := d.parse(sql)
	if err != nil {
		return d.opaque(sql, pieces, finding{class: Unknown, reason: fmt.Sprintf("it does not parse: %.200s", err)})
	}
	if len(trees) != len(pieces) {
		// A trigger or a routine has semicolons inside it.
		f := finding{class: Destructive, reason: "it holds a block of statements"}
		return d.opaque(sql, pieces, f)
	}
	for i, tree := range trees {
		var f finding
		d.judge(&f, tree)
		statements = append(statements, Statement{
			Text:    pieces[i],
			Aliases: d.aliases(nil, pieces[i], !f.planOnly),
			Class:   f.class,
			Reason:  f.reason,
		})
	}
	return statements
}

// opaque returns all of sql as one statement. Deny rules still see its pieces.
func (d *dialect) opaque(sql string, pieces []string, f finding) []Statement {
	s := Statement{Text: trim(strings.TrimSuffix(trim(sql), ";")), Class: f.class, Reason: f.reason, Opaque: true}
	for _, piece := range pieces {
		s.Aliases = d.aliases(s.Aliases, piece, true)
	}
	return []Statement{s}
}

func trim(s string) string { return strings.Trim(s, spaces) }
