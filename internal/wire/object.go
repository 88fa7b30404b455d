// Package wire handles JSON-RPC messages as bytes: it scans them once, splices
// the few members that must change, and frames them as lines or events.
package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxMembers bounds each object that the gateway looks into: a message's
// envelope, its params or result, and _meta. Arguments and content are not counted.
const MaxMembers = 1024

// ErrNotObject reports a value of another kind where an object must be.
var ErrNotObject = errors.New("not a JSON object")

// An Object is the members of a JSON object, each still the bytes that it came
// as. It borrows those bytes and never writes to them. A nil Object is empty.
type Object struct{ members []member }

type member struct {
	name []byte // without quotes or escapes
	head []byte // the name as written, the colon, and the space around them; nil if added
	// value is stale once child, its parsed form, has been changed.
	value []byte
	child *Object
}

// A scanner is the library's decoder, reading bytes in place.
type scanner struct {
	jsontext.Decoder
	source bytes.Buffer
	data   []byte
}

var (
	scanners = sync.Pool{New: func() any { return new(scanner) }}
	// Repeated names and broken text pass, as over a direct connection. Where
	// they could mislead, [Object.Unambiguous] refuses them.
	lenient = jsontext.NewDecoder(new(bytes.Buffer), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)).Options()
)

// scan runs read over data, which must hold nothing more than what read takes.
func scan(data []byte, read func(*scanner) error) error {
	s := scanners.Get().(*scanner)
	s.data, s.source = data, *bytes.NewBuffer(data)
	s.Reset(&s.source, lenient)
	err := read(s)
	if err == nil && len(bytes.Trim(data[s.InputOffset():], " \t\r\n")) > 0 {
		err = errors.New("text after the JSON value")
	}
	s.data, s.source = nil, bytes.Buffer{}
	s.Reset(&s.source, lenient) // lets go of data
	scanners.Put(s)
	return err
}

// open consumes the bracket that starts an object or an array.
func (s *scanner) open(kind jsontext.Kind, otherwise error) error {
	token, err := s.ReadToken()
	switch {
	case errors.Is(err, io.EOF):
		return io.ErrUnexpectedEOF
	case err == nil && token.Kind() != kind:
		return otherwise
	}
	return err
}

// value consumes one value and returns its place in the data.
func (s *scanner) value() ([]byte, error) {
	value, err := s.ReadValue()
	end := int(s.InputOffset())
	return s.data[end-len(value) : end : end], err
}

// object consumes an object into o. With body given, the first params, result
// or error object is taken apart into it within the same pass.
func (s *scanner) object(o, body *Object) error {
	if err := s.open('{', ErrNotObject); err != nil {
		return err
	}
	for s.PeekKind() == '"' {
		if len(o.members) == MaxMembers {
			return fmt.Errorf("an object has more than %d members", MaxMembers)
		}
		before := int(s.InputOffset())
		quoted, err := s.value()
		if err != nil {
			return err
		}
		m := member{name: unquote(quoted)}
		afterName := int(s.InputOffset())
		if body != nil && isBody(m.name) && s.PeekKind() == '{' {
			m.child, body = body, nil
			if err = s.object(m.child, nil); err == nil {
				m.value = bytes.TrimLeft(s.data[afterName:s.InputOffset()], ": \t\r\n")
			}
		} else {
			m.value, err = s.value()
		}
		if err != nil {
			return err
		}
		if len(o.members) > 0 {
			before += bytes.IndexByte(s.data[before:], ',') + 1
		}
		m.head = s.data[before : int(s.InputOffset())-len(m.value)]
		o.members = append(o.members, m)
	}
	_, err := s.ReadToken()
	return err
}

func isBody(name []byte) bool {
	return string(name) == "params" || string(name) == "result" || string(name) == "error"
}

// ParseObject checks that data is one JSON object and finds its members.
func ParseObject(data []byte) (*Object, error) {
	o := new(Object)
	if err := scan(data, func(s *scanner) error { return s.object(o, nil) }); err != nil {
		return nil, err
	}
	return o, nil
}

// ParseArray checks that data is one JSON array of at most limit elements, and returns them.
func ParseArray(data []byte, limit int) (elements [][]byte, err error) {
	err = scan(data, func(s *scanner) error {
		if err := s.open('[', errors.New("not a JSON array")); err != nil {
			return err
		}
		for s.PeekKind() != ']' {
			if len(elements) == limit {
				return fmt.Errorf("an array has more than %d elements", limit)
			}
			value, err := s.value()
			if err != nil {
				return err
			}
			elements = append(elements, value)
		}
		_, err := s.ReadToken()
		return err
	})
	return elements, err
}

