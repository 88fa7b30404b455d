// Package mcptest is the fake MCP server, raw client and plug launcher that all
// tests share. It works on bytes, so that it can misbehave, and shares no code
// with the gateway, so that it cannot share a fault. JSON is passed as text.
//
//	func TestMain(m *testing.M) { mcptest.Reexec(cli.Main); m.Run() }
//
//	srv := mcptest.Serve(t, mcptest.ServerSpec{})
//	home := mcptest.NewHome(t, mcptest.Object{"mcpServers": mcptest.Object{"a": srv.Entry()}})
//	c := home.Run().Connect(mcptest.ClientSpec{})
//	call := c.Start("tools/call", `{"name":"a_hold"}`)
//	srv.Await("tools/call").Reply(mcptest.TextResult("done"))
//	call.Wait().Text() // "done"
//
// Whatever waits fails the test after [Patience], so call it from the test's goroutine.
package mcptest

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Patience is how long anything is waited for. Only a failing test takes that long.
const Patience = 45 * time.Second

// An Era is a protocol revision. Left empty, it is [Legacy].
type Era string

// The eras. A client may also name an older revision.
const (
	Legacy Era = "2025-11-25"
	Modern Era = "2026-07-28"
	Dual   Era = "dual" // a server that speaks both
)

// A Transport is a way to reach a server. Left empty, it is [Stdio].
type Transport string

// The transports.
const (
	Stdio Transport = "stdio"
	HTTP  Transport = "http"
	SSE   Transport = "sse" // the old HTTP+SSE, which is legacy only
)

// An Object is a part of a config file.
type Object = map[string]any

// Reexec must come first in TestMain. In a process that this package started,
// it becomes a fake server's child, or runs plug, and does not return. A
// package that never launches plug passes nil.
func Reexec(plug func(args []string) int) {
	if len(os.Args) > 2 && os.Args[1] == relayFlag {
		relay(os.Args[2])
	}
	// Install's probe clears the environment, and a link named plug must not run the tests again.
	if os.Getenv(plugEnv) != "" || filepath.Base(os.Args[0]) == "plug" {
		os.Exit(plug(os.Args))
	}
}

// Eventually waits until ready reports true.
func Eventually(t testing.TB, what string, ready func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !ready(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Quote returns s as a JSON string.
func Quote(s string) string {
	quoted, _ := json.Marshal(s)
	return string(quoted)
}

// A journal is a list that grows while a test reads it.
type journal[T any] struct {
	mu    sync.Mutex
	items []T
	taken map[int]bool
}

func (j *journal[T]) add(item T) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.items = append(j.items, item)
}

func (j *journal[T]) all() []T {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.items)
}

func (j *journal[T]) filter(match func(T) bool) []T {
	return slices.DeleteFunc(j.all(), func(item T) bool { return !match(item) })
}

// take waits for the first match that it has not returned before.
func (j *journal[T]) take(t testing.TB, what string, match func(T) bool) (found T) {
	t.Helper()
	next := 0
	Eventually(t, what, func() bool {
		j.mu.Lock()
		defer j.mu.Unlock()
		for ; next < len(j.items); next++ {
			if !j.taken[next] && match(j.items[next]) {
				if j.taken == nil {
					j.taken = map[int]bool{}
				}
				found, j.taken[next] = j.items[next], true
				return true
			}
		}
		return false
	})
	return found
}

// eachLine passes on every line of r, however long, without its line feed.
func eachLine(r io.Reader, use func(string)) {
	for lines := bufio.NewReader(r); ; {
		line, err := lines.ReadString('\n')
		if line != "" {
			use(strings.TrimSuffix(line, "\n"))
		}
		if err != nil {
			return
		}
	}
}
