//go:build e2e && linux && !race

package soak

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"mcplug/internal/mcptest"
)

// The limits that count things, as docs/limits.md states them.

const (
	modern      = mcptest.Modern
	hold        = `{"name":"a_hold"}`
	elicitation = `{"method":"elicitation/create","params":{"message":"?","requestedSchema":{"type":"object","properties":{}}}}`
)

// A gateway has the default limits, and one fake server, a.
type gateway struct {
	*testing.T
	srv  *mcptest.Server
	home *mcptest.Home
	plug *mcptest.Plug
}

func prepare(t *testing.T, spec mcptest.ServerSpec, entry ...object) *gateway {
	g := &gateway{T: t, srv: mcptest.Serve(t, spec)}
	g.home = mcptest.NewHome(t, nil)
	g.home.SetConfig(object{"server": object{"socket": g.socket()}, "mcpServers": object{"a": g.srv.Entry(entry...)}})
	return g
}

func (g *gateway) socket() string { return g.home.Dir + "/plug.sock" }

func (g *gateway) overStdio(spec mcptest.ClientSpec) *mcptest.Client {
	g.watch(g.home.Run())
	client := g.plug.Connect(spec)
	client.Tools()
	return client
}

func (g *gateway) overHTTP() *mcptest.Client {
	g.watch(g.home.RunHTTP())
	return mcptest.Dial(g.T, g.home.URL, mcptest.ClientSpec{})
}

// watch requires plug to outlive the test, and spares it the wait for held calls.
func (g *gateway) watch(plug *mcptest.Plug) {
	g.plug = plug
	g.Cleanup(func() {
		if !alive(plug.Pid) {
			g.Error("the gateway has died")
		}
		g.Logf("peak resident: %d MiB", number(proc(plug.Pid, "status"), "VmHWM:")>>10)
		_ = plug.Kill()
	})
}

func want[T ~string](t testing.TB, got T, part string) {
	if t.Helper(); !strings.Contains(string(got), part) {
		t.Fatalf("want %q in %.300s", part, got)
	}
}

// list joins n of format, each given its number.
func list(n int, format string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ",")
}

func TestBatchAndMembers(t *testing.T) {
	client := prepare(t, mcptest.ServerSpec{}).overHTTP()
	const ping = `{"jsonrpc":"2.0","id":%d,"method":"ping"}`
	want(t, client.Post("["+list(1000, ping)+"]", nil).Body, `"id":999`)
	want(t, client.Post("["+list(1001, ping)+"]", nil).Body, "the batch cannot be read")
	members := func(n int) string {
		return client.Post(`{"jsonrpc":"2.0","id":1,"method":"ping","params":{`+list(n, `"m%d":0`)+`}}`, nil).Body
	}
	want(t, members(1024), `"result"`)
	want(t, members(1025), `"error"`)
}

func TestRequestsInFlight(t *testing.T) {
	g := prepare(t, mcptest.ServerSpec{})
	client := g.overStdio(mcptest.ClientSpec{})
	first := client.Start("tools/call", hold)
	for range 10_000 - 2 {
		client.Start("tools/call", hold)
	}
	want(t, client.Request("ping", ""), `"result"`)
	client.Start("tools/call", hold)
	want(t, client.Request("ping", ""), "10000 requests in flight")
	first.Cancel()
	want(t, client.Call("a_echo", ""), "echo")
}

func TestParkedCalls(t *testing.T) {
	// The question is for a client's form, and the server is modern, so the gateway parks only to add the roots.
	const both = `{"resultType":"input_required","inputRequests":{"r":{"method":"roots/list"},"e":` + elicitation + `}}`
	g := prepare(t, mcptest.ServerSpec{Era: modern}, object{"roots": []string{"/"}})
	client := g.overStdio(mcptest.ClientSpec{Era: modern, Capabilities: `{"elicitation":{}}`})
	for range 1000 {
		want(t, client.Call("a_raw", `{"result":`+both+`}`), "requestState")
	}
	want(t, client.Call("a_raw", `{"result":`+both+`}`), "1000 calls are waiting")
	want(t, client.Call("a_echo", ""), "echo")
}

