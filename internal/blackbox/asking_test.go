package blackbox

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mcplug/internal/mcptest"
)

const (
	able = `{"elicitation":{"form":{}},"sampling":{},"roots":{}}`

	elicitParams = `{"mode":"form","message":"Which?","requestedSchema":{"type":"object","properties":{"n":{"type":"integer","maximum":9007199254740993}}}}`
	elicit       = `{"method":"elicitation/create","params":` + elicitParams + `}`
	elicited     = `{"action":"accept","content":{"n":9007199254740993}}`
	sample       = `{"method":"sampling/createMessage","params":{"messages":[{"role":"user","content":{"type":"text","text":"Hi"}}],"maxTokens":5}}`
	sampled      = `{"role":"assistant","model":"m","content":{"type":"text","text":"Hello"}}`
	listRoots    = `{"method":"roots/list"}`
	clientRoots  = `{"roots":[{"uri":"file:///of/the/client"}]}`

	askToElicit = `{"name":"a_ask","arguments":` + elicit + `}`
)

func answer(request message) string {
	return map[string]string{"elicitation/create": elicited, "sampling/createMessage": sampled, "roots/list": clientRoots}[request.Method()]
}

var willing = clientSpec{Capabilities: able, Answer: answer}

func TestElicitationAndSamplingCrossEras(t *testing.T) {
	each(t, everyRoute(), func(t *testing.T, r route) {
		asked := make(chan message, 2)
		g := r.start(t, setup{client: clientSpec{Capabilities: able, Answer: func(request message) string {
			asked <- request
			return answer(request)
		}}})
		equal(t, "elicited", g.Call("a_ask", elicit).Text(), elicited)
		equal(t, "sampled", g.Call("a_ask", sample).Text(), sampled)
		if len(asked) != 2 {
			t.Fatalf("the client was asked %d times", len(asked))
		}
		equal(t, "question", (<-asked).Get("params").Raw, elicitParams)
		equal(t, "asked by a request of its own", len(g.Received("elicitation/create")) == 1, r.client == legacy)
		equal(t, "calls that the server saw", len(g.srv.Received("tools/call")), map[mcptest.Era]int{legacy: 2, modern: 4}[r.server])
	})
}

func TestLegacyServerMayAskTwiceInOneCall(t *testing.T) {
	each(t, []route{plain, {modern, overHTTP, legacy, overStdio}}, func(t *testing.T, r route) {
		var call *mcptest.Request
		g := r.start(t, setup{client: willing, server: serverSpec{Handle: func(r *mcptest.Request) bool {
			switch {
			case r.Method() == "tools/call":
				call = r
				r.Send(`{"jsonrpc":"2.0","id":"first",` + elicit[1:])
			case r.ID() == `"first"`:
				call.Send(`{"jsonrpc":"2.0","id":"second",` + sample[1:])
			case r.ID() == `"second"`:
				call.Reply(mcptest.TextResult(r.Get("result").Raw))
			default:
				return false
			}
			return true
		}}})
		equal(t, "result", g.Call("a_echo", "").Text(), sampled)
	})
}

func TestModernServerMayAskForSeveralThingsOrNone(t *testing.T) {
	each(t, []route{{legacy, overStdio, modern, overStdio}, {legacy, overHTTP, modern, overHTTP}}, func(t *testing.T, r route) {
		g := r.start(t, setup{client: willing, server: serverSpec{Prompts: []string{`{"name":"p"}`}, Handle: func(r *mcptest.Request) bool {
			switch state := r.Get("params.requestState").Str; {
			case r.Method() != "prompts/get", state == "second":
				return false
			case state == "":
				r.Reply(`{"resultType":"input_required","requestState":"first"}`)
			default:
				r.Reply(`{"resultType":"input_required","requestState":"second","inputRequests":{"e":` + elicit + `,"s":` + sample + `}}`)
			}
			return true
		}}})
		got := message(g.Request("prompts/get", `{"name":"a_p"}`).Get("result.description").Str)
		equal(t, "answers", got.Get("params.inputResponses.[e,s]").Raw, "["+elicited+","+sampled+"]")
	})
}

func TestRequestThatTheCallerCannotServeIsRefusedAtOnce(t *testing.T) {
	each(t, everyRoute(), func(t *testing.T, r route) {
		g := r.start(t, setup{})
		refused(t, g.Call("a_ask", elicit))
		refused(t, g.Call("a_ask", sample))
		equal(t, "requests to the client", len(g.Received("elicitation/create"))+len(g.Received("sampling/createMessage")), 0)
	})
}

