//go:build e2e && linux && !race

package soak

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"mcplug/internal/bench/rig"
	"mcplug/internal/mcptest"
)

// The limits on bytes. Where a total is limited, a test offers more than the memory cap.

const maxMessage = 64 << 20

// padded returns a message of exactly size bytes, by filling its one %s.
func padded(size int, format string) string {
	return strings.Replace(format, "%s", strings.Repeat("x", size-len(format)+2), 1)
}

// callOf is a legacy call of size bytes.
func callOf(size, id int, tool string) string {
	return padded(size, fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":{"pad":"%%s"}}}`, id, tool))
}

// prepareLarge adds the server b, which is cheap for large messages since it keeps none.
func prepareLarge(t *testing.T) *gateway {
	g := prepare(t, mcptest.ServerSpec{})
	g.home.SetConfig(object{"server": object{"socket": g.socket()}, "mcpServers": object{"a": g.srv.Entry(), "b": rig.Entry(new(rig.Server).Command())}})
	return g
}

func (g *gateway) connectSocket() (*rig.Client, net.Conn) {
	conn := g.dial("unix")
	client, err := rig.Connect(conn, conn, rig.Legacy)
	if err != nil {
		g.Fatal(err)
	}
	return client, conn
}

// exchange writes a line to a socket, and returns the next one.
func exchange(client *rig.Client, conn net.Conn, line string) string {
	_, _ = io.WriteString(conn, line)
	_, _ = io.WriteString(conn, "\n")
	answer, err := client.Receive()
	if err != nil {
		return err.Error()
	}
	return string(answer)
}

func TestMessageSize(t *testing.T) {
	g := prepareLarge(t)
	bystander := g.overHTTP()
	client, conn := g.connectSocket()
	want(t, exchange(client, conn, callOf(maxMessage, 1, "b_text")), `"result"`)
	want(t, exchange(client, conn, callOf(maxMessage+1, 2, "b_text")), "larger than 64 MiB")
	want(t, status(g.dial("tcp"), "POST", "/mcp", "", callOf(maxMessage, 3, "b_text")), "200")
	want(t, status(g.dial("tcp"), "POST", "/mcp", "", callOf(maxMessage+1, 4, "b_text")), "413")

	chunk := make([]byte, 1<<20)
	for range memoryCap >> 20 {
		_, _ = conn.Write(chunk)
	}
	want(t, exchange(client, conn, "x"), "larger than 64 MiB")

	web, err := rig.Dial(g.home.URL, "", rig.Legacy)
	if err != nil {
		t.Fatal(err)
	}
	defer web.Close()
	for _, c := range []struct {
		client *rig.Client
		size   int
		want   string
	}{{web, maxMessage - 1024, "<nil>"}, {web, maxMessage, "larger than 64 MiB"}, {client, 10<<20 - 100<<10, "<nil>"}, {client, 10 << 20, "at most 10"}} {
		_, err := c.client.Do(rig.Call("b_text", fmt.Sprintf(`{"size":%d}`, c.size)))
		want(t, fmt.Sprint(err), c.want)
	}
	want(t, bystander.Call("a_echo", ""), "echo")
}

func TestBytesOfUnansweredRequests(t *testing.T) {
	g := prepareLarge(t)
	bystander := g.overHTTP()
	client, conn := g.connectSocket()
	const size = 16 << 20
	for id := range 16 {
		_, _ = io.WriteString(conn, callOf(size, id, "b_never")+"\n")
	}
	for id := range memoryCap / size {
		want(t, exchange(client, conn, callOf(size, 100+id, "b_never")), "too many large requests")
	}
	want(t, bystander.Call("a_echo", ""), "echo")
}

func TestBytesOfParkedCalls(t *testing.T) {
	g := prepare(t, mcptest.ServerSpec{Era: modern, Handle: func(r *mcptest.Request) bool {
		if r.Get("params.name").Str != "hold" {
			return false
		}
		r.Reply(`{"resultType":"input_required","inputRequests":{"r":{"method":"roots/list"},"e":` + elicitation + `}}`)
		return true
	}}, object{"roots": []string{"/"}})
	client := g.overStdio(mcptest.ClientSpec{Era: modern, Capabilities: `{"elicitation":{}}`})
	arguments := padded(16<<20-1024, `{"pad":"%s"}`)
	for range 16 {
		want(t, client.Call("a_hold", arguments), "requestState")
	}
	want(t, client.Call("a_hold", arguments), "too many large requests")
	want(t, client.Call("a_echo", ""), "echo")
}

func TestBytesOfUnfinishedUploads(t *testing.T) {
	g := prepare(t, mcptest.ServerSpec{})
	bystander := g.overHTTP()
	most, conns := make([]byte, maxMessage-1), make([]net.Conn, memoryCap/maxMessage)
	for i := range conns {
		conns[i] = g.dial("tcp")
		fmt.Fprintf(conns[i], "POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n", maxMessage)
		_, _ = conns[i].Write(most)
	}
	taken := 0
	for _, conn := range conns {
		_, _ = conn.Write([]byte{0})
		if receive(conn).StatusCode == http.StatusBadRequest { //nolint:bodyclose // with the connection
			taken++ // read to its end, and found not to be JSON
		}
	}
	// The end of one upload can be read after the start of the next, and be refused for it.
	if taken != 3 && taken != 4 {
		t.Errorf("%d uploads were taken", taken)
	}
	want(t, bystander.Call("a_echo", ""), "echo")
}

func TestSocketClientThatStopsReadingIsDropped(t *testing.T) {
	g := prepareLarge(t)
	bystander := g.overHTTP()
	deaf, conn := g.connectSocket()
	for range memoryCap / (8 << 20) {
		_, _ = deaf.Send(rig.Call("b_text", `{"size":8000000}`))
	}
	mcptest.Eventually(t, "the client to be dropped", func() bool { _, err := io.WriteString(conn, " "); return errors.Is(err, syscall.EPIPE) })
	want(t, bystander.Call("b_echo", `{"tag":"alive"}`), "alive")
}

func TestHTTPClientsThatStopReading(t *testing.T) {
	g := prepareLarge(t)
	bystander := g.overHTTP()
	begin := func(params string) io.Reader {
		conn := g.dial("tcp")
		send(conn, "POST", "/mcp", "", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":`+params+`}`)
		return receive(conn).Body //nolint:bodyclose // with the connection
	}
	var bodies []io.Reader
	for range memoryCap / (16 << 20) {
		bodies = append(bodies, begin(`{"name":"b_text","arguments":{"size":16000000}}`))
	}
	if _, err := io.Copy(io.Discard, bodies[len(bodies)-16]); err != nil {
		t.Errorf("a response within the limit: %v", err)
	}
	if _, err := io.Copy(io.Discard, bodies[len(bodies)-17]); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a response past the limit: %v", err)
	}

	events := begin(`{"name":"b_progress","arguments":{"size":20000},"_meta":{"progressToken":"` + strings.Repeat("x", 60_000) + `"}}`)
	want(t, bystander.Call("b_echo", `{"tag":"alive"}`), "alive") // which the server answers after all that progress
	kept, _ := io.ReadAll(events)
	if want(t, string(kept[max(len(kept)-30_000, 0):]), `"result"`); len(kept) > 48<<20 {
		t.Errorf("%d bytes were kept", len(kept))
	}
}

func TestChildThatStopsReading(t *testing.T) {
	g := prepareLarge(t)
	bystander := g.overHTTP()
	for _, pid := range children(g.plug.Pid) {
		if strings.Contains(proc(pid, "cmdline"), "\x00serve\x00") {
			_ = syscall.Kill(pid, syscall.SIGSTOP)
			defer syscall.Kill(pid, syscall.SIGKILL) //nolint:errcheck // it is stopped, so it is there
		}
	}
	client, conn := g.connectSocket()
	// A cancelled call no longer counts as a request, but its bytes still wait for the child.
	for id := range 4 {
		fmt.Fprintf(conn, "%s\n"+`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`+"\n", callOf(maxMessage, id, "b_text"), id)
	}
	want(t, exchange(client, conn, callOf(maxMessage, 4, "b_text")), "stopped reading")
	want(t, bystander.Call("a_echo", ""), "echo")
}
