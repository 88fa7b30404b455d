package wire

import (
	"bytes"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// JSON values that are never written to.
var (
	Empty = []byte("{}")
	Null  = []byte("null")
	True  = []byte("true")
)

// Quote returns text as a JSON string. Bytes that are not UTF-8 become U+FFFD.
func Quote(text string) []byte { return appendQuote(make([]byte, 0, len(text)+2), text) }

func appendQuote[T []byte | string](dst []byte, text T) []byte {
	dst, _ = jsontext.AppendQuote(dst, text)
	return dst
}

// Text returns what a JSON string says, or "" for any other value.
func Text(value []byte) string {
	if len(value) < 2 || value[0] != '"' {
		return ""
	}
	return string(unquote(value))
}

func unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, quoted)
	return text
}

// Int returns n as a JSON number.
func Int(n int64) []byte { return strconv.AppendInt(nil, n, 10) }

// Number reads an integer that the gateway issued, which a peer may send back
// as a string or with a fraction of zero. It returns 0 for anything else.
func Number(value []byte) int64 {
	n, _ := strconv.ParseInt(string(bytes.TrimSuffix(bytes.Trim(value, `"`), []byte(".0"))), 10, 64)
	return n
}

// Array returns JSON values as an array.
func Array(elements ...[]byte) []byte {
	size := 2
	for _, element := range elements {
		size += len(element) + 1
	}
	array := append(make([]byte, 0, size), '[')
	for i, element := range elements {
		if i > 0 {
			array = append(array, ',')
		}
		array = append(array, element...)
	}
	return append(array, ']')
}

// Strings returns texts as a JSON array.
func Strings(texts ...string) []byte {
	elements := make([][]byte, len(texts))
	for i, text := range texts {
		elements[i] = Quote(text)
	}
	return Array(elements...)
}

// Same reports whether two JSON values differ at most in space, escapes and the order of members.
func Same(a, b []byte) bool {
	if bytes.Equal(a, b) {
		return true
	}
	x, y := jsontext.Value(a).Clone(), jsontext.Value(b).Clone()
	reorder := jsontext.ReorderRawObjects(true)
	return x.Format(reorder) == nil && y.Format(reorder) == nil && bytes.Equal(x, y)
}

// With starts an object with one member.
func With(name string, value []byte) *Object { return new(Object).Set(name, value) }
