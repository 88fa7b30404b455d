// Package child runs one child process, and ends it with everything that it started.
package child

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"sync"
	"time"
)

// Together the graces stay under the four seconds that a client of the
// TypeScript SDK gives the gateway itself before it kills it.
const (
	eofGrace   = time.Second            // from closing stdin to TERM
	termGrace  = 2 * time.Second        // from TERM to KILL
	killWait   = 500 * time.Millisecond // for the kernel to act on KILL
	stderrWait = 250 * time.Millisecond // for last words, if a grandchild holds stderr open
	pollEvery  = 5 * time.Millisecond
)

// A Spec says what to run.
type Spec struct {
	Command string
	Args    []string
	// Env is the child's whole environment. As in os/exec, nil means our own.
	Env []string
	// Dir is the working directory, and the base of a relative Command. Empty means ours.
	Dir string
	// Stderr receives what the child writes there. Nil discards it.
	Stderr *Tail
}

// A Process is a running child and its descendants. Call [Process.Stop] even
// after it has exited, to release its pipes.
type Process struct {
	// Stdin and Stdout are our ends of the child's pipes, for direct use.
	Stdin, Stdout *os.File
	Pid           int

	stopOnce sync.Once
	stopping chan struct{} // closed when the child has had its chance to exit on EOF
	done     chan struct{} // closed when the child has exited and err is set
	gone     chan struct{} // closed when the whole tree has
	err      error
}

// Start runs the command, never through a shell.
func Start(spec Spec) (*Process, error) {
	path, env, err := resolve(spec.Command, spec.Env, spec.Dir)
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{Path: path, Args: append([]string{path}, spec.Args...), Env: env, Dir: spec.Dir}

	inR, inW, inErr := os.Pipe()
	outR, outW, outErr := os.Pipe()
	errR, errW, errErr := os.Pipe()
	defer closeAll(inR, outW, errW)
	var tree *tree
	if err = errors.Join(inErr, outErr, errErr); err == nil {
		GrowPipe(outR)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = inR, outW, errW
		tree, err = startTree(cmd)
	}
	if err != nil {
		closeAll(inW, outR, errR)
		return nil, startError(path, err)
	}

	p := &Process{
		Stdin: inW, Stdout: outR, Pid: cmd.Process.Pid,
		stopping: make(chan struct{}), done: make(chan struct{}), gone: make(chan struct{}),
	}
	go p.watch(cmd, tree, errR, spec.Stderr)
	return p, nil
}

// Done is closed once the child itself has exited and its stderr is in the tail.
func (p *Process) Done() <-chan struct{} { return p.done }

// Err says how the child ended, as in "exited with status 1" or "exited with
// status 0". It is nil until [Process.Done] is closed, and never after.
func (p *Process) Err() error {
	select {
	case <-p.done:
		return p.err
	default:
		return nil
	}
}

// Stop closes the child's stdin, then sends its whole tree TERM, then KILL, and
// returns as soon as the tree is gone. It closes Stdout last, so read what is
// wanted from it first. Stop may be called again, and concurrently.
func (p *Process) Stop() {
	p.stopOnce.Do(func() {
		p.Stdin.Close()
		await(p.done, eofGrace)
		close(p.stopping)
		<-p.gone
		p.Stdout.Close()
	})
}

// watch alone signals the tree, and only until it is gone: after that the
// group's id may be somebody else's.
func (p *Process) watch(cmd *exec.Cmd, tree *tree, stderr *os.File, tail *Tail) {
	drained, exited := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(drained)
		drain(stderr, tail)
	}()
	go func() {
		awaitExit(p.Pid)
		err := cmd.Wait()
		p.err = exitError(cmd.ProcessState, err)
		close(exited)
		await(drained, stderrWait)
		close(p.done)
	}()

	select {
	case <-exited:
	case <-p.stopping:
	}
	tree.terminate()
	if !awaitEmpty(tree, exited, termGrace) {
		tree.kill()
		awaitEmpty(tree, exited, killWait)
	}
	tree.release()
	await(p.done, killWait+stderrWait)
	stderr.Close()
	close(p.gone)
}

func drain(stderr io.Reader, tail *Tail) {
	buf := make([]byte, 4096) // io.Copy would hold 32 KiB for each child
	for {
		n, err := stderr.Read(buf)
		if tail != nil {
			_, _ = tail.Write(buf[:n])
		}
		if err != nil {
			return
		}
	}
}

// awaitEmpty polls, since no system tells a process when its grandchildren exit.
func awaitEmpty(tree *tree, exited <-chan struct{}, limit time.Duration) bool {
	deadline := time.Now().Add(limit)
	if !await(exited, limit) {
		return false
	}
	for !tree.empty() {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pollEvery)
	}
	return true
}

func await(event <-chan struct{}, limit time.Duration) bool {
	select {
	case <-event:
		return true
	case <-time.After(limit):
		return false
	}
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		f.Close()
	}
}

func startError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if errors.Is(err, fs.ErrNotExist) { // the file itself was just found
		return fmt.Errorf("start %s: the interpreter that it needs is missing; check its #! line, and that its lines do not end in CRLF", path)
	}
	return fmt.Errorf("start %s: %w", path, err)
}

func exitError(state *os.ProcessState, waitErr error) error {
	switch {
	case state == nil:
		return fmt.Errorf("was lost: %w", waitErr)
	case state.Exited():
		return fmt.Errorf("exited with status %d", state.ExitCode())
	}
	return fmt.Errorf("was ended by %s", state) // "signal: killed"
}