// find returns the last member of that name, which is the one that JavaScript,
// Python and Go all read.
func (o *Object) find(name string) *member {
	if o == nil {
		return nil
	}
	for i := len(o.members) - 1; i >= 0; i-- {
		if string(o.members[i].name) == name {
			return &o.members[i]
		}
	}
	return nil
}

// Get returns a member's value as it came or was set, or nil. It does not show changes to a child.
func (o *Object) Get(name string) []byte {
	if m := o.find(name); m != nil {
		return m.value
	}
	return nil
}

// Has reports whether the member is there and not null.
func (o *Object) Has(name string) bool {
	value := o.Get(name)
	return value != nil && string(value) != "null"
}

// String returns a member's text, or "" if it is not a string.
func (o *Object) String(name string) string { return Text(o.Get(name)) }

// True reports whether a member is the value true.
func (o *Object) True(name string) bool { return string(o.Get(name)) == "true" }

// Names returns the members' names in order.
func (o *Object) Names() []string {
	if o == nil {
		return nil
	}
	names := make([]string, len(o.members))
	for i, m := range o.members {
		names[i] = string(m.name)
	}
	return names
}

// Child returns a member as an object, or nil if it is not one. Changes to the
// child show when o is written.
func (o *Object) Child(name string) *Object {
	m := o.find(name)
	if m == nil {
		return nil
	}
	if m.child == nil && m.value[0] == '{' {
		m.child, _ = ParseObject(m.value)
	}
	return m.child
}

// Ensure is [Object.Child], putting an empty object in the place of anything else.
func (o *Object) Ensure(name string) *Object {
	if child := o.Child(name); child != nil {
		return child
	}
	return o.Set(name, Empty).Child(name)
}

// Set gives a member, and every repeat of it, a JSON value, adding it at the end if need be.
func (o *Object) Set(name string, value []byte) *Object {
	found := false
	for i := range o.members {
		if m := &o.members[i]; string(m.name) == name {
			m.value, m.child, found = value, nil, true
		}
	}
	if !found {
		o.members = append(o.members, member{name: []byte(name), value: value})
	}
	return o
}

// Nest makes child the value of a member.
func (o *Object) Nest(name string, child *Object) *Object {
	o.Set(name, Empty).find(name).child = child
	return o
}

// Default sets a member that is missing or null.
func (o *Object) Default(name string, value []byte) {
	if !o.Has(name) {
		o.Set(name, value)
	}
}

// Delete removes members.
func (o *Object) Delete(names ...string) {
	if o != nil {
		o.members = slices.DeleteFunc(o.members, func(m member) bool {
			return slices.ContainsFunc(names, func(name string) bool { return name == string(m.name) })
		})
	}
}

// Len counts the members.
func (o *Object) Len() int {
	if o == nil {
		return 0
	}
	return len(o.members)
}

// AppendTo writes the object, with its changes, after dst.
func (o *Object) AppendTo(dst []byte) []byte {
	dst = append(dst, '{')
	for i := range o.Len() {
		m := &o.members[i]
		if i > 0 {
			dst = append(dst, ',')
		}
		if dst = append(dst, m.head...); m.head == nil {
			dst = append(appendQuote(dst, m.name), ':')
		}
		if m.child != nil {
			dst = m.child.AppendTo(dst)
		} else {
			dst = append(dst, m.value...)
		}
	}
	return append(dst, '}')
}

// size is about the length of what AppendTo writes.
func (o *Object) size() int {
	size := 2
	for i := range o.Len() {
		m := &o.members[i]
		if size += max(len(m.head), len(m.name)+3) + 1; m.child != nil {
			size += m.child.size()
		} else {
			size += len(m.value)
		}
	}
	return size
}

// Bytes returns the object, with its changes, in memory of its own.
func (o *Object) Bytes() []byte { return o.AppendTo(make([]byte, 0, o.size())) }

// Buffer returns the object, with its changes, in a pooled buffer.
func (o *Object) Buffer() *Buffer {
	b := NewBuffer(o.size())
	b.B = o.AppendTo(b.B)
	return b
}

// Unambiguous refuses an object in which two parsers could find different
// values for one of the known names. Parsers differ on which of two repeats
// wins, Go's ignores letter case, and some in C stop at a NUL.
func (o *Object) Unambiguous(known ...string) error {
	if o == nil {
		return nil
	}
	var seen uint64
	for i := range o.members {
		written := o.members[i].name
		read, _, _ := bytes.Cut(written, []byte{0})
		for k, name := range known {
			switch {
			case len(read) < len(name) || !strings.EqualFold(string(read), name):
			case string(written) != name:
				return fmt.Errorf("the member %q could be read as %q; spell it exactly", written, name)
			case seen&(1<<k) != 0:
				return fmt.Errorf("the member %q is there twice; send it once", name)
			default:
				seen |= 1 << k
			}
		}
	}
	return nil
}
