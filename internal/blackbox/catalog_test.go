package blackbox

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mcplug/internal/mcptest"
)

func resource(uri string) string { return `{"name":"r","uri":"` + uri + `"}` }

func read(c *mcptest.Client, uri string) message {
	return c.Request("resources/read", `{"uri":`+mcptest.Quote(uri)+`}`)
}

// owner returns the instructions of the fake that served a read.
func owner(c *mcptest.Client, uri string) string {
	reply := read(c, uri)
	if text := reply.Get("result.contents.0.text"); text.Exists() {
		return text.Str
	}
	return string(reply)
}

func TestListChangesAreSentOnRealChangesOnly(t *testing.T) {
	each(t, everyRoute(), func(t *testing.T, r route) {
		g := r.start(t, setup{server: serverSpec{Tools: tools("echo")}})
		g.Listen()
		g.Tools()
		listed := len(g.srv.Received("tools/list"))
		g.srv.SetList("tools/list", tools("echo")...)
		mcptest.Eventually(t, "the list to be read again", func() bool { return len(g.srv.Received("tools/list")) > listed })

		g.srv.SetList("prompts/list", `{"name":"greet"}`)
		g.Await("notifications/prompts/list_changed")
		equal(t, "prompts", g.Request("prompts/list", "").Get("result.prompts.#.name").Raw, `["a_greet"]`)
		g.srv.SetList("resources/list", resource("memo:new"))
		g.Await("notifications/resources/list_changed")
		equal(t, "resources", g.Request("resources/list", "").Get("result.resources.#.uri").Raw, `["memo:new"]`)
		equal(t, "tool changes, with the tools the same", len(g.Received("notifications/tools/list_changed")), 0)

		g.srv.SetList("tools/list", tools("added")...)
		change := g.Await("notifications/tools/list_changed")
		equal(t, "tagged with a subscription", change.Meta("subscriptionId").Exists(), r.client == modern)
		echo(t, g.Client, "a_added", "") // without listing again
		equal(t, "a removed tool", g.Call("a_echo", "").Code(), -32602)
	})
}

func TestListIsTheSameBytesEachTime(t *testing.T) {
	t.Parallel()
	const rest = `"zeta":1.0,"inputSchema":{"type":"object","properties":{"z":{"maximum":9007199254740993},"m":{},"a":{"const":"<\u00e9&>"}}},"_meta":{"b":1,"a":2}}`
	servers := object{}
	for _, name := range []string{"a", "b", "c"} {
		servers[name] = mcptest.Serve(t, serverSpec{Tools: []string{`{"name":"z",` + rest, mcptest.Tool("y")}}).Entry()
	}
	home := homeWith(t, servers)
	var first string
	for range 2 { // the second launch lists from the cache
		plug := home.Run()
		c := plug.Connect(clientSpec{})
		for range 20 {
			list := c.Request("tools/list", "").Get("result").Raw
			if first == "" {
				first = list
			}
			equal(t, "list", list, first)
		}
		plug.Stop()
	}
	contains(t, first, `{"name":"a_z",`+rest, `{"name":"c_z",`+rest)
}

func TestEveryPageIsReadAndAnsweredInOne(t *testing.T) {
	each(t, []route{plain, {modern, overStdio, modern, overHTTP}}, func(t *testing.T, r route) {
		spec := serverSpec{PageSize: 50}
		for i := range 101 {
			spec.Tools = append(spec.Tools, mcptest.Tool(fmt.Sprint("t", i)))
			spec.Prompts = append(spec.Prompts, fmt.Sprintf(`{"name":"p%d"}`, i))
			spec.Resources = append(spec.Resources, resource(fmt.Sprint("memo:", i)))
			spec.Templates = append(spec.Templates, fmt.Sprintf(`{"name":"t","uriTemplate":"memo%d:{id}"}`, i))
		}
		g := r.start(t, setup{server: spec})
		for method, member := range lists {
			list := g.Request(method, "")
			equal(t, method, list.Get("result."+member+".#").Int(), 101)
			lacks(t, list, "nextCursor")
		}
		echo(t, g.Client, "a_t100", "")
	})
}

var lists = map[string]string{"tools/list": "tools", "prompts/list": "prompts", "resources/list": "resources", "resources/templates/list": "resourceTemplates"}

