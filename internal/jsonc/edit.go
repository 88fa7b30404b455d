package jsonc

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// Each edit splices the text and parses it again, so nodes taken before an
// edit must not be used after it.

// Set gives the key at path the JSON value, making the objects that lead to
// it. The parts of an existing value that stay the same keep their bytes.
func (d *Doc) Set(path []string, value []byte) error {
	parsed, err := Parse(value)
	if err != nil {
		return err
	}
	return d.merge(path, parsed.Root)
}

func (d *Doc) merge(path []string, value *Node) error {
	old := d.Root.Get(path...)
	switch {
	case old == nil:
		parent, key := path[:len(path)-1], path[len(path)-1]
		holder, err := d.container(parent, Object)
		if err != nil {
			return err
		}
		return d.insert(holder, func(l layout, indent string) []byte {
			return value.render(append(hujson.String(key), ":"+l.space...), l, indent)
		})
	case bytes.Equal(old.JSON(), value.JSON()):
		return nil
	case old.Kind == Object && value.Kind == Object:
		for _, m := range value.Children {
			if err := d.merge(append(slices.Clone(path), m.Key), m); err != nil {
				return err
			}
		}
		return d.Remove(path, func(n *Node) bool { return value.Get(n.Key) == nil })
	case old.Kind == Array && value.Kind == Array:
		return d.mergeList(path, old, value)
	}
	return d.splice(old.start, old.end, value.render(nil, d.layout(), d.indent(old.from)))
}

// mergeList makes old into value element by element, so that its comments stay:
// by removing and appending if that can do it, and else by overwriting.
func (d *Doc) mergeList(path []string, old, value *Node) error {
	same := func(a, b *Node) bool { return bytes.Equal(a.JSON(), b.JSON()) }
	gone := func(n *Node) bool {
		return !slices.ContainsFunc(value.Children, func(other *Node) bool { return same(n, other) })
	}
	kept := slices.DeleteFunc(slices.Clone(old.Children), gone)
	if len(kept) > len(value.Children) || !slices.EqualFunc(kept, value.Children[:len(kept)], same) {
		kept = old.Children[:min(len(old.Children), len(value.Children))]
		gone = func(n *Node) bool { return slices.Index(d.Root.Get(path...).Children, n) >= len(value.Children) }
		for i, n := range slices.Backward(kept) { // so that the offsets of the rest hold
			if same(n, value.Children[i]) {
				continue
			}
			if err := d.splice(n.start, n.end, value.Children[i].render(nil, d.layout(), d.indent(n.from))); err != nil {
				return err
			}
		}
	}
	for _, n := range value.Children[len(kept):] {
		if err := d.Append(path, n.JSON()); err != nil {
			return err
		}
	}
	return d.Remove(path, gone)
}

// Restore adds a key to the object at path, with source, which [Doc.Source]
// gave, as its value byte for byte.
func (d *Doc) Restore(path []string, key string, source []byte) error {
	holder, err := d.container(path, Object)
	if err != nil {
		return err
	}
	return d.insert(holder, func(l layout, _ string) []byte {
		return slices.Concat([]byte(hujson.String(key)), []byte(":"+l.space), source)
	})
}

// Append adds the JSON value to the list at path, which it makes if need be.
func (d *Doc) Append(path []string, value []byte) error {
	parsed, err := Parse(value)
	if err != nil {
		return err
	}
	list, err := d.container(path, Array)
	if err != nil {
		return err
	}
	return d.insert(list, func(l layout, indent string) []byte { return parsed.Root.render(nil, l, indent) })
}

// Delete removes the key at path, if it is there.
func (d *Doc) Delete(path ...string) error {
	last := len(path) - 1
	if d.Root.Get(path...) == nil {
		return nil
	}
	return d.Remove(path[:last], func(n *Node) bool { return n.Key == path[last] })
}

// Remove takes out the members or elements of the value at path that match.
// Comments around them stay.
func (d *Doc) Remove(path []string, match func(*Node) bool) error {
	for {
		holder := d.Root.Get(path...)
		if holder == nil {
			return nil
		}
		i := slices.IndexFunc(holder.Children, match)
		if i < 0 {
			return nil
		}
		if err := d.reparse(d.without(holder, i)); err != nil {
			return err
		}
	}
}

// container returns the object or list at path, made first if it is absent or null.
func (d *Doc) container(path []string, kind Kind) (*Node, error) {
	if n := d.Root.Get(path...); n == nil || n.Kind == Null {
		if err := d.merge(path, &Node{Kind: kind}); err != nil {
			return nil, err
		}
	}
	n := d.Root.Get(path...)
	if n.Kind != kind {
		line, column := d.Position(n)
		return nil, &SyntaxError{line, column, fmt.Sprintf("this must be %s, not %s", kind, n.Kind)}
	}
	return n, nil
}

