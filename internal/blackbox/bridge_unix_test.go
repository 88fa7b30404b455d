//go:build unix

package blackbox

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"mcplug/internal/control"
	"mcplug/internal/daemon"
	"mcplug/internal/mcptest"
)

// stopStarted has the test end the gateways that its bridges start. Call it before running one.
func stopStarted(t *testing.T, home *mcptest.Home) *mcptest.Home {
	t.Cleanup(func() {
		for _, g := range gateways(t, home) {
			_ = syscall.Kill(g.PID, syscall.SIGTERM)
		}
		mcptest.Eventually(t, "the gateway to stop", func() bool { return len(gateways(t, home)) == 0 })
		log, _ := os.ReadFile(daemon.LogFile(storeOf(t, home)))
		lacks(t, string(log), "DATA RACE", "\ngoroutine ")
	})
	return home
}

func TestBridgesStartOneGatewayAndShareItsChildren(t *testing.T) {
	t.Parallel()
	srv := mcptest.Serve(t, serverSpec{})
	home := stopStarted(t, homeWith(t, object{"a": srv.Entry()}))
	var bridges []*mcptest.Plug
	for range 4 {
		bridges = append(bridges, home.Run("bridge"))
	}
	for i, bridge := range bridges {
		echo(t, bridge.Connect(clientSpec{Era: []mcptest.Era{legacy, modern}[i%2]}), "a_echo", "")
	}
	equal(t, "children", len(srv.Processes()), 1)
	equal(t, "the child's directory", srv.Processes()[0].Dir, home.Dir)
	equal(t, "starts", strings.Count(fileText(t, daemon.LogFile(storeOf(t, home))), "listening"), 1)
	g := awaitGateway(t, home, "the gateway", sharing)
	equal(t, "the client's name", g.Clients[0].Name, "mcptest")
	equal(t, "its URL", g.LocalURL, "")
	if info, err := os.Stat(g.Socket); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the socket is not owner-only: %v, %v", info, err)
	}

	for _, bridge := range bridges {
		bridge.Stdin.Close()
		equal(t, "the bridge's exit status", bridge.Wait(), 0)
	}
	echo(t, home.Run("bridge").Connect(clientSpec{}), "a_echo", "")
	equal(t, "children after the first bridges have gone", len(srv.Processes()), 1)
}

