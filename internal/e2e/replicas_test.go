//go:build e2e

package e2e_test

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"mcplug/internal/child"
	"mcplug/internal/e2e"
	"mcplug/internal/mcptest"
)

const (
	replicaToken = "the-token-of-all-the-replicas-0123456789"
	// publicName is what a balancer passes on, when clients know it by public_url.
	publicName = "proxy_set_header Host mcp.example.com;"
	askName    = `{"method":"elicitation/create","params":{"message":"Name?","requestedSchema":{"type":"object","properties":{}}}}`
)

// A fleet is three replicas, each with its own state and its own children.
type fleet struct {
	homes   []*mcptest.Home
	plugs   []*mcptest.Plug
	servers []*mcptest.Server
}

func startFleet(t *testing.T, era mcptest.Era) (f fleet) {
	for range 3 {
		server := mcptest.Serve(t, mcptest.ServerSpec{Era: era})
		home := mcptest.NewHome(t, object{"mcpServers": object{"a": server.Entry()}, "server": object{
			"public_url": "https://mcp.example.com", "auth": object{"mode": "bearer", "token_env": "MCPLUG_TOKEN"},
		}})
		home.Env = append(home.Env, "MCPLUG_TOKEN="+replicaToken, "MCPLUG_SECRET=the-secret-of-all-the-replicas-0123456789")
		f.homes, f.servers, f.plugs = append(f.homes, home), append(f.servers, server), append(f.plugs, home.RunHTTP("-log-format", "json"))
	}
	return f
}

func dialReplicas(t *testing.T, url string, era mcptest.Era) *mcptest.Client {
	return mcptest.Dial(t, url, mcptest.ClientSpec{
		Era: era, Header: http.Header{"Authorization": {"Bearer " + replicaToken}}, Capabilities: `{"elicitation":{}}`,
		Answer: func(mcptest.Message) string { return `{"action":"accept","content":{}}` },
	})
}

func TestReplicasNeedNoAffinityAndSurviveAKill(t *testing.T) {
	t.Parallel()
	for _, era := range []mcptest.Era{mcptest.Legacy, mcptest.Modern} {
		t.Run(string(era), func(t *testing.T) {
			f := startFleet(t, mcptest.Legacy)
			client := dialReplicas(t, startNginx(t, "", publicName, f.homes...), era)
			made := 0
			calls := func(n int) {
				for range n {
					tag := fmt.Sprintf(`{"n":%d}`, made)
					if reply := client.Call("a_echo", tag); !strings.Contains(reply.Text(), tag) {
						t.Fatalf("call %d: %s", made, reply)
					}
					made++
				}
			}
			calls(30)
			var held [3]*mcptest.Call
			var holds [3]*mcptest.Request
			for range held {
				call := client.Start("tools/call", `{"name":"a_hold"}`)
				mcptest.Eventually(t, "the call to reach a replica", func() bool {
					for i, server := range f.servers {
						if got := server.Received("tools/call"); held[i] == nil && len(got) == 11 {
							held[i], holds[i] = call, got[10]
							return true
						}
					}
					return false
				})
			}

			_ = f.plugs[0].Kill()
			if reply := held[0].Wait(); !strings.Contains(reply.Get("noAnswer").Str, "502") {
				t.Errorf("the killed replica's call got %s", reply)
			}
			calls(30)
			for i := 1; i < 3; i++ {
				if holds[i].Reply(mcptest.TextResult("kept")); held[i].Wait().Text() != "kept" {
					t.Errorf("replica %d lost its call", i)
				}
			}
			ran := 0
			for _, server := range f.servers {
				ran += len(server.Received("tools/call"))
			}
			if ran != made+len(held) {
				t.Errorf("%d calls ran, of %d", ran, made+len(held))
			}
			for line := range strings.Lines(f.plugs[1].Stderr()) {
				if !gjson.Valid(line) || !gjson.Get(line, "msg").Exists() {
					t.Errorf("not a JSON log line: %s", line)
				}
			}
		})
	}
}

// A server's question is answered in a second request, which is all that can need affinity.
func TestQuestionsAcrossReplicas(t *testing.T) {
	t.Parallel()
	const bySession, byClient = "hash $http_mcp_session_id consistent;", "hash $remote_addr consistent;"
	for _, c := range []struct {
		client, server mcptest.Era
		affinity, want string
	}{
		{mcptest.Modern, mcptest.Modern, "", "accept"},
		{mcptest.Modern, mcptest.Legacy, "", "make the call again"},
		{mcptest.Modern, mcptest.Legacy, byClient, "accept"},
		{mcptest.Legacy, mcptest.Legacy, bySession, "accept"},
		{mcptest.Legacy, mcptest.Modern, bySession, "accept"},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			client := dialReplicas(t, startNginx(t, c.affinity, publicName, startFleet(t, c.server).homes...), c.client)
			if reply := client.Call("a_ask", askName); !strings.Contains(string(reply), c.want) {
				t.Errorf("got %s", reply)
			}
		})
	}
}

const prometheusConfig = `global: {scrape_interval: 200ms}
scrape_configs:
  - job_name: mcplug
    authorization: {credentials: %s}
    static_configs: [{targets: [%s, %s, %s]}]
`

func TestPrometheusScrapesEachReplica(t *testing.T) {
	t.Parallel()
	f := startFleet(t, mcptest.Legacy)
	dir, port := t.TempDir(), e2e.FreePort(t)
	settings := fmt.Appendf(nil, prometheusConfig, replicaToken, addrOf(f.homes[0]), addrOf(f.homes[1]), addrOf(f.homes[2]))
	if err := os.WriteFile(filepath.Join(dir, "prometheus.yml"), settings, 0o600); err != nil {
		t.Fatal(err)
	}
	addr := fmt.Sprint("127.0.0.1:", port)
	e2e.Start(t, child.Spec{Command: "prometheus", Dir: dir, Args: []string{
		"--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address=" + addr,
	}}).WaitForPort(port)

	client := dialReplicas(t, startNginx(t, "", publicName, f.homes...), mcptest.Modern)
	for _, tool := range []string{"a_echo", "a_echo", "a_echo", "a_crash", "no_such_tool"} {
		client.Call(tool, "")
	}
	client.Start("tools/call", `{"name":"a_hold"}`)
	for query, want := range map[string]string{
		`sum(up)`: "3",
		`sum(mcplug_requests_total{server="a",method="tools/call"})`:       "4",
		`sum(mcplug_request_errors_total{server="a",method="tools/call"})`: "1",
		`sum(mcplug_request_errors_total{server=""})`:                      "1",
		`sum(mcplug_request_duration_seconds_bucket{server="a",le="60"})`:  "4",
		`sum(mcplug_requests_in_flight)`:                                   "1",
		`sum(mcplug_server_state{state="running"})`:                        "3",
		`sum(mcplug_server_restarts_total)`:                                "1",
		`sum(mcplug_log_rows_lost_total)`:                                  "0",
		`count(go_goroutines > 0 and go_memstats_sys_bytes > 0)`:           "3",
	} {
		mcptest.Eventually(t, query+" to be "+want, func() bool {
			resp, err := http.Get("http://" + addr + "/api/v1/query?query=" + url.QueryEscape(query))
			if err != nil {
				t.Fatal(err)
			}
			defer resp.Body.Close()
			body, _ := io.ReadAll(resp.Body)
			return gjson.GetBytes(body, "data.result.0.value.1").Str == want
		})
	}
	for _, plug := range f.plugs {
		_ = plug.Kill() // or one would wait for the held call
	}
}
