package mcptest_test

import (
	"context"
	"os/exec"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcplug/internal/mcptest"
)

func TestMain(m *testing.M) {
	mcptest.Reexec(nil)
	m.Run()
}

const question = `{"mode":"form","message":"Go on?","requestedSchema":{"type":"object","properties":{}}}`

// The official client is the judge of whether the fake speaks MCP.
func TestServerSuitsTheOfficialClient(t *testing.T) {
	for _, spec := range []mcptest.ServerSpec{
		{Era: mcptest.Legacy, Transport: mcptest.Stdio},
		{Era: mcptest.Legacy, Transport: mcptest.HTTP},
		{Era: mcptest.Legacy, Transport: mcptest.SSE},
		{Era: mcptest.Modern, Transport: mcptest.Stdio},
		{Era: mcptest.Modern, Transport: mcptest.HTTP},
		{Era: mcptest.Dual, Transport: mcptest.HTTP},
	} {
		t.Run(string(spec.Era)+" "+string(spec.Transport), func(t *testing.T) {
			spec.PageSize = 2
			srv := mcptest.Serve(t, spec)
			var transport mcp.Transport
			switch entry := srv.Entry(); spec.Transport {
			case mcptest.Stdio:
				transport = &mcp.CommandTransport{Command: exec.Command(entry["command"].(string), entry["args"].([]string)...)}
			case mcptest.HTTP:
				transport = &mcp.StreamableClientTransport{Endpoint: srv.URL}
			case mcptest.SSE:
				transport = &mcp.SSEClientTransport{Endpoint: srv.URL}
			}
			changed := make(chan struct{}, 1)
			session, err := mcp.NewClient(&mcp.Implementation{Name: "sdk"}, &mcp.ClientOptions{
				ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- struct{}{} },
				ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
					return &mcp.ElicitResult{Action: "decline"}, nil
				},
			}).Connect(t.Context(), transport, nil)
			if err != nil {
				t.Fatal(err)
			}
			defer session.Close()
			if got := session.InitializeResult().ProtocolVersion; (got == string(mcptest.Legacy)) != (spec.Era == mcptest.Legacy) {
				t.Errorf("revision %s", got)
			}

			var names []string
			for tool, err := range session.Tools(t.Context(), nil) {
				if err != nil {
					t.Fatal(err)
				}
				names = append(names, tool.Name)
			}
			if got := strings.Join(names, " "); got != "echo raw hold ask crash" {
				t.Errorf("tools: %s", got)
			}
			result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "ask", Arguments: mcptest.Message(`{"method":"elicitation/create","params":` + question + `}`).Get("@this").Value()})
			if err != nil || !strings.Contains(result.Content[0].(*mcp.TextContent).Text, "decline") {
				t.Errorf("ask: %+v, %v", result, err)
			}
			srv.SetList("tools/list", mcptest.Tool("new"))
			mcptest.Eventually(t, "the list change", func() bool { return len(changed) == 1 })
		})
	}
}

func TestClientSuitsTheServer(t *testing.T) {
	for _, era := range []mcptest.Era{mcptest.Legacy, mcptest.Modern} {
		srv := mcptest.Serve(t, mcptest.ServerSpec{Era: era, Transport: mcptest.HTTP})
		c := mcptest.Dial(t, srv.URL, mcptest.ClientSpec{Era: era, Capabilities: `{"roots":{}}`, Answer: func(mcptest.Message) string { return `{"roots":[]}` }})

		call := c.Start("tools/call", `{"name":"hold","_meta":{"progressToken":7}}`)
		held := srv.Await("tools/call")
		held.Progress(1)
		if tick := c.Await("notifications/progress"); tick.Get("params.progressToken").Raw != "7" {
			t.Errorf("%s: %s", era, tick)
		}
		call.Cancel()
		mcptest.Eventually(t, "the cancellation", held.Cancelled)

		if reply := c.Call("ask", `{"method":"roots/list"}`); reply.Text() != `{"roots":[]}` {
			t.Errorf("%s: %s", era, reply)
		}
		c.Listen("memo:a")
		srv.Update("memo:a")
		if update := c.Await("notifications/resources/updated"); update.Get("params.uri").Str != "memo:a" {
			t.Errorf("%s: %s", era, update)
		}
	}
}
