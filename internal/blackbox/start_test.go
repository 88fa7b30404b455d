package blackbox

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"mcplug/internal/mcptest"
)

func TestServersStartInParallel(t *testing.T) {
	t.Parallel()
	var launched sync.WaitGroup
	servers := object{}
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		launched.Add(1)
		servers[name] = mcptest.Serve(t, serverSpec{Tools: tools("echo"), OnStart: func(*mcptest.Process) {
			launched.Done()
			launched.Wait() // none answers until all have been launched
		}}).Entry()
	}
	equal(t, "tools", names(homeWith(t, servers).Run().Connect(clientSpec{})), "a_echo b_echo c_echo d_echo e_echo")
}

func TestHandshakeDoesNotWaitForASlowServerButTheFirstListDoes(t *testing.T) {
	each(t, []route{plain, {modern, overStdio, legacy, overStdio}}, func(t *testing.T, r route) {
		booting, boot := gate(t)
		g := r.start(t, setup{server: serverSpec{Tools: tools("echo"), OnStart: booting}})
		equal(t, "tools capability", g.Hello.Get("result.capabilities.tools.listChanged").Bool(), true)
		list := g.Start("tools/list", "")
		call := g.Start("tools/call", `{"name":"a_echo"}`)
		boot()
		equal(t, "tools", list.Wait().Get("result.tools.#.name").Raw, `["a_echo"]`)
		contains(t, call.Wait().Text(), `"echo"`)
	})
}

func TestSlowOptionalServerJoinsLater(t *testing.T) {
	t.Parallel()
	booting, boot := gate(t)
	c := homeWith(t, object{
		"a":    mcptest.Serve(t, serverSpec{Tools: tools("echo")}).Entry(),
		"slow": mcptest.Serve(t, serverSpec{Tools: tools("echo"), OnStart: booting}).Entry(object{"optional": true}),
	}).Run().Connect(clientSpec{})
	equal(t, "tools", names(c), "a_echo")
	boot()
	c.Await("notifications/tools/list_changed")
	equal(t, "tools", names(c), "a_echo slow_echo")
}

// failing returns a server that dies as it starts, for as long as broken is set.
func failing(t *testing.T, broken *atomic.Bool) *mcptest.Server {
	return mcptest.Serve(t, serverSpec{Tools: tools("echo"), Handle: func(r *mcptest.Request) bool {
		if broken.Load() {
			r.Process.PrintStderr("no such database\n")
			r.Process.Exit(7)
		}
		return broken.Load()
	}})
}

func TestRequiredServerThatFailsEndsPlug(t *testing.T) {
	t.Parallel()
	var broken atomic.Bool
	healthy := mcptest.Serve(t, serverSpec{})
	home := homeWith(t, object{"fine": healthy.Entry(), "warehouse": failing(t, &broken).Entry()})
	check := func(args ...string) {
		broken.Store(true)
		plug := home.Run(args...)
		equal(t, "exit status", plug.Wait(), 1)
		contains(t, plug.Stderr(), "warehouse", "status 7", "no such database", "optional")
		equal(t, "stdout", strings.Join(plug.Stdout(), ""), "")
		for _, child := range healthy.Processes() {
			mcptest.Eventually(t, "the other server's child to end", child.Exited)
		}
		broken.Store(false)
	}
	check()
	check("-transport", "http")
	warm(home)
	check() // a cached catalog changes nothing
}

func TestOptionalServerThatFailsIsRetried(t *testing.T) {
	t.Parallel()
	var broken atomic.Bool
	broken.Store(true)
	plug := homeWith(t, object{"a": failing(t, &broken).Entry(object{"optional": true})}).Run()
	c := plug.Connect(clientSpec{})
	equal(t, "tools", names(c), "")
	mcptest.Eventually(t, "the failure in the log", func() bool { return strings.Contains(plug.Stderr(), "no such database") })
	broken.Store(false)
	c.Await("notifications/tools/list_changed")
	echo(t, c, "a_echo", "")
}

func TestStartTimeoutEndsAServerThatNeverAnswers(t *testing.T) {
	t.Parallel()
	mute := mcptest.Serve(t, serverSpec{Handle: func(*mcptest.Request) bool { return true }})
	plug := homeWith(t, object{"mute": mute.Entry(object{"startTimeout": "300ms"})}).Run()
	equal(t, "exit status", plug.Wait(), 1)
	contains(t, plug.Stderr(), "mute", "startTimeout")
}

func TestListenerOpensOnceRequiredServersAreUp(t *testing.T) {
	t.Parallel()
	booting, boot := gate(t)
	srv := mcptest.Serve(t, serverSpec{OnStart: booting})
	home := homeWith(t, object{"a": srv.Entry()})
	home.Run("-transport", "http")
	mcptest.Eventually(t, "the child", func() bool { return len(srv.Processes()) == 1 })
	equal(t, "healthy while the server boots", home.Healthy(), false)
	boot()
	mcptest.Eventually(t, "the listener", home.Healthy)
}

func TestDisabledServerIsIgnored(t *testing.T) {
	t.Parallel()
	off := mcptest.Serve(t, serverSpec{})
	c := homeWith(t, object{"off": off.Entry(object{"disabled": true, "env": object{"A": "${UNSET}"}})}).Run().Connect(clientSpec{})
	equal(t, "tools", names(c), "")
	equal(t, "children", len(off.Processes()), 0)
}

// warm runs plug once, so that it caches its catalog.
func warm(home *mcptest.Home) {
	plug := home.Run()
	plug.Connect(clientSpec{}).Tools()
	plug.Stdin.Close()
	plug.Wait()
}

