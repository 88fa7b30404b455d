//go:build e2e && linux && !race

package soak

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"mcplug/internal/bench/rig"
	"mcplug/internal/cli"
	"mcplug/internal/mcptest"
)

// memoryCap is RLIMIT_DATA, past which Go's runtime dies. The race detector could not start under it.
const memoryCap = 1 << 30

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "serve" {
		if err := rig.Serve(os.Args[2:]); err != nil {
			log.Fatal(err)
		}
		return
	}
	mcptest.Reexec(func(args []string) int {
		if err := syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: memoryCap, Max: memoryCap}); err != nil {
			log.Fatal(err)
		}
		debug.SetMemoryLimit(memoryCap / 8 * 5) // as GOMEMLIMIT would in a container
		return cli.Main(args)
	})
	m.Run()
}

type object = mcptest.Object

// proc returns a file of /proc/PID, or "".
func proc(pid int, name string) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	return string(text)
}

// number returns the one that follows label in text.
func number(text, label string) (n int) {
	_, rest, _ := strings.Cut(text, label)
	_, _ = fmt.Sscan(rest, &n)
	return n
}

func alive(pid int) bool { return proc(pid, "cmdline") != "" } // a zombie has none

func children(parent int) (pids []int) {
	all, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range all {
		if pid, _ := strconv.Atoi(filepath.Base(dir)); number(proc(pid, "status"), "PPid:") == parent && alive(pid) {
			pids = append(pids, pid)
		}
	}
	return pids
}

func TestNoChildOutlivesSIGKILL(t *testing.T) {
	// Neither of these notices that its input has closed.
	plug := mcptest.NewHome(t, object{"mcpServers": object{
		"a": object{"command": "sleep", "args": []string{"100"}},
		"b": object{"command": "sleep", "args": []string{"100"}, "optional": true},
		"c": rig.Entry(new(rig.Server).Command()),
	}}).Run()
	var pids []int
	mcptest.Eventually(t, "three children", func() bool {
		pids = children(plug.Pid)
		return len(pids) == 3 && strings.Contains(plug.Stderr(), "[c] is running")
	})
	_ = plug.Kill()
	for _, pid := range pids {
		mcptest.Eventually(t, "a child to end", func() bool { return !alive(pid) })
	}
}
