package activity

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"
)

// WriteUntilEOF is a child process: it leaves one call running, makes others
// until its stdin ends, and prints how many.
func WriteUntilEOF(path string) {
	l, client := Open(Options{Path: path, Config: "/a.json"}), fmt.Sprint(os.Getpid())
	ended := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		close(ended)
	}()
	l.Begin(Event{Client: client})
	for n := uint64(1); ; n++ {
		l.Begin(Event{Client: client, Call: n, Request: []byte(`{}`)}).End(Outcome{OK: true})
		select {
		case <-ended:
			l.Close()
			fmt.Println(n)
			return
		case <-time.After(time.Millisecond):
		}
	}
}

func TestFourProcessesWriteAndOneIsKilled(t *testing.T) {
	opts := testOptions(t)
	type child struct {
		*exec.Cmd
		in   io.Closer
		out  io.Reader
		name string
	}
	var children []child
	for range 4 {
		cmd := exec.CommandContext(t.Context(), os.Args[0])
		cmd.Env, cmd.Stderr = append(os.Environ(), "ACTIVITY_WRITER="+opts.Path), os.Stderr
		in, out := must(cmd.StdinPipe()), must(cmd.StdoutPipe())
		must(0, cmd.Start())
		children = append(children, child{cmd, in, bufio.NewReader(out), fmt.Sprint(cmd.Process.Pid)})
	}
	r := openReader(t, opts)
	for _, c := range children {
		eventually(t, "each writes", func() bool { return len(list(r, Filter{Client: c.name})) > 300 })
	}

	victim, killed := children[0], time.Now()
	must(0, victim.Process.Kill())
	_ = victim.Wait()
	rows := list(r, Filter{Client: victim.name, Status: OK})
	if int(rows[0].Call) != len(rows) {
		t.Errorf("%d rows up to call %d", len(rows), rows[0].Call)
	}
	t.Logf("the killed process lost its last %v", killed.Sub(rows[0].Time))
	if dead, live := list(r, Filter{Status: Interrupted}), list(r, Filter{Status: Running, Client: children[1].name}); len(dead) == 0 || dead[0].Client != victim.name || len(live) == 0 {
		t.Errorf("interrupted %+v, running %+v", dead, live)
	}

	for _, c := range children[1:] {
		c.in.Close()
		var calls int
		must(fmt.Fscan(c.out, &calls))
		must(0, c.Wait())
		if n := len(list(r, Filter{Client: c.name, Status: OK})); n != calls {
			t.Errorf("%d rows for %d calls", n, calls)
		}
	}
	if got := must(collect(r.db, scanOne[string], `PRAGMA integrity_check`)); got[0] != "ok" {
		t.Error(got)
	}
}
