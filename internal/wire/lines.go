package wire

import (
	"bytes"
	"fmt"
	"io"
)

const (
	firstRead = 4 << 10
	// keptBuffer is the largest buffer that outlives its message.
	keptBuffer = 4 << 20
	// edge is how much of each end of an oversized message is searched for its id.
	edge = 1 << 10
)

// A TooLargeError reports a message that was skipped. The stream stays usable.
type TooLargeError struct {
	Limit int
	// ID and Method are the message's, if they stood at either end of it.
	ID     []byte
	Method string
}

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("the message is larger than %d MiB; ask for less, or raise server.max_message_mb", e.Limit>>20)
}

func tooLarge(limit int, head, tail []byte) *TooLargeError {
	id, method := peek(head, tail)
	return &TooLargeError{Limit: limit, ID: id, Method: method}
}

// Peek returns a message's id and method, as far as its two ends show them. It may borrow data.
func Peek(data []byte) (id []byte, method string) {
	if len(data) > edge {
		return peek(data, data)
	}
	m, _ := Parse(data)
	return m.ID, m.Method
}

// peek looks for the id where SDKs write it: before the payload or after.
func peek(head, tail []byte) (id []byte, method string) {
	// A number that the cut has shortened would pass for another.
	m, _ := Parse(bytes.Clone(bytes.TrimRight(head[:min(len(head), edge)], "0123456789")))
	id, tail = m.ID, tail[max(len(tail)-edge, 0):]
	if i := bytes.LastIndex(tail, []byte(`"id"`)); i > 0 && tail[i-1] != '\\' && id == nil {
		// Only a top-level member is followed by exactly one closing brace.
		if rest, err := ParseObject(append([]byte{'{'}, tail[i:]...)); err == nil {
			id = rest.Get("id")
		}
	}
	return id, m.Method
}

// A LineReader splits a stream into lines of bounded length, without copying them.
type LineReader struct {
	r     io.Reader
	limit int
	// buf[start:] has not been returned, and buf[start:searched] has no line end.
	buf             []byte
	start, searched int
	err             error
}

// NewLineReader reads lines of at most limit bytes from r.
func NewLineReader(r io.Reader, limit int) *LineReader { return &LineReader{r: r, limit: limit} }

// Next returns the next line without its ending, valid until the next call. A
// [*TooLargeError] stands for one line; any other error is the end of the stream.
func (l *LineReader) Next() ([]byte, error) {
	var head []byte // of a line that is being skipped
	for {
		i := bytes.IndexByte(l.buf[l.searched:], '\n')
		if i >= 0 || l.err != nil && l.start < len(l.buf) {
			end := len(l.buf)
			if i >= 0 {
				end = l.searched + i
			}
			line := bytes.TrimSuffix(l.buf[l.start:end], []byte{'\r'})
			l.start = min(end+1, len(l.buf))
			l.searched = l.start
			if head != nil {
				return nil, tooLarge(l.limit, head, line)
			} else if len(line) > l.limit {
				return nil, tooLarge(l.limit, line, line)
			}
			return line, nil
		}
		if l.err != nil {
			return nil, l.err
		}
		l.searched = len(l.buf)
		if pending := l.buf[l.start:]; head != nil || len(pending) > l.limit+1 {
			if head == nil {
				head = bytes.Clone(pending[:min(len(pending), edge)])
			}
			l.start = max(len(l.buf)-edge, l.start)
		}
		l.fill()
	}
}

func (l *LineReader) fill() {
	pending := l.buf[l.start:]
	switch {
	case cap(l.buf) == 0 || len(pending) == 0 && cap(l.buf) > keptBuffer:
		l.buf = make([]byte, 0, firstRead)
	case len(pending) == cap(l.buf):
		l.buf = append(make([]byte, 0, min(4*cap(l.buf), max(l.limit, cap(l.buf))+firstRead)), pending...)
	case l.start > 0:
		l.buf = append(l.buf[:0], pending...)
	}
	l.start, l.searched = 0, len(l.buf)
	var n int
	n, l.err = l.r.Read(l.buf[len(l.buf):cap(l.buf)])
	l.buf = l.buf[:len(l.buf)+n]
}
