package mcptest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"mcplug/internal/e2e"
)

// plugEnv makes the test binary plug. Being inherited, it also covers a plug that starts another.
const plugEnv = "MCPTEST_PLUG"

// Executable is the test binary, which is plug when run with [Home.Env].
func Executable(t testing.TB) string {
	t.Helper()
	path, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// A Home is a user's config file and state directory, apart from the real ones.
type Home struct {
	Dir, ConfigPath string
	// URL is where plug serves HTTP.
	URL string
	// Env is plug's whole environment. A later entry replaces an earlier one.
	Env []string

	t    testing.TB
	addr string
}

// NewHome makes a home with this config.
func NewHome(t testing.TB, config Object) *Home {
	t.Helper()
	dir, err := os.MkdirTemp("", "plug") // t.TempDir is too long for a socket's path
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	h := &Home{Dir: dir, ConfigPath: filepath.Join(dir, "mcplug.cfg.json"), t: t, addr: fmt.Sprint("127.0.0.1:", e2e.FreePort(t))}
	h.URL = "http://" + h.addr + "/mcp"
	h.Env = []string{
		plugEnv + "=1", "GORACE=atexit_sleep_ms=0", "PATH=" + os.Getenv("PATH"), "SYSTEMROOT=" + os.Getenv("SYSTEMROOT"),
		"HOME=" + dir, "USERPROFILE=" + dir, "MCPLUG_STATE_DIR=" + filepath.Join(dir, "state"), "MCPLUG_KEYRING=file", "MCPLUG_DIALOG=off",
	}
	h.SetConfig(config)
	return h
}

// SetConfig replaces the config file, with server.addr set to match URL.
func (h *Home) SetConfig(config Object) {
	h.t.Helper()
	whole, server := Object{}, Object{"addr": h.addr}
	maps.Copy(whole, config)
	given, _ := config["server"].(Object)
	maps.Copy(server, given)
	whole["server"] = server
	text, err := json.MarshalIndent(whole, "", "  ")
	if err != nil {
		h.t.Fatal(err)
	}
	h.WriteConfig(string(text))
}

// WriteConfig replaces the config file with text.
func (h *Home) WriteConfig(text string) {
	h.t.Helper()
	if err := os.WriteFile(h.ConfigPath, []byte(text), 0o600); err != nil {
		h.t.Fatal(err)
	}
}

// Command returns `plug -config PATH args...`, for a client that starts it itself.
func (h *Home) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(Executable(h.t), append([]string{"-config", h.ConfigPath}, args...)...)
	cmd.Env, cmd.Dir = h.Env, h.Dir
	return cmd
}

// A Plug is a running plug process. It is stopped when the test ends; a data
// race or a panic in it fails the test, and a failed test logs its stderr.
type Plug struct {
	*os.Process
	Stdin io.WriteCloser

	t      testing.TB
	cmd    *exec.Cmd
	exited chan struct{}
	stdout journal[string]

	mu     sync.Mutex
	stderr bytes.Buffer
	client *Client
}

// Run starts plug, and does not wait for it.
func (h *Home) Run(args ...string) *Plug {
	h.t.Helper()
	p := &Plug{t: h.t, cmd: h.Command(args...), exited: make(chan struct{})}
	stdout, toStdout := io.Pipe()
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.WaitDelay = toStdout, (*stderrOf)(p), 5*time.Second
	p.Stdin, _ = p.cmd.StdinPipe() // fails only if Start would
	if err := p.cmd.Start(); err != nil {
		h.t.Fatal(err)
	}
	p.Process = p.cmd.Process
	go func() {
		_ = p.cmd.Wait()
		toStdout.Close()
	}()
	go func() {
		defer close(p.exited)
		eachLine(stdout, p.printed)
	}()
	h.t.Cleanup(p.cleanup)
	return p
}

// RunHTTP starts plug on HTTP, and waits until it is healthy.
func (h *Home) RunHTTP(args ...string) *Plug {
	h.t.Helper()
	p := h.Run(append([]string{"-transport", "http"}, args...)...)
	Eventually(h.t, "plug to listen", func() bool {
		if p.Exited() {
			h.t.Fatalf("plug ended before it listened: %s", p.cmd.ProcessState)
		}
		return h.Healthy()
	})
	return p
}

// Healthy reports whether /healthz answers 200.
func (h *Home) Healthy() bool {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: Patience}
	resp, err := client.Get("http://" + h.addr + "/healthz")
	if err != nil {
		return false
	}
	resp.Body.Close()
	return resp.StatusCode == http.StatusOK
}

// Connect returns the client on plug's stdin and stdout, after its handshake.
func (p *Plug) Connect(spec ClientSpec) *Client {
	p.t.Helper()
	c := newClient(p.t, spec)
	c.write = func(line string) { _, _ = io.WriteString(p.Stdin, line+"\n") }
	p.mu.Lock()
	p.client = c
	p.mu.Unlock()
	return c.handshake()
}

// Stdout returns the lines that plug has printed so far.
func (p *Plug) Stdout() []string { return p.stdout.all() }

// Stderr returns what plug has logged so far.
func (p *Plug) Stderr() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stderr.String()
}

// Exited reports whether plug has ended.
func (p *Plug) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Wait returns plug's exit status.
func (p *Plug) Wait() int {
	p.t.Helper()
	Eventually(p.t, "plug to exit", p.Exited)
	return p.cmd.ProcessState.ExitCode()
}

// Stop sends TERM, and returns plug's exit status.
func (p *Plug) Stop() int {
	p.t.Helper()
	if p.Signal(syscall.SIGTERM) != nil {
		_ = p.Kill() // Windows has no TERM
	}
	return p.Wait()
}

func (p *Plug) printed(line string) {
	p.stdout.add(line)
	p.mu.Lock()
	c := p.client
	p.mu.Unlock()
	if c != nil {
		c.receive(Message(line))
	}
}

func (p *Plug) cleanup() {
	defer func() {
		_ = p.Kill()
		log := p.Stderr()
		if strings.Contains(log, "DATA RACE") || strings.Contains(log, "\ngoroutine ") {
			p.t.Error("plug raced or panicked")
		}
		if p.t.Failed() {
			p.t.Logf("plug's stderr:\n%.20000s", log)
		}
	}()
	p.Stop()
}

type stderrOf Plug

func (p *stderrOf) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stderr.Write(text)
}
