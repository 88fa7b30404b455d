package adapter

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"runtime/debug"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A Conn carries JSON-RPC messages, as bytes, to and from an [Instance].
type Conn struct {
	pipe  *pipe
	close func() error
}

// Connect starts a session with inst, which the Conn owns from then on.
// receive gets each message that the server sends, one at a time and without a
// line break, and may keep it. It must not call [Conn.Close].
func Connect(inst Instance, receive func(message []byte)) (*Conn, error) {
	p := &pipe{receive: receive, incoming: make(chan jsonrpc.Message, 64), done: make(chan struct{})}
	server := inst.Server()
	server.AddReceivingMiddleware(containPanics, p.answerDirectly)
	session, err := server.Connect(context.Background(), p, nil)
	if err != nil {
		_ = inst.Close()
		return nil, err
	}
	return &Conn{pipe: p, close: sync.OnceValue(func() error {
		// The end of input is what makes the SDK cancel its handlers.
		_ = p.Close()
		_ = session.Wait()
		return inst.Close()
	})}, nil
}

// Send hands the server one message, which is only borrowed, and does not wait
// for its handler. approved makes [Approved] true for that request alone.
func (c *Conn) Send(message []byte, approved bool) error {
	select {
	case <-c.pipe.done:
		return net.ErrClosed
	default:
	}
	msg, err := jsonrpc.DecodeMessage(message)
	if err != nil {
		return err
	}
	if req, ok := msg.(*jsonrpc.Request); ok && approved {
		req.Extra = approval
	}
	select {
	case c.pipe.incoming <- msg:
		return nil
	case <-c.pipe.done:
		return net.ErrClosed
	}
}

// Close cancels the running calls, waits for them and closes the instance.
func (c *Conn) Close() error { return c.close() }

// containPanics keeps a fault in a handler or a driver from ending the gateway.
func containPanics(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (result mcp.Result, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				slog.Error("an adapter panicked", "method", method, "stack", string(debug.Stack()))
				result, err = nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: fmt.Sprint("the adapter failed: ", cause)}
			}
		}()
		return next(ctx, method, req)
	}
}

// A pipe is the server's end of a [Conn]: an SDK transport and its connection.
type pipe struct {
	incoming chan jsonrpc.Message
	done     chan struct{}
	once     sync.Once

	mu      sync.Mutex // held while receive runs
	receive func([]byte)
}

func (p *pipe) Connect(context.Context) (mcp.Connection, error) { return p, nil }

func (p *pipe) SessionID() string { return "" }

func (p *pipe) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case msg := <-p.incoming:
		return msg, nil
	case <-p.done:
		return nil, io.EOF
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (p *pipe) Write(_ context.Context, msg jsonrpc.Message) error {
	if resp, ok := msg.(*jsonrpc.Response); ok && errors.Is(resp.Error, errAnswered) {
		return nil
	}
	data, err := jsonrpc.EncodeMessage(msg)
	if err == nil {
		p.deliver(data)
	}
	return err
}

func (p *pipe) deliver(message []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.receive(message)
}

// errAnswered stands in, on the SDK's way out, for a result already delivered.
// Its code is its own, since the SDK compares errors by code.
var errAnswered = &jsonrpc.Error{Code: -1 << 30, Message: "already answered"}

// answerDirectly renders a [Result] in one pass. The SDK would scan and copy it
// at each of its layers, which for a large one takes longer than the query did.
func (p *pipe) answerDirectly(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, req)
		call, _ := req.(*mcp.CallToolRequest)
		answer, _ := result.(*mcp.CallToolResult)
		if err != nil || call == nil || answer == nil || ctx.Err() != nil {
			return result, err
		}
		object, ok := plainResult(answer)
		id, err := json.Marshal(call.ID.Raw())
		if !ok || err != nil {
			return result, err
		}
		b := make([]byte, 0, 128+len(object)*5/2)
		b = append(append(b, `{"jsonrpc":"2.0","id":`...), id...)
		b = append(b, `,"result":{"content":[{"type":"text","text":`...)
		if b, err = jsontext.AppendQuote(b, object); err != nil {
			return nil, err
		}
		b = append(append(b, `}],"structuredContent":`...), object...)
		p.deliver(append(b, "}}"...))
		return nil, errAnswered
	}
}

func (p *pipe) Close() error {
	p.once.Do(func() { close(p.done) })
	return nil
}
