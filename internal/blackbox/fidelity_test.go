package blackbox

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"mcplug/internal/mcptest"
)

func TestBytesAreRelayedUntouched(t *testing.T) {
	each(t, everyRoute(), func(t *testing.T, r route) {
		g := r.start(t, setup{})
		const arguments = `{"z":9007199254740993,"a":[1.0,1e400,-0],"html":"<&>\u00e9\/","name":"a_echo","id":1}`
		reply := g.Send(g.Frame("9007199254740993", "tools/call", `{"future":{"x":1},"name":"a_echo","arguments":`+arguments+`,"_meta":{"traceparent":"00-ab-cd-01"}}`)).Wait()
		got := message(reply.Text())
		equal(t, "arguments", got.Get("params.arguments").Raw, arguments)
		equal(t, "unknown parameter", got.Get("params.future").Raw, `{"x":1}`)
		equal(t, "_meta", got.Get("params._meta.traceparent").Str, "00-ab-cd-01")
		equal(t, "era fields present", got.Meta("protocolVersion").Exists(), r.server == modern)

		const members = `"zeta":9007199254740993,"content":[{"type":"hologram","depth":1.50},{"type":"text","text":"cut \ud83d"}],"structuredContent":{"b":1,"a":2,"a":3}`
		call, held := g.hold(g.Client)
		held.Reply(`{` + members + `,"_meta":{"com.example/k":[]}}`)
		contains(t, call.Wait(), members, `"com.example/k":[]`)

		const failure = `{"code":-31999,"message":"no","data":{"n":9007199254740993}}`
		equal(t, "error", g.Call("a_raw", `{"error":`+failure+`}`).Get("error").Raw, failure)

		for _, id := range []string{`"text"`, `""`, `0`, `-1`, `"1"`} {
			equal(t, "id", g.Send(g.Frame(id, "tools/call", `{"name":"a_echo"}`)).Wait().ID(), id)
		}
		for _, params := range []string{`{"name":"a_echo"}`, `{"name":"a_echo","arguments":null}`} {
			equal(t, "arguments of "+params, message(g.Request("tools/call", params).Text()).Get("params.arguments").Raw, "{}")
		}
	})
}

func TestResultThatIsNotUTF8IsDelivered(t *testing.T) {
	t.Parallel()
	g := plain.start(t, setup{})
	call, held := g.hold(g.Client)
	held.Send(`{"jsonrpc":"2.0","id":` + held.ID() + `,"result":{"content":[{"type":"text","text":"caf` + "\xe9" + `"}]}}` + "\r")
	equal(t, "text", call.Wait().Text(), "caf\xe9")
}

func TestLineBreaksInsideAMessageCannotStartAnother(t *testing.T) {
	t.Parallel()
	const smuggled = `{"jsonrpc":"2.0","id":99,"method":"tools/call","params":{"name":"crash"}}`
	g := plainHTTP.start(t, setup{})
	got := echo(t, g.Client, "a_echo", "{\"x\":\n"+smuggled+"\r\n}")
	equal(t, "argument", got.Get("params.arguments.x").Raw, smuggled)
	lacks(t, got, "\r")
	equal(t, "calls", len(g.srv.Received("tools/call")), 1)

	for _, front := range []mcptest.Transport{overStdio, overHTTP} {
		g = route{legacy, front, legacy, overHTTP}.start(t, setup{})
		call, held := g.hold(g.Client)
		held.Progress(1) // so that an HTTP client's answer is an event
		held.Reply("{\n\n\"content\": [{\"type\": \"text\",\r\n\"text\": \"pretty\"}]\n}")
		equal(t, "result", call.Wait().Text(), "pretty")
	}
}

