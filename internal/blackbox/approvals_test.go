package blackbox

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"mcplug/internal/activity"
	"mcplug/internal/mcptest"
)

var guarded = object{"policy": object{"readOnly": true}}

// A watcher runs `plug approvals`.
type watcher struct {
	*mcptest.Plug
	t    *testing.T
	home *mcptest.Home
	seen int
}

func approver(t *testing.T, home *mcptest.Home) *watcher {
	t.Helper()
	p := home.Run("approvals", "-json", "-f")
	mcptest.Eventually(t, "plug approvals to watch", func() bool { return strings.Contains(p.Stderr(), "Watching") })
	return &watcher{Plug: p, t: t, home: home}
}

// next returns the next question that the owner is shown.
func (o *watcher) next() message {
	o.t.Helper()
	mcptest.Eventually(o.t, "a question", func() bool { return len(o.Stdout()) > o.seen })
	o.seen++
	return message(o.Stdout()[o.seen-1])
}

func (o *watcher) answer(answer string) {
	o.t.Helper()
	command(o.t, o.home, 0, "approvals", answer, o.next().Get("id").Str)
}

// logged returns the last rows of the activity log, the oldest first.
func logged(t *testing.T, home *mcptest.Home) []activity.Record {
	t.Helper()
	reader, err := activity.OpenReader(storeOf(t, home).Shared(activity.FileName))
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	page, err := reader.List(activity.Filter{}, activity.Cursor{Limit: 200})
	if err != nil {
		t.Fatal(err)
	}
	slices.Reverse(page.Records)
	return page.Records
}

// awaitVerdicts waits until the log's calls that have a verdict are these, each as "tool verdict rule", in any order.
func awaitVerdicts(t *testing.T, home *mcptest.Home, want ...string) {
	t.Helper()
	var got []string
	slices.Sort(want)
	defer func() { equal(t, "verdicts", fmt.Sprintf("%q", got), fmt.Sprintf("%q", want)) }()
	mcptest.Eventually(t, "the verdicts", func() bool {
		got = nil
		for _, row := range logged(t, home) {
			if row.Verdict != "" {
				got = append(got, strings.TrimSpace(row.Tool+" "+row.Verdict+" "+row.Rule))
			}
		}
		slices.Sort(got)
		return slices.Equal(got, want)
	})
}

func write(c *mcptest.Client, n int) *mcptest.Call {
	return c.Start("tools/call", fmt.Sprintf(`{"name":"a_write","arguments":{"n":%d},"_meta":{"progressToken":"t%[1]d"}}`, n))
}

func TestWaitingCallTicksAndHoldsUpNoOther(t *testing.T) {
	each(t, append(pairings(overStdio, overStdio)[1:3], pairings(overHTTP, overHTTP)[1:3]...), func(t *testing.T, r route) {
		g := r.start(t, setup{server: serverSpec{Tools: append(tools("write"), lookTool)}, entry: guarded})
		toolError(t, write(g.Client, 0).Wait(), "Nobody is there")
		owner := approver(t, g.home)
		call := write(g.Client, 1)
		q := owner.next()
		equal(t, "the question", fmt.Sprint(q.Get("[server,client,text]").Value()), `[a mcptest write {"n":1}]`)
		equal(t, "the tick's token", g.Await("notifications/progress").Get("params.progressToken").Str, "t1")
		echo(t, g.Client, "a_look", "")
		equal(t, "calls so far", len(g.srv.Received("tools/call")), 1)
		id := q.Get("id").Str
		contains(t, command(t, g.home, 0, "status"), id, "plug approvals")
		equal(t, "the list", reported(t, g.home, "approvals").Get("#.id").Raw, `["`+id+`"]`)

		command(t, g.home, 0, "approvals", "allow", id)
		contains(t, call.Wait().Text(), `{"n":1}`)
		contains(t, command(t, g.home, 1, "approvals", "deny", id), "no such call is waiting")
		owner.Stop()
		// The gateway learns a moment later that its watcher has gone.
		mcptest.Eventually(t, "nobody to be there", func() bool {
			call := write(g.Client, 1)
			if reported(t, g.home, "approvals").Get("#").Int() > 0 {
				call.Cancel()
				return false
			}
			return strings.Contains(call.Wait().Text(), "Nobody is there")
		})
	})
}

