package blackbox

import (
	"fmt"
	"testing"
	"time"

	"mcplug/internal/mcptest"
)

// answerAll retries a call of a_hold with an answer to each question in reply.
func answerAll(t *testing.T, c *mcptest.Client, reply message) *mcptest.Call {
	t.Helper()
	if reply.Get("result.resultType").Str != "input_required" {
		t.Fatalf("want input_required, got %s", reply)
	}
	return c.Start("tools/call", fmt.Sprintf(`{"name":"a_hold","inputResponses":{%s:%s},"requestState":%s}`,
		reply.Get("result.inputRequests.@keys.0").Raw, elicited, reply.Get("result.requestState").Raw))
}

func elicitAs(id string) string { return `{"jsonrpc":"2.0","id":"` + id + `",` + elicit[1:] }

// On stdio a question names no call, so one call may carry another's.
func TestQuestionsOutliveTheCallThatCarriesThem(t *testing.T) {
	t.Parallel()
	g := route{modern, overStdio, legacy, overStdio}.start(t, setup{client: clientSpec{Capabilities: able}})
	older, heldOlder := g.hold(g.Client)
	newer, heldNewer := g.hold(g.Client)
	heldOlder.Send(elicitAs("first"))
	reply := newer.Wait()
	heldOlder.Send(elicitAs("second"))
	heldNewer.Reply(mcptest.TextResult("newer"))
	heldNewer.Send(`{"jsonrpc":"2.0","id":"all read","method":"ping"}`)
	g.srv.Await("")

	for _, id := range []string{`"first"`, `"second"`} {
		reply = answerAll(t, g.Client, reply).Wait()
		equal(t, "answer", g.srv.Await("").Get("[id,result]").Raw, "["+id+","+elicited+"]")
	}
	equal(t, "the newer call", reply.Text(), "newer")
	heldOlder.Reply(mcptest.TextResult("older"))
	equal(t, "the older call", older.Wait().Text(), "older")
}

func TestQuestionStopsTheClockOfEachCallThatItMayBeFor(t *testing.T) {
	t.Parallel()
	g := plain.start(t, setup{entry: object{"callTimeout": "2s"}, client: clientSpec{Capabilities: able, Answer: func(message) string {
		time.Sleep(2500 * time.Millisecond)
		return elicited
	}}})
	older, held := g.hold(g.Client)
	g.hold(g.Client)
	held.Send(elicitAs("q"))
	g.srv.Await("")
	held.Reply(mcptest.TextResult("done"))
	equal(t, "result", older.Wait().Text(), "done")
}

func TestModernServerThatAsksInTheLegacyWayIsAnswered(t *testing.T) {
	t.Parallel()
	g := route{modern, overStdio, modern, overStdio}.start(t, setup{client: clientSpec{Capabilities: able}})
	call, held := g.hold(g.Client)
	held.Send(elicitAs("q"))
	call = answerAll(t, g.Client, call.Wait())
	equal(t, "answer", g.srv.Await("").Get("result").Raw, elicited)
	held.Reply(mcptest.TextResult("done"))
	equal(t, "result", call.Wait().Text(), "done")
	equal(t, "calls, with none run twice", len(g.srv.Received("tools/call")), 1)
}
