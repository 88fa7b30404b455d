package secret

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Mask stands in for what was removed.
const Mask = "[redacted]"

const (
	// minValue spares text from a "secret" so short that it is in every line.
	minValue = 4
	// maxDepth is how many layers of JSON escaping are seen through.
	maxDepth = 3
	// maxGrowth is the most that those layers make of one byte: \\\\u0041.
	maxGrowth = 9
)

// A Redactor removes known values from text, as they are and however JSON or a
// URL spells them. The zero value is ready, and it is safe for concurrent use.
// A nil Redactor knows no values.
type Redactor struct {
	mu sync.Mutex // held to replace values
	// values is sorted by length and never changed in place.
	values atomic.Pointer[[]string]
}

// Add makes values secret. One of under four bytes is ignored.
func (r *Redactor) Add(values ...string) {
	r.change(func(known []string) []string {
		for _, value := range values {
			known = append(known, spellings(value)...)
		}
		return known
	})
}

// Forget undoes [Redactor.Add] for a value that no longer opens anything, such as an expired token.
func (r *Redactor) Forget(value string) {
	gone := spellings(value)
	r.change(func(known []string) []string {
		return slices.DeleteFunc(known, func(s string) bool { return slices.Contains(gone, s) })
	})
}

// spellings are the forms of value that decoding does not lead back from.
func spellings(value string) []string {
	if value = strings.TrimSpace(value); len(value) < minValue {
		return nil
	}
	return []string{value, strings.ReplaceAll(value, " ", "+")}
}

func (r *Redactor) change(edit func([]string) []string) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	values := edit(slices.Clone(r.known()))
	slices.SortFunc(values, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	values = slices.Compact(values)
	r.values.Store(&values)
}

func (r *Redactor) known() []string {
	if r != nil {
		if values := r.values.Load(); values != nil {
			return *values
		}
	}
	return nil
}

// Redact returns text with each known value replaced by [Mask].
func (r *Redactor) Redact(text string) string {
	values := r.known()
	if len(values) == 0 {
		return text
	}
	return mask(text, len(text), search{values: values}.find(text, 0))
}

// RedactBody is [Redactor.Redact] for a message that is to be kept. It also
// masks whatever is under a secret-looking name, as a JSON member, NAME=value or
// NAME: value, and keeps only the first limit bytes. The cut leaves no part of
// a secret if text is whole or runs [Redactor.Reach] bytes past limit.
func (r *Redactor) RedactBody(text string, limit int) string {
	return mask(text, min(limit, len(text)), search{values: r.known(), named: true}.find(text, 0))
}

// Reach is the length of the longest spelling of a known value.
func (r *Redactor) Reach() int {
	values := r.known()
	if len(values) == 0 {
		return 0
	}
	return maxGrowth * len(values[len(values)-1])
}

// A span is a stretch of text to mask.
type span struct {
	start, end int
	// named marks the value of a secret-looking name.
	named bool
	// quote goes around the mask where it replaces JSON that is not a string.
	quote string
}

type search struct {
	values []string
	named  bool
}

// find returns the spans of text in order, none overlapping. Escaped text is
// decoded and searched again, which covers every way of escaping it.
func (s search) find(text string, depth int) []span {
	spans := s.findValues(text)
	if s.named {
		spans = appendAssigned(appendMembers(spans, text, depth), text)
	}
	if len(s.values) > 0 {
		if plain, ok := percent.decode(text); ok {
			spans = append(spans, percent.locate(text, merge(s.findValues(plain)))...)
		}
	}
	spans = merge(spans)
	if depth == maxDepth {
		return spans
	}
	plain, ok := backslash.decode(text)
	if !ok {
		return spans
	}
	outer := spans
	for _, inner := range backslash.locate(text, s.find(plain, depth+1)) {
		// A member of this layer is found again in the next, where its end is unclear.
		i, again := slices.BinarySearchFunc(outer, inner.start, func(s span, start int) int { return s.start - start })
		if !again || !inner.named || !outer[i].named {
			spans = append(spans, inner)
		}
	}
	return merge(spans)
}

func (s search) findValues(text string) (spans []span) {
	for _, value := range s.values {
		if len(value) > len(text) {
			break
		}
		for at := 0; ; at++ {
			i := strings.Index(text[at:], value)
			if i < 0 {
				break
			}
			at += i
			spans = append(spans, span{start: at, end: at + len(value)})
		}
	}
	return spans
}

func merge(spans []span) []span {
	if len(spans) < 2 {
		return spans
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Or(a.start-b.start, b.end-a.end, len(b.quote)-len(a.quote)) })
	merged := spans[:1]
	for _, s := range spans[1:] {
		if last := &merged[len(merged)-1]; s.start < last.end {
			last.end, last.named = max(last.end, s.end), last.named || s.named
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

func mask(text string, limit int, spans []span) string {
	if len(spans) == 0 {
		return text[:limit]
	}
	var b strings.Builder
	at := 0
	for _, s := range spans {
		if s.start >= limit {
			break
		}
		b.WriteString(text[at:s.start])
		b.WriteString(s.quote + Mask + s.quote)
		at = s.end
	}
	b.WriteString(text[min(at, limit):limit])
	return b.String()
}
