//go:build e2e

package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mcplug/internal/child"
	"mcplug/internal/e2e"
	"mcplug/internal/mcptest"
)

// nginx keeps its defaults, buffering included.
const nginxConfig = `daemon off; master_process off; pid nginx.pid;
events {}
http {
	access_log off;
	client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
	upstream plug { %s }
	server {
		listen 127.0.0.1:%d;
		location / { proxy_pass http://plug; %s }
	}
}`

// startNginx returns the MCP URL of an nginx in front of the homes' gateways, with further directives for its two blocks.
func startNginx(t *testing.T, upstream, location string, homes ...*mcptest.Home) string {
	for _, home := range homes {
		upstream += " server " + addrOf(home) + ";"
	}
	dir, port := t.TempDir(), e2e.FreePort(t)
	if err := os.WriteFile(filepath.Join(dir, "nginx.conf"), fmt.Appendf(nil, nginxConfig, upstream, port, location), 0o600); err != nil {
		t.Fatal(err)
	}
	e2e.Start(t, child.Spec{Command: "nginx", Args: []string{"-e", "stderr", "-p", dir, "-c", "nginx.conf"}}).WaitForPort(port)
	return fmt.Sprintf("http://127.0.0.1:%d/mcp", port)
}

func addrOf(home *mcptest.Home) string { return strings.Split(home.URL, "/")[2] }

func TestLongSilentCallToABusyServerSurvivesAProxy(t *testing.T) {
	t.Parallel()
	const silence = 40 * time.Second
	busy := mcptest.Serve(t, mcptest.ServerSpec{Handle: func(r *mcptest.Request) bool {
		if r.Get("params.arguments.slow").Bool() {
			time.Sleep(silence) // reading nothing meanwhile, so a ping would go unanswered
		}
		return false
	}})
	home := mcptest.NewHome(t, object{"mcpServers": object{"a": busy.Entry()}})
	home.RunHTTP()

	url := startNginx(t, "", "proxy_set_header Host $host; proxy_read_timeout 30s;", home)
	legacy, modern := mcptest.Dial(t, url, mcptest.ClientSpec{}), mcptest.Dial(t, url, mcptest.ClientSpec{Era: mcptest.Modern})
	legacy.Listen()
	modern.Listen()
	slow := legacy.Start("tools/call", `{"name":"a_echo","arguments":{"slow":true}}`)
	busy.Await("tools/call")
	queued := modern.Start("tools/call", `{"name":"a_echo"}`)
	time.Sleep(silence)
	for _, call := range []*mcptest.Call{slow, queued} {
		if reply := call.Wait(); !strings.Contains(reply.Text(), `"echo"`) {
			t.Errorf("got %s", reply)
		}
	}
	if children := len(busy.Processes()); children != 1 {
		t.Errorf("the busy server was started %d times", children)
	}
	busy.SetList("tools/list")
	legacy.Await("notifications/tools/list_changed")
	modern.Await("notifications/tools/list_changed")
}