func TestEachAnswerAndVerdictIsKeptAndLogged(t *testing.T) {
	t.Parallel()
	srv := mcptest.Serve(t, serverSpec{Tools: tools("write", "make", "drop")})
	home := mcptest.NewHome(t, object{
		"mcpServers": object{
			"a": srv.Entry(object{"policy": object{"readOnly": true, "allow": []string{"make"}, "deny": []string{"dr*"}}}),
			"b": srv.Entry(object{"policy": object{"readOnly": true, "ask": false}}),
		},
		"endpoints": object{"ro": object{"readOnly": true}},
	})
	home.WriteConfig("// mine\n" + fileText(t, home.ConfigPath))
	c := home.Run().Connect(clientSpec{})
	ran := func(call *mcptest.Call) { t.Helper(); contains(t, call.Wait().Text(), `"tools/call"`) }
	echo(t, c, "a_make", "")
	toolError(t, c.Call("a_drop", ""))
	toolError(t, c.Call("b_write", ""), "Only the owner")
	toolError(t, c.Call("a_write", `{"n":1,"N":2}`), "cannot check")
	toolError(t, write(c, 0).Wait(), "Nobody")
	command(t, home, 1, "call", "-endpoint", "ro", "a_make")

	owner := approver(t, home)
	call := write(c, 1)
	owner.answer("deny")
	toolError(t, call.Wait(), "declined")
	call = write(c, 1)
	owner.answer("allow")
	ran(call)
	call = write(c, 1)
	id := owner.next().Get("id").Str
	call.Cancel()
	mcptest.Eventually(t, "the question to go", func() bool { return reported(t, home, "approvals").Get("#").Int() == 0 })
	command(t, home, 1, "approvals", "allow", id)

	call = write(c, 2)
	owner.answer("session")
	ran(call)
	ran(write(c, 2))

	before := fileText(t, home.ConfigPath)
	call = write(c, 3)
	owner.answer("always")
	ran(call)
	contains(t, fileText(t, home.ConfigPath), "// mine", `"write {\"n\":3}"`)
	inForce(t, home)
	ran(write(c, 3))
	command(t, home, 0, "call", "a_write", `{"n": 3.0}`)
	home.WriteConfig(before) // taking the rule out ends it
	inForce(t, home)
	call = write(c, 3)
	owner.answer("always-tool")
	ran(call)
	inForce(t, home)
	ran(write(c, 4))

	equal(t, "calls", len(srv.Received("tools/call")), 9)
	awaitVerdicts(t, home, "make allowed make", "drop denied dr*", "write refused", "write invalid", "write unasked", "make read-only",
		"write declined", "write approved", "write withdrawn", "write approved-session", "write approved-session",
		`write approved-always write {"n":3}`, `write allowed write {"n":3}`, `write allowed write {"n":3}`, "write approved-always write", "write allowed write")
	command(t, home, 2, "approvals", "maybe", id)
	command(t, home, 2, "approvals", "allow")
}

func TestApprovedCallIsNotAskedAboutAgainWhenItResumes(t *testing.T) {
	each(t, append(pairings(overStdio, overStdio), pairings(overHTTP, overStdio)[2:]...), func(t *testing.T, r route) {
		g := r.start(t, setup{entry: guarded, client: clientSpec{Capabilities: `{"elicitation":{}}`, Answer: func(message) string { return `{"action":"accept"}` }}})
		owner := approver(t, g.home)
		const arguments = `{"method":"elicitation/create"}`
		replies := make(chan message, 1)
		go func() { defer close(replies); replies <- g.Call("a_ask", arguments) }()
		owner.answer("allow")
		contains(t, (<-replies).Text(), "accept")
		equal(t, "questions", len(owner.Stdout()), 1)
	})
}

func TestApprovalDoesNotCarryToOtherArguments(t *testing.T) {
	each(t, pairings(overStdio, overStdio)[2:], func(t *testing.T, r route) {
		g := r.start(t, setup{entry: guarded, client: clientSpec{Capabilities: `{"elicitation":{}}`}})
		owner := approver(t, g.home)
		call := g.Start("tools/call", `{"name":"a_ask","arguments":{"method":"elicitation/create"}}`)
		owner.answer("allow")
		state := call.Wait().Get("result.requestState").Raw
		owner.Stop()
		answered := `"inputResponses":{"question":{"action":"accept"}},"requestState":` + state
		for _, other := range []string{`"name":"a_ask","arguments":{"other":1}`, `"name":"a_echo","arguments":{"method":"elicitation/create"}`} {
			refused(t, g.Start("tools/call", `{`+other+`,`+answered+`}`).Wait())
		}
		equal(t, "calls", len(g.srv.Received("tools/call")), 1)
	})
}

func TestGatewayThatHasJustStartedFindsTheApprover(t *testing.T) {
	t.Parallel()
	home := homeWith(t, object{"a": mcptest.Serve(t, serverSpec{}).Entry(guarded)})
	contains(t, command(t, home, 1, "call", "a_echo"), "Nobody is there")
	owner := approver(t, home)
	for answer, status := range map[string]int{"allow": 0, "deny": 1} {
		call := home.Run("call", "a_echo")
		owner.answer(answer)
		equal(t, "the exit status after "+answer, call.Wait(), status)
	}
	_ = owner.Kill()
	owner.Wait()
	contains(t, command(t, home, 1, "call", "a_echo"), "Nobody is there")
}
