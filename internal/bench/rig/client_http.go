package rig

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
)

// Dial makes the handshake with a streamable HTTP server, on one kept connection.
func Dial(address, token string, era Era) (*Client, error) {
	u, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	conn, err := net.Dial("tcp", u.Host)
	if err != nil {
		return nil, err
	}
	head := "POST " + u.Path + " HTTP/1.1\r\nHost: " + u.Host + "\r\nContent-Type: application/json\r\n" +
		"Accept: application/json, text/event-stream\r\nMcp-Protocol-Version: " + string(era) + "\r\n"
	if token != "" {
		head += "Authorization: Bearer " + token + "\r\n"
	}
	return greet(&httpLink{Conn: conn, era: era, head: head, in: bufio.NewReader(conn), body: newLines(nil)}, era)
}

// An httpLink writes its own requests, since net/http's client costs as much as a gateway.
type httpLink struct {
	net.Conn
	era           Era
	head, session string
	header        []byte
	in            *bufio.Reader
	// unread is set from a request until its response's header is read.
	unread   bool
	response *http.Response
	events   bool
	body     *lines
}

func (h *httpLink) send(r Request, message []byte) error {
	if h.unread {
		if err := h.begin(); err != nil {
			return err
		}
	}
	if h.response != nil {
		h.response.Body.Close() // which reads to the end
	}
	b := fmt.Appendf(h.header[:0], "%sContent-Length: %d\r\n", h.head, len(message))
	if h.session != "" {
		b = fmt.Appendf(b, "Mcp-Session-Id: %s\r\n", h.session)
	}
	if h.era == Modern {
		if b = fmt.Appendf(b, "Mcp-Method: %s\r\n", r.Method); r.Target != "" {
			b = fmt.Appendf(b, "Mcp-Name: %s\r\n", r.Target)
		}
	}
	b = append(b, "\r\n"...)
	h.header, h.unread = b, true
	_, err := (&net.Buffers{h.header, message}).WriteTo(h.Conn)
	return err
}

func (h *httpLink) begin() (err error) {
	h.unread = false
	if h.response, err = http.ReadResponse(h.in, nil); err != nil { //nolint:bodyclose // by the next send
		return err
	}
	if h.response.StatusCode >= http.StatusMultipleChoices {
		text, _ := io.ReadAll(io.LimitReader(h.response.Body, 300))
		return fmt.Errorf("%s: %s", h.response.Status, bytes.TrimSpace(text))
	}
	if h.session == "" {
		h.session = h.response.Header.Get("Mcp-Session-Id")
	}
	h.events = strings.HasPrefix(h.response.Header.Get("Content-Type"), "text/event-stream")
	h.body.Reset(h.response.Body)
	return nil
}

func (h *httpLink) receive() ([]byte, error) {
	if h.unread {
		if err := h.begin(); err != nil {
			return nil, err
		}
	}
	for {
		line, err := h.body.next()
		if err != nil {
			return nil, err
		}
		if data, ok := bytes.CutPrefix(line, []byte("data: ")); len(data) > 0 && ok == h.events {
			return data, nil
		}
	}
}
