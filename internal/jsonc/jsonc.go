// Package jsonc reads JSON that has comments and trailing commas, and changes
// one value in it while keeping every other byte.
package jsonc

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
)

// maxContainers bounds nesting, since the parser recurses.
const maxContainers = 200_000

// A Kind is a JSON type, as an error message would name it.
type Kind string

// The kinds.
const (
	Null   Kind = "null"
	Bool   Kind = "true or false"
	Number Kind = "a number"
	String Kind = "a string"
	Array  Kind = "a list"
	Object Kind = "an object"
)

// A Node is one value. Its methods take a nil Node as an absent value.
type Node struct {
	Kind Kind
	// Key is the value's name in the object that holds it.
	Key string
	// Text is a string's value, or another scalar as it is written.
	Text string
	// Children are in the file's order, repeated keys included.
	Children []*Node

	// from is the offset of the key, if there is one, and else equals start.
	from, start, end int
	// comma is the offset of the comma after the value, or 0.
	comma int
}

// A Doc is a parsed text.
type Doc struct {
	Root *Node
	text []byte
}

// A SyntaxError is the place at which a text stops being JSON. It quotes one
// character at most, since the text may hold secrets.
type SyntaxError struct {
	Line, Column int
	Message      string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Message)
}

// Parse reads UTF-8 text. Its error is a [*SyntaxError].
func Parse(text []byte) (*Doc, error) {
	if bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > maxContainers {
		return nil, &SyntaxError{1, 1, fmt.Sprintf("more than %d lists and objects; is this the right file?", maxContainers)}
	}
	d := &Doc{text: text}
	if !utf8.Valid(text) {
		// The parser would put U+FFFD in a path or a password, and say nothing.
		line, column := d.position(bytes.IndexRune(text, utf8.RuneError))
		return nil, &SyntaxError{line, column, "this is not UTF-8; save the file in that encoding"}
	}
	// The parser wants a line break after a comment on the last line.
	value, err := hujson.Parse(append(slices.Clip(text), '\n'))
	if err != nil {
		return nil, d.syntaxError(err)
	}
	d.Root = d.node(value)
	return d, nil
}

func (d *Doc) syntaxError(err error) *SyntaxError {
	var line, column, offset int
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column)
	for ; line > 1; line-- {
		offset += bytes.IndexByte(d.text[offset:], '\n') + 1
	}
	offset = min(offset+max(column-1, 0), len(d.text))
	_, message, _ := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), ": ")
	switch {
	case len(bytes.TrimSpace(d.text)) == 0:
		message = "the text is empty; write {} for no settings"
	case strings.HasPrefix(message, `invalid literal: "`):
		message = `this string has a line break or a lone backslash; close its quote, or write each \ as \\`
	case strings.HasPrefix(message, "invalid literal"):
		message = "this is not a JSON value; put text in double quotes"
	case strings.HasSuffix(message, "unexpected EOF"):
		offset, message = len(d.text), "the text ends too early; close each quote, comment and bracket"
	case strings.Contains(message, "expecting ','"):
		message += "; is a comma missing before it?"
	case strings.ContainsAny(string(d.text[offset:min(offset+3, len(d.text))]), "'“”‘’"):
		message += `; use straight double quotes (")`
	}
	line, column = d.position(offset)
	return &SyntaxError{line, column, message}
}

func (d *Doc) node(v hujson.Value) *Node {
	n := &Node{from: v.StartOffset, start: v.StartOffset, end: v.EndOffset}
	add := func(v hujson.Value) *Node {
		child := d.node(v)
		if at := v.EndOffset + len(v.AfterExtra); d.text[at] == ',' {
			child.comma = at
		}
		n.Children = append(n.Children, child)
		return child
	}
	switch v := v.Value.(type) {
	case *hujson.Object:
		n.Kind = Object
		for _, m := range v.Members {
			child := add(m.Value)
			child.Key, child.from = m.Name.Value.(hujson.Literal).String(), m.Name.StartOffset
		}
	case *hujson.Array:
		n.Kind = Array
		for _, element := range v.Elements {
			add(element)
		}
	case hujson.Literal:
		n.Text = v.String()
		switch v.Kind() {
		case '"':
			n.Kind = String
		case '0':
			n.Kind = Number
		case 'n':
			n.Kind = Null
		default:
			n.Kind = Bool
		}
	}
	return n
}

// Bytes returns the text.
func (d *Doc) Bytes() []byte { return d.text }

// Source returns a value as it is written, with the comments inside it.
func (d *Doc) Source(n *Node) []byte { return d.text[n.start:n.end:n.end] }

// Position returns where a value, or its key, starts. Columns count characters.
func (d *Doc) Position(n *Node) (line, column int) { return d.position(n.from) }

func (d *Doc) position(offset int) (line, column int) {
	return 1 + bytes.Count(d.text[:offset], []byte("\n")), 1 + utf8.RuneCount(d.text[d.lineStart(offset):offset])
}

func (d *Doc) lineStart(offset int) int { return bytes.LastIndexByte(d.text[:offset], '\n') + 1 }

// Get follows keys down from n. Of repeated keys it takes the last, as other readers do.
func (n *Node) Get(path ...string) *Node {
	for _, key := range path {
		members := n.Members()
		n = nil
		for _, m := range members {
			if m.Key == key {
				n = m
			}
		}
	}
	return n
}

// Is reports whether the value is there and of the given kind.
func (n *Node) Is(kind Kind) bool { return n != nil && n.Kind == kind }

// Members returns an object's values, and nil for any other kind.
func (n *Node) Members() []*Node {
	if !n.Is(Object) {
		return nil
	}
	return n.Children
}

// True reports whether the value is true.
func (n *Node) True() bool { return n.Is(Bool) && n.Text == "true" }

// False reports whether the value is there and is false.
func (n *Node) False() bool { return n.Is(Bool) && n.Text == "false" }

// Scalar returns the text of a string, number or boolean, and else "".
func (n *Node) Scalar() string {
	if n == nil || n.Kind == Null {
		return ""
	}
	return n.Text
}

// Empty reports whether the value is absent, null, "", [] or {}.
func (n *Node) Empty() bool { return n == nil || n.Scalar() == "" && len(n.Children) == 0 }

// JSON returns the value as compact standard JSON, with its keys in order.
func (n *Node) JSON() json.RawMessage { return n.render(nil, layout{}, "") }

// A layout is how a text spaces its values. The zero layout is compact.
type layout struct{ newline, unit, space string }

func (n *Node) render(out []byte, l layout, indent string) []byte {
	brackets := "[]"
	switch n.Kind {
	case String:
		return append(out, hujson.String(n.Text)...)
	case Object:
		brackets = "{}"
	case Array:
	default:
		return append(out, n.Text...)
	}
	broken := l.newline != "" && len(n.Children) > 0 && (n.Kind == Object || n.Children[0].Kind == Object)
	out = append(out, brackets[0])
	for i, child := range n.Children {
		if i > 0 {
			out = append(out, ',')
		}
		if broken {
			out = append(out, l.newline+indent+l.unit...)
		} else if i > 0 {
			out = append(out, l.space...)
		}
		if n.Kind == Object {
			out = append(append(out, hujson.String(child.Key)...), ":"+l.space...)
		}
		out = child.render(out, l, indent+l.unit)
	}
	if broken {
		out = append(out, l.newline+indent...)
	}
	return append(out, brackets[1])
}
