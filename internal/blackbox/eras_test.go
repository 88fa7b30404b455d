package blackbox

import (
	"fmt"
	"strings"
	"testing"

	"mcplug/internal/mcptest"
)

func TestPromptsResourcesAndCompletionsAreRelayed(t *testing.T) {
	each(t, everyRoute(), func(t *testing.T, r route) {
		g := r.start(t, setup{settings: object{"name": "front", "version": "7"}, server: serverSpec{
			Instructions: "Be brief.",
			Prompts:      []string{`{"name":"greet","arguments":[{"name":"who"}]}`},
			Resources:    []string{resource("memo:café")},
			Templates:    []string{`{"name":"t","uriTemplate":"db://rows/{id}"}`},
		}})
		contains(t, g.Hello, "Be brief.", `"front"`, `"7"`)
		for _, capability := range []string{"tools.listChanged", "prompts", "resources.subscribe", "completions", "logging"} {
			equal(t, "offers "+capability, g.Hello.Get("result.capabilities."+capability).Exists(), true)
		}

		got := message(g.Request("prompts/get", `{"name":"a_greet","arguments":{"who":"you"}}`).Get("result.description").Str)
		equal(t, "prompt", got.Get("params.[name,arguments]").Raw, `["greet",{"who":"you"}]`)
		equal(t, "unknown prompt", g.Request("prompts/get", `{"name":"greet"}`).Code(), -32602)
		equal(t, "resource", owner(g.Client, "memo:café"), "Be brief.")

		for ref, want := range map[string]string{
			`{"type":"ref/prompt","name":"a_greet"}`:         `{"type":"ref/prompt","name":"greet"}`,
			`{"type":"ref/resource","uri":"db://rows/{id}"}`: `{"type":"ref/resource","uri":"db://rows/{id}"}`,
		} {
			reply := g.Request("completion/complete", `{"ref":`+ref+`,"argument":{"name":"who","value":"y"}}`)
			equal(t, "completion", message(reply.Get("result.completion.values.0").Str).Get("params.ref").Raw, want)
		}
	})
}

func TestModernResultsCarryTheirEraFields(t *testing.T) {
	each(t, pairings(overStdio, overStdio)[2:], func(t *testing.T, r route) {
		g := r.start(t, setup{server: serverSpec{Resources: []string{resource("memo:a")}, Prompts: []string{`{"name":"p"}`}}})
		cacheable := []message{g.Hello, read(g.Client, "memo:a")}
		for method := range lists {
			cacheable = append(cacheable, g.Request(method, ""))
		}
		for _, reply := range cacheable {
			contains(t, reply, `"ttlMs":`, `"cacheScope":`)
		}
		for _, reply := range append(cacheable, g.Call("a_echo", ""), g.raw(`{}`), g.Request("prompts/get", `{"name":"a_p"}`), g.Call("a_crash", "")) {
			equal(t, "resultType of "+string(reply), reply.Get("result.resultType").Str, "complete")
			equal(t, "resultTypes in "+string(reply), strings.Count(string(reply), `"resultType"`), 1)
		}
		want := map[mcptest.Era]string{legacy: `[0,"private"]`, modern: `[60000,"public"]`}[r.server]
		equal(t, "cache hints of a read", cacheable[1].Get("result.[ttlMs,cacheScope]").Raw, want)
	})
}

func TestMissingResourceHasTheCodeOfTheClientsEra(t *testing.T) {
	each(t, pairings(overStdio, overStdio)[2:3], func(t *testing.T, r route) {
		g := r.start(t, setup{server: serverSpec{Handle: func(r *mcptest.Request) bool {
			if r.Method() == "resources/read" {
				r.Fail(-32002, "Resource not found")
			}
			return r.Method() == "resources/read"
		}}})
		equal(t, "code", read(g.Client, "memo:gone").Code(), -32602)
	})
}

func TestEachLegacyRevisionIsServed(t *testing.T) {
	t.Parallel()
	g := route{legacy, overHTTP, modern, overStdio}.start(t, setup{})
	for asked, want := range map[mcptest.Era]mcptest.Era{"2024-11-05": "2024-11-05", "2025-03-26": "2025-03-26", "2025-06-18": "2025-06-18", "1999-01-01": legacy} {
		c := mcptest.Dial(t, g.home.URL, clientSpec{Era: asked})
		equal(t, "revision", c.Hello.Get("result.protocolVersion").Str, string(want))
		echo(t, c, "a_echo", "")
	}
}

func TestBatchIsSplitBeforeTheGate(t *testing.T) {
	each(t, []route{plain, plainHTTP, {legacy, overHTTP, modern, overStdio}}, func(t *testing.T, r route) {
		srv := mcptest.Serve(t, serverSpec{Era: r.server})
		home := homeWith(t, object{"a": srv.Entry(object{"excludeTools": []string{"crash"}})})
		const batch = `[{"jsonrpc":"2.0","id":"x","method":"tools/call","params":{"name":"a_echo"}},` +
			`{"jsonrpc":"2.0","method":"notifications/initialized"},` +
			`{"jsonrpc":"2.0","id":"y","method":"tools/call","params":{"name":"a_crash"}},` +
			`{"jsonrpc":"2.0","id":"z","method":"ping"}]`
		var c *mcptest.Client
		if spec := (clientSpec{Era: "2025-03-26"}); r.front == overHTTP {
			home.RunHTTP()
			c = mcptest.Dial(t, home.URL, spec)
		} else {
			c = home.Run().Connect(spec)
		}
		c.Send(batch)
		answers := map[string]message{}
		mcptest.Eventually(t, "three answers", func() bool {
			for _, m := range c.Received("") {
				answers[m.Get("id").Str] = m
			}
			return answers["x"] != "" && answers["y"] != "" && answers["z"] != ""
		})
		contains(t, answers["x"].Text(), `"echo"`)
		equal(t, "the excluded tool", answers["y"].Code(), -32602)
		equal(t, "ping", answers["z"].Get("result").Raw, "{}")
		equal(t, "calls", len(srv.Received("tools/call")), 1)
	})
}

