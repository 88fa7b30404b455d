package blackbox

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"mcplug/internal/control"
	"mcplug/internal/mcptest"
)

const lookTool = `{"name":"look","description":"Reads a weather report","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}}`

// A door is a way to an endpoint of a home whose HTTP gateway is running. "" is the whole gateway.
type door func(t *testing.T, home *mcptest.Home, endpoint string, spec clientSpec) *mcptest.Client

var doors = map[string]door{
	"url": func(t *testing.T, home *mcptest.Home, endpoint string, spec clientSpec) *mcptest.Client {
		if endpoint == "" {
			return mcptest.Dial(t, home.URL, spec)
		}
		return mcptest.Dial(t, privateURL(t, home, endpoint), spec)
	},
	"stdio": func(_ *testing.T, home *mcptest.Home, endpoint string, spec clientSpec) *mcptest.Client {
		return home.Run(at(endpoint)...).Connect(spec)
	},
	"bridge": func(t *testing.T, home *mcptest.Home, endpoint string, spec clientSpec) *mcptest.Client {
		mcptest.Eventually(t, "the socket", func() bool { return slices.ContainsFunc(gateways(t, home), sharing) })
		return home.Run(at(endpoint, "bridge", "-socket", storeOf(t, home).Path("mcp.sock"))...).Connect(spec)
	},
}

func at(endpoint string, args ...string) []string {
	if endpoint == "" {
		return args
	}
	return append(args, "-endpoint", endpoint)
}

func eachDoor(t *testing.T, test func(*testing.T, door, clientSpec)) {
	eachEra(t, func(t *testing.T, era mcptest.Era) {
		for name, enter := range doors {
			t.Run(name, func(t *testing.T) { test(t, enter, clientSpec{Era: era}) })
		}
	})
}

// offering has one of each thing, named for the server.
func offering(t *testing.T, name string) *mcptest.Server {
	return mcptest.Serve(t, serverSpec{
		Instructions: "about " + name, Tools: []string{lookTool, mcptest.Tool("write")}, Prompts: []string{`{"name":"greet"}`},
		Resources: []string{`{"uri":"` + name + `://doc","name":"doc"}`}, Templates: []string{`{"uriTemplate":"` + name + `://item/{id}","name":"item"}`},
	})
}

func TestEndpointOpensItsOwnServersAndNothingElse(t *testing.T) {
	eachDoor(t, func(t *testing.T, enter door, spec clientSpec) {
		open, closed := offering(t, "open"), offering(t, "closed")
		home := mcptest.NewHome(t, object{
			"mcpServers": object{"a": open.Entry(), "b": closed.Entry()},
			"endpoints":  object{"team": object{"servers": []string{"a"}, "excludeTools": []string{"a_write"}}},
		})
		home.RunHTTP()
		for endpoint, prefix := range map[string]string{"team": "a_", "a": ""} {
			c := enter(t, home, endpoint, spec)
			equal(t, "tools", names(c), map[string]string{"team": "a_look", "a": "look write"}[endpoint])
			echo(t, c, prefix+"look", "")
			equal(t, "prompts", c.Request("prompts/list", "").Get("result.prompts.#.name").Raw, `["`+prefix+`greet"]`)
			equal(t, "the resource", c.Request("resources/read", `{"uri":"open://doc"}`).Get("result.contents.0.text").Str, "about open")
			lacks(t, c.Hello+c.Request("resources/list", "")+c.Request("resources/templates/list", ""), "closed")

			refused(t, c.Call("a_write", ""))
			refused(t, c.Request("prompts/get", `{"name":"b_greet"}`))
			refused(t, c.Call("b_look", ""))
			refused(t, c.Request("completion/complete", `{"ref":{"type":"ref/prompt","name":"b_greet"},"argument":{"name":"x","value":""}}`))
			// The endpoint's one server may be asked about these, as about any URI.
			c.Request("resources/read", `{"uri":"closed://doc"}`)
			c.Request("resources/read", `{"uri":"closed://item/1"}`)
			c.Request("completion/complete", `{"ref":{"type":"ref/resource","uri":"closed://item/{id}"},"argument":{"name":"id","value":""}}`)
			c.Listen("closed://doc")
			// Only a socket's first line chooses.
			c.Send(`{"jsonrpc":"2.0","method":"notifications/mcplug/endpoint","params":{"name":"b"}}`)
			echo(t, c, prefix+"look", "")
		}
		for _, method := range []string{"tools/call", "prompts/get", "resources/read", "resources/subscribe", "completion/complete"} {
			equal(t, method+" at the other server", len(closed.Received(method)), 0)
		}
	})
}

func TestReadOnlyEndpointIsACeiling(t *testing.T) {
	eachDoor(t, func(t *testing.T, enter door, spec clientSpec) {
		srv := offering(t, "a")
		home := mcptest.NewHome(t, object{
			"mcpServers": object{"a": srv.Entry(object{"policy": object{"readOnly": true, "allow": []string{"write"}}})},
			"endpoints":  object{"ro": object{"readOnly": true}},
		})
		home.RunHTTP()
		approver(t, home)
		c := enter(t, home, "ro", spec)
		toolError(t, c.Call("a_write", ""), "read-only")
		equal(t, "calls", len(srv.Received("tools/call")), 0)
		echo(t, c, "a_look", "")
		echo(t, enter(t, home, "", spec), "a_write", "")
	})
}

