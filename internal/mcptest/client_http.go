package mcptest

import (
	"context"
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"
)

// Dial returns a client of a streamable HTTP server, after its handshake.
func Dial(t testing.TB, url string, spec ClientSpec) *Client {
	t.Helper()
	c := newClient(t, spec)
	c.url = url
	return c.handshake()
}

// A Reply is the whole of one HTTP response.
type Reply struct {
	Status int
	Header http.Header
	Body   string
	// Messages are the body if it is JSON, or else its events.
	Messages []Message
}

// Message returns the last message, which is the response, or "" if there is none.
func (r Reply) Message() Message {
	if len(r.Messages) == 0 {
		return ""
	}
	return r.Messages[len(r.Messages)-1]
}

// Post sends body with the client's usual headers, which those in header
// replace; one with no value is left out. It follows no redirect.
func (c *Client) Post(body string, header http.Header) Reply {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), Patience)
	defer cancel()
	reply, err := c.exchange(ctx, http.MethodPost, body, header, func(Message) {})
	if err != nil {
		c.t.Error(err) // not Fatal, so that posts may overlap
	}
	return reply
}

func (c *Client) exchange(ctx context.Context, method, body string, header http.Header, use func(Message)) (Reply, error) {
	resp, err := c.roundTrip(ctx, method, body, header)
	if err != nil {
		return Reply{}, err
	}
	defer resp.Body.Close()
	return readReply(resp, use)
}

func (c *Client) roundTrip(ctx context.Context, method, body string, header http.Header) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, c.url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	if c.spec.Era == Modern {
		maps.Copy(req.Header, mirror(Message(body)))
	} else if c.Session != "" {
		req.Header.Set(sessionHeader, c.Session)
		req.Header.Set("Mcp-Protocol-Version", c.Hello.Get("result.protocolVersion").Str)
	}
	maps.Copy(req.Header, c.spec.Header)
	maps.Copy(req.Header, header)
	if host := req.Header.Get("Host"); host != "" {
		req.Host = host
	}
	req.Close = true // a kept connection would fail after the server restarts
	return http.DefaultTransport.RoundTrip(req)
}

func readReply(resp *http.Response, use func(Message)) (Reply, error) {
	reply := Reply{Status: resp.StatusCode, Header: resp.Header}
	keep := func(m Message) {
		reply.Messages = append(reply.Messages, m)
		use(m)
	}
	if !strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream") {
		body, err := io.ReadAll(resp.Body)
		if reply.Body = string(body); strings.HasPrefix(resp.Header.Get("Content-Type"), "application/json") && len(body) > 0 {
			keep(Message(strings.TrimSpace(reply.Body)))
		}
		return reply, err
	}
	var body strings.Builder
	var data []string
	eachLine(io.TeeReader(resp.Body, &body), func(line string) {
		line = strings.TrimSuffix(line, "\r")
		if value, ok := strings.CutPrefix(line, "data:"); ok {
			data = append(data, strings.TrimPrefix(value, " "))
		} else if line == "" {
			if event := strings.Join(data, "\n"); event != "" {
				keep(Message(event))
			}
			data = nil
		}
	})
	reply.Body = body.String()
	return reply, nil
}

// openStream opens a legacy session's GET stream.
func (c *Client) openStream() {
	c.t.Helper()
	resp, err := c.roundTrip(c.t.Context(), http.MethodGet, "", nil) //nolint:bodyclose // closed with the test's context
	if err != nil {
		c.t.Fatal(err)
	} else if resp.StatusCode != http.StatusOK {
		c.t.Fatalf("GET %s: %s", c.url, resp.Status)
	}
	go func() {
		_, _ = readReply(resp, c.receive)
		c.deaf.Store(true)
	}()
}
