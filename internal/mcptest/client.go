package mcptest

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"
)

const clientInfo = `{"name":"mcptest","version":"1"}`

// A ClientSpec describes a raw client. The zero value is a legacy one with no capabilities.
type ClientSpec struct {
	Era          Era
	Capabilities string
	// LogLevel, if set, is asked for in the era's way.
	LogLevel string
	// Answer returns the result for an elicitation, sampling or roots request,
	// in either era. If it is nil, the test answers through [Client.Await].
	Answer func(request Message) string
	// Header is added to every HTTP request.
	Header http.Header
}

// A Client sends the bytes that it is given and keeps the bytes that come back.
type Client struct {
	// Hello is the answer to initialize or server/discover.
	Hello Message
	// Session is the id of a legacy HTTP session.
	Session string

	t        testing.TB
	spec     ClientSpec
	url      string            // empty on stdio
	write    func(line string) // nil over HTTP
	lastID   atomic.Int64
	deaf     atomic.Bool
	received journal[Message]
}

// A Call is a request that may not have its answer yet.
type Call struct {
	// ID is the request's id as JSON text.
	ID         string
	client     *Client
	disconnect context.CancelFunc
}

func newClient(t testing.TB, spec ClientSpec) *Client {
	spec.Era, spec.Capabilities = cmp.Or(spec.Era, Legacy), cmp.Or(spec.Capabilities, "{}")
	return &Client{t: t, spec: spec}
}

func (c *Client) handshake() *Client {
	c.t.Helper()
	if c.spec.Era == Modern {
		c.Hello = c.Request("server/discover", "")
	} else {
		hello := message("0", "initialize", `{"protocolVersion":"`+string(c.spec.Era)+`","clientInfo":`+clientInfo+`,"capabilities":`+c.spec.Capabilities+`}`)
		if c.url == "" {
			c.Hello = c.Send(hello).Wait()
		} else {
			reply := c.Post(hello, nil)
			c.Hello, c.Session = reply.Message(), reply.Header.Get(sessionHeader)
		}
	}
	if !c.Hello.Get("result").Exists() {
		c.t.Fatalf("the handshake failed: %s", c.Hello)
	}
	if c.spec.Era != Modern {
		c.Send(message("", "notifications/initialized", ""))
		if c.spec.LogLevel != "" {
			c.Request("logging/setLevel", `{"level":`+Quote(c.spec.LogLevel)+`}`)
		}
	}
	return c
}

// Call calls a tool and returns the whole response.
func (c *Client) Call(tool, arguments string) Message {
	c.t.Helper()
	return c.Request("tools/call", `{"name":`+Quote(tool)+`,"arguments":`+cmp.Or(arguments, "{}")+`}`)
}

// Tools lists the tools' names.
func (c *Client) Tools() []string {
	c.t.Helper()
	list := c.Request("tools/list", "")
	if !list.Get("result.tools").IsArray() {
		c.t.Fatalf("tools/list: %s", list)
	}
	var names []string
	for _, name := range list.Get("result.tools.#.name").Array() {
		names = append(names, name.Str)
	}
	return names
}

// Request returns the final response, after any rounds of input_required that
// [ClientSpec.Answer] can serve.
func (c *Client) Request(method, params string) Message {
	c.t.Helper()
	reply := c.Start(method, params).Wait()
	for c.spec.Era == Modern && c.spec.Answer != nil && reply.Get("result.resultType").Str == "input_required" {
		var answers []string
		for key, request := range reply.Get("result.inputRequests").Map() {
			answers = append(answers, Quote(key)+":"+c.spec.Answer(Message(request.Raw)))
		}
		retry := prepend(params, `"inputResponses":{`+strings.Join(answers, ",")+`}`)
		if state := reply.Get("result.requestState"); state.Exists() {
			retry = prepend(retry, `"requestState":`+state.Raw)
		}
		reply = c.Start(method, retry).Wait()
	}
	return reply
}

// Start sends a request under a new id.
func (c *Client) Start(method, params string) *Call {
	return c.Send(c.Frame(strconv.FormatInt(c.lastID.Add(1), 10), method, params))
}

