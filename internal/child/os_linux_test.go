package child

import (
	"fmt"
	"os"
	"runtime"
	"testing"
)

func TestWaitingHoldsNoThread(t *testing.T) {
	threads := func() int {
		tasks, _ := os.ReadDir("/proc/self/task")
		return len(tasks)
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	const children = 40
	before := threads()
	for range children {
		start(t, Spec{Command: "cat"})
	}
	if grown := threads() - before; grown > children/2 {
		t.Errorf("%d children took %d threads", children, grown)
	}
}

func TestChildOutlivesTheThreadThatAskedForIt(t *testing.T) {
	started := make(chan *Process)
	go func() {
		runtime.LockOSThread() // never unlocked, so the thread ends with the goroutine
		p, _ := Start(Spec{Command: "cat"})
		started <- p
	}()
	p := <-started
	defer p.Stop()
	for range 100 {
		fmt.Fprintln(p.Stdin, "alive")
		readLine(t, p)
	}
}

func TestChildDiesWithUs(t *testing.T) {
	if os.Getenv("BE_THE_PARENT") != "" {
		fmt.Println(start(t, Spec{Command: "sleep", Args: []string{"60"}}).Pid)
		os.Exit(1)
	}
	parent := start(t, Spec{Command: os.Args[0], Args: []string{"-test.run=^TestChildDiesWithUs$"}, Env: append(os.Environ(), "BE_THE_PARENT=1")})
	awaitGone(t, readLine(t, parent))
}
