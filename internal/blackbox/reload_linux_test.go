package blackbox

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mcplug/internal/mcptest"
)

// holdings are what a process could leak.
type holdings struct{ children, descriptors, goroutines int }

func holdingsOf(t *testing.T, home *mcptest.Home) holdings {
	t.Helper()
	g := gateways(t, home)[0]
	h := holdings{goroutines: g.Goroutines}
	descriptors, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", g.PID))
	if err != nil {
		t.Fatal(err)
	}
	h.descriptors = len(descriptors)
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", g.PID))
	for _, list := range lists {
		pids, _ := os.ReadFile(list) // a thread may have ended
		h.children += len(strings.Fields(string(pids)))
	}
	return h
}

func TestReloadsUnderLoadFailNoCallAndLeakNothing(t *testing.T) {
	t.Parallel()
	const reloads, clients = 200, 16
	steady, restless, remote := mcptest.Serve(t, serverSpec{}), mcptest.Serve(t, serverSpec{}), mcptest.Serve(t, serverSpec{Transport: overHTTP})
	home := homeWith(t, object{})
	save := func(n int) {
		servers := object{
			"a": steady.Entry(object{"excludeTools": []string{[]string{"raw", "crash"}[n%2]}}),
			"b": restless.Entry(object{"env": object{"N": fmt.Sprint(n / 2)}}),
		}
		if n%4 == 2 {
			servers["c"], servers["d"] = restless.Entry(), remote.Entry()
		}
		home.SetConfig(object{"mcpServers": servers})
	}
	save(0)
	home.RunHTTP()
	g := awaitGateway(t, home, "the socket", sharing)
	all := make([]*mcptest.Client, clients)
	for i := range all {
		if spec := (clientSpec{Era: []mcptest.Era{legacy, modern}[i%2]}); i%4 < 2 {
			all[i] = home.Run("bridge", "-socket", g.Socket).Connect(spec)
		} else {
			all[i] = mcptest.Dial(t, home.URL, spec)
		}
		all[i].Listen()
		echo(t, all[i], "a_echo", "")
	}
	mcptest.Eventually(t, "the log to open", func() bool { return len(logged(t, home)) >= clients })
	before := holdingsOf(t, home)

	var done atomic.Bool
	var calls atomic.Int64
	var load sync.WaitGroup
	stop := func() { done.Store(true); load.Wait() }
	defer stop()
	for i, c := range all {
		load.Go(func() {
			for n := 0; !done.Load(); n++ {
				// The server that keeps restarting owes an answer too, though it may be an error.
				tool, mark := []string{"a_echo", "a_echo", "a_echo", "b_echo"}[(i+n)%4], fmt.Sprintf(`{"from":"%d-%d"}`, i, n)
				if i < clients/2 {
					tool = "a_echo"
				}
				reply := c.Call(tool, mark)
				if calls.Add(1); !strings.Contains(reply.Text(), mark) && (tool == "a_echo" || !reply.Get("result.isError").Bool()) {
					t.Errorf("%s %s: %.300s", tool, mark, reply)
					return
				}
				time.Sleep(5 * time.Millisecond) // which leaves the other tests some processor
			}
		})
	}
	for n := 1; n <= reloads; n++ {
		save(n)
		if err := g.Client.Reload(t.Context()); err != nil {
			t.Fatal(err)
		}
		if n%4 != 1 { // the rest cut a start short
			echo(t, all[0], "b_echo", "")
		}
	}
	stop()
	t.Logf("%d calls, %d children, from %+v", calls.Load(), len(restless.Processes()), before)
	equal(t, "children of the unchanged server", len(steady.Processes()), 1)

	var after holdings
	defer func() { t.Logf("to %+v", after) }()
	mcptest.Eventually(t, "the gateway to hold no more than before", func() bool {
		after = holdingsOf(t, home)
		return after.children == 2 && after.descriptors <= before.descriptors+2 && after.goroutines <= before.goroutines+4
	})
}
