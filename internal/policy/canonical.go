package policy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"mcplug/internal/glob"
)

// Limits on arguments that a rule or a judge reads.
const (
	maxArguments = 32 << 20
	maxDepth     = 128
	maxKeys      = 1 << 18
	// maxZeros is how many zeros a number is padded with before it takes an exponent.
	maxZeros = 40
	// maxExponent is far past any number type, and keeps sums of exponents in an int.
	maxExponent = 1 << 28
	// maxPooled keeps one huge call from pinning its buffers.
	maxPooled = 64 << 10
)

var errTooLarge = fmt.Errorf("they are over %d MiB", maxArguments>>20)

// A canonical is a call in the one spelling that all its spellings share: the
// tool's name, a space, and JSON with no white space, the fewest escapes, plain
// exact numbers, and keys in order. The order ignores letter case, so that
// changing a key's case cannot move it away from where a deny rule expects it.
type canonical struct {
	text string
	// members are where the top-level "key":value pairs are in text.
	members []member
	// inexact is set if a reader with only 64-bit floats sees some other number.
	inexact bool
}

type member struct {
	folded     string
	start, end int
}

// A speller writes a canonical.
type speller struct {
	in           bytes.Buffer
	dec          jsontext.Decoder
	out, scratch []byte
	// open holds the members of every object being written, innermost last.
	open           []member
	keys           int
	round, inexact bool
}

var spellers = sync.Pool{New: func() any { return new(speller) }}

// canonicalize refuses arguments that two readers could take differently. With
// round set, it spells each number as a 64-bit float would hold it.
func canonicalize(tool string, arguments []byte, round bool) (canonical, error) {
	if len(arguments) > maxArguments {
		return canonical{}, errTooLarge
	}
	s := spellers.Get().(*speller)
	defer s.release()
	s.in = *bytes.NewBuffer(arguments) // which the decoder reads in place
	// object finds repeated keys, along with those that differ only in case.
	s.dec.Reset(&s.in, jsontext.AllowDuplicateNames(true))
	s.out = append(append(s.out[:0], tool...), ' ')
	s.open, s.keys, s.round, s.inexact = s.open[:0], 0, round, false

	if s.dec.PeekKind() != '{' {
		return canonical{}, errors.New("they are not a JSON object")
	}
	if err := s.object(); err != nil {
		return canonical{}, err
	}
	if _, err := s.dec.ReadToken(); !errors.Is(err, io.EOF) {
		return canonical{}, errors.New("something follows the JSON object")
	}
	return canonical{string(s.out), slices.Clone(s.open), s.inexact}, nil
}

func (s *speller) release() {
	s.in = bytes.Buffer{}
	s.dec.Reset(&s.in) // the arguments were only borrowed
	if cap(s.out)+cap(s.scratch) <= maxPooled {
		spellers.Put(s)
	}
}

func (s *speller) value() error {
	if s.dec.StackDepth() > maxDepth {
		return fmt.Errorf("they nest over %d deep", maxDepth)
	}
	if len(s.out) > maxArguments {
		return errTooLarge
	}
	switch s.dec.PeekKind() {
	case '{':
		outer := len(s.open)
		err := s.object()
		s.open = s.open[:outer]
		return err
	case '[':
		return s.sequence('[', ']', s.value)
	}
	raw, err := s.dec.ReadValue()
	switch {
	case err != nil:
		return err
	case raw.Kind() == '0':
		return s.number(string(raw))
	case bytes.Contains(raw, []byte(`\u`)) || bytes.Contains(raw, []byte(`\/`)): // other escapes are already the shortest
		if s.scratch, err = jsontext.AppendUnquote(s.scratch[:0], raw); err == nil {
			s.out, err = jsontext.AppendQuote(s.out, s.scratch)
		}
		return err
	}
	s.out = append(s.out, raw...)
	return nil
}

func (s *speller) sequence(open, end byte, item func() error) error {
	if _, err := s.dec.ReadToken(); err != nil {
		return err
	}
	s.out = append(s.out, open)
	for first := true; s.dec.PeekKind() != jsontext.Kind(end); first = false {
		if !first {
			s.out = append(s.out, ',')
		}
		if err := item(); err != nil {
			return err
		}
	}
	s.out = append(s.out, end)
	_, err := s.dec.ReadToken()
	return err
}

