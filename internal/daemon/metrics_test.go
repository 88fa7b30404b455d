package daemon

import (
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"mcplug/internal/auth"
	"mcplug/internal/config"
	"mcplug/internal/supervisor"
	"mcplug/internal/transport"
)

// The example's replica is set up for a pod's address, but listens on loopback.
func TestReplicaAnswersProbesAndScrapesAtItsPodsAddress(t *testing.T) {
	const token, pod, public = "the-token-of-all-the-replicas-0123456789", "10.1.2.3:8080", "mcp.example.com"
	for name, value := range map[string]string{"MCPLUG_STATE_DIR": t.TempDir(), "MCPLUG_KEYRING": "file", "MCPLUG_DIALOG": "off", "MCPLUG_TOKEN": token} {
		t.Setenv(name, value)
	}
	cfg, err := config.Load("../../examples/kubernetes/mcplug.cfg.json")
	if err != nil {
		t.Fatal(err)
	}
	d, err := prepare(cfg, "", Options{})
	if err != nil {
		t.Fatal(err)
	}
	d.start(supervisor.Options{Choose: func(*config.Config) []*config.Entry { return nil }})
	defer d.Close()
	guard, err := auth.New(auth.Options{Server: cfg.Server, Store: d.store, Key: d.key})
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := transport.NewHTTP(d.Gateway, transport.HTTPOptions{Server: cfg.Server, Guard: guard, PublicURL: cfg.Server.PublicURL, Metrics: d.metrics()})
	server.ServeLocal(listener)
	defer server.Shutdown(t.Context())

	for _, c := range []struct {
		host, path, token string
		status            int
		body              string
	}{
		{pod, "/healthz", "", 200, "ok"},
		{pod, "/readyz", "", 200, "ok"},
		{"[fd00::7]:8080", "/readyz", "", 200, "ok"},
		{pod, "/metrics", token, 200, "\nmcplug_requests_in_flight 0\n"},
		{pod, "/metrics", "", 401, ""},
		{public, "/healthz", "", 200, "ok"},
		{public, "/readyz", "", 404, ""},
		{public, "/metrics", token, 404, ""},
	} {
		req, _ := http.NewRequest(http.MethodGet, "http://"+listener.Addr().String()+c.path, nil)
		if req.Host, req.Close = c.host, true; c.token != "" {
			req.Header.Set("Authorization", "Bearer "+c.token)
		}
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(resp.Body)
		if resp.Body.Close(); resp.StatusCode != c.status || !strings.Contains(string(body), c.body) {
			t.Errorf("%s%s: %s: %s", c.host, c.path, resp.Status, body)
		}
	}
}