func TestCursorThatNeverEndsDoesNotHangTheStart(t *testing.T) {
	t.Parallel()
	looping := mcptest.Serve(t, serverSpec{Handle: func(r *mcptest.Request) bool {
		if r.Method() == "tools/list" {
			r.Reply(`{"tools":[` + mcptest.Tool("echo") + `],"nextCursor":"again"}`)
		}
		return r.Method() == "tools/list"
	}})
	plug := homeWith(t, object{"a": looping.Entry()}).Run("ls")
	plug.Wait()
	if pages := len(looping.Received("tools/list")); pages > 10 {
		t.Errorf("the same page was read %d times", pages)
	}
}

func TestAwkwardNamesBecomeLegalStableAndDistinct(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("n", 69)
	awkward := []string{"files/read", "files_read", "a.b", "a_b", "a b", "naïve", long + "1", long + "2"}
	launch := func(order []string) map[string]string {
		c := homeWith(t, object{"my.server": mcptest.Serve(t, serverSpec{Tools: tools(order...)}).Entry()}).Run().Connect(clientSpec{})
		exposed := map[string]string{}
		for _, name := range c.Tools() {
			if !regexp.MustCompile(`^my_server_[A-Za-z0-9_-]{1,40}$`).MatchString(name) {
				t.Errorf("%q is not a legal name", name)
			}
			exposed[echo(t, c, name, "").Get("params.name").Str] = name
		}
		equal(t, "tools reached", len(exposed), len(order))
		return exposed
	}
	first := launch(awkward)
	slices.Reverse(awkward)
	equal(t, "names after the server reorders its list", fmt.Sprint(launch(awkward)), fmt.Sprint(first))
}

func TestCallsAreRoutedByTable(t *testing.T) {
	t.Parallel()
	c := homeWith(t, object{
		"a":    mcptest.Serve(t, serverSpec{Tools: tools("b_c")}).Entry(),
		"a_b":  mcptest.Serve(t, serverSpec{Tools: tools("c")}).Entry(),
		"bare": mcptest.Serve(t, serverSpec{Tools: tools("a_d")}).Entry(object{"prefix": ""}),
		"long": mcptest.Serve(t, serverSpec{Tools: tools("e")}).Entry(object{"prefix": "l"}),
	}).Run().Connect(clientSpec{})
	var reached []string
	for _, name := range c.Tools() {
		reached = append(reached, echo(t, c, name, "").Get("params.name").Str)
	}
	equal(t, "tools reached", strings.Join(reached, " "), "b_c c a_d e")
	equal(t, "names with a prefix set", strings.Join(c.Tools()[2:], " "), "a_d l_e")
}

func TestBrokenToolIsRepairedAndTheRestUnharmed(t *testing.T) {
	t.Parallel()
	g := plain.start(t, setup{server: serverSpec{Tools: []string{`{"name":"missing"}`, `{"name":"null","inputSchema":null}`, `null`, `{"name":7}`, mcptest.Tool("sound")}}})
	list := g.Request("tools/list", "")
	equal(t, "tools", list.Get("result.tools.#.name").Raw, `["a_missing","a_null","a_sound"]`)
	equal(t, "schemas", list.Get("result.tools.#.inputSchema.type").Raw, `["object","object","object"]`)
	echo(t, g.Client, "a_null", "")
}

func TestMissingListsAreEmpty(t *testing.T) {
	t.Parallel()
	c := homeWith(t, object{
		"prompts": mcptest.Serve(t, serverSpec{Capabilities: `{"prompts":{}}`, Tools: tools(), Prompts: []string{`{"name":"greet"}`}}).Entry(),
		"refuses": mcptest.Serve(t, serverSpec{Handle: func(r *mcptest.Request) bool {
			if lists[r.Method()] != "" {
				r.Fail(-32601, "Method not found")
			}
			return lists[r.Method()] != ""
		}}).Entry(),
		"nulls": mcptest.Serve(t, serverSpec{Handle: func(r *mcptest.Request) bool {
			if lists[r.Method()] != "" {
				r.Reply(`{"` + lists[r.Method()] + `":null}`)
			}
			return lists[r.Method()] != ""
		}}).Entry(),
	}).Run().Connect(clientSpec{})
	for method, member := range lists {
		want := "[]"
		if member == "prompts" {
			want = `[{"name":"prompts_greet"}]`
		}
		equal(t, method, c.Request(method, "").Get("result."+member).Raw, want)
	}
}