func TestSecondLaunchListsFromTheCache(t *testing.T) {
	t.Parallel()
	booting, boot := gate(t)
	var again atomic.Bool
	srv := mcptest.Serve(t, serverSpec{Instructions: "Be brief.", Tools: tools("echo", "old"), Handle: func(r *mcptest.Request) bool {
		if !again.Load() {
			return false
		}
		booting(nil)
		if r.Method() == "tools/list" {
			r.Reply(`{"tools":[` + strings.Join(tools("echo", "new"), ",") + `]}`)
		}
		return r.Method() == "tools/list"
	}})
	home := homeWith(t, object{"a": srv.Entry()})
	warm(home)

	again.Store(true)
	c := home.Run().Connect(clientSpec{})
	contains(t, c.Hello.Get("result.instructions").Str, "Be brief.")
	equal(t, "cached tools", names(c), "a_echo a_old")
	call := c.Start("tools/call", `{"name":"a_echo"}`)
	boot()
	contains(t, call.Wait().Text(), `"echo"`)
	c.Await("notifications/tools/list_changed")
	equal(t, "live tools", names(c), "a_echo a_new")
}

func TestCacheIsKeyedByTheResolvedEntry(t *testing.T) {
	t.Parallel()
	srv := mcptest.Serve(t, serverSpec{Handle: func(r *mcptest.Request) bool {
		if r.Method() != "tools/list" || !slices.Contains(r.Process.Env, "TENANT=two") {
			return false
		}
		r.Reply(`{"tools":[` + mcptest.Tool("second") + `]}`)
		return true
	}})
	home := homeWith(t, object{"a": srv.Entry(object{"lazy": true, "env": object{"TENANT": "${env:WHO}"}})})
	home.Env = append(home.Env, "WHO=one")
	warm(home)
	home.Env = append(home.Env, "WHO=two")
	equal(t, "tools", names(home.Run().Connect(clientSpec{})), "a_second")
}

func TestLazyServerStartsAtItsFirstCall(t *testing.T) {
	t.Parallel()
	srv := mcptest.Serve(t, serverSpec{Tools: tools("echo")})
	home := homeWith(t, object{"a": srv.Entry(object{"lazy": true})})
	warm(home)
	equal(t, "children, to fill the cache", len(srv.Processes()), 1)
	warm(home)
	c := home.Run().Connect(clientSpec{})
	equal(t, "tools", names(c), "a_echo")
	equal(t, "children before a call", len(srv.Processes()), 1)

	calls := []*mcptest.Call{c.Start("tools/call", `{"name":"a_echo"}`), c.Start("tools/call", `{"name":"a_echo"}`)}
	for _, call := range calls {
		contains(t, call.Wait().Text(), `"echo"`)
	}
	equal(t, "children after two calls", len(srv.Processes()), 2)
}

func TestIdleServerStopsAndStartsAgain(t *testing.T) {
	t.Parallel()
	busy, idle := mcptest.Serve(t, serverSpec{}), mcptest.Serve(t, serverSpec{})
	c := homeWith(t, object{
		"busy": busy.Entry(object{"idleTimeout": "200ms"}),
		"idle": idle.Entry(object{"idleTimeout": "600ms"}),
	}).Run().Connect(clientSpec{})
	before := names(c)
	call := c.Start("tools/call", `{"name":"busy_hold"}`)
	held := busy.Await("tools/call")

	echo(t, c, "idle_echo", "")
	first := idle.Await("tools/call").Process
	mcptest.Eventually(t, "the idle child to end", first.Exited)
	equal(t, "tools", names(c), before)
	echo(t, c, "idle_echo", "")

	held.Reply(mcptest.TextResult("not idle"))
	equal(t, "a call that outlasted idleTimeout", call.Wait().Text(), "not idle")
	equal(t, "list changes", len(c.Received("notifications/tools/list_changed")), 0)
}

func TestConfigAsAnEditorOnWindowsSavesIt(t *testing.T) {
	t.Parallel()
	entry := mcptest.Serve(t, serverSpec{}).Entry()
	args := entry["args"].([]string)
	home := mcptest.NewHome(t, nil)
	home.WriteConfig("\uFEFF{\r\n  // note\r\n  \"mcpServers\": {\"a\": {\r\n\"command\": " + mcptest.Quote(entry["command"].(string)) + `, "args": ["` + strings.Join(args, `", "`) + "\",],},},\r\n}\r\n")
	echo(t, home.Run().Connect(clientSpec{}), "a_echo", "")
}

func TestBrokenConfigIsReportedWithItsPosition(t *testing.T) {
	t.Parallel()
	home := mcptest.NewHome(t, nil)
	home.WriteConfig("\uFEFF{\r\n  // note\r\n  \"mcpServers\": oops\r\n}")
	plug := home.Run()
	equal(t, "exit status", plug.Wait(), 1)
	contains(t, plug.Stderr(), "mcplug.cfg.json:3:17")
}

func TestUnsetVariableIsNamedAndNeverSent(t *testing.T) {
	t.Parallel()
	srv := mcptest.Serve(t, serverSpec{Transport: overHTTP})
	entry := srv.Entry(object{"headers": object{"Authorization": "Bearer ${LINEAR_TOKEN}"}})
	plug := homeWith(t, object{"a": entry}).Run()
	equal(t, "exit status", plug.Wait(), 1)
	contains(t, plug.Stderr(), "LINEAR_TOKEN")

	entry["optional"] = true
	plug = homeWith(t, object{"a": entry, "b": mcptest.Serve(t, serverSpec{Tools: tools("echo")}).Entry()}).Run()
	equal(t, "tools", names(plug.Connect(clientSpec{})), "b_echo")
	plug.Stop()
	contains(t, plug.Stderr(), "LINEAR_TOKEN")
	equal(t, "handshakes", len(srv.Received("initialize")), 0)
}