func TestLogLinesReachTheCallerAtItsLevel(t *testing.T) {
	each(t, everyRoute(), func(t *testing.T, r route) {
		g := r.start(t, setup{client: clientSpec{LogLevel: "warning"}})
		call, held := g.hold(g.Client)
		if r.server == modern {
			equal(t, "level asked of the server", held.Meta("logLevel").Str, "warning")
		} else {
			held.Log("debug", "chatter") // a shared server cannot know each client's level
		}
		held.Log("error", "disk is full")
		held.Reply(mcptest.TextResult("done"))
		call.Wait()
		equal(t, "first line", g.Await("notifications/message").Get("params.[level,data]").Raw, `["error","disk is full"]`)
	})
}

func TestModernClientGetsNoLogLinesUnasked(t *testing.T) {
	each(t, []route{{modern, overStdio, legacy, overStdio}, {modern, overHTTP, legacy, overStdio}}, func(t *testing.T, r route) {
		g := r.start(t, setup{})
		call, held := g.hold(g.Client)
		held.Log("error", "disk is full")
		held.Reply(mcptest.TextResult("done"))
		call.Wait()
		equal(t, "log lines", len(g.Received("notifications/message")), 0)
	})
}

func TestSubscriptionsAreRelayedAndSurviveARestart(t *testing.T) {
	each(t, everyRoute(), func(t *testing.T, r route) {
		g := r.start(t, setup{server: serverSpec{Resources: []string{resource("memo:a"), resource("memo:b")}}})
		g.Listen("memo:a")
		g.srv.Update("memo:a")
		update := g.Await("notifications/resources/updated")
		equal(t, "URI", update.Get("params.uri").Str, "memo:a")
		var subscription string
		if r.client == modern {
			subscription = g.Received("notifications/subscriptions/acknowledged")[0].Meta("subscriptionId").Raw
		}
		equal(t, "subscription", update.Meta("subscriptionId").Raw, subscription)
		equal(t, "subscribed to the other resource", g.srv.Subscribed("memo:b"), false)

		if r.back == overStdio {
			g.Call("a_crash", "")
			echo(t, g.Client, "a_echo", "")
			g.srv.Update("memo:a")
			g.Await("notifications/resources/updated")
		}
	})
}

func TestSubscriptionIsSharedUntilItsLastClientLeaves(t *testing.T) {
	each(t, pairings(overHTTP, overStdio)[:2], func(t *testing.T, r route) {
		g := r.start(t, setup{server: serverSpec{Resources: []string{resource("memo:a")}}})
		g.Listen("memo:a")
		other := mcptest.Dial(t, g.home.URL, clientSpec{Era: modern})
		listen := other.Start("subscriptions/listen", `{"notifications":{"resourceSubscriptions":["memo:a"]}}`)
		other.Await("notifications/subscriptions/acknowledged")

		equal(t, "unsubscribe", g.Request("resources/unsubscribe", `{"uri":"memo:a"}`).Code(), 0)
		g.srv.Update("memo:a")
		other.Await("notifications/resources/updated")
		g.srv.SetList("tools/list", tools("new")...)
		g.Await("notifications/tools/list_changed")
		equal(t, "updates after unsubscribing", len(g.Received("notifications/resources/updated")), 0)
		equal(t, "list changes unasked", len(other.Received("notifications/tools/list_changed")), 0)

		listen.Cancel()
		mcptest.Eventually(t, "the server's subscription to end", func() bool { return !g.srv.Subscribed("memo:a") })
	})
}

func TestStdioServerIsOfferedInitializeFirst(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		server      mcptest.Era
		protocol    string
		want        mcptest.Era
		initializes int
	}{
		{legacy, "auto", legacy, 1}, {mcptest.Dual, "auto", legacy, 1}, {modern, "auto", modern, 1}, {mcptest.Dual, "modern", modern, 0},
	} {
		t.Run(fmt.Sprint(c.server, " ", c.protocol), func(t *testing.T) {
			g := route{modern, overStdio, c.server, overStdio}.start(t, setup{entry: object{"protocol": c.protocol}})
			equal(t, "modern", echo(t, g.Client, "a_echo", "").Meta("protocolVersion").Exists(), c.want == modern)
			equal(t, "initializes", len(g.srv.Received("initialize")), c.initializes)
			equal(t, "probed, which kills some old servers", len(g.srv.Received("server/discover")) > 0, c.want == modern)
		})
	}
}

func TestServerThatPingsIsAnswered(t *testing.T) {
	t.Parallel()
	g := plainHTTP.start(t, setup{})
	g.srv.Processes()[0].Print(`{"jsonrpc":"2.0","id":"p","method":"ping"}` + "\n")
	equal(t, "answer", g.srv.Await("").Get("[id,result]").Raw, `["p",{}]`)
}
