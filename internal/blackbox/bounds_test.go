package blackbox

import (
	"net/http"
	"strings"
	"testing"
)

func TestRequestWhoseIDOutgrowsAnyAnswerIsAnswered(t *testing.T) {
	t.Parallel()
	g := plainHTTP.start(t, setup{settings: object{"max_message_mb": 1}})
	reply := g.Post(g.Frame(`"`+strings.Repeat("x", 1<<20-100)+`"`, "tools/list", ""), nil)
	equal(t, "code", reply.Message().Code(), -32603)
}

// A server on the Go SDK ends its connection at such a message, and with it every client's calls.
func TestMalformedEnvelopeDoesNotReachASharedServer(t *testing.T) {
	t.Parallel()
	g := plainHTTP.start(t, setup{client: clientSpec{Capabilities: able}})
	for _, version := range []string{``, `"jsonrpc":"1.0",`, `"jsonrpc":2,`} {
		reply := g.Post(`{`+version+`"id":1,"method":"tools/call","params":`+callEcho+`}`, nil)
		equal(t, "version", message(reply.Message().Text()).Get("jsonrpc").Raw, `"2.0"`)
	}
	for _, failure := range []string{`"no"`, `{"code":"E1","message":"no"}`, `{"code":1,"message":2}`} {
		g.Start("tools/call", askToElicit)
		g.Send(`{"jsonrpc":"2.0","id":` + g.Await("elicitation/create").ID() + `,"error":` + failure + `}`)
		got := g.srv.Await("")
		if got.Code() == 0 || got.Get("error.message").Str == "" {
			t.Errorf("the server got %s", got.Message)
		}
	}
}

func TestSubscriptionNeedsAURIOfBoundedLength(t *testing.T) {
	t.Parallel()
	g := plain.start(t, setup{})
	for _, params := range []string{`{}`, `{"uri":"memo:` + strings.Repeat("x", 8<<10) + `"}`} {
		equal(t, "code", g.Request("resources/subscribe", params).Code(), -32602)
	}
}

func TestParkedCallsCountTowardsTheBytesHeld(t *testing.T) {
	t.Parallel()
	g := route{modern, overHTTP, legacy, overHTTP}.start(t, setup{settings: object{"max_message_mb": 16}, client: clientSpec{Capabilities: able}})
	large := g.Frame("1", "tools/call", `{"name":"a_ask","arguments":`+elicit+`,"padding":"`+strings.Repeat("x", 15<<20)+`"}`)
	for range 4 {
		equal(t, "status", g.Post(large, nil).Status, http.StatusOK)
	}
	equal(t, "status past the limit", g.Post(large, nil).Status, http.StatusServiceUnavailable)
	echo(t, g.Client, "a_echo", "")
}