func TestCapabilitiesThatAServerIsTold(t *testing.T) {
	each(t, pairings(overStdio, overStdio), func(t *testing.T, r route) {
		g := r.start(t, setup{client: clientSpec{Capabilities: `{"sampling":{"tools":{}},"roots":{}}`}})
		told := echo(t, g.Client, "a_echo", "").Meta("clientCapabilities")
		if r.server == legacy {
			told = g.srv.Await("initialize").Get("params.capabilities")
		} else {
			equal(t, "the caller's own sampling", told.Get("sampling").Raw, `{"tools":{}}`)
		}
		equal(t, "sampling", told.Get("sampling").Exists(), true)
		equal(t, "elicitation", told.Get("elicitation").Exists(), r.server == legacy)
		equal(t, "roots", told.Get("roots").Exists(), false)
	})
}

func TestRoots(t *testing.T) {
	each(t, append(pairings(overStdio, overStdio), pairings(overHTTP, overStdio)...), func(t *testing.T, r route) {
		srv, dir := mcptest.Serve(t, serverSpec{Era: r.server}), filepath.Join(t.TempDir(), "my files")
		home := homeWith(t, object{"none": srv.Entry(), "fixed": srv.Entry(object{"roots": []string{dir}}), "client": srv.Entry(object{"roots": "client"})})
		spec := willing
		spec.Era = r.client
		var c *mcptest.Client
		if r.front == overHTTP {
			home.RunHTTP()
			c = mcptest.Dial(t, home.URL, spec)
		} else {
			c = home.Run().Connect(spec)
		}

		lacks(t, c.Call("none_ask", listRoots), "of/the/client")
		fixed := message(c.Call("fixed_ask", listRoots).Text())
		equal(t, "roots offered", fixed.Get("roots.#").Int(), 1)
		contains(t, fixed.Get("roots.0.uri").Str, "file:///", "/my%20files")

		if reply := c.Call("client_ask", listRoots); r.server == legacy && r.front == overHTTP {
			lacks(t, reply, "of/the/client") // every client shares this child
		} else {
			equal(t, "the client's roots", reply.Text(), clientRoots)
		}
	})
}

func TestRequestOfUnknownOwnerIsRefused(t *testing.T) {
	t.Parallel()
	for name, outstanding := range map[string]func(*rig, *mcptest.Client){
		"running": func(g *rig, other *mcptest.Client) { g.hold(other) },
		"just cancelled": func(g *rig, other *mcptest.Client) {
			call, held := g.hold(other)
			call.Cancel()
			mcptest.Eventually(g.t, "the cancellation", held.Cancelled)
		},
		"parked": func(g *rig, other *mcptest.Client) { park(g.t, other) },
	} {
		t.Run("beside a call that is "+name, func(t *testing.T) {
			t.Parallel()
			g := plainHTTP.start(t, setup{client: clientSpec{Capabilities: able, Answer: answer, LogLevel: "debug"}})
			other := mcptest.Dial(t, g.home.URL, clientSpec{Era: modern, Capabilities: able, LogLevel: "debug"})
			outstanding(g, other)
			refused(t, g.Call("a_ask", sample))

			call, held := g.hold(g.Client)
			held.Log("error", "whose line is this")
			held.Reply(mcptest.TextResult("done"))
			call.Wait()
			for _, c := range []*mcptest.Client{g.Client, other} {
				equal(t, "deliveries", len(c.Received("sampling/createMessage"))+len(c.Received("notifications/message")), 0)
			}
			mcptest.Eventually(t, "the line in plug's log", func() bool { return strings.Contains(g.plug.Stderr(), "whose line is this") })
		})
	}
}

func TestRequestIsDeliveredWhenOneClientOwnsEveryCall(t *testing.T) {
	t.Parallel()
	g := plainHTTP.start(t, setup{client: willing})
	g.Listen()
	bystander := mcptest.Dial(t, g.home.URL, willing)
	bystander.Listen()
	g.hold(g.Client)
	equal(t, "elicited", g.Call("a_ask", elicit).Text(), elicited)
	equal(t, "requests to the other client", len(bystander.Received("elicitation/create")), 0)
}

func TestRequestOutsideAnyCallGoesOnlyToAStdioClient(t *testing.T) {
	each(t, []route{plain, plainHTTP}, func(t *testing.T, r route) {
		g := r.start(t, setup{client: willing})
		g.Listen()
		g.Tools()
		g.srv.Processes()[0].Print(`{"jsonrpc":"2.0","id":"idle",` + sample[1:] + "\n")
		if got := g.srv.Await(""); r.front == overStdio {
			equal(t, "answer", got.Get("result").Raw, sampled)
		} else {
			refused(t, got.Message)
		}
	})
}