func TestAmbiguousRequestNeverReachesAnExcludedTool(t *testing.T) {
	t.Parallel()
	g := plain.start(t, setup{server: serverSpec{Tools: tools("echo", "drop")}, entry: object{"excludeTools": []string{"drop"}}})
	for i, rest := range []string{
		`"method":"tools/call","params":{"name":"a_echo","name":"drop"}`,
		`"method":"tools/call","params":{"name":"drop","name":"a_echo"}`,
		`"method":"tools/call","params":{"name":"a_echo","n\u0061me":"drop"}`,
		`"method":"tools/call","params":{"name":"a_echo","Name":"drop"}`,
		`"method":"tools/call","params":{"name":"a_echo"},"params":{"name":"drop"}`,
		`"method":"tools/call","params":{"name":"a_echo"},"paramſ":{"name":"drop"}`,
	} {
		refused(t, g.Send(fmt.Sprintf(`{"jsonrpc":"2.0","id":"%d",%s}`, i, rest)).Wait())
	}
	g.Send(`{"jsonrpc":"2.0","method":"tools/call","params":{"name":"drop"}}`)
	got := message(g.Request("tools/call", `{"n\u0061me":"a_\u0065cho"}`).Text())
	equal(t, "a name in escapes", got.Get("params.name").Str, "echo")
	equal(t, "calls", len(g.srv.Received("tools/call")), 1)
}

func TestMalformedInputIsAnsweredAndSurvived(t *testing.T) {
	t.Parallel()
	g := plain.start(t, setup{})
	for _, c := range []struct {
		line string
		code int
	}{
		{`{"jsonrpc":`, -32700},
		{`[]`, -32600},
		{`7`, -32600},
		{`{"jsonrpc":"2.0","id":"m","method":"tools/unknown"}`, -32601},
		{`{"jsonrpc":"2.0","id":"p","method":"tools/call"}`, -32602},
	} {
		before := len(g.plug.Stdout())
		g.Send(c.line)
		mcptest.Eventually(t, "an answer to "+c.line, func() bool { return len(g.plug.Stdout()) > before })
		equal(t, c.line, message(g.plug.Stdout()[before]).Code(), c.code)
	}
	g.Send("")
	equal(t, "ping", g.Request("ping", "").Get("result").Raw, "{}")
	echo(t, g.Client, "a_echo", "")
}

func TestOverlappingPostsWithOneIDKeepTheirAnswers(t *testing.T) {
	each(t, pairings(overHTTP, overStdio), func(t *testing.T, r route) {
		g := r.start(t, setup{})
		var posts sync.WaitGroup
		var held []*mcptest.Request
		for _, who := range []string{"first", "second"} {
			posts.Go(func() {
				reply := g.Post(g.Frame("1", "tools/call", `{"name":"a_hold","arguments":{"who":"`+who+`"}}`), nil).Message()
				equal(t, "answer", reply.ID()+" "+reply.Text(), "1 "+who)
			})
			held = append(held, g.srv.Await("tools/call"))
		}
		held[1].Reply(mcptest.TextResult("second"))
		held[0].Reply(mcptest.TextResult("first"))
		posts.Wait()
	})
}

func TestProgressTokensAreMappedPerCall(t *testing.T) {
	each(t, append(pairings(overHTTP, overStdio), pairings(overHTTP, overHTTP)...), func(t *testing.T, r route) {
		g := r.start(t, setup{})
		other := mcptest.Dial(t, g.home.URL, clientSpec{Era: r.client})
		first, heldFirst := g.hold(g.Client)
		second, heldSecond := g.hold(other)
		heldFirst.Progress(10)
		heldSecond.Progress(20)
		equal(t, "first tick", g.Await("notifications/progress").Get("params.[progressToken,progress]").Raw, "[1,10]")
		equal(t, "second tick", other.Await("notifications/progress").Get("params.[progressToken,progress]").Raw, "[1,20]")

		heldFirst.Reply(mcptest.TextResult("done"))
		first.Wait()
		heldFirst.Progress(11)
		heldSecond.Reply(mcptest.TextResult("done"))
		second.Wait()
		equal(t, "ticks", len(g.Received("notifications/progress"))+len(other.Received("notifications/progress")), 2)
	})
}

