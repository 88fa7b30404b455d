package main

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/errgroup"

	"mcplug/internal/bench/rig"
)

// An sdkGateway is a gateway written the plain way: the Go SDK's server in front
// of its clients, with no auth, policy or log.
type sdkGateway struct {
	server *mcp.Server
	// watcher is the last call that asked for progress, which is enough for one client.
	watcher atomic.Pointer[watcher]
}

type watcher struct {
	notify func(*mcp.ProgressNotificationParams)
	// done closes at the last report. The SDK may else deliver the result before it.
	done chan struct{}
}

type sdkEntry struct {
	Command, URL string
	Args         []string
}

// serveSDK runs one on plug's config file, for clients of an era.
func serveSDK(path string, era rig.Era) error {
	var config struct {
		Server     struct{ Addr string }
		MCPServers map[string]sdkEntry
	}
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &config)
	}
	if err != nil {
		return err
	}
	ctx := context.Background()
	g := &sdkGateway{server: mcp.NewServer(&mcp.Implementation{Name: "sdk", Version: "1"}, &mcp.ServerOptions{PageSize: 1 << 20})}
	var starts errgroup.Group
	for name, entry := range config.MCPServers {
		starts.Go(func() error { return g.add(ctx, name+"_", entry) })
	}
	if err := starts.Wait(); err != nil {
		return err
	}
	if config.Server.Addr == "" {
		return g.server.Run(ctx, &mcp.StdioTransport{MaxLineLength: maxMessage})
	}
	options := &mcp.StreamableHTTPOptions{Stateless: era == rig.Modern, MaxRequestBodyBytes: maxMessage}
	return http.ListenAndServe(config.Server.Addr, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return g.server }, options))
}

func (g *sdkGateway) add(ctx context.Context, prefix string, entry sdkEntry) error {
	var transport mcp.Transport = &mcp.CommandTransport{Command: exec.Command(entry.Command, entry.Args...), MaxLineLength: maxMessage}
	if entry.URL != "" {
		transport = &mcp.StreamableClientTransport{Endpoint: entry.URL, MaxEventSize: maxMessage}
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "sdk", Version: "1"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
			w := g.watcher.Load()
			if w.notify(r.Params); r.Params.Progress == r.Params.Total {
				close(w.done)
			}
		},
	})
	upstream, err := client.Connect(ctx, transport, nil)
	if err != nil {
		return err
	}
	for tool, err := range upstream.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		own := tool.Name
		tool.Name = prefix + own
		g.server.AddTool(tool, func(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			params := &mcp.CallToolParams{Name: own, Arguments: r.Params.Arguments}
			if token := r.Params.GetProgressToken(); token != nil {
				params.Meta = mcp.Meta{"progressToken": token}
				w := &watcher{func(p *mcp.ProgressNotificationParams) { _ = r.Session.NotifyProgress(ctx, p) }, make(chan struct{})}
				g.watcher.Store(w)
				defer func() { <-w.done }()
			}
			return upstream.CallTool(ctx, params)
		})
	}
	g.server.AddPrompt(&mcp.Prompt{Name: prefix + "text"}, func(ctx context.Context, r *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		return upstream.GetPrompt(ctx, &mcp.GetPromptParams{Name: "text", Arguments: r.Params.Arguments})
	})
	template := &mcp.ResourceTemplate{Name: "text", URITemplate: rig.ResourceURI + "{size}"}
	g.server.AddResourceTemplate(template, func(ctx context.Context, r *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return upstream.ReadResource(ctx, &mcp.ReadResourceParams{URI: r.Params.URI})
	})
	return nil
}
