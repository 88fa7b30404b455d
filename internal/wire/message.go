package wire

import (
	"bytes"
	"errors"
)

// MaxBatch bounds the messages in one JSON-RPC batch.
const MaxBatch = 1000

// Version is the value of every message's "jsonrpc".
var Version = []byte(`"2.0"`)

// A Message is one JSON-RPC message. It borrows the bytes that it was parsed from.
type Message struct {
	Object
	// Raw is the message as it came, whatever has been set since.
	Raw []byte
	// ID is nil for a notification, and Method is empty for a response.
	ID     []byte
	Method string

	body            Object
	topRoom, inRoom [4]member // enough for most messages, which saves two allocations
}

// Parse checks that data is one JSON object, and blanks its raw line breaks so
// that no line or event reader can take it for two. On an error the message
// still has the id and method, if they came before the fault.
func Parse(data []byte) (*Message, error) {
	m := &Message{Raw: data}
	m.members, m.body.members = m.topRoom[:0], m.inRoom[:0]
	err := scan(data, func(s *scanner) error { return s.object(&m.Object, &m.body) })
	if m.Has("id") {
		m.ID = m.Get("id")
	}
	m.Method = m.String("method")
	if err == nil {
		blank(data, '\n')
		blank(data, '\r')
	}
	return m, err
}

// blank turns c into a space. In valid JSON it can only stand between tokens.
func blank(data []byte, c byte) {
	for i := bytes.IndexByte(data, c); i >= 0; i = bytes.IndexByte(data, c) {
		data[i] = ' '
		data = data[i+1:]
	}
}

// IsBatch reports whether data starts as an array.
func IsBatch(data []byte) bool {
	data = bytes.TrimLeft(data, " \t\r\n")
	return len(data) > 0 && data[0] == '['
}

// Params returns the params object, or nil.
func (m *Message) Params() *Object { return m.Child("params") }

// Meta returns the _meta object of the params, or nil.
func (m *Message) Meta() *Object { return m.Params().Child("_meta") }

// Result returns the result object, or nil.
func (m *Message) Result() *Object { return m.Child("result") }

// IsResponse reports whether m answers a request.
func (m *Message) IsResponse() bool {
	return m.Method == "" && (m.Get("result") != nil || m.Has("error"))
}

// Err returns a response's error, or nil. It borrows nothing.
func (m *Message) Err() *Error {
	if !m.Has("error") {
		return nil
	}
	e := m.Child("error")
	return &Error{Code: int(Number(e.Get("code"))), Message: e.String("message"), Data: bytes.Clone(e.Get("data"))}
}

// Clone returns the message as it came, in memory of its own.
func (m *Message) Clone() *Message {
	clone, _ := Parse(bytes.Clone(m.Raw))
	return clone
}

// CheckRequest refuses a request that is malformed, or that a server could read
// differently from the gateway.
func (m *Message) CheckRequest() error {
	switch {
	case m.Method == "":
		return errors.New(`the message has no "method", "result" or "error"`)
	case m.ID != nil && !IsID(m.ID):
		return errors.New("the id must be a string or a number")
	case m.Has("params") && m.Params() == nil:
		return errors.New("params must be an object")
	case m.Params().Has("_meta") && m.Meta() == nil:
		return errors.New("_meta must be an object")
	}
	return errors.Join(
		m.Unambiguous("jsonrpc", "id", "method", "params", "result", "error"),
		m.Params().Unambiguous("name", "arguments", "uri", "ref", "_meta", "task", "requestState", "inputResponses"),
		m.Params().Child("ref").Unambiguous("type", "name", "uri"),
		m.Meta().Unambiguous("progressToken", MetaRevision, MetaCapabilities, MetaLogLevel),
	)
}

// IsID reports whether a JSON value is one that a request may have as its id.
func IsID(id []byte) bool { return id[0] == '"' || id[0] == '-' || '0' <= id[0] && id[0] <= '9' }

// Request builds a request, or a notification if id is nil. Nil params are left out.
func Request(id []byte, method string, params []byte) *Message {
	m := &Message{ID: id, Method: method}
	m.Set("jsonrpc", Version)
	if id != nil {
		m.Set("id", id)
	}
	m.Set("method", Quote(method))
	if params != nil {
		m.Set("params", params)
	}
	return m
}

// Notification builds a notification that is ready to send.
func Notification(method string, params []byte) *Buffer { return Request(nil, method, params).Buffer() }

// Response builds a response whose one member, "result" or "error", has the given value.
func Response(id []byte, member string, value *Object) *Message {
	if id == nil || !IsID(id) {
		id = Null
	}
	m := &Message{ID: id}
	m.members = m.topRoom[:0]
	m.Set("jsonrpc", Version).Set("id", id).Nest(member, value)
	return m
}

// An Error is a JSON-RPC error.
type Error struct {
	Code    int
	Message string
	// Data is a JSON value, or nil.
	Data []byte
}

func (e *Error) Error() string { return e.Message }

// Response builds the response that carries e.
func (e *Error) Response(id []byte) *Message {
	o := With("code", Int(int64(e.Code))).Set("message", Quote(e.Message))
	if e.Data != nil {
		o.Set("data", e.Data)
	}
	return Response(id, "error", o)
}

// TextResult builds a tool's result from one piece of text.
func TextResult(text string) *Object {
	return With("content", Array(With("type", Quote("text")).Set("text", Quote(text)).Bytes()))
}
