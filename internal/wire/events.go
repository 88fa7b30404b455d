package wire

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"time"
)

// EventStream is the media type of server-sent events.
const EventStream = "text/event-stream"

// An EventReader reads the messages of a stream of server-sent events.
type EventReader struct {
	// LastID and Retry are the server's latest word on how to resume the stream.
	LastID string
	Retry  time.Duration

	lines *LineReader
	limit int
	data  []byte
}

// NewEventReader reads events of at most limit bytes from r.
func NewEventReader(r io.Reader, limit int) *EventReader {
	return &EventReader{lines: NewLineReader(r, limit+len("data: ")), limit: limit}
}

// Next returns the data of the next message event, valid until the next call.
func (e *EventReader) Next() ([]byte, error) {
	e.data = e.data[:0]
	// An id counts once its event is whole, or a resumed stream would skip that event.
	isMessage, id := true, e.LastID
	for {
		line, err := e.lines.Next()
		if errors.Is(err, io.EOF) && isMessage && len(e.data) > 0 {
			return e.data, nil // some servers end without the blank line
		} else if err != nil {
			return nil, err
		}
		if len(line) == 0 {
			if e.LastID = id; isMessage && len(bytes.TrimSpace(e.data)) > 0 {
				return e.data, nil
			}
			e.data, isMessage = e.data[:0], true
		}
		field, value, _ := bytes.Cut(bytes.TrimPrefix(line, []byte("\ufeff")), []byte{':'})
		switch value = bytes.TrimPrefix(value, []byte{' '}); string(field) {
		case "data":
			if len(e.data) > 0 {
				e.data = append(e.data, '\n')
			}
			if len(e.data)+len(value) > e.limit {
				return nil, &TooLargeError{Limit: e.limit}
			}
			e.data = append(e.data, value...)
		case "event":
			isMessage = len(value) == 0 || string(value) == "message"
		case "id":
			id = string(value)
		case "retry":
			if ms, err := strconv.ParseUint(string(value), 10, 31); err == nil {
				e.Retry = time.Duration(ms) * time.Millisecond
			}
		}
	}
}

// WriteEvent writes a message, which has no line breaks, as one event.
func WriteEvent(w io.Writer, message []byte) error {
	_, err1 := io.WriteString(w, "event: message\ndata: ")
	_, err2 := w.Write(message)
	_, err3 := io.WriteString(w, "\n\n")
	return errors.Join(err1, err2, err3)
}

// ReadBody reads an HTTP body of at most limit bytes into a pooled buffer.
// Its length is -1 if unknown.
func ReadBody(r io.Reader, length int64, limit int) (*Buffer, error) {
	if length > int64(limit) {
		return nil, &TooLargeError{Limit: limit}
	}
	// A length is only a claim, so memory beyond this follows the bytes that come.
	b := NewBuffer(int(min(max(length, 0), 2<<20)) + bytes.MinRead)
	most := limit
	if length > 0 {
		most = int(length)
	}
	for {
		if len(b.B) == cap(b.B) {
			grown := NewBuffer(min(4*len(b.B)-1, max(most, len(b.B))+bytes.MinRead))
			grown.B = append(grown.B, b.B...)
			b.Free()
			b = grown
		}
		n, err := r.Read(b.B[len(b.B):cap(b.B)])
		switch b.B = b.B[:len(b.B)+n]; {
		case len(b.B) > limit:
			err = &TooLargeError{Limit: limit}
		case errors.Is(err, io.EOF):
			return b, nil
		}
		if err != nil {
			b.Free()
			return nil, err
		}
	}
}
