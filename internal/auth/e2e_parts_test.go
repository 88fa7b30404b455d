//go:build e2e

package auth_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"mcplug/internal/cli"
	"mcplug/internal/e2e"
	"mcplug/internal/e2e/chromium"
	"mcplug/internal/mcptest"
)

func TestMain(m *testing.M) {
	mcptest.Reexec(cli.Main)
	m.Run()
}

// plug runs a command to its end, and returns what it printed.
func plug(t *testing.T, home *mcptest.Home, args ...string) string {
	t.Helper()
	out, err := home.Command(args...).Output()
	if err != nil {
		t.Fatalf("plug %v: %v", args, err)
	}
	return strings.TrimSpace(string(out))
}

// startCallback returns a client's callback, on an origin of its own.
func startCallback(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><p id="back">Back at the client.`)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/callback"
}

// startSDK runs testdata/client.mjs, and returns a function that gives it a command.
func startSDK(t *testing.T, url, caFile string) func(command string) mcptest.Message {
	ctx, cancel := context.WithTimeout(t.Context(), 4*mcptest.Patience)
	cmd := exec.CommandContext(ctx, "node", e2e.Script(t, "testdata/client.mjs"), url, startCallback(t))
	cmd.Env, cmd.Stderr = []string{"NODE_EXTRA_CA_CERTS=" + caFile}, os.Stderr
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	t.Cleanup(func() {
		cancel()
		_ = cmd.Wait()
	})
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	answers := bufio.NewReader(stdout)
	return func(command string) mcptest.Message {
		t.Helper()
		_, _ = io.WriteString(stdin, command+"\n")
		answer, err := answers.ReadString('\n')
		if err != nil {
			t.Fatalf("%s: %v", command, err)
		}
		return mcptest.Message(answer)
	}
}

// A browser is a tab of Chromium, which can reach only loopback.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func startBrowser(t *testing.T) browser { return browser{t, chromium.Start(t, 4*mcptest.Patience)} }

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	read(b, chromedp.Steps(steps...))
}

func read[T any](b browser, action chromedp.Action[T]) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return value
}

// submit does what leaves the page, and returns where the browser ends up.
func (b browser) submit(step chromedp.Action[chromedp.Void]) string {
	b.t.Helper()
	resp, err := chromedp.RunResponse(b.ctx, step)
	if err != nil {
		b.t.Fatal(err)
	}
	return resp.URL
}

// enter types a token into the sign-in page and presses Enter.
func (b browser) enter(token string) string {
	b.t.Helper()
	return b.submit(chromedp.SendKeys(chromedp.CSS("#token"), token+"\r"))
}

func (b browser) text() string {
	b.t.Helper()
	return read(b, chromedp.Text(chromedp.CSS("body")))
}
