//go:build unix

package blackbox

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"mcplug/internal/mcptest"
)

func writeScript(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+text+"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
}

// commandLine is the shell's words for starting a fake server.
func commandLine(srv *mcptest.Server) string {
	entry := srv.Entry()
	return "'" + entry["command"].(string) + "' " + strings.Join(entry["args"].([]string), " ")
}

func TestStubbornGrandchildIsEnded(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*mcptest.Plug, *mcptest.Client){
		"stdin closes":      func(p *mcptest.Plug, _ *mcptest.Client) { p.Stdin.Close() },
		"plug gets TERM":    func(p *mcptest.Plug, _ *mcptest.Client) { _ = p.Signal(syscall.SIGTERM) },
		"the child crashes": func(_ *mcptest.Plug, c *mcptest.Client) { c.Call("a_crash", "") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// The grandchild holds a named pipe open, so EOF means that it is gone.
			pipe := filepath.Join(t.TempDir(), "pipe")
			if err := syscall.Mkfifo(pipe, 0o600); err != nil {
				t.Fatal(err)
			}
			held, err := os.OpenFile(pipe, os.O_RDONLY|syscall.O_NONBLOCK, 0)
			if err != nil {
				t.Fatal(err)
			}
			defer held.Close()
			script := "if mkdir " + pipe + ".once; then trap '' TERM HUP; { sleep 90 & } 3>" + pipe + "; fi; exec " + commandLine(mcptest.Serve(t, serverSpec{}))
			plug := homeWith(t, object{"a": object{"command": "sh", "args": []string{"-c", script}}}).Run()
			c := plug.Connect(clientSpec{})
			echo(t, c, "a_echo", "")

			end(plug, c)
			_ = held.SetReadDeadline(time.Now().Add(mcptest.Patience))
			if _, err := io.ReadAll(held); err != nil {
				t.Errorf("the grandchild lives on: %v", err)
			}
		})
	}
}

func TestCommandIsFoundOnTheLoginShellsPath(t *testing.T) {
	t.Parallel()
	srv := mcptest.Serve(t, serverSpec{})
	home := homeWith(t, object{"a": object{"command": "nvm-npx"}})
	nvm := t.TempDir()
	writeScript(t, filepath.Join(nvm, "nvm-npx"), "exec nvm-node")
	writeScript(t, filepath.Join(nvm, "nvm-node"), "exec "+commandLine(srv))
	writeScript(t, filepath.Join(home.Dir, ".profile"), "echo Welcome; PATH="+nvm+":$PATH")
	home.Env = append(home.Env, "PATH=/usr/bin:/bin", "SHELL=/bin/sh")
	echo(t, home.Run().Connect(clientSpec{}), "a_echo", "")

	home.SetConfig(object{"mcpServers": object{"a": object{"command": "nvm-absent"}}})
	plug := home.Run()
	equal(t, "exit status", plug.Wait(), 1)
	contains(t, plug.Stderr(), "nvm-absent", nvm, "/usr/bin")
}

func TestTermDrainsCallsInFlight(t *testing.T) {
	each(t, []route{plainHTTP, {modern, overHTTP, modern, overStdio}}, func(t *testing.T, r route) {
		g := r.start(t, setup{})
		g.Listen() // an open stream must not hold the drain up
		call, held := g.hold(g.Client)
		_ = g.plug.Signal(syscall.SIGTERM)
		mcptest.Eventually(t, "the listener to close", func() bool { return !g.home.Healthy() })

		held.Reply(mcptest.TextResult("finished"))
		equal(t, "result", call.Wait().Text(), "finished")
		equal(t, "exit status", g.plug.Wait(), 0)
		mcptest.Eventually(t, "the child to end", held.Process.Exited)
	})
}
