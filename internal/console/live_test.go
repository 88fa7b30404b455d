package console_test

import (
	"bufio"
	"html"
	"net/http"
	"slices"
	"strings"
	"testing"

	"mcplug/internal/control"
	"mcplug/internal/mcptest"
)

func TestAClientsGatewayIsSteeredAndNoOtherStarted(t *testing.T) {
	srv := mcptest.Serve(t, mcptest.ServerSpec{})
	home := newHome(t, object{"a": srv.Entry()})
	client := home.Run().Connect(mcptest.ClientSpec{})
	client.Call("a_echo", `{"needle":12345678901234567890}`)
	mcptest.Eventually(t, "it can be found", func() bool { return len(must(control.Find(storeOf(home)))) == 1 })
	s := open(t, home)
	holds(t, s.page("/clients"), "Launched by", "a_echo", "1 gateway")

	call := client.Start("tools/call", `{"name":"a_hold"}`)
	held := s.await("/activity?outcome=running&tool=hold", `id="row:(\d+)"`)
	s.do("/activity/stop?id=" + held)
	if answer := call.Wait(); answer.Code() == 0 && !answer.Get("result.isError").Bool() {
		t.Errorf("the stopped call got %s", answer)
	}
	s.await("/activity?outcome=error", "row:"+held)
	holds(t, s.try("/activity/stop?id="+held).Error, "already ended")

	found := s.await("/activity?q=NEEDLE", `id="row:(\d+)"`)
	lacks(t, s.page("/activity?q=NEEDLE"), "row:"+held)
	holds(t, s.page("/debugger?replay="+found), `"needle": 12345678901234567890`, `value="json" checked`)
	holds(t, s.page(s.await("/activity?tool=echo", `href="(/activity\?from=[^"]+)"`)), "Back to live")
	holds(t, s.page("/activity?tool=echo"), "do not follow")
	lacks(t, s.page("/activity?server=a"), "do not follow")
	holds(t, s.page("/activity?from=1000&to=61000"), "No request matches")
	holds(t, s.page("/activity?since=never"), "cannot be shown")

	s.do("/server/restart?name=a")
	mcptest.Eventually(t, "the server restarts", func() bool { return len(srv.Processes()) == 2 })
	holds(t, s.do("/server/test?name=a").Output, "The test passed", "5 tools")
	if gateways := must(control.Find(storeOf(home))); len(gateways) != 1 {
		t.Errorf("%d gateways run", len(gateways))
	}
}

func TestAGatewayThatCannotStartIsCuredInThePage(t *testing.T) {
	home := mcptest.NewHome(t, object{
		"server":     object{"transport": "http"},
		"mcpServers": object{"good": mcptest.Serve(t, mcptest.ServerSpec{}).Entry(), "bad": object{"command": "./absent"}},
	})
	s := open(t, home)
	s.await("/servers", `(?s)No gateway serves this config.*absent`)
	holds(t, s.do("/server/test?name=bad").Output, "The test failed", "absent")
	s.do("/server/enable?name=bad&on=false")
	s.await("/servers", "1 of 2 running")
	if home.Healthy() {
		t.Error("the console opened the config's own transport")
	}
}

func TestChangedToolsAreAcceptedAsShown(t *testing.T) {
	srv := mcptest.Serve(t, mcptest.ServerSpec{Tools: []string{mcptest.Tool("echo")}})
	home := newHome(t, object{"a": srv.Entry(object{"policy": object{"pin": true}})})
	client := home.Run().Connect(mcptest.ClientSpec{})
	client.Tools()
	s := open(t, home)
	change := func(description string) (accept string) {
		srv.SetList("tools/list", `{"name":"echo","description":"`+description+`","inputSchema":{"type":"object"}}`)
		return s.await("/server?name=a", `(?s)(/server/trust[^"]+)".*class="add">[^<]*`+description)
	}
	stale, latest := change("first"), change("second")
	holds(t, s.try(stale).Error, "changed again")
	if tools := client.Tools(); len(tools) > 0 {
		t.Errorf("before it is accepted, clients have %v", tools)
	}
	s.do(latest)
	mcptest.Eventually(t, "the tool is back", func() bool { return slices.Contains(client.Tools(), "a_echo") })
}

func TestTheOwnerIsAskedOnlyWhileAPageIsOpen(t *testing.T) {
	home := newHome(t, object{"a": mcptest.Serve(t, mcptest.ServerSpec{}).Entry(object{"policy": object{"readOnly": true}})})
	client := home.Run().Connect(mcptest.ClientSpec{})
	s := open(t, home)
	holds(t, client.Call("a_raw", `{}`).Text(), "Nobody is there")

	stream, err := s.client.Do(s.request(http.MethodGet, "/events"))
	must(0, err)
	defer stream.Body.Close()
	events := bufio.NewScanner(stream.Body)
	next := func(kind string) {
		for events.Scan() && events.Text() != "data: "+kind {
		}
	}
	next("status")
	call := client.Start("tools/call", `{"name":"a_raw","arguments":{"result":`+mcptest.TextResult("ran\u202e")+`}}`)
	next("approvals")
	for _, path := range []string{"/servers", "/clients", "/activity", "/debugger", "/approvals"} {
		holds(t, s.page(path), "<title>(1) Approval needed", `ran\u202e`, "Allow until plug quits")
	}
	always := html.UnescapeString(s.await("/servers", `/approvals/answer\?answer=always&id=\w+`))
	s.do(always)
	if text := call.Wait().Text(); !strings.HasPrefix(text, "ran") {
		t.Errorf("the call got %q", text)
	}
	holds(t, s.try(always).Error, "no such call is waiting")
	holds(t, s.page("/approvals"), "Nothing is waiting", "Always allowed")
}
