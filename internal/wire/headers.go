package wire

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// The protocol's HTTP headers, in canonical form.
const (
	HeaderRevision = "Mcp-Protocol-Version"
	HeaderSession  = "Mcp-Session-Id"
	headerMethod   = "Mcp-Method"
	headerName     = "Mcp-Name"
	headerParam    = "Mcp-Param-"
)

const (
	encodedStart, encodedEnd = "=?base64?", "?="
	mirrorKeyword            = "x-mcp-header"
	maxMirrorDepth           = 16
)

// A Mirror is an argument that a tool's schema copies into a header.
type Mirror struct {
	Header string
	Path   []string
}

// Mirrors finds the arguments that an input schema marks with x-mcp-header.
func Mirrors(schema []byte) ([]Mirror, error) {
	if !bytes.Contains(schema, []byte(mirrorKeyword)) {
		return nil, nil
	}
	root, _ := ParseObject(schema)
	return appendMirrors(nil, root, nil)
}

func appendMirrors(mirrors []Mirror, schema *Object, path []string) (_ []Mirror, err error) {
	if schema.Has(mirrorKeyword) {
		name := schema.String(mirrorKeyword)
		header := http.CanonicalHeaderKey(headerParam + name)
		if !httpguts.ValidHeaderFieldName(name) ||
			slices.Contains([]string{"number", "object", "array", "null"}, schema.String("type")) ||
			slices.ContainsFunc(mirrors, func(m Mirror) bool { return m.Header == header }) {
			return nil, fmt.Errorf("its %s %q is not valid", mirrorKeyword, name)
		}
		mirrors = append(mirrors, Mirror{header, path})
	}
	properties := schema.Child("properties")
	for _, name := range properties.Names() {
		if len(path) < maxMirrorDepth && err == nil {
			mirrors, err = appendMirrors(mirrors, properties.Child(name), append(slices.Clip(path), name))
		}
	}
	return mirrors, err
}

// value returns the argument as a header spells it, and whether there is one.
func (m Mirror) value(params *Object) (string, bool) {
	value := params.Get("arguments")
	for _, name := range m.Path {
		o, _ := ParseObject(value)
		value = o.Get(name)
	}
	switch {
	case value == nil || strings.IndexByte("n{[", value[0]) >= 0:
		return "", false
	case value[0] == '"':
		return Text(value), true
	}
	if n, err := strconv.ParseFloat(string(value), 64); err == nil && bytes.ContainsAny(value, ".eE") {
		return strconv.FormatFloat(n, 'f', -1, 64), true
	}
	return string(value), true
}

// Target names the member of a request's params that says what it is for, or "".
func Target(method string) string {
	switch method {
	case CallTool, GetPrompt:
		return "name"
	case ReadResource:
		return "uri"
	}
	return ""
}

// Headers returns those that a modern request carries over HTTP.
func Headers(m *Message, mirrors []Mirror) http.Header {
	h := http.Header{HeaderRevision: {Modern}, headerMethod: {m.Method}}
	if target := Target(m.Method); target != "" {
		h.Set(headerName, encodeHeader(m.Params().String(target)))
	}
	for _, mirror := range mirrors {
		if value, ok := mirror.value(m.Params()); ok {
			h.Set(mirror.Header, encodeHeader(value))
		}
	}
	return h
}

// CheckHeaders compares a modern request's standard headers with its body.
func CheckHeaders(h http.Header, m *Message) error {
	if err := compare(h, HeaderRevision, m.Meta().String(MetaRevision)); err != nil {
		return err
	}
	if err := compare(h, headerMethod, m.Method); err != nil {
		return err
	}
	if target := Target(m.Method); target != "" {
		return compare(h, headerName, m.Params().String(target))
	}
	return nil
}

// CheckMirrors compares a modern tool call's Mcp-Param headers with its arguments.
func CheckMirrors(h http.Header, m *Message, mirrors []Mirror) error {
	for _, mirror := range mirrors {
		want, ok := mirror.value(m.Params())
		if !ok && h[mirror.Header] != nil {
			return fmt.Errorf("the %s header has no argument to match", mirror.Header)
		}
		if err := compare(h, mirror.Header, want); ok && err != nil {
			return err
		}
	}
	return nil
}

func compare(h http.Header, name, want string) error {
	if len(h[name]) != 1 {
		return fmt.Errorf("the request needs one %s header", name)
	}
	if got, ok := decodeHeader(h[name][0]); !ok || got != want {
		return fmt.Errorf("the %s header does not match the body", name)
	}
	return nil
}

func isPlain(value string) bool {
	return strings.Trim(value, " \t") == value &&
		!strings.ContainsFunc(value, func(r rune) bool { return r < ' ' && r != '\t' || r > '~' })
}

func cutEncoded(value string) (string, bool) {
	inner, ok := strings.CutPrefix(value, encodedStart)
	if !ok {
		return "", false
	}
	return strings.CutSuffix(inner, encodedEnd)
}

func encodeHeader(value string) string {
	if _, looksEncoded := cutEncoded(value); isPlain(value) && !looksEncoded {
		return value
	}
	return encodedStart + base64.StdEncoding.EncodeToString([]byte(value)) + encodedEnd
}

func decodeHeader(value string) (string, bool) {
	inner, encoded := cutEncoded(value)
	if !encoded {
		return value, isPlain(value)
	}
	decoded, err := base64.StdEncoding.DecodeString(inner)
	return string(decoded), err == nil
}