func TestHiddenToolsAreUnknownAndNeverReachTheServer(t *testing.T) {
	t.Parallel()
	srv := mcptest.Serve(t, serverSpec{Tools: append(tools("read_file", "delete_file"), `{"name":"read_slowly","inputSchema":{"type":"object"},"execution":{"taskSupport":"required"}}`)})
	home := homeWith(t, object{
		"in":  srv.Entry(object{"includeTools": []string{"read_*"}}),
		"out": srv.Entry(object{"excludeTools": []string{"delete_*"}}),
	})
	c := home.Run().Connect(clientSpec{})
	equal(t, "tools", names(c), "in_read_file out_read_file")
	for _, name := range []string{"in_delete_file", "out_delete_file", "delete_file", "OUT_DELETE_FILE", "in_read_slowly", "in_absent", ""} {
		equal(t, "calling "+name, c.Call(name, "").Code(), -32602)
	}
	equal(t, "calls that got through", len(srv.Received("tools/call")), 0)

	ls := home.Run("ls")
	equal(t, "exit status of ls", ls.Wait(), 0)
	contains(t, strings.Join(ls.Stdout(), "\n"), "delete_file", "read_slowly", "task")
}

func TestResourcesReadBackFromTheirOwners(t *testing.T) {
	each(t, pairings(overStdio, overStdio), func(t *testing.T, r route) {
		serve := func(name string, templates ...string) *mcptest.Server {
			return mcptest.Serve(t, serverSpec{Era: r.server, Instructions: name, Templates: templates, Resources: []string{
				resource("memo:insights"), resource("ui://app/main"), resource("own:" + name),
			}})
		}
		a, b := serve("a"), serve("b", `{"name":"t","uriTemplate":"db://rows/{id}"}`)
		c := homeWith(t, object{"a": a.Entry(), "b": b.Entry()}).Run().Connect(clientSpec{Era: r.client})

		var owners []string
		apps := 0
		for _, uri := range c.Request("resources/list", "").Get("result.resources.#.uri").Array() {
			owners = append(owners, owner(c, uri.Str))
			equal(t, "URI of the contents", read(c, uri.Str).Get("result.contents.0.uri").Str, uri.Str)
			if strings.HasPrefix(uri.Str, "ui://") {
				apps++
			}
		}
		equal(t, "owners", strings.Join(owners, ""), "aaabbb")
		equal(t, "URIs that are still ui://", apps, 2)
		equal(t, "URI that the server was asked for", b.Await("resources/read").Get("params.uri").Str, "memo:insights")
		equal(t, "an unshared URI", owner(c, "own:b"), "b")
		equal(t, "a template", owner(c, "db://rows/7"), "b")

		refused(t, read(c, "file:///unlisted"))
		for _, name := range []string{"a", "b"} {
			for _, uri := range []string{"file:///unlisted/" + name, "ui://unlisted/" + name, "memo:insights"} {
				link := c.Call(name+"_raw", `{"result":{"content":[{"type":"resource_link","name":"n","uri":"`+uri+`"}]}}`).Get("result.content.0.uri").Str
				equal(t, "owner of the link to "+uri, owner(c, link), name)
				if uri != "memo:insights" {
					equal(t, "link", link, uri)
				}
			}
		}
	})
}

func TestAppToolPointsAtItsOwnServersPage(t *testing.T) {
	t.Parallel()
	servers := object{}
	for _, name := range []string{"a", "b"} {
		servers[name] = mcptest.Serve(t, serverSpec{Instructions: name, Resources: []string{resource("ui://app/main")}, Tools: []string{
			`{"name":"shared","inputSchema":{"type":"object"},"_meta":{"ui":{"resourceUri":"ui://app/main"}}}`,
			`{"name":"unlisted","inputSchema":{"type":"object"},"_meta":{"ui":{"resourceUri":"ui://only/` + name + `"}}}`,
		}}).Entry()
	}
	c := homeWith(t, servers).Run().Connect(clientSpec{})
	var owners string
	for _, uri := range c.Request("tools/list", "").Get("result.tools.#._meta.ui.resourceUri").Array() {
		equal(t, "scheme of "+uri.Str, strings.HasPrefix(uri.Str, "ui://"), true)
		owners += owner(c, uri.Str)
	}
	equal(t, "owners", owners, "aabb")
}

func TestUnlistedResourceGoesToTheOnlyServerWithResources(t *testing.T) {
	t.Parallel()
	c := homeWith(t, object{
		"a": mcptest.Serve(t, serverSpec{Capabilities: `{"tools":{}}`}).Entry(),
		"b": mcptest.Serve(t, serverSpec{Instructions: "b"}).Entry(),
	}).Run().Connect(clientSpec{})
	equal(t, "owner", owner(c, "file:///unlisted"), "b")
}
