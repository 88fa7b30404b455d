// Package rig is what the benchmark and the soak put around a gateway: a client
// and a server that do as little as the protocol allows, so that what is
// measured is the gateway, and a throwaway home in which to run programs.
package rig

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/tidwall/gjson"
)

// An Era is a protocol revision.
type Era string

// The newest revision of each era.
const (
	Legacy Era = "2025-11-25"
	Modern Era = "2026-07-28"
)

const (
	// Patience is how long an answer, or a program's start, is waited for.
	Patience   = time.Minute
	self       = `{"name":"rig","version":"1"}`
	modernMeta = `"io.modelcontextprotocol/protocolVersion":"` + string(Modern) + `",` +
		`"io.modelcontextprotocol/clientInfo":` + self + `,"io.modelcontextprotocol/clientCapabilities":{}`
)

// A Request is sent with an id and its era's _meta.
type Request struct {
	// Target is the tool, prompt or URI, if the method has one.
	Method, Target string
	// Params are further members of params, as JSON text with no braces.
	Params string
	// Progress asks for progress notifications.
	Progress bool
}

// Call returns the request for a tool.
func Call(tool, arguments string) Request {
	return Request{Method: "tools/call", Target: tool, Params: `"arguments":` + arguments}
}

// A link carries messages. What receive returns is good until the next receive.
type link interface {
	send(r Request, message []byte) error
	receive() ([]byte, error)
	SetReadDeadline(time.Time) error
	io.Closer
}

// A Client is for one goroutine, which it never leaves.
type Client struct {
	// Others counts the messages that [Client.Do] has passed over.
	Others int

	era    Era
	link   link
	lastID int
	frame  []byte
}

// Connect makes the handshake over a pair of pipes, or a socket given twice.
func Connect(r DeadlineReader, w io.WriteCloser, era Era) (*Client, error) {
	return greet(&pipeLink{in: newLines(r), DeadlineReader: r, WriteCloser: w}, era)
}

func greet(l link, era Era) (*Client, error) {
	c := &Client{era: era, link: l}
	var err error
	if era == Modern {
		_, err = c.Do(Request{Method: "server/discover"})
	} else if _, err = c.Do(Request{Method: "initialize", Params: `"protocolVersion":"` + string(era) + `","capabilities":{},"clientInfo":` + self}); err == nil {
		err = l.send(Request{}, []byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`+"\n"))
	}
	if err != nil {
		l.Close()
		return nil, fmt.Errorf("handshake: %w", err)
	}
	return c, nil
}

// Close hangs up, with no goodbye.
func (c *Client) Close() { c.link.Close() }

// Extend gives the answers [Patience] from now, as each request does.
func (c *Client) Extend() { _ = c.link.SetReadDeadline(time.Now().Add(Patience)) }

// Send returns the id that it gave the request. Over HTTP, it first reads the
// rest of the last response.
func (c *Client) Send(r Request) (id int, err error) {
	c.lastID++
	c.Extend()
	b := fmt.Appendf(c.frame[:0], `{"jsonrpc":"2.0","id":%d,"method":"%s","params":{`, c.lastID, r.Method)
	switch {
	case r.Method == "resources/read":
		b = fmt.Appendf(b, `"uri":"%s",`, r.Target)
	case r.Target != "":
		b = fmt.Appendf(b, `"name":"%s",`, r.Target)
	}
	if r.Params != "" {
		b = append(append(b, r.Params...), ',')
	}
	switch {
	case r.Progress && c.era == Modern:
		b = fmt.Appendf(b, `"_meta":{"progressToken":%d,%s}`, c.lastID, modernMeta)
	case r.Progress:
		b = fmt.Appendf(b, `"_meta":{"progressToken":%d}`, c.lastID)
	case c.era == Modern:
		b = append(b, `"_meta":{`+modernMeta+`}`...)
	}
	c.frame = append(bytes.TrimSuffix(b, []byte(",")), "}}\n"...)
	return c.lastID, c.link.send(r, c.frame)
}

// Receive returns the next message, which is good until the one after. Over
// HTTP, the error is [io.EOF] at the end of each response.
func (c *Client) Receive() ([]byte, error) { return c.link.receive() }

// Do returns the response to a request, or an error if it tells of a failure.
func (c *Client) Do(r Request) ([]byte, error) {
	id, err := c.Send(r)
	for ; err == nil; c.Others++ {
		var message []byte
		if message, err = c.Receive(); err == nil && Answers(message, id) {
			return message, Failure(message)
		}
	}
	return nil, err
}

// Answers reports whether message has that id. It looks only at the two ends,
// which is where every gateway puts it.
func Answers(message []byte, id int) bool {
	const reach = 48
	member := strconv.AppendInt(append(make([]byte, 0, 32), `"id":`...), int64(id), 10)
	for _, end := range [][]byte{message[:min(reach, len(message))], message[max(0, len(message)-reach):]} {
		if _, rest, ok := bytes.Cut(end, member); ok && len(rest) > 0 && (rest[0] == ',' || rest[0] == '}') {
			return true
		}
	}
	return false
}

// Failure returns the error or tool error in a response. A long one is taken to be a result.
func Failure(response []byte) error {
	if len(response) > 16<<10 || !bytes.Contains(response, []byte(`rror":`)) {
		return nil
	}
	if failure := gjson.GetBytes(response, "error.message"); failure.Exists() {
		return errors.New(failure.Str)
	}
	if gjson.GetBytes(response, "result.isError").Bool() {
		return errors.New(gjson.GetBytes(response, "result.content.0.text").Str)
	}
	return nil
}

// A DeadlineReader is a pipe or a connection.
type DeadlineReader interface {
	io.Reader
	SetReadDeadline(time.Time) error
}

type pipeLink struct {
	in *lines
	DeadlineReader
	io.WriteCloser
}

func (p *pipeLink) send(_ Request, message []byte) error {
	_, err := p.Write(message)
	return err
}

func (p *pipeLink) receive() ([]byte, error) { return p.in.next() }

// lines reads lines of any length into one buffer.
type lines struct {
	*bufio.Reader
	long []byte
}

func newLines(r io.Reader) *lines { return &lines{Reader: bufio.NewReaderSize(r, 64<<10)} }

func (l *lines) next() ([]byte, error) {
	line, err := l.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		for l.long = append(l.long[:0], line...); errors.Is(err, bufio.ErrBufferFull); l.long = append(l.long, line...) {
			line, err = l.ReadSlice('\n')
		}
		line = l.long
	}
	if len(line) > 0 && errors.Is(err, io.EOF) {
		err = nil
	}
	return bytes.TrimRight(line, "\r\n"), err
}