func TestRoundsAndInputs(t *testing.T) {
	g := prepare(t, mcptest.ServerSpec{Era: modern, Handle: func(r *mcptest.Request) bool {
		round, args := r.Get("params.requestState").Int(), r.Get("params.arguments")
		if round >= args.Get("rounds").Int() {
			return false
		}
		r.Reply(fmt.Sprintf(`{"resultType":"input_required","requestState":"%d","inputRequests":{%s}}`,
			round+1, list(int(args.Get("inputs").Int()), `"q%d":{"method":"roots/list"}`)))
		return true
	}}, object{"roots": []string{"/"}})
	client := g.overStdio(mcptest.ClientSpec{})
	want(t, client.Call("a_echo", `{"rounds":100,"inputs":1}`), "inputResponses")
	want(t, client.Call("a_echo", `{"rounds":101,"inputs":1}`), "more than 100 times")
	want(t, client.Call("a_echo", `{"rounds":1,"inputs":64}`), "q63")
	want(t, client.Call("a_echo", `{"rounds":1,"inputs":65}`), "more than 64 things")
}

func TestQuestionsOfOneServer(t *testing.T) {
	g := prepare(t, mcptest.ServerSpec{})
	client := g.overStdio(mcptest.ClientSpec{Capabilities: `{"elicitation":{}}`})
	client.Start("tools/call", hold)
	call := g.srv.Await("tools/call")
	for id := range 257 {
		call.Send(`{"jsonrpc":"2.0","id":` + strconv.Itoa(id) + `,` + elicitation[1:])
	}
	want(t, g.srv.Await("").Message, `"id":256,"error"`)
	for range 256 {
		client.Await("elicitation/create")
	}
}

func TestSubscriptions(t *testing.T) {
	client := prepare(t, mcptest.ServerSpec{}).overStdio(mcptest.ClientSpec{})
	want(t, client.Request("resources/subscribe", `{"uri":"`+padded(8<<10+1, "r:%s")+`"}`), `"error"`)
	want(t, client.Request("resources/subscribe", `{"uri":"`+padded(8<<10, "r:%s")+`"}`), `"result"`)
	for i := range 999 {
		want(t, client.Request("resources/subscribe", fmt.Sprintf(`{"uri":"r:%d"}`, i)), `"result"`)
	}
	want(t, client.Request("resources/subscribe", `{"uri":"r:more"}`), "1000")
}

func TestLists(t *testing.T) {
	for _, c := range []struct {
		pages, each int
		want        string
	}{{1, 100_000, "(revision"}, {1, 100_001, "100000"}, {10_000, 1, "(revision"}, {10_001, 1, "10000 pages"}} {
		t.Run(fmt.Sprint(c.pages, "x", c.each), func(t *testing.T) {
			g := prepare(t, mcptest.ServerSpec{Handle: func(r *mcptest.Request) bool {
				if r.Method() != "tools/list" {
					return false
				}
				page, next := r.Get("params.cursor").Int()+1, ""
				if int(page) < c.pages {
					next = fmt.Sprintf(`,"nextCursor":"%d"`, page)
				}
				r.Reply(`{"tools":[` + list(c.each, mcptest.Tool(fmt.Sprint("t", page, "_%d"))) + `]` + next + `}`)
				return true
			}}, object{"optional": true})
			g.watch(g.home.Run())
			mcptest.Eventually(t, "the server's state", func() bool { return strings.Contains(g.plug.Stderr(), "[a]") })
			if want(t, g.plug.Stderr(), c.want); c.want == "(revision" {
				if got := len(g.plug.Connect(mcptest.ClientSpec{}).Tools()); got != c.pages*c.each {
					t.Errorf("%d tools", got)
				}
			}
		})
	}
}

func TestRedirects(t *testing.T) {
	var hops atomic.Int32
	g := prepare(t, mcptest.ServerSpec{Transport: mcptest.HTTP, Middleware: func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if len(r.URL.RawQuery) < int(hops.Load()) {
				http.Redirect(w, r, "/mcp?x"+r.URL.RawQuery, http.StatusTemporaryRedirect)
			} else {
				next.ServeHTTP(w, r)
			}
		})
	}})
	client := g.overStdio(mcptest.ClientSpec{})
	hops.Store(5)
	want(t, client.Call("a_echo", ""), "echo")
	hops.Store(6)
	want(t, client.Call("a_echo", ""), "redirects")
}
