package adapter_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcplug/internal/adapter"
	"mcplug/internal/adapter/adaptertest"
	"mcplug/internal/policy"
)

type fake struct {
	started, cancelled chan struct{}
	closed             bool
}

func (*fake) Judge(string, []byte) ([]policy.Subject, error) { return nil, nil }

func (f *fake) Close() error { f.closed = true; return nil }

func (f *fake) Server() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "fake"}, nil)
	add := func(name string, run func(context.Context, *mcp.CallToolRequest) ([]byte, error)) {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: map[string]any{"type": "object"}}, adapter.Handler(run))
	}
	add("echo", func(_ context.Context, req *mcp.CallToolRequest) ([]byte, error) { return req.Params.Arguments, nil })
	add("guarded", func(_ context.Context, req *mcp.CallToolRequest) ([]byte, error) {
		return []byte("{}"), adapter.Enforce(req, []policy.Subject{{}, {Refusal: "it writes"}})
	})
	add("panic", func(context.Context, *mcp.CallToolRequest) ([]byte, error) { panic("boom") })
	add("wait", func(ctx context.Context, _ *mcp.CallToolRequest) ([]byte, error) {
		close(f.started)
		<-ctx.Done()
		close(f.cancelled)
		return nil, ctx.Err()
	})
	return server
}

func open(t *testing.T) (*adaptertest.Client, *fake) {
	f := &fake{started: make(chan struct{}), cancelled: make(chan struct{})}
	kind := adapter.Kind{Open: func(context.Context, adapter.Options) (adapter.Instance, error) { return f, nil }}
	return adaptertest.Open(t, kind, adapter.Options{}), f
}

func TestResultIsExactInBothForms(t *testing.T) {
	c, _ := open(t)
	const object = `{"z":9007199254740993,"a":"q\"\\\né"}`
	if r := c.Call("echo", object); r.Text != object || r.Structured.Raw != object {
		t.Errorf("got %+v", r)
	}
}

func TestApprovalCoversOneRequest(t *testing.T) {
	c, _ := open(t)
	var wg sync.WaitGroup
	for i := range 100 {
		wg.Go(func() {
			approved := i%2 == 0
			if r := c.CallContext(t.Context(), "guarded", `{}`, approved); r.IsError == approved {
				t.Errorf("approved %v: got %+v", approved, r)
			}
		})
	}
	wg.Wait()
}

func TestPanicFailsOneCall(t *testing.T) {
	c, _ := open(t)
	if r := c.Call("panic", `{}`); !r.IsError || !strings.Contains(r.Text, "boom") {
		t.Errorf("got %+v", r)
	}
	if r := c.Call("echo", `{}`); r.IsError {
		t.Errorf("the next call got %+v", r)
	}
}

func TestCancelReachesHandler(t *testing.T) {
	c, f := open(t)
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-f.started; cancel() }()
	c.CallContext(ctx, "wait", `{}`, false)
	<-f.cancelled
}

func TestCloseCancelsCallsThenClosesInstance(t *testing.T) {
	f := &fake{started: make(chan struct{}), cancelled: make(chan struct{})}
	conn, err := adapter.Connect(f, func([]byte) {})
	if err != nil {
		t.Fatal(err)
	}
	for _, message := range []string{
		`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}`,
		`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"wait"}}`,
	} {
		borrowed := []byte(message)
		if err := conn.Send(borrowed, false); err != nil {
			t.Fatal(err)
		}
		clear(borrowed)
	}
	<-f.started
	if err := conn.Close(); err != nil || !f.closed {
		t.Errorf("Close: %v, instance closed: %v", err, f.closed)
	}
	<-f.cancelled
	if conn.Send([]byte(`{"jsonrpc":"2.0","id":3,"method":"ping"}`), false) == nil {
		t.Error("Send worked after Close")
	}
}

func TestDecode(t *testing.T) {
	for arguments, want := range map[string]string{
		``:     "{ 0 }",
		`null`: "{ 0 }",
		`{"sql":"x","n":9007199254740993,"v":{"b":9007199254740993,"a":1}}`: `{x 9007199254740993 {"b":9007199254740993,"a":1}}`,
		`{"SQL":"x"}`:                `unknown argument "SQL"`,
		`{"sql":"x","\u0073ql":"y"}`: "duplicate",
		`{"v":{"a":1,"a":2}}`:        "duplicate",
		`{"n":"1"}`:                  `argument "n" must be a whole number`,
		`{"sql":"\ud800"}`:           "unusable",
		`[]`:                         "must be an object",
	} {
		var args struct {
			SQL string         `json:"sql"`
			N   int64          `json:"n"`
			V   jsontext.Value `json:"v"`
		}
		err := adapter.Decode([]byte(arguments), &args)
		got := fmt.Sprintf("{%s %d %s}", args.SQL, args.N, []byte(args.V))
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", arguments, got, want)
		}
	}
}