func TestHTTPServersRequestFollowsItsOwnCall(t *testing.T) {
	t.Parallel()
	g := route{legacy, overHTTP, legacy, overHTTP}.start(t, setup{client: willing})
	other := mcptest.Dial(t, g.home.URL, willing)
	g.hold(other)
	equal(t, "elicited", g.Call("a_ask", elicit).Text(), elicited)
	equal(t, "requests to the other client", len(other.Received("elicitation/create")), 0)
}

func TestClientCannotAnswerAnothersQuestion(t *testing.T) {
	t.Parallel()
	g := plainHTTP.start(t, setup{client: clientSpec{Capabilities: able}})
	call := g.Start("tools/call", askToElicit)
	id := g.Await("elicitation/create").ID()
	mcptest.Dial(t, g.home.URL, willing).Send(`{"jsonrpc":"2.0","id":` + id + `,"result":` + elicited + `}`)
	g.Send(`{"jsonrpc":"2.0","id":` + id + `,"result":{"action":"decline"}}`)
	equal(t, "answer", call.Wait().Text(), `{"action":"decline"}`)
}

func TestClientsRefusalReachesALegacyServer(t *testing.T) {
	t.Parallel()
	g := plain.start(t, setup{client: clientSpec{Capabilities: able}})
	call := g.Start("tools/call", askToElicit)
	const refusal = `{"code":-1,"message":"User rejected"}`
	g.Send(`{"jsonrpc":"2.0","id":` + g.Await("elicitation/create").ID() + `,"error":` + refusal + `}`)
	toolError(t, call.Wait(), refusal)
}

// park leaves a legacy server waiting for a modern client's answer. It returns
// the state, and a function that makes the retry's parameters from one.
func park(t *testing.T, c *mcptest.Client) (state string, retry func(tool, state string) string) {
	t.Helper()
	reply := c.Start("tools/call", askToElicit).Wait()
	if reply.Get("result.resultType").Str != "input_required" {
		t.Fatalf("want input_required, got %s", reply)
	}
	key := reply.Get("result.inputRequests.@keys.0").Raw
	return reply.Get("result.requestState").Str, func(tool, state string) string {
		return fmt.Sprintf(`{"name":%q,"arguments":%s,"inputResponses":{%s:%s},"requestState":%q}`, tool, elicit, key, elicited, state)
	}
}

func TestParkedCallResumesOnlyUnderItsOwnState(t *testing.T) {
	t.Parallel()
	g := route{modern, overHTTP, legacy, overStdio}.start(t, setup{client: clientSpec{Capabilities: able}})
	state, retry := park(t, g.Client)
	refused(t, g.Request("tools/call", retry("a_ask", state[1:]+"A")))
	refused(t, g.Request("tools/call", retry("a_echo", state)))
	equal(t, "answers that reached the server", len(g.srv.Received("")), 0)

	equal(t, "result", g.Request("tools/call", retry("a_ask", state)).Text(), elicited)
	refused(t, g.Request("tools/call", retry("a_ask", state)))
	equal(t, "calls, with none run twice", len(g.srv.Received("tools/call")), 1)
}

func TestParkedCallFailsWhenItsServerDies(t *testing.T) {
	t.Parallel()
	g := route{modern, overStdio, legacy, overStdio}.start(t, setup{client: clientSpec{Capabilities: able}})
	state, retry := park(t, g.Client)
	g.Call("a_crash", "")
	refused(t, g.Request("tools/call", retry("a_ask", state)))
	equal(t, "calls, with none run twice", len(g.srv.Received("tools/call")), 2)
}

func TestWaitingForAHumanStopsTheCallsClock(t *testing.T) {
	each(t, pairings(overStdio, overStdio)[:3], func(t *testing.T, r route) {
		g := r.start(t, setup{entry: object{"callTimeout": "2s"}, client: clientSpec{Capabilities: able, Answer: func(message) string {
			time.Sleep(2500 * time.Millisecond)
			return elicited
		}}})
		equal(t, "result", g.Call("a_ask", elicit).Text(), elicited)
	})
}

func TestMissingCapabilityHasItsHTTPStatus(t *testing.T) {
	t.Parallel()
	g := route{modern, overHTTP, modern, overStdio}.start(t, setup{})
	reply := g.Post(g.Frame("1", "tools/call", askToElicit), nil)
	equal(t, "status", reply.Status, http.StatusBadRequest)
	equal(t, "code", reply.Message().Code(), -32021)
}
