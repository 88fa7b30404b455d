package blackbox

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcplug/internal/mcptest"
)

func TestNoiseOnAChildsStdoutIsLoggedAndSkipped(t *testing.T) {
	t.Parallel()
	const noise = "server is ready\n\n\r\n{\"level\":\"info\"}\n[1,2]\n{\"jsonrpc\":\n"
	g := plain.start(t, setup{server: serverSpec{OnStart: func(p *mcptest.Process) { p.Print(noise) }}})
	call, held := g.hold(g.Client)
	held.Process.Print(noise)
	held.Reply(mcptest.TextResult("done"))
	equal(t, "result", call.Wait().Text(), "done")

	g.plug.Stop()
	contains(t, g.plug.Stderr(), "server is ready")
	for _, line := range g.plug.Stdout() {
		equal(t, "jsonrpc member of "+line, message(line).Get("jsonrpc").Str, "2.0")
	}
	equal(t, "children", len(g.srv.Processes()), 1)
}

func TestFloodOnStderrIsDrainedAndItsTailReported(t *testing.T) {
	t.Parallel()
	g := plain.start(t, setup{})
	call, held := g.hold(g.Client)
	held.Process.PrintStderr(strings.Repeat("x", 1<<20))
	held.Reply(mcptest.TextResult("done"))
	equal(t, "result", call.Wait().Text(), "done")

	call, held = g.hold(g.Client)
	held.Process.PrintStderr(" out of cheese")
	held.Process.Exit(1)
	reply := call.Wait()
	toolError(t, reply, "out of cheese")
	if len(reply) > 64<<10 {
		t.Errorf("the failure has %d bytes", len(reply))
	}
}

func TestLargeMessagesArriveIntact(t *testing.T) {
	each(t, []route{plain, {modern, overHTTP, modern, overHTTP}}, func(t *testing.T, r route) {
		g := r.start(t, setup{})
		argument, result := strings.Repeat("argument.\\n", 20<<20/11), strings.Repeat("résumé", 1<<20)
		call := g.Start("tools/call", `{"name":"a_hold","arguments":{"text":"`+argument+`"}}`)
		held := g.srv.Await("tools/call")
		equal(t, "argument", held.Get("params.arguments.text").Raw, `"`+argument+`"`)
		held.Reply(mcptest.TextResult(result))
		equal(t, "result", call.Wait().Text(), result)
	})
}

func TestMessagePastTheLimitFailsAlone(t *testing.T) {
	each(t, []route{plain, plainHTTP, {modern, overStdio, modern, overHTTP}}, func(t *testing.T, r route) {
		g := r.start(t, setup{settings: object{"max_message_mb": 1}})
		bystander, waiting := g.hold(g.Client)
		huge := strings.Repeat("x", 2<<20)

		call, held := g.hold(g.Client)
		// The TypeScript SDK puts the id last, after all that must be skipped.
		held.Send(`{"result":` + mcptest.TextResult(huge) + `,"jsonrpc":"2.0","id":` + held.ID() + `}`)
		toolError(t, call.Wait(), "max_message_mb")

		request := `{"method":"tools/call","params":{"name":"a_echo","arguments":{"text":"` + huge + `"}},"jsonrpc":"2.0","id":"huge"}`
		if r.front == overHTTP {
			reply := g.Post(request, nil)
			equal(t, "status", reply.Status, http.StatusRequestEntityTooLarge)
			contains(t, reply.Body, "max_message_mb")
		} else {
			contains(t, g.Send(request).Wait(), "max_message_mb")
		}

		waiting.Reply(mcptest.TextResult("unharmed"))
		equal(t, "the other call", bystander.Wait().Text(), "unharmed")
		echo(t, g.Client, "a_echo", "")
	})
}

func TestStdioResultIsHeldUnderTenMiBUnlessALimitIsSet(t *testing.T) {
	t.Parallel()
	text := strings.Repeat("x", 11<<20)
	call := func(settings object) message {
		g := plain.start(t, setup{settings: settings})
		call, held := g.hold(g.Client)
		held.Reply(mcptest.TextResult(text))
		return call.Wait()
	}
	toolError(t, call(nil), "max_message_mb")
	equal(t, "with a limit", call(object{"max_message_mb": 32}).Text(), text)
}

func TestClosingStdinAnswersWhatIsInFlightAndExits(t *testing.T) {
	t.Parallel()
	g := plain.start(t, setup{})
	g.hold(g.Client) // never answered, which must not keep plug alive
	call := g.Start("tools/call", `{"name":"a_echo"}`)
	g.plug.Stdin.Close()
	contains(t, call.Wait().Text(), `"echo"`)
	equal(t, "exit status", g.plug.Wait(), 0)
	mcptest.Eventually(t, "the child to end", g.srv.Processes()[0].Exited)
}

