package blackbox

import (
	"strings"
	"sync/atomic"
	"testing"

	"mcplug/internal/mcptest"
)

func TestClientCannotSlipItsRootsToAModernServer(t *testing.T) {
	each(t, []route{{legacy, overStdio, modern, overStdio}, {modern, overStdio, modern, overStdio}}, func(t *testing.T, r route) {
		for _, entry := range []object{nil, {"roots": []string{t.TempDir()}}} {
			g := r.start(t, setup{entry: entry})
			got := g.Request("tools/call", `{"name":"a_echo","inputResponses":{"r":`+clientRoots+`,"R":`+strings.Replace(clientRoots, "roots", "ROOTS", 1)+`,"e":`+elicited+`}}`).Text()
			lacks(t, got, "of/the/client")
			contains(t, got, elicited)
		}
	})
}

func TestEndpointsFilterSeesThroughAHashedName(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("very_", 10) + "long"
	srv := mcptest.Serve(t, serverSpec{Tools: tools(long+"_delete", long+"_read")})
	home := mcptest.NewHome(t, object{"mcpServers": object{"a": srv.Entry()}, "endpoints": object{
		"without": object{"excludeTools": []string{"*_delete"}}, "only": object{"includeTools": []string{"*_read"}},
	}})
	for _, endpoint := range []string{"without", "only"} {
		c := home.Run("-endpoint", endpoint).Connect(clientSpec{})
		if listed := c.Tools(); len(listed) != 1 {
			t.Errorf("%s lists %v", endpoint, listed)
		} else {
			equal(t, "tool", echo(t, c, listed[0], "").Get("params.name").Str, long+"_read")
		}
	}
}

func TestSubscriptionFallsSilentWhenItsServerLeavesTheEndpoint(t *testing.T) {
	t.Parallel()
	a, b := mcptest.Serve(t, serverSpec{Resources: []string{resource("memo:a")}}), mcptest.Serve(t, serverSpec{})
	config := func(servers ...string) object {
		return object{"mcpServers": object{"a": a.Entry(), "b": b.Entry()}, "endpoints": object{"team": object{"servers": servers}}}
	}
	home := mcptest.NewHome(t, config("a", "b"))
	home.RunHTTP()
	url, err := home.Command("url", "team").Output()
	if err != nil {
		t.Fatal(err)
	}
	member, owner := mcptest.Dial(t, strings.TrimSpace(string(url)), clientSpec{}), mcptest.Dial(t, home.URL, clientSpec{})
	member.Listen("memo:a")
	owner.Listen("memo:a")
	home.SetConfig(config("b"))
	member.Await("notifications/tools/list_changed")

	a.Update("memo:a")
	owner.Await("notifications/resources/updated")
	b.SetList("tools/list", tools("new")...)
	member.Await("notifications/tools/list_changed")
	equal(t, "updates from outside the endpoint", len(member.Received("notifications/resources/updated")), 0)
}

func TestFailedSubscriptionShowsNoSecret(t *testing.T) {
	t.Parallel()
	const key = "correct-horse-battery-staple"
	var refusing atomic.Bool
	g := plain.start(t, setup{entry: object{"env": object{"API_KEY": key}, "protocol": "legacy"}, server: serverSpec{Handle: func(r *mcptest.Request) bool {
		refuse := refusing.Load()
		if refuse {
			r.Fail(-32000, "bad key "+key)
		}
		return refuse
	}}})
	g.Call("a_crash", "")
	refusing.Store(true)
	reply := g.Request("resources/subscribe", `{"uri":"memo:a"}`)
	contains(t, reply, "bad key")
	lacks(t, reply, key)
}