func TestBridgeReportsTheGatewaysOwnFailure(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		config object
		want   string
	}{
		"required server": {object{"mcpServers": object{"a": object{"command": "no-such-program"}}}, `server "a" did not start`},
		"socket":          {object{"server": object{"socket": "mcplug.cfg.json"}}, "is not a socket"},
		"config":          {object{"mcpServers": object{"a": object{"comand": "x"}}}, `"command"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := stopStarted(t, mcptest.NewHome(t, test.config)).Run("bridge")
			equal(t, "exit status", p.Wait(), 1)
			contains(t, p.Stderr(), test.want)
		})
	}
	home := homeWith(t, object{})
	contains(t, command(t, home, 1, "bridge", "-socket", filepath.Join(home.Dir, "none")), "leave out -socket")
	contains(t, command(t, home, 1, "bridge", "-endpoint", "none"), "no servers")
	equal(t, "gateways", len(gateways(t, home)), 0)
}

func TestBridgeListedInItsOwnConfigIsACycle(t *testing.T) {
	t.Parallel()
	home := homeWith(t, object{})
	home.SetConfig(object{"mcpServers": object{"self": object{"command": mcptest.Executable(t), "args": []string{"bridge", "-config", home.ConfigPath}}}})
	contains(t, command(t, stopStarted(t, home), 1, "ls"), "cycle")
}

func TestBridgeRidesOutARestart(t *testing.T) {
	eachEra(t, func(t *testing.T, era mcptest.Era) {
		const uri = "file:///a"
		srv := mcptest.Serve(t, serverSpec{Resources: []string{`{"uri":"` + uri + `","name":"a"}`}})
		home := stopStarted(t, homeWith(t, object{"a": srv.Entry(), "b": mcptest.Serve(t, serverSpec{}).Entry()}))
		first := runShared(t, home)
		c := home.Run("bridge", "-endpoint", "a").Connect(clientSpec{Era: era, LogLevel: "error", Capabilities: `{"elicitation":{}}`})
		c.Listen(uri)
		resumed := func() {
			t.Helper()
			changed := c.Await("notifications/tools/list_changed")
			equal(t, "list_changed is tagged", changed.Meta("subscriptionId").Exists(), era == modern)
			equal(t, "the endpoint's tools", names(c), "echo raw hold ask crash")
			mcptest.Eventually(t, "the subscription", func() bool {
				all := srv.Received("resources/subscribe")
				return all[len(all)-1].Process == srv.Processes()[len(srv.Processes())-1] && srv.Subscribed(uri)
			})
			// The server has agreed a moment before the gateway knows.
			before := len(c.Received("notifications/resources/updated"))
			mcptest.Eventually(t, "an update", func() bool {
				srv.Update(uri)
				return len(c.Received("notifications/resources/updated")) > before
			})
		}

		// A kill, and a gateway that its owner brings back.
		call := c.Start("tools/call", `{"name":"hold"}`)
		srv.Await("tools/call")
		_ = first.Kill()
		reply := call.Wait()
		toolError(t, reply, "may or may not have run")
		equal(t, "resultType", reply.Get("result.resultType").Exists(), era == modern)
		first.Wait()
		second := home.Run("-transport", "unix")
		resumed()
		equal(t, "calls that the server got", len(srv.Received("tools/call")), 1)

		call = c.Start("tools/call", `{"name":"hold"}`)
		held := srv.Await("tools/call")
		held.Log("info", "quiet")
		held.Log("error", "loud")
		held.Reply(mcptest.TextResult("done"))
		call.Wait()
		equal(t, "the first log line", c.Await("notifications/message").Get("params.data").Str, "loud")

		// A clean stop, after which the bridge starts one itself.
		if g := awaitGateway(t, home, "the gateway", sharing); g.PID != second.Pid { // on a slow machine it did so already
			_ = syscall.Kill(g.PID, syscall.SIGTERM)
		}
		second.Stop()
		resumed()
		equal(t, "the client's name", awaitGateway(t, home, "the gateway", sharing).Clients[0].Name, "mcptest")
		for _, response := range c.Received("") {
			lacks(t, response.ID(), "bridge")
			lacks(t, response, "subscriptionId")
		}
		if era == modern {
			equal(t, "acknowledgments", len(c.Received("notifications/subscriptions/acknowledged")), 1)
			return
		}

		call = c.Start("tools/call", `{"name":"ask","arguments":{"method":"elicitation/create"}}`)
		question := c.Await("elicitation/create")
		_ = syscall.Kill(gateways(t, home)[0].PID, syscall.SIGKILL)
		equal(t, "the withdrawn question", c.Await("notifications/cancelled").Get("params.requestId").Raw, question.ID())
		toolError(t, call.Wait())
	})
}

func TestIdleBridgeMovesOnWhileAnothersCallDrains(t *testing.T) {
	t.Parallel()
	srv := mcptest.Serve(t, serverSpec{})
	home := stopStarted(t, homeWith(t, object{"a": srv.Entry()}))
	old := runShared(t, home)
	busy, idle := home.Run("bridge").Connect(clientSpec{}), home.Run("bridge").Connect(clientSpec{})
	call := busy.Start("tools/call", `{"name":"a_hold"}`)
	held := srv.Await("tools/call")
	_ = old.Signal(syscall.SIGTERM)
	idle.Await("notifications/tools/list_changed")
	echo(t, idle, "a_echo", "")
	held.Reply(mcptest.TextResult("done"))
	equal(t, "the draining call", call.Wait().Text(), "done")
	equal(t, "exit status", old.Wait(), 0)
}

func TestBridgeCarriesAnyLine(t *testing.T) {
	t.Parallel()
	srv := mcptest.Serve(t, serverSpec{})
	home := mcptest.NewHome(t, object{"server": object{"max_message_mb": 4}, "mcpServers": object{"a": srv.Entry()}})
	home.RunHTTP() // which serves the socket too
	awaitGateway(t, home, "the socket", sharing)
	bridge := home.Run("bridge")
	c := bridge.Connect(clientSpec{})
	large := strings.Repeat("é", 1<<20)
	equal(t, "a large argument", echo(t, c, "a_echo", `{"text":"`+large+`"}`).Get("params.arguments.text").Str, large)
	contains(t, c.Call("a_echo", `{"text":"`+strings.Repeat(large, 3)+`"}`), "max_message_mb")
	c.Send("")
	c.Send("not json")
	c.Send(`[` + c.Frame(`"x"`, "ping", "") + `]`)
	echo(t, c, "a_echo", "")

	// A broken save does not keep a new client out.
	home.WriteConfig("{")
	echo(t, home.Run("bridge").Connect(clientSpec{}), "a_echo", "")

	call := c.Start("tools/call", `{"name":"a_hold"}`)
	bridge.Stdin.Close()
	for r := srv.Await("tools/call"); ; r = srv.Await("tools/call") {
		if r.Get("params.name").Str == "hold" {
			r.Reply(mcptest.TextResult("last"))
			break
		}
	}
	equal(t, "the answer after the end of input", call.Wait().Text(), "last")
	equal(t, "exit status", bridge.Wait(), 0)
	lacks(t, strings.Join(bridge.Stdout(), ""), "was lost")
}

func TestLiveSocketIsKeptAndAStaleOneReplaced(t *testing.T) {
	t.Parallel()
	home := mcptest.NewHome(t, object{"server": object{"socket": "own.sock"}})
	path := filepath.Join(home.Dir, "own.sock")
	stranger, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	if err != nil {
		t.Fatal(err)
	}
	contains(t, command(t, home, 1, "-transport", "unix"), "serving it")
	stranger.SetUnlinkOnClose(false)
	stranger.Close()

	first := runShared(t, home)
	contains(t, command(t, home, 1, "-transport", "unix"), "plug bridge")
	home.Run("bridge", "-socket", path).Connect(clientSpec{}).Tools()
	_ = first.Kill()
	first.Wait()
	equal(t, "exit status", runShared(t, home).Stop(), 0)
	if _, err := os.Stat(path); err == nil {
		t.Error("the socket outlasts its gateway")
	}
}

func TestIdleGatewayExitsOnceClientsAndWatchersHaveGone(t *testing.T) {
	t.Parallel()
	const idle = time.Second
	home := homeWith(t, object{})
	p := runShared(t, home, "-idle-exit", idle.String())
	watching, leave := context.WithCancel(t.Context())
	defer leave()
	go func() { _ = control.WatchAll(watching, storeOf(t, home), false, func([]control.Running) {}) }()
	time.Sleep(idle * 3 / 2)
	bridge := home.Run("bridge", "-socket", storeOf(t, home).Path("mcp.sock"))
	c := bridge.Connect(clientSpec{})
	leave()
	time.Sleep(idle * 3 / 2)
	c.Tools()
	bridge.Stop()
	equal(t, "exit status", p.Wait(), 0)
}

func TestIsolateGivesEachBridgeAndPrincipalAChild(t *testing.T) {
	t.Parallel()
	srv := mcptest.Serve(t, serverSpec{})
	home := mcptest.NewHome(t, object{
		"server":     object{"auth": object{"mode": "bearer"}},
		"mcpServers": object{"a": srv.Entry(object{"isolate": true})},
		"endpoints":  object{"one": object{}, "two": object{}},
	})
	home.RunHTTP()
	awaitGateway(t, home, "the socket", sharing)
	childOf := func(c *mcptest.Client) *mcptest.Process {
		echo(t, c, "a_echo", "")
		return srv.Await("tools/call").Process
	}
	principal := func(endpoint string) *mcptest.Client {
		token := reported(t, home, "token", endpoint).Get("token").Str
		return mcptest.Dial(t, privateURL(t, home, endpoint), clientSpec{Header: map[string][]string{"Authorization": {"Bearer " + token}}})
	}
	bridge := home.Run("bridge")
	clients := []*mcptest.Client{bridge.Connect(clientSpec{}), home.Run("bridge").Connect(clientSpec{Era: modern}), principal("one"), principal("two")}
	var children []*mcptest.Process
	distinct := map[int]bool{}
	for _, c := range clients {
		children = append(children, childOf(c))
		distinct[children[len(children)-1].Pid] = true
	}
	equal(t, "children", len(distinct), len(clients))
	for i, c := range clients {
		equal(t, fmt.Sprint("the child of client ", i), childOf(c).Pid, children[i].Pid)
	}
	equal(t, "the child of a principal's second session", childOf(principal("one")).Pid, children[2].Pid)
	bridge.Stop()
	mcptest.Eventually(t, "the bridge's child to stop", children[0].Exited)
	equal(t, "the other bridge's child", childOf(clients[1]).Pid, children[1].Pid)
}