// insert adds an item at the end of holder, laid out as its neighbours are.
func (d *Doc) insert(holder *Node, item func(l layout, indent string) []byte) error {
	l, closing := d.layout(), holder.end-1
	inline := layout{space: l.space}
	if len(holder.Children) == 0 {
		at := len(bytes.TrimRight(d.text[:closing], " \t\r\n"))
		spread := bytes.Contains(d.Source(holder), []byte("\n"))
		if !spread && (holder.Kind == Array || l.newline == "" || holder != d.Root && !d.startsLine(holder.from)) {
			return d.splice(at, at, item(inline, ""))
		}
		outer := d.indent(holder.from)
		text := append([]byte(l.newline+outer+l.unit), item(l, outer+l.unit)...)
		if !bytes.Contains(d.text[at:closing], []byte("\n")) {
			return d.splice(at, closing, append(text, l.newline+outer...))
		}
		at = d.lineEnd(at)
		return d.splice(at, at, text)
	}

	last := holder.Children[len(holder.Children)-1]
	comma, trailing, at := ",", "", last.end
	if last.comma != 0 {
		comma, trailing, at = "", ",", last.comma+1
	}
	if !d.startsLine(last.from) {
		return d.splice(at, at, slices.Concat([]byte(comma+l.space), item(inline, ""), []byte(trailing)))
	}
	// A comment on the last item's line stays with that item.
	indent, end := d.indent(last.from), at
	if eol := d.lineEnd(at); eol < closing && !opensComment(d.text[at:eol]) {
		end = eol
	}
	return d.splice(at, end, slices.Concat([]byte(comma), d.text[at:end], []byte(l.newline+indent), item(l, indent), []byte(trailing)))
}

func opensComment(line []byte) bool {
	_, err := hujson.Parse(slices.Concat(line, []byte("\n0")))
	return err != nil
}

// without returns the text less the i-th child of holder.
func (d *Doc) without(holder *Node, i int) []byte {
	n := holder.Children[i]
	before, after := d.text[:n.from], d.text[n.end:]
	if n.comma != 0 {
		after = slices.Concat(d.text[n.end:n.comma], d.text[n.comma+1:])
	} else if i > 0 {
		comma := holder.Children[i-1].comma
		before = slices.Concat(d.text[:comma], d.text[comma+1:n.from])
	}
	left, right := bytes.TrimRight(before, " \t"), bytes.TrimLeft(after, " \t")
	endsLine := bytes.HasPrefix(right, []byte("\n")) || bytes.HasPrefix(right, []byte("\r\n"))
	head, tail := bytes.TrimRight(before, " \t\r\n"), bytes.TrimLeft(after, " \t\r\n")
	switch {
	case len(head) == holder.start+1 && len(tail) == len(d.text)-holder.end+1:
		before, after = head, tail
	case bytes.HasSuffix(left, []byte("\n")) && endsLine:
		before, after = left, right[bytes.IndexByte(right, '\n')+1:]
	case !bytes.HasSuffix(left, []byte("\n")) && (endsLine || i == len(holder.Children)-1):
		before = left
	default:
		after = right
	}
	return slices.Concat(before, after)
}

func (d *Doc) splice(from, to int, text []byte) error {
	return d.reparse(slices.Concat(d.text[:from], text, d.text[to:]))
}

func (d *Doc) reparse(text []byte) error {
	next, err := Parse(text)
	if err == nil {
		*d = *next
	}
	return err
}

// layout learns the text's line ending and indentation. A text whose members
// are all on one line stays on one line.
func (d *Doc) layout() layout {
	l := layout{newline: "\n", unit: "  ", space: " "}
	if bytes.Contains(d.text, []byte("\r\n")) {
		l.newline = "\r\n"
	}
	if len(d.Root.Children) == 0 {
		return l
	}
	if first := d.Root.Children[0]; !bytes.Contains(d.Source(d.Root), []byte("\n")) {
		l = layout{space: strings.Repeat(" ", min(1, bytes.Count(d.text[first.from:first.start], []byte(": "))))}
	} else if indent := d.indent(first.from); indent != "" {
		l.unit = indent
	}
	return l
}

func (d *Doc) indent(offset int) string {
	line := d.text[d.lineStart(offset):offset]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}

func (d *Doc) startsLine(offset int) bool {
	return d.lineStart(offset) > 0 && d.lineStart(offset)+len(d.indent(offset)) == offset
}

// lineEnd returns the offset of the next line ending, or of the text's end.
func (d *Doc) lineEnd(offset int) int {
	line, _, _ := bytes.Cut(d.text[offset:], []byte("\n"))
	return offset + len(bytes.TrimSuffix(line, []byte("\r")))
}

// Quote returns text as a JSON string.
func Quote(text string) []byte { return hujson.String(text) }
