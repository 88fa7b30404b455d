//go:build e2e

// These tests stand apart because the keyring library's mock, once on, stays on.
package e2e_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/godbus/dbus/v5"

	"mcplug/internal/child"
	"mcplug/internal/cli"
	"mcplug/internal/e2e"
	"mcplug/internal/mcptest"
	"mcplug/internal/secret"
	"mcplug/internal/state"
)

func TestMain(m *testing.M) {
	mcptest.Reexec(cli.Main)
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func vaultOf(home *mcptest.Home) *secret.Vault {
	return secret.Open(must(state.OpenAt(filepath.Join(home.Dir, "state"), home.ConfigPath)))
}

// privateBus starts a session bus that can start nothing, and points plug and this process at it.
func privateBus(t *testing.T, home *mcptest.Home) (conn *dbus.Conn) {
	address, config := "unix:path="+filepath.Join(home.Dir, "bus"), filepath.Join(home.Dir, "bus.conf")
	must(0, os.WriteFile(config, []byte(`<busconfig><type>session</type><listen>`+address+`</listen><policy context="default">
		<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`), 0o600))
	home.Env = append(home.Env, "DBUS_SESSION_BUS_ADDRESS="+address, "DBUS_SYSTEM_BUS_ADDRESS="+address, "XDG_RUNTIME_DIR="+home.Dir, secret.KeyringEnv+"=")
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", address)
	t.Setenv(secret.KeyringEnv, "")
	e2e.Start(t, child.Spec{Command: "dbus-daemon", Args: []string{"--nofork", "--config-file", config}, Env: home.Env})
	mcptest.Eventually(t, "the bus is up", func() bool {
		var err error
		conn, err = dbus.Connect(address)
		return err == nil
	})
	t.Cleanup(func() { conn.Close() })
	return conn
}

func TestGnomeKeyring(t *testing.T) {
	home := mcptest.NewHome(t, nil)
	bus, vault := privateBus(t, home), vaultOf(home)
	plug := func(stdin string, args ...string) (string, error) {
		cmd := home.Command(append([]string{"secret"}, args...)...)
		cmd.Stdin = strings.NewReader(stdin)
		out, err := cmd.CombinedOutput()
		return string(out), err
	}

	if out, err := plug("on a bare bus", "set", "early"); err != nil || !strings.Contains(out, "no OS keyring") {
		t.Fatalf("got %v: %s", err, out)
	}

	daemon := e2e.Start(t, child.Spec{Command: "gnome-keyring-daemon", Args: []string{"--foreground", "--unlock", "--components=secrets"}, Env: home.Env})
	must(daemon.Stdin.WriteString("login password"))
	daemon.Stdin.Close()
	const login = dbus.ObjectPath("/org/freedesktop/secrets/collection/login")
	collection := bus.Object("org.freedesktop.secrets", login)
	items := func() int {
		paths, err := collection.GetProperty("org.freedesktop.Secret.Collection.Items")
		if err != nil {
			return -1
		}
		return len(paths.Value().([]dbus.ObjectPath))
	}
	mcptest.Eventually(t, "the keyring is up", func() bool { return items() == 0 })

	values := map[string]string{"small": "hunter2 é", "large": strings.Repeat("hunter2", 2000)}
	for name, value := range values {
		if out, err := plug("\uFEFF"+value+"\r\n", "set", name); err != nil || strings.Contains(out, "unencrypted") {
			t.Fatalf("got %v: %s", err, out)
		}
	}
	values["early"] = "on a bare bus"
	for name, value := range values {
		if got, err := vault.Get(name); got != value {
			t.Errorf("%s is %.30q, %v", name, got, err)
		}
	}
	must(0, filepath.WalkDir(home.Dir, func(path string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); strings.Contains(string(data), "hunter2") || strings.Contains(string(data), "aHVudGVy") {
			t.Errorf("%s holds a value", path)
		}
		return err
	}))
	if out, err := plug("", "rm", "large"); err != nil || items() != 1 {
		t.Errorf("%d items are left: %v, %s", items(), err, out)
	}
	if _, err := vault.Get("large"); !errors.Is(err, secret.ErrNotFound) {
		t.Errorf("got %v", err)
	}

	must(0, bus.Object("org.freedesktop.secrets", "/org/freedesktop/secrets").Call("org.freedesktop.Secret.Service.Lock", 0, []dbus.ObjectPath{login}).Err)
	if _, err := vault.Get("small"); err == nil || !strings.Contains(err.Error(), "unlock it") {
		t.Errorf("locked: %v", err)
	}
	if out, err := plug("value", "set", "late"); err == nil || !strings.Contains(out, "unlock it") {
		t.Errorf("locked: %v: %s", err, out)
	}
}

func TestPromptHidesALongPaste(t *testing.T) {
	t.Setenv(secret.KeyringEnv, "file")
	home := mcptest.NewHome(t, nil)
	terminal := e2e.Start(t, child.Spec{Command: "script", Args: []string{"-qc", mcptest.Executable(t) + " secret set typed", os.DevNull}, Env: home.Env})
	shows := func(text string) {
		mcptest.Eventually(t, "the terminal shows "+text, func() bool { return strings.Contains(terminal.Output.String(), text) })
	}
	shows("not shown")
	value := strings.Repeat("hunter2", 900) // more than a terminal's line holds
	must(terminal.Stdin.WriteString(value + "é\x7f\r"))
	shows("Stored typed")
	if got := must(vaultOf(home).Get("typed")); got != value || strings.Contains(terminal.Output.String(), "hunter2") {
		t.Errorf("stored %d bytes of %d, or showed them", len(got), len(value))
	}
}
