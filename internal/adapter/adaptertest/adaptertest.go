// Package adaptertest calls an adapter's tools over the connection that the
// gateway uses.
package adaptertest

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"mcplug/internal/adapter"
	"mcplug/internal/config"
	"mcplug/internal/glob"
	"mcplug/internal/policy"
)

// A Client is one session with an instance. It is safe for concurrent use.
type Client struct {
	Instance adapter.Instance
	// Instructions are what the server said in the handshake.
	Instructions string

	t       testing.TB
	conn    *adapter.Conn
	lastID  atomic.Int64
	waiting sync.Map // request id to chan gjson.Result
}

// A Result is the answer to a tool call. A protocol error counts as an error
// whose Text is its message.
type Result struct {
	IsError bool
	// Text is the first block of content.
	Text string
	// Structured is the structured content, with its digits and order intact.
	Structured gjson.Result
}

// Open opens kind for the length of the test.
func Open(t testing.TB, kind adapter.Kind, opts adapter.Options) *Client {
	t.Helper()
	inst, err := kind.Open(t.Context(), opts)
	if err != nil {
		t.Fatalf("open %s: %v", kind.Name, err)
	}
	c := &Client{Instance: inst, t: t}
	c.conn, err = adapter.Connect(inst, func(message []byte) {
		reply := gjson.ParseBytes(message)
		if waiter, ok := c.waiting.LoadAndDelete(reply.Get("id").Int()); ok {
			waiter.(chan gjson.Result) <- reply
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	hello := c.Request("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}`)
	c.Instructions = hello.Get("result.instructions").Str
	c.send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`, false)
	return c
}

// Close ends the session before the test does.
func (c *Client) Close() error { return c.conn.Close() }

// Call calls a tool without approval. arguments is JSON text if it is a
// string, and is marshalled otherwise.
func (c *Client) Call(tool string, arguments any) Result {
	return c.CallContext(context.Background(), tool, arguments, false)
}

// CallApproved is [Client.Call] with the owner's approval.
func (c *Client) CallApproved(tool string, arguments any) Result {
	return c.CallContext(context.Background(), tool, arguments, true)
}

// CallGated calls as the gateway does under p, which may be nil, with nobody to ask.
func (c *Client) CallGated(p *config.Policy, tool string, arguments any) Result {
	d := policy.NewGate(policy.Options{}).Decide(&policy.Call{Tool: tool, Arguments: []byte(encode(arguments)), Policy: p, Judge: c.Instance})
	if d.Action != policy.Run {
		return Result{IsError: true, Text: d.Reason}
	}
	return c.CallContext(context.Background(), tool, arguments, d.Lifted)
}

// Rules parses an allow or deny list.
func Rules(t testing.TB, rules ...string) (list glob.List) {
	t.Helper()
	for _, text := range rules {
		rule, err := glob.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		list = append(list, rule)
	}
	return list
}

func encode(arguments any) string {
	if text, ok := arguments.(string); ok {
		return text
	}
	data, err := json.Marshal(arguments)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// CallContext sends notifications/cancelled if ctx ends before the answer comes.
func (c *Client) CallContext(ctx context.Context, tool string, arguments any, approved bool) Result {
	reply := c.request(ctx, "tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, encode(arguments)), approved)
	result := reply.Get("result")
	if !result.Exists() {
		return Result{IsError: true, Text: reply.Get("error.message").Str}
	}
	return Result{
		IsError:    result.Get("isError").Bool(),
		Text:       result.Get("content.0.text").Str,
		Structured: result.Get("structuredContent"),
	}
}

// Request sends any request and returns the whole reply.
func (c *Client) Request(method, params string) gjson.Result {
	return c.request(context.Background(), method, params, false)
}

func (c *Client) request(ctx context.Context, method, params string, approved bool) gjson.Result {
	id, reply := c.lastID.Add(1), make(chan gjson.Result, 1)
	c.waiting.Store(id, reply)
	if !c.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, id, method, params), approved) {
		return gjson.Result{}
	}
	select {
	case r := <-reply:
		return r
	case <-ctx.Done():
		c.send(fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, id), false)
		return gjson.Parse(`{"error":{"message":"cancelled"}}`)
	}
}

func (c *Client) send(message string, approved bool) bool {
	err := c.conn.Send([]byte(message), approved)
	if err != nil {
		c.t.Errorf("send %.200s: %v", message, err)
	}
	return err == nil
}
