package bridge_test

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcplug/internal/bridge"
	"mcplug/internal/cli"
	"mcplug/internal/mcptest"
)

func TestMain(m *testing.M) { mcptest.Reexec(cli.Main); m.Run() }

// An end is one side of a conversation in lines.
type end struct {
	t testing.TB
	io.WriteCloser
	lines *bufio.Reader
}

func (e end) send(text string) { _, _ = io.WriteString(e, text) }

func (e end) expect(parts ...string) mcptest.Message {
	e.t.Helper()
	line, err := e.lines.ReadString('\n')
	for _, part := range parts {
		if !strings.Contains(line, part) {
			e.t.Fatalf("want %s in %.300q (%v)", part, line, err)
		}
	}
	return mcptest.Message(line)
}

// scripted runs a bridge to a socket on which the test plays the gateway.
func scripted(t testing.TB) (client end, accept func() end, ended <-chan error) {
	path := filepath.Join(mcptest.NewHome(t, nil).Dir, "s")
	listener, err := net.Listen("unix", path)
	if err != nil {
		t.Fatal(err)
	}
	in, toBridge, _ := os.Pipe()
	fromBridge, out, _ := os.Pipe()
	ctx, cancel := context.WithTimeout(t.Context(), mcptest.Patience)
	context.AfterFunc(ctx, func() {
		for _, c := range []io.Closer{listener, in, toBridge, fromBridge, out} {
			c.Close()
		}
	})
	t.Cleanup(cancel)
	result := make(chan error, 1)
	go func() {
		result <- bridge.Run(ctx, in, out, bridge.Options{Socket: path, MaxMessage: 64 << 20, Warn: func(string) {}})
	}()
	return end{t, toBridge, bufio.NewReaderSize(fromBridge, 4<<20)}, func() end {
		conn, err := listener.Accept()
		if err != nil {
			t.Fatal(err)
		}
		context.AfterFunc(ctx, func() { conn.Close() })
		return end{t, conn, bufio.NewReaderSize(conn, 4<<20)}
	}, result
}

func TestOnlyWhatIsUnansweredFails(t *testing.T) {
	client, accept, _ := scripted(t)
	gateway, pad := accept(), strings.Repeat("x", 5000)
	for _, request := range []string{
		`{"method":"tools/call","params":{"id":9,"p":"` + pad + `"},"id":1}`,
		`{"params":{"p":"` + pad + `"},"id":2,"method":"tools/call","more":"` + pad + `"}`,
		`[{"id":3,"method":"ping"},{"id":4,"method":"ping"}]`,
		`{"id":5,"method":"tools/call"}`, `{"method":"notifications/cancelled","params":{"requestId":5}}`,
		`{"id":"twice","method":"tools/list"}`, `{"id":"twice","method":"tools/list"}`,
	} {
		client.send(request + "\r\n")
		gateway.expect(request + "\n")
	}
	for _, response := range []string{
		`{"result":{"p":"` + pad + `"},"id":1}`, `{"result":{"p":"` + pad + `"},"id":2,"more":"` + pad + `"}`,
		`[{"id":3,"result":{}},{"id":4,"result":{}}]`, `{"id":"twice","result":{}}`,
	} {
		gateway.send(response + "\n")
		client.expect(response + "\n")
	}
	gateway.send(`{"id":"twice","result":{"cut":`)
	gateway.Close()
	client.expect(`{"jsonrpc":"2.0","id":"twice","error"`)

	gateway = accept()
	client.send(`{"id":6,"method":"ping"}` + "\n")
	gateway.expect(`"id":6`)
	gateway.send(`{"id":6,"result":{}}` + "\n")
	client.expect(`"id":6`)
}

func TestStateIsReplayedAsItLastStood(t *testing.T) {
	client, accept, _ := scripted(t)
	gateway := accept()
	client.send(`{"id":0,"method":"initialize","params":{"n":1}}` + "\n")
	gateway.expect("initialize")
	gateway.Close()
	gateway = accept()
	gateway.expect(`"id":0,"method":"initialize","params":{"n":1}`)
	gateway.send(`{"id":0,"result":{}}` + "\n")
	client.expect(`{"id":0,"result":{}}`)

	for _, step := range [][3]string{
		{"resources/subscribe", `{"uri":"kept"}`, "result"}, {"resources/subscribe", `{"uri":"refused"}`, "error"},
		{"resources/subscribe", `{"uri":"left"}`, "result"}, {"resources/unsubscribe", `{"uri":"left"}`, "result"},
		{"logging/setLevel", `{"level":"debug"}`, "result"}, {"logging/setLevel", `{"level":"loud"}`, "error"},
	} {
		client.send(fmt.Sprintf(`{"id":1,"method":%q,"params":%s}`+"\n", step[0], step[1]))
		gateway.expect(step[0])
		gateway.send(fmt.Sprintf(`{"id":1,%q:{}}`+"\n", step[2]))
		client.expect(step[2])
	}
	gateway.Close()
	gateway = accept()
	for _, want := range []string{`"initialize","params":{"n":1}`, "notifications/initialized", `"debug"`, `"kept"`} {
		if id := gateway.expect(want).ID(); id != "" {
			gateway.send(`{"id":` + id + `,"result":{}}` + "\n")
		}
	}
	for _, list := range []string{"tools", "prompts", "resources"} {
		client.expect("notifications/" + list + "/list_changed")
	}
	client.send(`{"id":2,"method":"ping"}` + "\n")
	gateway.expect("ping")
	gateway.send(`{"id":2,"result":{}}` + "\n")
	client.expect(`"id":2`)
}

func TestGatewayThatKeepsHangingUpEndsTheBridge(t *testing.T) {
	_, accept, ended := scripted(t)
	for range 5 {
		accept().Close()
	}
	if err := <-ended; err == nil || !strings.Contains(err.Error(), "5 times") {
		t.Errorf("got %v", err)
	}
}

// BenchmarkRoundTrip times a request and its result through pipes, the bridge and a socket.
func BenchmarkRoundTrip(b *testing.B) {
	for _, size := range []int{100, 1 << 20} {
		b.Run(fmt.Sprint(size, "B"), func(b *testing.B) {
			client, accept, _ := scripted(b)
			gateway := accept()
			result := fmt.Appendf(nil, `{"result":{"text":"%s"},"jsonrpc":"2.0","id":1}`+"\n", bytes.Repeat([]byte("x"), size))
			go func() {
				for _, err := gateway.lines.ReadSlice('\n'); err == nil; _, err = gateway.lines.ReadSlice('\n') {
					_, _ = gateway.Write(result)
				}
			}()
			b.SetBytes(int64(len(result)))
			b.ReportAllocs()
			for b.Loop() {
				client.send(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a"}}` + "\n")
				if _, err := client.lines.ReadSlice('\n'); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
