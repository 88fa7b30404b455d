//go:build e2e

package e2e_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"mcplug/internal/cli"
	"mcplug/internal/mcptest"
)

func TestMain(m *testing.M) {
	mcptest.Reexec(cli.Main)
	m.Run()
}

type object = mcptest.Object

func TestConformance(t *testing.T) {
	t.Parallel()
	server := filepath.Join(t.TempDir(), "everything-server")
	if out, err := exec.Command("go", "build", "-o", server, "github.com/modelcontextprotocol/go-sdk/conformance/everything-server").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	var expected map[string]map[string]string // pairing, scenario, reason
	readJSON(t, "testdata/conformance-failures.json", &expected)

	for _, c := range []struct {
		client, server string
		revision       mcptest.Era
		scenarios      int // less those of the tasks extension, which the server lacks
	}{
		{"legacy", "legacy", mcptest.Legacy, 33},
		{"modern", "modern", mcptest.Modern, 41},
		{"legacy", "modern", mcptest.Legacy, 33},
		{"modern", "legacy", mcptest.Modern, 41},
	} {
		pairing := c.client + " client, " + c.server + " server"
		t.Run(pairing, func(t *testing.T) {
			run := func(args ...string) map[string]string {
				home := mcptest.NewHome(t, object{"mcpServers": object{"a": object{"command": server, "prefix": "", "roots": "client", "protocol": c.server}}})
				defer home.RunHTTP().Stop()
				return runSuite(t, home.URL, args)
			}
			passed, excused := 0, 0
			for scenario, failures := range run("--requirements", string(c.revision)) {
				// Some scenarios walk away from a parked call. While that waits, a legacy
				// server's request could be for either caller, and is refused.
				if failures != "" && c.client != c.server && strings.HasPrefix(scenario, "input-required") {
					t.Logf("%s is run again on a gateway of its own", scenario)
					failures = run("--scenario", scenario, "--spec-version", string(c.revision))[scenario]
				}
				switch reason := expected[pairing][scenario]; {
				case failures == "" && reason != "" && !strings.HasPrefix(reason, "Sometimes:"):
					t.Errorf("%s passes, though it is listed as failing because: %s", scenario, reason)
				case failures == "":
					passed++
				case reason != "":
					excused++
				case !strings.HasPrefix(scenario, "tasks-"):
					t.Errorf("%s:%s", scenario, failures)
				}
			}
			t.Logf("%d of %d scenarios pass", passed, c.scenarios)
			if passed+excused != c.scenarios {
				t.Errorf("%d passed and %d failed as listed; want %d in all", passed, excused, c.scenarios)
			}
		})
	}
}

// runSuite returns, for each scenario, what its failed checks said.
func runSuite(t *testing.T, url string, args []string) map[string]string {
	dir := t.TempDir()
	// It exits 1 if any scenario fails, so only its reports tell what happened.
	out, err := exec.CommandContext(t.Context(), "conformance", append([]string{"server", "--url", url, "-o", dir}, args...)...).CombinedOutput()
	reports, _ := filepath.Glob(filepath.Join(dir, "*", "checks.json"))
	if len(reports) == 0 {
		t.Fatalf("the suite left no reports: %v\n%s", err, out)
	}
	results := map[string]string{}
	for _, report := range reports {
		var checks []struct{ ID, Status, ErrorMessage string }
		readJSON(t, report, &checks)
		scenario := regexp.MustCompile(`^server-(.+)-\d{4}-\d\d-\d\dT`).FindStringSubmatch(filepath.Base(filepath.Dir(report)))[1]
		results[scenario] = ""
		for _, check := range checks {
			if check.Status == "FAILURE" {
				results[scenario] += "\n  " + check.ID + ": " + check.ErrorMessage
			}
		}
	}
	return results
}

func readJSON(t *testing.T, path string, into any) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, into)
	}
	if err != nil {
		t.Fatal(err)
	}
}