// Frame returns a request as this client would send it, with its era's _meta.
func (c *Client) Frame(id, method, params string) string {
	if c.spec.Era == Modern {
		meta := fmt.Sprintf(`"%[1]sprotocolVersion":"%[2]s","%[1]sclientInfo":%[3]s,"%[1]sclientCapabilities":%[4]s`, metaPrefix, Modern, clientInfo, c.spec.Capabilities)
		if c.spec.LogLevel != "" {
			meta += `,"` + metaPrefix + `logLevel":` + Quote(c.spec.LogLevel)
		}
		params = withMeta(params, meta)
	}
	return message(id, method, params)
}

// Send sends text as it is. Only a request is left to run in the background.
func (c *Client) Send(text string) *Call {
	m := Message(text)
	call := &Call{ID: m.ID(), client: c}
	if c.url == "" {
		c.write(text)
		return call
	}
	var ctx context.Context
	ctx, call.disconnect = context.WithCancel(c.t.Context())
	post := func() {
		reply, err := c.exchange(ctx, http.MethodPost, text, nil, c.receive)
		if m.Method() == "subscriptions/listen" {
			c.deaf.Store(true)
		}
		if call.ID != "" && m.Method() != "" && ctx.Err() == nil && reply.Message().ID() != call.ID {
			c.received.add(Message(response(call.ID, "noAnswer", Quote(fmt.Sprintf("HTTP %d, %v: %.500s", reply.Status, err, reply.Body)))))
		}
	}
	if call.ID == "" || m.Method() == "" {
		post()
	} else {
		go post()
	}
	return call
}

// Wait returns the response. If an HTTP exchange ends without one, it returns
// a message whose "noAnswer" member says what happened.
func (call *Call) Wait() Message {
	call.client.t.Helper()
	return call.client.received.take(call.client.t, "the answer to request "+call.ID, func(m Message) bool {
		return m.ID() == call.ID && m.Method() == ""
	})
}

// Cancel cancels the request in the way that its era and transport prescribe.
func (call *Call) Cancel() {
	if call.client.url != "" && call.client.spec.Era == Modern {
		call.Disconnect()
	} else {
		call.client.Send(message("", "notifications/cancelled", `{"requestId":`+call.ID+`}`))
	}
}

// Disconnect drops the request's HTTP connection.
func (call *Call) Disconnect() { call.disconnect() }

// Listen asks for every list change, and for updates to the given resources.
func (c *Client) Listen(uris ...string) {
	c.t.Helper()
	var quoted []string
	for _, uri := range uris {
		quoted = append(quoted, Quote(uri))
	}
	if c.spec.Era == Modern {
		c.Start("subscriptions/listen", `{"notifications":{"toolsListChanged":true,"promptsListChanged":true,"resourcesListChanged":true,"resourceSubscriptions":[`+strings.Join(quoted, ",")+`]}}`)
		c.Await("notifications/subscriptions/acknowledged")
		return
	}
	if c.url != "" {
		c.openStream()
	}
	for _, uri := range quoted {
		if reply := c.Request("resources/subscribe", `{"uri":`+uri+`}`); !reply.Get("result").Exists() {
			c.t.Fatalf("subscribe to %s: %s", uri, reply)
		}
	}
}

// Deaf reports whether the HTTP stream that [Client.Listen] opened has ended.
func (c *Client) Deaf() bool { return c.deaf.Load() }

// Received returns the messages with this method that have arrived so far; for "", the responses.
func (c *Client) Received(method string) []Message {
	return c.received.filter(func(m Message) bool { return m.Method() == method })
}

// Await returns the oldest message with this method that it has not yet returned.
func (c *Client) Await(method string) Message {
	c.t.Helper()
	return c.received.take(c.t, "the client to receive "+method, func(m Message) bool { return m.Method() == method })
}

func (c *Client) receive(m Message) {
	if strings.HasPrefix(string(m), "[") {
		for _, item := range gjson.Parse(string(m)).Array() {
			c.receive(Message(item.Raw))
		}
		return
	}
	c.received.add(m)
	if c.spec.Answer != nil && m.ID() != "" && m.Method() != "" {
		go func() { c.Send(response(m.ID(), "result", c.spec.Answer(m))) }()
	}
}
