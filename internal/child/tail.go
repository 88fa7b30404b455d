package child

import (
	"bytes"
	"sync"
)

// TailSize is the most that a [Tail] holds, in bytes.
const TailSize = 8 << 10

// A Tail keeps the last [TailSize] bytes written to it. The zero value is
// ready, is safe for concurrent use, and may serve one child after another.
type Tail struct {
	mu      sync.Mutex
	buf     []byte
	wrapped bool
}

// Write never fails and never waits for a reader.
func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	n := len(p)
	if excess := len(t.buf) + n - TailSize; excess > 0 {
		t.wrapped = true
		old := min(excess, len(t.buf))
		t.buf, p = t.buf[:copy(t.buf, t.buf[old:])], p[excess-old:]
	}
	t.buf = append(t.buf, p...)
	return n, nil
}

// String returns what is held. Once something has been dropped it starts at
// the first whole line, or else word: redaction would not know half a secret.
func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.wrapped {
		return string(t.buf)
	}
	for _, breaks := range []string{"\n", " \t\r"} {
		if i := bytes.IndexAny(t.buf, breaks); i >= 0 && len(bytes.TrimSpace(t.buf[i:])) > 0 {
			return string(t.buf[i+1:])
		}
	}
	return ""
}
