//go:build unix

package clients_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcplug/internal/cli"
	"mcplug/internal/clients"
	"mcplug/internal/config"
	"mcplug/internal/mcptest"
	"mcplug/internal/state"
)

type object = mcptest.Object

func TestMain(m *testing.M) {
	mcptest.Reexec(cli.Main)
	m.Run()
}

// install probes with the test binary as plug, from a shell that sets SHELL_ONLY.
func install(t *testing.T, home *mcptest.Home, name string) (*clients.Change, error) {
	t.Helper()
	target := clients.Target{Executable: filepath.Join(t.TempDir(), "plug"), Config: home.ConfigPath, Env: map[string]string{}}
	for _, pair := range home.Env {
		key, value, _ := strings.Cut(pair, "=")
		target.Env[key] = value
	}
	for key, value := range map[string]string{"HOME": home.Dir, "CODEX_HOME": "", "CLAUDE_CONFIG_DIR": "", "SHELL_ONLY": "from the shell"} {
		t.Setenv(key, value)
	}
	if err := os.Symlink(mcptest.Executable(t), target.Executable); err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Load(home.ConfigPath)
	if err != nil {
		t.Fatal(err)
	}
	store, err := state.OpenAt(filepath.Join(home.Dir, "state"), cfg.Path)
	if err != nil {
		t.Fatal(err)
	}
	client, _ := clients.Find(name)
	return client.Install(t.Context(), cfg, store, clients.Options{Target: target, Replace: true})
}

func TestTheProbeHasNoShell(t *testing.T) {
	server := mcptest.Serve(t, mcptest.ServerSpec{})
	needy := server.Entry(object{"env": object{"A": "${env:SHELL_ONLY}"}})
	home := mcptest.NewHome(t, object{"mcpServers": object{"needy": needy}})
	file := filepath.Join(home.Dir, ".cursor", "mcp.json")
	if _, err := install(t, home, "cursor"); err == nil || !strings.Contains(err.Error(), "SHELL_ONLY is not set") {
		t.Errorf("a required server that needs the shell gave %v", err)
	}
	if _, err := os.Stat(file); err == nil {
		t.Error("the file was written")
	}
	if _, err := install(t, home, "claude-code"); err != nil {
		t.Errorf("a client that runs in a terminal gave %v", err)
	}

	needy["optional"] = true
	// Behind env, the fake server's binary is not taken for plug.
	plain := server.Entry(object{"lazy": true, "command": "env"})
	plain["args"] = append([]string{mcptest.Executable(t)}, plain["args"].([]string)...)
	needy["command"], needy["args"] = plain["command"], plain["args"]
	home.SetConfig(object{"mcpServers": object{"needy": needy, "plain": plain}})
	theirs, _ := os.ReadFile(home.ConfigPath)
	if err := state.WriteFile(file, theirs, 0o600); err != nil {
		t.Fatal(err)
	}
	if change, err := install(t, home, "cursor"); err != nil || !slices.Equal(change.Moved, []string{"plain"}) {
		t.Fatalf("only what works may be replaced: %+v, %v", change, err)
	}
	started := len(server.Processes())
	if tools := home.Run().Connect(mcptest.ClientSpec{}).Tools(); !slices.Contains(tools, "plain_echo") || len(server.Processes()) != started {
		t.Errorf("the probe did not fill the cache: %v", tools)
	}
}

func TestCodexPassesOnTheVariablesThatServersNeed(t *testing.T) {
	entry := mcptest.Serve(t, mcptest.ServerSpec{}).Entry(object{"env": object{"A": "${env:SHELL_ONLY}", "B": "${LATER:-}", "C": "${userHome}"}})
	home := mcptest.NewHome(t, object{"mcpServers": object{"a": entry}})
	file := filepath.Join(home.Dir, ".codex", "config.toml")
	if err := state.WriteFile(file, []byte("[mcp_servers.plug]\ncommand = 'plug'\nenv_vars = ['MINE', 'LATER']\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := install(t, home, "codex"); err != nil {
		t.Fatal(err)
	}
	if text, _ := os.ReadFile(file); !strings.Contains(string(text), `env_vars = ["LATER", "MINE", "SHELL_ONLY"]`) {
		t.Errorf("got %s", text)
	}
}
