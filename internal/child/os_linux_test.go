package child

import (
	"fmt"
	"os"
	"runtime"
	"syscall"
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

func TestChildAndItsGroupDieWithUs(t *testing.T) {
	if os.Getenv("BE_THE_PARENT") != "" {
		// The child ignores TERM, and the server behind it ignores its input.
		wrapper := start(t, Spec{Command: "sh", Args: []string{"-c", `sleep 60 & trap '' TERM; echo $!; exec sleep 60`}})
		fmt.Printf("%d\n%s\n", wrapper.Pid, readLine(t, wrapper))
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	}
	parent := start(t, Spec{Command: os.Args[0], Args: []string{"-test.run=^" + t.Name() + "$"}, Env: append(os.Environ(), "BE_THE_PARENT=1")})
	var child, grandchild string
	if _, err := fmt.Fscan(parent.Stdout, &child, &grandchild); err != nil {
		t.Fatal(err)
	}
	awaitGone(t, child)
	awaitGone(t, grandchild)
}
