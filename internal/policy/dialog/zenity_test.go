//go:build e2e && linux

package dialog

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mcplug/internal/policy"
)

func startScreen(t *testing.T) {
	x := exec.Command("Xvfb", "-displayfd", "1", "-screen", "0", "1280x640x24", "-nolisten", "tcp", "-noreset")
	out, _ := x.StdoutPipe()
	if err := x.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = x.Process.Signal(os.Interrupt), x.Wait() })
	number, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	for name, value := range map[string]string{
		"DISPLAY": ":" + strings.TrimSpace(number), "WAYLAND_DISPLAY": "", "GDK_BACKEND": "x11", Env: "",
		"HOME": t.TempDir(), "NO_AT_BRIDGE": "1", "DBUS_SESSION_BUS_ADDRESS": "disabled:", "LC_ALL": "C",
	} {
		t.Setenv(name, value)
	}
}

func run(t *testing.T, name string, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	out, err := exec.CommandContext(ctx, name, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v: %s", name, args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func TestZenity(t *testing.T) {
	startScreen(t)
	// Focus starts in the text, and Tab goes on to Close and then to each choice.
	choose := func(n int) string { return strings.Repeat("Tab ", n+2) + "space" }
	for _, c := range []struct {
		name, keys string
		q          policy.Question
		want       policy.Answer
	}{
		{"return", "Return", question, policy.Deny},
		{"escape", "Escape", question, policy.Deny},
		{"deny", choose(0), question, policy.Deny},
		{"once", choose(1), question, policy.Once},
		{"session", choose(2), question, policy.Session},
		{"always", choose(3), question, policy.Always},
		{"always-tool", choose(4), question, policy.AlwaysTool},
		{"long", choose(1), questionOf(1500), policy.Once},
		{"too-long", choose(1), questionOf(50_000), ""},
		{"withdrawn", "", question, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			ctx, withdraw := context.WithTimeout(t.Context(), time.Minute)
			var got policy.Answer
			var err error
			done := make(chan struct{})
			go func() {
				defer close(done)
				got, err = Find()(ctx, c.q)
			}()
			defer func() { withdraw(); <-done }()

			window := run(t, "xdotool", "search", "--sync", "--onlyvisible", "--name", "^MCPlug")
			run(t, "xdotool", "windowfocus", "--sync", window)
			if dir := os.Getenv("MCPLUG_SCREENSHOTS"); dir != "" {
				time.Sleep(time.Second) // only to let it paint
				run(t, "import", "-window", "root", filepath.Join(dir, fmt.Sprint("dialog-", c.name, ".png")))
			}
			var wantErr error
			if c.keys == "" {
				wantErr = context.Canceled
				withdraw()
			} else {
				run(t, "xdotool", append([]string{"key"}, strings.Fields(c.keys)...)...)
			}
			if <-done; got != c.want || !errors.Is(err, wantErr) {
				t.Errorf("got %q, %v; want %q", got, err, c.want)
			}
		})
	}

	t.Setenv("DISPLAY", "")
	if got, err := (program{"zenity", scrollingRows, zenity}).ask(t.Context(), question); err == nil {
		t.Errorf("with no screen, got the answer %q", got)
	}
}