func TestChildGetsItsArgumentsAndDirectory(t *testing.T) {
	t.Parallel()
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	srv := mcptest.Serve(t, serverSpec{})
	odd := []string{"a & b", `"quoted"`, "", "$HOME", "${HOME}", "%PATH%", "*"}
	entry := srv.Entry(object{"cwd": dir})
	entry["args"] = append(entry["args"].([]string), odd...)
	homeWith(t, object{"a": entry}).Run().Connect(clientSpec{}).Tools()

	child := srv.Processes()[0]
	equal(t, "arguments", strings.Join(child.Args, "|"), strings.Join(odd, "|"))
	equal(t, "directory", child.Dir, dir)
}

func TestChildsEnvironmentHoldsNoOtherSecrets(t *testing.T) {
	t.Parallel()
	a, b := mcptest.Serve(t, serverSpec{}), mcptest.Serve(t, serverSpec{})
	home := mcptest.NewHome(t, object{
		"server": object{"auth": object{"mode": "bearer", "token_env": "FRONT_DOOR"}},
		"mcpServers": object{
			"a": a.Entry(object{"env": object{"OWN": "own value"}}),
			"b": b.Entry(object{"env": object{"KEY": "${env:FOR_B}", "TOKEN": "hidden-literal"}}),
		},
	})
	home.Env = append(home.Env, "ORDINARY=kept", "FRONT_DOOR=hidden-bearer-token", "NGROK_AUTHTOKEN=hidden-ngrok", "FOR_B=hidden-from-a", "MCPLUG_SECRET="+strings.Repeat("hidden-", 8))
	plug := home.RunHTTP()

	env := strings.Join(a.Processes()[0].Env, "\n")
	contains(t, env, "ORDINARY=kept", "OWN=own value", "PATH="+os.Getenv("PATH"), "HOME="+home.Dir)
	lacks(t, env, "hidden-")
	contains(t, strings.Join(b.Processes()[0].Env, "\n"), "KEY=hidden-from-a", "TOKEN=hidden-literal")
	lacks(t, plug.Stderr(), "hidden-")
}

func TestSecretOnAChildsStderrIsRedacted(t *testing.T) {
	t.Parallel()
	const secret = "sk-0123456789abcdef"
	g := plain.start(t, setup{entry: object{"env": object{"API_KEY": secret}}})
	call, held := g.hold(g.Client)
	held.Process.Print("using key " + secret + "\n")
	held.Process.PrintStderr("bad key " + secret + "\n")
	held.Process.Exit(1)
	reply := call.Wait()
	toolError(t, reply, "bad key")
	g.plug.Stop()
	lacks(t, string(reply)+g.plug.Stderr(), secret)
}

func TestCrashFailsTheCallAndRestartsTheChild(t *testing.T) {
	each(t, pairings(overStdio, overStdio), func(t *testing.T, r route) {
		g := r.start(t, setup{})
		g.Listen()
		before := names(g.Client)
		bystander, _ := g.hold(g.Client)
		toolError(t, g.Call("a_crash", ""), "status 3")
		toolError(t, bystander.Wait(), "status 3")

		equal(t, "tools while it is down", names(g.Client), before)
		echo(t, g.Client, "a_echo", "")
		equal(t, "children", len(g.srv.Processes()), 2)
		equal(t, "calls, with none replayed", len(g.srv.Received("tools/call")), 3)
		equal(t, "list changes", len(g.Received("notifications/tools/list_changed")), 0)
	})
}

func TestConfigThatListsItselfIsRefused(t *testing.T) {
	t.Parallel()
	home := mcptest.NewHome(t, nil)
	home.SetConfig(object{"mcpServers": object{"self": object{"command": mcptest.Executable(t), "args": []string{"-config", home.ConfigPath}}}})
	plug := home.Run()
	equal(t, "exit status", plug.Wait(), 1)
	contains(t, plug.Stderr(), "self", "cycle")
}

func TestPlugServesAnotherPlug(t *testing.T) {
	t.Parallel()
	inner := homeWith(t, object{"a": mcptest.Serve(t, serverSpec{}).Entry()})
	outer := homeWith(t, object{"inner": object{"command": mcptest.Executable(t), "args": []string{"-config", inner.ConfigPath}}})
	echo(t, outer.Run().Connect(clientSpec{}), "inner_a_echo", "")
}