func TestProgressKeepsItsOrderAndLateTicksAreDropped(t *testing.T) {
	each(t, everyRoute(), func(t *testing.T, r route) {
		g := r.start(t, setup{})
		call := g.Start("tools/call", `{"name":"a_hold","_meta":{"progressToken":"mine"}}`)
		held := g.srv.Await("tools/call")
		for i := range 5 {
			held.Progress(i)
		}
		held.Reply(mcptest.TextResult("done"))
		held.Progress(99)
		held.Reply(mcptest.TextResult("again"))
		equal(t, "result", call.Wait().Text(), "done")
		equal(t, "token of a call that has none", echo(t, g.Client, "a_echo", "").Get("params._meta.progressToken").Raw, "")

		var ticks []string
		for _, tick := range g.Received("notifications/progress") {
			ticks = append(ticks, tick.Get("params.progressToken").Str+tick.Get("params.progress").Raw)
		}
		equal(t, "ticks", strings.Join(ticks, " "), "mine0 mine1 mine2 mine3 mine4")
		lacks(t, fmt.Sprint(g.Received("")), "again")
	})
}

func TestCancellationReachesTheServer(t *testing.T) {
	each(t, everyRoute(), func(t *testing.T, r route) {
		g := r.start(t, setup{})
		kept, heldKept := g.hold(g.Client)
		call, held := g.hold(g.Client)
		call.Cancel()
		mcptest.Eventually(t, "the server to be told", held.Cancelled)
		held.Reply(mcptest.TextResult("too late"))

		equal(t, "the other call is cancelled", heldKept.Cancelled(), false)
		heldKept.Reply(mcptest.TextResult("kept"))
		equal(t, "the other call", kept.Wait().Text(), "kept")
		lacks(t, fmt.Sprint(g.Received("")), "too late")
	})
}

func TestClientCannotCancelAnothersCall(t *testing.T) {
	t.Parallel()
	g := plainHTTP.start(t, setup{})
	call, held := g.hold(g.Client)
	other := mcptest.Dial(t, g.home.URL, clientSpec{})
	for _, id := range []string{call.ID, held.ID()} {
		other.Send(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":` + id + `}}`)
	}
	echo(t, other, "a_echo", "")
	equal(t, "cancelled", held.Cancelled(), false)
	held.Reply(mcptest.TextResult("done"))
	equal(t, "result", call.Wait().Text(), "done")
}

func TestTimeoutIsAToolErrorAndReachesTheServer(t *testing.T) {
	each(t, []route{plain, {modern, overHTTP, legacy, overHTTP}, {legacy, overStdio, modern, overHTTP}}, func(t *testing.T, r route) {
		g := r.start(t, setup{entry: object{"callTimeout": "1s"}})
		call, held := g.hold(g.Client)
		toolError(t, call.Wait(), "callTimeout")
		mcptest.Eventually(t, "the server to be told", held.Cancelled)
		held.Reply(mcptest.TextResult("too late"))
		g.Call("a_echo", "")
		lacks(t, fmt.Sprint(g.Received("")), "too late")
	})
}

func TestProgressRestartsTheCallsClock(t *testing.T) {
	t.Parallel()
	g := plain.start(t, setup{entry: object{"callTimeout": "2s"}})
	call, held := g.hold(g.Client)
	for i := range 30 {
		held.Progress(i)
		time.Sleep(100 * time.Millisecond)
	}
	held.Reply(mcptest.TextResult("done"))
	equal(t, "result", call.Wait().Text(), "done")
}

func TestManyCallsAtOnce(t *testing.T) {
	each(t, []route{plain, {modern, overHTTP, legacy, overStdio}, {legacy, overStdio, modern, overHTTP}}, func(t *testing.T, r route) {
		g := r.start(t, setup{})
		var calls []*mcptest.Call
		for i := range 100 {
			calls = append(calls, g.Start("tools/call", fmt.Sprintf(`{"name":"a_echo","arguments":{"n":%d,"pad":"%s"}}`, i, strings.Repeat("x", i*200))))
		}
		for i, call := range calls {
			equal(t, "argument", message(call.Wait().Text()).Get("params.arguments.n").Raw, fmt.Sprint(i))
		}
	})
}