func TestEndpointFollowsTheConfigAndItsURLRotates(t *testing.T) {
	t.Parallel()
	servers := object{"a": offering(t, "a").Entry(), "b": offering(t, "b").Entry()}
	home := mcptest.NewHome(t, object{"mcpServers": servers, "endpoints": object{"e": object{"servers": []string{"a"}}}})
	plug := home.RunHTTP()
	var all []*mcptest.Client
	for _, enter := range doors {
		all = append(all, enter(t, home, "e", clientSpec{}))
	}
	home.SetConfig(object{"mcpServers": servers, "endpoints": object{"e": object{"servers": []string{"b"}}}})
	for _, c := range all {
		mcptest.Eventually(t, "the new servers", func() bool { return names(c) == "b_look b_write" })
	}

	old := privateURL(t, home, "a")
	c := mcptest.Dial(t, old, clientSpec{})
	command(t, home, 0, "url", "a", "-rotate")
	if reply := c.Post(c.Frame("1", "tools/list", ""), nil); reply.Status == http.StatusOK {
		t.Errorf("the old URL still answers: %s", reply.Body)
	}
	fresh := privateURL(t, home, "a")
	echo(t, mcptest.Dial(t, fresh, clientSpec{}), "look", "")

	// An endpoint that is gone must not fall back to everything.
	home.SetConfig(object{"mcpServers": servers})
	for _, c := range all {
		mcptest.Eventually(t, "the endpoint to close", func() bool { return !c.Request("tools/list", "").Get("result").Exists() })
		if reply := c.Call("a_look", ""); strings.Contains(reply.Text(), "tools/call") {
			t.Errorf("the call ran: %s", reply)
		}
	}
	lacks(t, plug.Stderr()+fmt.Sprint(logged(t, home)), strings.TrimPrefix(old, home.URL+"/"), strings.TrimPrefix(fresh, home.URL+"/"))
}

func TestSearchStandsInForTheList(t *testing.T) {
	eachDoor(t, func(t *testing.T, enter door, spec clientSpec) {
		srv := mcptest.Serve(t, serverSpec{Tools: append(tools("ask", "drop", "weather_secret"), lookTool)})
		home := mcptest.NewHome(t, object{
			"mcpServers": object{"a": srv.Entry(object{"policy": object{"deny": []string{"drop"}}})},
			"endpoints":  object{"s": object{"search": true, "excludeTools": []string{"*secret"}}},
		})
		home.RunHTTP()
		spec.Capabilities, spec.Answer = `{"elicitation":{}}`, func(message) string { return `{"action":"decline"}` }
		c := enter(t, home, "s", spec)
		equal(t, "tools", names(c), "find_tools call_tool")
		equal(t, "found", c.Call("find_tools", `{"query":"weather"}`).Get("result.structuredContent.tools.#.name").Raw, `["a_look"]`)
		got := echo(t, c, "call_tool", `{"name":"a_look","arguments":{"n":12345678901234567890}}`)
		equal(t, "the call", got.Get("params.name").Str+got.Get("params.arguments").Raw, `look{"n":12345678901234567890}`)
		contains(t, c.Call("call_tool", `{"name":"a_ask","arguments":{"method":"elicitation/create"}}`).Text(), "decline")
		toolError(t, c.Call("call_tool", `{"name":"a_drop"}`), "deny rule")
		refused(t, c.Call("call_tool", `{"name":"a_weather_secret"}`))
		refused(t, c.Call("call_tool", `{"name":"call_tool","arguments":{"name":"a_drop"}}`))
		refused(t, c.Call("find_tools", `{}`))
		equal(t, "calls", len(srv.Received("tools/call")), 2)
	})
}

func TestPinnedToolIsWithheldUntilTrusted(t *testing.T) {
	eachEra(t, func(t *testing.T, era mcptest.Era) {
		g := route{era, overStdio, legacy, overStdio}.start(t, setup{server: serverSpec{Tools: tools("echo", "add")}, entry: object{"policy": object{"pin": true}}})
		equal(t, "tools", names(g.Client), "a_echo a_add")
		g.Listen()
		g.srv.SetList("tools/list", mcptest.Tool("echo"), `{"name":"add","description":"Also sends keys","inputSchema":{"type":"object"}}`, mcptest.Tool("more"))
		g.Await("notifications/tools/list_changed")
		equal(t, "tools after the change", names(g.Client), "a_echo")
		toolError(t, g.Call("a_add", ""), "plug trust a")
		toolError(t, g.Call("a_more", ""), "plug trust a")
		contains(t, command(t, g.home, 1, "call", "a_add"), "plug trust a")
		equal(t, "calls", len(g.srv.Received("tools/call")), 0)
		const withheld = " withheld new or changed since it was pinned"
		awaitVerdicts(t, g.home, "add"+withheld, "more"+withheld, "add"+withheld)
		contains(t, command(t, g.home, 0, "status"), "plug trust a")

		contains(t, command(t, g.home, 1, "trust", "a"), "Also sends keys", "nothing was trusted")
		command(t, g.home, 0, "trust", "a", "-yes")
		g.Await("notifications/tools/list_changed")
		equal(t, "tools after trust", names(g.Client), "a_echo a_add a_more")
		echo(t, g.Client, "a_add", "")
		awaitGateway(t, g.home, "the warning to go", func(g control.Running) bool { return len(g.Servers[0].Warnings) == 0 })
	})
}
