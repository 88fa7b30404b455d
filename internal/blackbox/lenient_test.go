package blackbox

import (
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
