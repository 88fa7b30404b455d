package config

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"mcplug/internal/glob"
	"mcplug/internal/jsonc"
)

// maxProblems keeps the report on a file of another kind short and quick.
const maxProblems = 100

// A parser fills in a Config and collects everything that is wrong on the way.
// Its messages quote keys, and only those values that cannot be secrets.
type parser struct {
	doc      *jsonc.Doc
	config   *Config
	problems Problems
	warnings []Problem
}

// A value is a node with the path of keys that leads to it.
type value struct {
	*jsonc.Node
	path string
}

func (v value) child(n *jsonc.Node) value {
	return value{n, strings.TrimPrefix(v.path+"."+n.Key, ".")}
}

// at returns the member named key, or else v, as the place to blame.
func (v value) at(key string) value {
	if n := v.Get(key); n != nil {
		return v.child(n)
	}
	return v
}

func (p *parser) note(list []Problem, v value, message string) []Problem {
	if len(list) == maxProblems {
		return list
	}
	line, column := p.doc.Position(v.Node)
	return append(list, Problem{File: p.config.Path, Line: line, Column: column, Key: v.path, Message: message})
}

func (p *parser) failf(v value, format string, args ...any) {
	p.problems = p.note(p.problems, v, fmt.Sprintf(format, args...))
}

func (p *parser) warnf(v value, format string, args ...any) {
	p.warnings = p.note(p.warnings, v, fmt.Sprintf(format, args...))
}

func (p *parser) is(v value, kind jsonc.Kind) bool {
	if v.Kind != kind {
		found := string(v.Kind)
		if v.Kind == jsonc.Bool {
			found = v.Text
		}
		p.failf(v, "must be %s, not %s", kind, found)
	}
	return v.Kind == kind
}

// A field is a key and what reads its value.
type field struct {
	key  string
	read func(value)
}

// members returns an object's members, each key once.
func (p *parser) members(v value) []value {
	if !p.is(v, jsonc.Object) {
		return nil
	}
	var members []value
	seen := make(map[string]bool, len(v.Children))
	for _, n := range v.Children {
		if isComment(n) {
			continue
		}
		if seen[n.Key] {
			p.failf(v.child(n), "is given twice; merge the two or remove one")
			continue
		}
		seen[n.Key] = true
		members = append(members, v.child(n))
	}
	return members
}

// isComment reports whether a member is one of the ways to comment in plain JSON.
func isComment(n *jsonc.Node) bool {
	return n.Kind != jsonc.Object && (strings.HasPrefix(n.Key, "//") || n.Key == "$comment" || n.Key == "_comment")
}

// object reads each member with its field. A null member counts as absent.
func (p *parser) object(v value, b block, fields []field) {
	for _, m := range p.members(v) {
		switch i := slices.IndexFunc(fields, func(f field) bool { return f.key == m.Key }); {
		case i < 0:
			p.unknown(m, b, fields)
		case m.Kind != jsonc.Null:
			fields[i].read(m)
		}
	}
}

func (p *parser) elements(v value) []value {
	if !p.is(v, jsonc.Array) {
		return nil
	}
	elements := make([]value, len(v.Children))
	for i, n := range v.Children {
		elements[i] = value{n, fmt.Sprintf("%s[%d]", v.path, i)}
	}
	return elements
}

func (p *parser) text(dst *string) func(value) {
	return func(v value) {
		if p.is(v, jsonc.String) {
			*dst = v.Text
		}
	}
}

// checked reads a string that check must accept. An empty one counts as absent.
func (p *parser) checked(dst *string, check func(string) error) func(value) {
	return func(v value) {
		if !p.is(v, jsonc.String) || v.Text == "" {
			return
		}
		*dst = v.Text
		if err := check(v.Text); err != nil {
			p.failf(v, "%v", err)
		}
	}
}

// word reads text for a child, where a port or a switch is often left unquoted.
func (p *parser) word(v value) string {
	if v.Kind != jsonc.Number && v.Kind != jsonc.Bool {
		p.is(v, jsonc.String)
	}
	return v.Text
}

func (p *parser) words(dst *[]string) func(value) {
	return func(v value) {
		for _, element := range p.elements(v) {
			*dst = append(*dst, p.word(element))
		}
	}
}

// names reads a list of strings, none of them empty.
func (p *parser) names(dst *[]string) func(value) {
	return func(v value) {
		*dst = []string{}
		for _, element := range p.elements(v) {
			if p.is(element, jsonc.String) && element.Text == "" {
				p.failf(element, "is empty; fill it in or remove it")
			}
			*dst = append(*dst, element.Text)
		}
	}
}

func (p *parser) table(dst *map[string]string, checkName func(string) error) func(value) {
	return func(v value) {
		for _, m := range p.members(v) {
			if err := checkName(m.Key); err != nil {
				// The name is left out: it may be a whole NAME=secret.
				p.failf(value{m.Node, v.path}, "%v", err)
			} else if m.Kind != jsonc.Null {
				if *dst == nil {
					*dst = map[string]string{}
				}
				(*dst)[m.Key] = p.word(m)
			}
		}
	}
}

func (p *parser) flag(dst *bool) func(value) {
	return func(v value) {
		if p.is(v, jsonc.Bool) {
			*dst = v.True()
		}
	}
}

func (p *parser) number(dst *int, least, most int) func(value) {
	return func(v value) {
		n, err := strconv.ParseFloat(v.Text, 64)
		if v.Kind != jsonc.Number || err != nil || n < float64(least) || n > float64(most) || n != float64(int(n)) {
			p.failf(v, "must be a whole number from %d to %d, without quotes", least, most)
			return
		}
		*dst = int(n)
	}
}

func (p *parser) duration(dst *time.Duration) func(value) {
	return func(v value) {
		d, err := time.ParseDuration(v.Text)
		if err != nil || d <= 0 {
			p.failf(v, `must be a time above zero with its unit, such as "30s", "10m" or "720h"`)
			return
		}
		*dst = d
	}
}

func choice[T ~string](p *parser, dst *T, choices ...T) func(value) {
	return func(v value) {
		if *dst = T(v.Text); p.is(v, jsonc.String) && !slices.Contains(choices, *dst) {
			p.failf(v, "%s", notOneOf(*dst, choices))
		}
	}
}

func notOneOf[T ~string](got T, choices []T) string {
	names := make([]string, len(choices))
	for i, c := range choices {
		names[i] = string(c)
	}
	return "must be one of " + strings.Join(names, ", ") + Suggest(string(got), names)
}

// patterns adds to a list, which is not nil afterwards even if it is empty.
func (p *parser) patterns(dst *glob.List) func(value) {
	return func(v value) {
		if *dst == nil {
			*dst = glob.List{}
		}
		for _, element := range p.elements(v) {
			if !p.is(element, jsonc.String) {
				continue
			}
			pattern, err := glob.Parse(element.Text)
			if err != nil {
				p.failf(element, "%v", err)
			}
			*dst = append(*dst, pattern)
		}
	}
}

// filter is patterns for tool names, where a variable would match nothing.
func (p *parser) filter(dst *glob.List) func(value) {
	return func(v value) {
		p.patterns(dst)(v)
		if slices.ContainsFunc(v.Children, func(n *jsonc.Node) bool { return strings.Contains(n.Text, "${") }) {
			p.failf(v, "variables do not expand in a tool filter; write the names out")
		}
	}
}
