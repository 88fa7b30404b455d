//go:build e2e && linux && !race

package soak

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"mcplug/internal/bench/rig"
	"mcplug/internal/mcptest"
)

// The limits on connections.

func (g *gateway) dial(network string) net.Conn {
	g.Helper()
	addr := strings.Split(g.home.URL, "/")[2]
	if network == "unix" {
		addr = g.socket()
	}
	var conn net.Conn
	mcptest.Eventually(g, "a connection", func() bool { conn, _ = net.Dial(network, addr); return conn != nil })
	_ = conn.SetDeadline(time.Now().Add(mcptest.Patience))
	g.Cleanup(func() { conn.Close() })
	return conn
}

// send writes an HTTP request, with further header lines.
func send(conn net.Conn, method, path, header, body string) {
	fmt.Fprintf(conn, "%s %s HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nAccept: text/event-stream\r\nContent-Length: %d\r\n%s\r\n", method, path, len(body), header)
	_, _ = io.WriteString(conn, body)
}

// receive reads a response's header, which is empty if the connection ended first.
func receive(conn net.Conn) *http.Response {
	if resp, err := http.ReadResponse(bufio.NewReaderSize(conn, 512), nil); err == nil {
		return resp
	}
	return &http.Response{Status: "closed", Body: http.NoBody}
}

func status(conn net.Conn, method, path, header, body string) string {
	send(conn, method, path, header, body)
	return receive(conn).Status //nolint:bodyclose // with the connection
}

func TestHeaders(t *testing.T) {
	t.Parallel()
	g := prepare(t, mcptest.ServerSpec{})
	g.overHTTP()
	padded := func(n int) string {
		return status(g.dial("tcp"), "GET", "/healthz", "Pad: "+strings.Repeat("x", n)+"\r\n", "")
	}
	want(t, padded(63<<10), "200")
	want(t, padded(68<<10), "431") // net/http allows 4 KiB over

	slow := g.dial("tcp")
	_, _ = io.WriteString(slow, "GET /healthz HTTP/1.1\r\n")
	if _, err := io.ReadAll(slow); err != nil {
		t.Errorf("half a header kept its connection: %v", err)
	}
}

func TestConnections(t *testing.T) {
	g := prepare(t, mcptest.ServerSpec{})
	g.watch(g.home.RunHTTP())
	// The probe that found it healthy may have left one open.
	var conns []net.Conn
	for conn := g.dial("tcp"); len(conns) <= 16_384 && status(conn, "GET", "/healthz", "", "") == "200 OK"; conn = g.dial("tcp") {
		conns = append(conns, conn)
	}
	if n := len(conns); n != 16_384 && n != 16_383 {
		t.Fatalf("%d connections were served", n)
	}
	conns[0].Close()
	mcptest.Eventually(t, "room for another", func() bool { return status(g.dial("tcp"), "GET", "/healthz", "", "") == "200 OK" })
}

func TestSessionsWithStreams(t *testing.T) {
	g := prepare(t, mcptest.ServerSpec{})
	client := g.overHTTP()
	listen := func() string {
		conn := g.dial("tcp")
		send(conn, "POST", "/mcp", "", `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}`)
		resp := receive(conn)
		resp.Body.Close()
		return status(conn, "GET", "/mcp", "Mcp-Session-Id: "+resp.Header.Get("Mcp-Session-Id")+"\r\n", "")
	}
	for range 4096 {
		want(t, listen(), "200")
	}
	want(t, listen(), "503")
	want(t, client.Call("a_echo", ""), "echo")
}

func TestSocketClientsAndIsolatedChildren(t *testing.T) {
	g := prepare(t, mcptest.ServerSpec{}, object{"isolate": true})
	g.overHTTP()
	for n := 1; n <= 1024; n++ {
		conn := g.dial("unix")
		client, err := rig.Connect(conn, conn, rig.Legacy)
		if err == nil && n <= 17 {
			_, err = client.Do(rig.Call("a_echo", "{}"))
		}
		if n == 17 {
			want(t, fmt.Sprint(err), "16 clients")
		} else if err != nil {
			t.Fatalf("client %d: %v", n, err)
		}
	}
	refusal, _ := io.ReadAll(g.dial("unix"))
	want(t, string(refusal), "1024 clients")
}
