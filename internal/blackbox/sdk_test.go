package blackbox

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcplug/internal/mcptest"
)

// sdkServer serves one tool, which reports progress and then asks who is there.
func sdkServer(t *testing.T, era mcptest.Era) (*mcp.Server, string) {
	server := mcp.NewServer(&mcp.Implementation{Name: "sdk", Version: "1"}, &mcp.ServerOptions{SupportedProtocolVersions: []string{string(era)}})
	type greeting struct {
		Word string `json:"word"`
	}
	mcp.AddTool(server, &mcp.Tool{Name: "greet"}, func(ctx context.Context, req *mcp.CallToolRequest, in greeting) (*mcp.CallToolResult, any, error) {
		if who, ok := req.Params.InputResponses["who"].(*mcp.ElicitResult); ok {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: in.Word + " " + who.Content["name"].(string)}}}, nil, nil
		}
		err := req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: req.Params.GetProgressToken(), Progress: 1})
		return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"who": &mcp.ElicitParams{
			Message: "Who is there?", RequestedSchema: object{"type": "object", "properties": object{"name": object{"type": "string"}}},
		}}}, nil, err
	})
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: era == modern}))
	t.Cleanup(func() { web.Config.Close() })
	return server, web.URL
}

func TestOfficialClientAndServer(t *testing.T) {
	each(t, append(pairings(overStdio, overHTTP), pairings(overHTTP, overHTTP)...), func(t *testing.T, r route) {
		server, url := sdkServer(t, r.server)
		home := homeWith(t, object{"a": object{"url": url}})
		var transport mcp.Transport = &mcp.CommandTransport{Command: home.Command()}
		if r.front == overHTTP {
			home.RunHTTP()
			transport = &mcp.StreamableClientTransport{Endpoint: home.URL}
		}

		ctx, cancel := context.WithTimeout(t.Context(), mcptest.Patience)
		defer cancel()
		tokens, changes := make(chan any, 8), make(chan struct{}, 8)
		session, err := mcp.NewClient(&mcp.Implementation{Name: "sdk", Version: "1"}, &mcp.ClientOptions{
			ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
				return &mcp.ElicitResult{Action: "accept", Content: object{"name": "Ada"}}, nil
			},
			ProgressNotificationHandler: func(_ context.Context, n *mcp.ProgressNotificationClientRequest) { tokens <- n.Params.ProgressToken },
			ToolListChangedHandler:      func(context.Context, *mcp.ToolListChangedRequest) { changes <- struct{}{} },
		}).Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: string(r.client)})
		if err != nil {
			t.Fatal(err)
		}
		defer session.Close()
		equal(t, "revision", session.InitializeResult().ProtocolVersion, string(r.client))
		count := func() int {
			list, err := session.ListTools(ctx, nil)
			if err != nil {
				t.Fatal(err)
			}
			return len(list.Tools)
		}
		equal(t, "tools", count(), 1)

		result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "a_greet", Arguments: object{"word": "Hello"}, Meta: mcp.Meta{"progressToken": "mine"}})
		if err != nil {
			t.Fatal(err)
		}
		equal(t, "result", result.Content[0].(*mcp.TextContent).Text, "Hello Ada")
		mcptest.Eventually(t, "progress", func() bool { return len(tokens) > 0 })
		equal(t, "token", <-tokens, "mine")

		server.AddTool(&mcp.Tool{Name: "added", InputSchema: object{"type": "object"}}, nil)
		mcptest.Eventually(t, "the list change", func() bool { return len(changes) > 0 })
		equal(t, "tools", count(), 2)
	})
}
