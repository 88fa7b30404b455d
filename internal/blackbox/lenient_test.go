package blackbox

import (
	"fmt"
	"strings"
	"testing"

	"mcplug/internal/mcptest"
)

// The TypeScript SDK's client rejects a whole list for any one of these, and so every other server's part of it.
func TestDefinitionsThatWouldCostTheWholeListAreRepaired(t *testing.T) {
	t.Parallel()
	g := plain.start(t, setup{server: serverSpec{
		Tools: []string{
			`{"name":"nulls","_meta":null,"icons":null,"annotations":{"title":null},"inputSchema":{"type":"object","required":null,"properties":null,"default":null},"outputSchema":{"type":"object","required":null},"own":null}`,
			`{"name":"php","inputSchema":{"type":["object","null"],"properties":[]}}`,
			`{"name":"any","inputSchema":{"type":"object","properties":{"a":true,"b":false}}}`,
		},
		Prompts:   []string{`{"name":"p","description":null,"arguments":null}`},
		Resources: []string{`{"uri":"memo:a","mimeType":null,"size":null}`},
		Templates: []string{`{"name":"t","uriTemplate":"memo:{x}","description":null}`},
	}})
	for method, want := range map[string]string{
		"tools/list": `[{"name":"a_nulls","annotations":{},"inputSchema":{"type":"object","default":null},"outputSchema":{"type":"object"},"own":null},` +
			`{"name":"a_php","inputSchema":{"type":"object"}},{"name":"a_any","inputSchema":{"type":"object","properties":{"a":{},"b":{"not":{}}}}}]`,
		"prompts/list":             `[{"name":"a_p"}]`,
		"resources/list":           `[{"uri":"memo:a","name":"memo:a"}]`,
		"resources/templates/list": `[{"name":"t","uriTemplate":"memo:{x}"}]`,
	} {
		equal(t, method, g.Request(method, "").Get("result."+lists[method]).Raw, want)
	}
}

func TestTemplateMatchesWhatItsServerWouldTake(t *testing.T) {
	t.Parallel()
	c := homeWith(t, object{
		"a": mcptest.Serve(t, serverSpec{Instructions: "a", Templates: []string{
			`{"name":"t","uriTemplate":"users://by/{email}"}`, `{"name":"t","uriTemplate":"repo://{name}/{path*}{?ref}"}`,
		}}).Entry(),
		"b": mcptest.Serve(t, serverSpec{Instructions: "b", Templates: []string{`{"name":"t","uriTemplate":"users://by/{user-id}/posts"}`}}).Entry(),
	}).Run().Connect(clientSpec{})
	for uri, owner := range map[string]string{
		"users://by/ann@example.com": "a", "users://by/José M": "a", "repo://x/src/a b.go?ref=v1": "a", "users://by/a:1/posts": "b", "users://by/a/b": "",
	} {
		equal(t, uri, read(c, uri).Get("result.contents.0.text").Str, owner)
	}
}

// An app's page knows its server's tools only by their own names.
func TestAppCallsItsServersToolsWithoutThePrefix(t *testing.T) {
	t.Parallel()
	app := func(more ...string) *mcptest.Server {
		return mcptest.Serve(t, serverSpec{Tools: append(tools(more...), `{"name":"show","_meta":{"ui":{"resourceUri":"ui://page"}}}`)})
	}
	a, b, other := app("refresh", "hidden", "denied", "c_echo"), app(), mcptest.Serve(t, serverSpec{})
	c := homeWith(t, object{
		"a": a.Entry(object{"excludeTools": []string{"hidden"}, "policy": object{"deny": []string{"denied"}}}), "b": b.Entry(), "c": other.Entry(),
	}).Run().Connect(clientSpec{})
	echo(t, c, "refresh", "")
	equal(t, "an exposed name", echo(t, c, "c_echo", "").Get("params.name").Str, "echo")
	for _, tool := range []string{"show", "hidden", "denied", "echo"} {
		refused(t, c.Call(tool, ""))
	}
	equal(t, "calls", len(a.Received("tools/call"))+len(b.Received("tools/call")), 1)
}

func TestCallsKeepTheirOrderWhileTheLogLevelIsSet(t *testing.T) {
	t.Parallel()
	g := route{modern, overStdio, legacy, overStdio}.start(t, setup{client: clientSpec{LogLevel: "info"}})
	g.Tools()
	var lines []string
	for n := range 50 {
		lines = append(lines, g.Frame(fmt.Sprint(100+n), "tools/call", fmt.Sprintf(`{"name":"a_echo","arguments":{"n":%d}}`, n)))
	}
	g.Send(strings.Join(lines, "\n"))
	for n := range lines {
		if got := g.srv.Await("tools/call").Get("params.arguments.n").Int(); got != int64(n) {
			t.Fatalf("call %d came in place %d", got, n)
		}
	}
}
