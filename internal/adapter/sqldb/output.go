package sqldb

import (
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	// maxBytes caps all the results of one call. A client gets them twice, once
	// escaped, and some drop a message of 10 MiB.
	maxBytes = 2 << 20
	// maxSets stops a loop on the server from sending empty results for ever.
	maxSets = 2000
	// maxSafeInteger is the last that a JavaScript client reads exactly.
	maxSafeInteger = 1<<53 - 1
)

// An Output renders results as JSON while they are read, and says when to stop.
// For each result a connection calls Columns; then for each row Row, one value
// method for each column, and EndRow. It may then call Affected.
type Output struct {
	maxRows int
	// sample is set when stopping at maxRows is what was asked for.
	sample bool

	// buf holds each set's object, open at the end of its rows.
	buf      []byte
	sets     []resultSet
	rowStart int
	// overflowed is set once a value, a row or a whole set found no room.
	overflowed bool
}

type resultSet struct {
	start int
	// tabular is unset for a statement that returned no columns.
	tabular bool
	count   int
	// affected is negative unless the server counted changed rows.
	affected int64
	cut      string
}

func newOutput(maxRows int, sample bool) *Output {
	return &Output{maxRows: maxRows, sample: sample, buf: make([]byte, 0, 512)}
}

func (o *Output) set() *resultSet { return &o.sets[len(o.sets)-1] }

// Columns starts a statement's result. It has no names if it has no rows.
func (o *Output) Columns(names []string) {
	if len(o.sets) == maxSets {
		o.overflow()
		return
	}
	o.sets = append(o.sets, resultSet{start: len(o.buf), tabular: len(names) > 0, affected: -1})
	if len(names) == 0 {
		return
	}
	o.buf = append(o.buf, `"columns":[`...)
	if o.overflowed || len(o.buf) > maxBytes {
		o.overflow()
		names = nil
	}
	for i, name := range names {
		if i > 0 {
			o.buf = append(o.buf, ',')
		}
		o.buf, _ = jsontext.AppendQuote(o.buf, name) // bad UTF-8 is replaced
	}
	o.buf = append(o.buf, `],"rows":[`...)
}

// Row starts a row, or reports that there is no room for it.
func (o *Output) Row() bool {
	s := o.set()
	if s.cut == "" && s.count == o.maxRows && !o.sample {
		s.cut = fmt.Sprintf("there are more than %d rows; filter, aggregate or page to see the rest", o.maxRows)
	}
	if s.cut != "" || s.count == o.maxRows || !s.tabular {
		return false
	}
	// Left to append, a large buffer grows by a quarter at a time, and is copied as often.
	if lastRow := len(o.buf) - o.rowStart; cap(o.buf)-len(o.buf) < lastRow {
		o.buf = slices.Grow(o.buf, min(2*len(o.buf), maxBytes))
	}
	o.rowStart = len(o.buf)
	if s.count > 0 {
		o.buf = append(o.buf, ',')
	}
	o.buf = append(o.buf, '[')
	return true
}

// EndRow reports whether the row fitted.
func (o *Output) EndRow() bool {
	if o.overflowed || len(o.buf) > maxBytes {
		o.buf = o.buf[:o.rowStart]
		o.overflow()
		return false
	}
	o.buf[len(o.buf)-1] = ']' // in place of the last value's comma
	o.set().count++
	return true
}

func (o *Output) overflow() {
	o.overflowed = true
	o.set().cut = fmt.Sprintf("the result passed %d MiB; select fewer rows or columns, or a part of each long value", maxBytes>>20)
}

// Affected records how many rows the statement changed.
func (o *Output) Affected(rows int64) { o.set().affected = rows }

// Null adds NULL.
func (o *Output) Null() { o.buf = append(o.buf, "null,"...) }

// Bool adds a boolean.
func (o *Output) Bool(v bool) { o.buf = append(strconv.AppendBool(o.buf, v), ',') }

// Int adds an integer: as a string, if a client might round it.
func (o *Output) Int(v int64) {
	if v > maxSafeInteger || v < -maxSafeInteger {
		o.Text(strconv.AppendInt(nil, v, 10))
		return
	}
	o.buf = append(strconv.AppendInt(o.buf, v, 10), ',')
}

// Float adds a floating-point number of 32 or 64 bits: as a string, if JSON has
// no such number.
func (o *Output) Float(v float64, bits int) {
	switch {
	case math.IsNaN(v):
		o.buf = append(o.buf, `"NaN"`...)
	case math.IsInf(v, 1):
		o.buf = append(o.buf, `"Infinity"`...)
	case math.IsInf(v, -1):
		o.buf = append(o.buf, `"-Infinity"`...)
	default:
		o.buf = appendFloat(o.buf, v, bits)
	}
	o.buf = append(o.buf, ',')
}

// appendFloat writes the shortest digits that read back as v, as JavaScript does.
func appendFloat(b []byte, v float64, bits int) []byte {
	if size := math.Abs(v); size != 0 && (size < 1e-6 || size >= 1e21) {
		return strconv.AppendFloat(b, v, 'e', -1, bits)
	}
	return strconv.AppendFloat(b, v, 'f', -1, bits)
}

// Text adds a string: as [Output.Binary] does, if it is not UTF-8.
func (o *Output) Text(v []byte) {
	switch {
	case !o.fits(len(v)):
	case !utf8.Valid(v):
		o.Binary(v)
	default:
		o.buf, _ = jsontext.AppendQuote(o.buf, v)
		o.buf = append(o.buf, ',')
	}
}

// Binary adds bytes as {"hex":"…"}, which no other value can be taken for.
func (o *Output) Binary(v []byte) {
	if o.fits(2 * len(v)) {
		o.buf = append(hex.AppendEncode(append(o.buf, `{"hex":"`...), v), `"},`...)
	}
}

// fits keeps a value that is bound to be cut from being copied first.
func (o *Output) fits(size int) bool {
	o.overflowed = o.overflowed || len(o.buf)+size > maxBytes
	return !o.overflowed
}

// object returns the call's result: its sets under the given names, else its
// only set, else an array of them.
func (o *Output) object(names []string) []byte {
	b := make([]byte, 0, len(o.buf)+256)
	if len(o.sets) == 1 && names == nil {
		return o.appendSet(b, 0)
	}
	open, end := `{"results":[`, "]}"
	if names != nil {
		open, end = "{", "}"
	}
	b = append(b, open...)
	for i := range o.sets {
		if i > 0 {
			b = append(b, ',')
		}
		if names != nil {
			b = fmt.Appendf(b, "%q:", names[i])
		}
		b = o.appendSet(b, i)
	}
	return append(b, end...)
}

func (o *Output) appendSet(b []byte, i int) []byte {
	s, end := o.sets[i], len(o.buf)
	if i+1 < len(o.sets) {
		end = o.sets[i+1].start
	}
	b = append(b, '{')
	if s.tabular {
		b = append(append(b, o.buf[s.start:end]...), `],"rowCount":`...)
		b = append(strconv.AppendInt(b, int64(s.count), 10), ',')
	}
	if s.affected >= 0 {
		b = fmt.Appendf(b, `"rowsAffected":%d,`, s.affected)
	}
	if s.cut != "" {
		b = fmt.Appendf(b, `"truncated":%q,`, s.cut)
	}
	if b[len(b)-1] == ',' {
		b = b[:len(b)-1]
	}
	return append(b, '}')
}
