package sqldb

import (
	"database/sql/driver"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A Param is the value of one placeholder, as JSON.
type Param jsontext.Value

func textParam(s string) Param {
	quoted, _ := jsontext.AppendQuote(nil, s) // it came from valid JSON
	return quoted
}

// Text returns a string's content, nil for null, and any other value's JSON.
func (p Param) Text() []byte {
	switch p[0] {
	case 'n':
		return nil
	case '"':
		text, _ := jsontext.AppendUnquote([]byte{}, p) // checked by adapter.Decode
		return text
	}
	return p
}

// Value returns nil, a bool, an int64, a float64 or a string. A number that
// neither type would hold exactly is a string.
func (p Param) Value() driver.Value {
	text := string(p.Text())
	switch jsontext.Value(p).Kind() {
	case 'n':
		return nil
	case 't', 'f':
		return p[0] == 't'
	case '0':
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return n
		}
		const exactDigits = 15
		f, err := strconv.ParseFloat(text, 64)
		if err == nil && (len(text) <= exactDigits || strings.Contains(text, ".") && string(appendFloat(nil, f, 64)) == text) {
			return f
		}
	}
	return text
}
