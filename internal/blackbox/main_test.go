// Package blackbox tests the plug process from outside, as its clients and servers see it.
package blackbox

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"mcplug/internal/cli"
	"mcplug/internal/mcptest"
)

func TestMain(m *testing.M) {
	mcptest.Reexec(cli.Main)
	_ = flag.Set("test.parallel", "6") // a default: these tests mostly wait
	m.Run()
}

type (
	object     = mcptest.Object
	message    = mcptest.Message
	serverSpec = mcptest.ServerSpec
	clientSpec = mcptest.ClientSpec
)

const (
	legacy, modern      = mcptest.Legacy, mcptest.Modern
	overStdio, overHTTP = mcptest.Stdio, mcptest.HTTP
)

// A route is the era and transport of both hops.
type route struct {
	client mcptest.Era
	front  mcptest.Transport
	server mcptest.Era
	back   mcptest.Transport
}

var (
	plain     = route{legacy, overStdio, legacy, overStdio}
	plainHTTP = route{legacy, overHTTP, legacy, overStdio}
)

func (r route) String() string {
	name := map[mcptest.Era]string{legacy: "legacy", modern: "modern"}
	return fmt.Sprintf("%s %s to %s %s", name[r.client], r.front, name[r.server], r.back)
}

// pairings returns the four pairings of eras, over the given transports.
func pairings(front, back mcptest.Transport) []route {
	return []route{{legacy, front, legacy, back}, {legacy, front, modern, back}, {modern, front, legacy, back}, {modern, front, modern, back}}
}

func everyRoute() []route {
	routes := append(pairings(overStdio, overStdio), pairings(overHTTP, overStdio)...)
	return append(append(routes, pairings(overHTTP, overHTTP)...), route{legacy, overStdio, legacy, mcptest.SSE})
}

func each(t *testing.T, routes []route, test func(*testing.T, route)) {
	t.Parallel()
	for _, r := range routes {
		t.Run(r.String(), func(t *testing.T) {
			t.Parallel()
			test(t, r)
		})
	}
}

// A setup is what a test changes about a rig.
type setup struct {
	server   serverSpec
	client   clientSpec
	entry    object // further keys of the server's entry
	settings object // the config's server block
	env      []string
}

// A rig is a client, a plug, and one fake server named "a".
type rig struct {
	*mcptest.Client
	t    *testing.T
	srv  *mcptest.Server
	home *mcptest.Home
	plug *mcptest.Plug
}

func (r route) start(t *testing.T, s setup) *rig {
	t.Helper()
	s.server.Era, s.server.Transport, s.client.Era = r.server, r.back, r.client
	g := &rig{t: t, srv: mcptest.Serve(t, s.server)}
	g.home = mcptest.NewHome(t, object{"server": s.settings, "mcpServers": object{"a": g.srv.Entry(s.entry)}})
	g.home.Env = append(g.home.Env, s.env...)
	if r.front == overHTTP {
		g.plug = g.home.RunHTTP()
		g.Client = mcptest.Dial(t, g.home.URL, s.client)
	} else {
		g.plug = g.home.Run()
		g.Client = g.plug.Connect(s.client)
	}
	return g
}

func homeWith(t *testing.T, servers object) *mcptest.Home {
	t.Helper()
	return mcptest.NewHome(t, object{"mcpServers": servers})
}

// hold starts a call that the server leaves for the test to answer.
func (g *rig) hold(c *mcptest.Client) (*mcptest.Call, *mcptest.Request) {
	g.t.Helper()
	call := c.Start("tools/call", `{"name":"a_hold","arguments":{},"_meta":{"progressToken":1}}`)
	for {
		if r := g.srv.Await("tools/call"); r.Get("params.name").Str == "hold" {
			return call, r
		}
	}
}

// echo returns the request as the server got it. Its round trip also flushes
// whatever was ahead of it on a stdio hop.
func echo(t *testing.T, c *mcptest.Client, tool, arguments string) message {
	t.Helper()
	reply := c.Call(tool, arguments)
	got := message(reply.Text())
	if got.Method() != "tools/call" {
		t.Fatalf("%s did not reach its server: %.500s", tool, reply)
	}
	return got
}

// raw makes a call whose result is the given bytes.
func (g *rig) raw(result string) message {
	g.t.Helper()
	return g.Call("a_raw", `{"result":`+result+`}`)
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %.600v, want %.600v", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func contains[T ~string](t *testing.T, text T, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(string(text), part) {
			t.Errorf("%.200q is missing from: %.1000s", part, text)
		}
	}
}

func lacks[T ~string](t *testing.T, text T, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(string(text), part) {
			t.Errorf("%q should not be in: %.1000s", part, text)
		}
	}
}

// toolError checks that a call failed in the way that a model gets to read.
func toolError(t *testing.T, reply message, parts ...string) {
	t.Helper()
	if !reply.Get("result.isError").Bool() {
		t.Errorf("want a tool error, got %.600s", reply)
	}
	contains(t, reply.Text(), parts...)
}

// refused checks that a request failed, in either way.
func refused(t *testing.T, reply message) {
	t.Helper()
	if reply.Code() == 0 && !reply.Get("result.isError").Bool() {
		t.Errorf("want a refusal, got %.600s", reply)
	}
}

func names(c *mcptest.Client) string { return strings.Join(c.Tools(), " ") }

func tools(names ...string) []string {
	definitions := []string{}
	for _, name := range names {
		definitions = append(definitions, mcptest.Tool(name))
	}
	return definitions
}

// gate returns an OnStart that keeps a server booting until open is called.
func gate(t *testing.T) (onStart func(*mcptest.Process), open func()) {
	opened := make(chan struct{})
	return func(*mcptest.Process) {
		select {
		case <-opened:
		case <-t.Context().Done():
		}
	}, func() { close(opened) }
}