// object leaves its members at the end of s.open.
func (s *speller) object() error {
	outer, start := len(s.open), len(s.out)+1
	if err := s.sequence('{', '}', s.member); err != nil {
		return err
	}
	members := s.open[outer:]
	byKey := func(a, b member) int { return strings.Compare(a.folded, b.folded) }
	if !slices.IsSortedFunc(members, byKey) {
		slices.SortFunc(members, byKey)
		s.scratch = append(s.scratch[:0], s.out[start:]...)
		s.out = s.out[:start]
		for i, m := range members {
			members[i].start = len(s.out)
			s.out = append(s.out, s.scratch[m.start-start:m.end-start]...)
			members[i].end = len(s.out)
			s.out = append(s.out, ',')
		}
		s.out[len(s.out)-1] = '}'
	}
	for i := 1; i < len(members); i++ {
		if members[i].folded == members[i-1].folded {
			return fmt.Errorf("the key %.80q appears twice in one object, letter case aside", members[i].folded)
		}
	}
	return nil
}

func (s *speller) member() error {
	if s.keys++; s.keys > maxKeys {
		return fmt.Errorf("they have over %d keys", maxKeys)
	}
	token, err := s.dec.ReadToken()
	if err != nil {
		return err
	}
	key, start := token.String(), len(s.out)
	if strings.Contains(key, "\x00") { // where a C string would end
		return fmt.Errorf("the key %.80q holds a NUL", key)
	}
	if s.out, err = jsontext.AppendQuote(s.out, key); err != nil {
		return err
	}
	s.out = append(s.out, ':')
	err = s.value()
	s.open = append(s.open, member{glob.Fold(key), start, len(s.out)})
	return err
}

func (s *speller) number(text string) error {
	n, ok := parseDecimal(text)
	if !ok {
		return fmt.Errorf("the number %.40s is out of range", text)
	}
	// A float64 holds any fifteen digits, away from the ends of its range.
	if len(n.digits) > 15 || n.point < -300 {
		if f, err := strconv.ParseFloat(text, 64); err == nil {
			rounded, _ := parseDecimal(strconv.FormatFloat(f, 'e', -1, 64))
			s.inexact = s.inexact || rounded != n
			if s.round {
				n = rounded
			}
		}
	}
	s.out = n.appendTo(s.out)
	return nil
}

// A decimal is exactly 0.digits × 10^point. The digits neither start nor end
// with a zero, so equal numbers are equal decimals.
type decimal struct {
	negative bool
	digits   string
	point    int
}

func parseDecimal(text string) (n decimal, ok bool) {
	text, n.negative = strings.CutPrefix(text, "-")
	if e := strings.IndexAny(text, "eE"); e >= 0 {
		exponent, err := strconv.Atoi(text[e+1:])
		if err != nil || exponent > 2*maxExponent || exponent < -2*maxExponent {
			return n, false
		}
		text, n.point = text[:e], exponent
	}
	whole, fraction, _ := strings.Cut(text, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	if digits == "" {
		return decimal{}, true
	}
	n.point += len(digits) - len(fraction)
	n.digits = strings.TrimRight(digits, "0")
	return n, -maxExponent < n.point && n.point < maxExponent
}

func (n decimal) appendTo(out []byte) []byte {
	if n.negative {
		out = append(out, '-')
	}
	switch zeros := n.point - len(n.digits); {
	case n.digits == "":
		return append(out, '0')
	case zeros > maxZeros || n.point < -maxZeros:
		out = append(append(out, n.digits...), 'e')
		return strconv.AppendInt(out, int64(zeros), 10)
	case zeros >= 0:
		return append(append(out, n.digits...), strings.Repeat("0", zeros)...)
	case n.point > 0:
		return append(append(append(out, n.digits[:n.point]...), '.'), n.digits[n.point:]...)
	}
	return append(append(append(out, "0."...), strings.Repeat("0", -n.point)...), n.digits...)
}
