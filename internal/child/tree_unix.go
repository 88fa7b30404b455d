//go:build unix

package child

import (
	"os/exec"
	"syscall"
)

// A tree is a process group.
type tree struct {
	pgid    int
	release func()
}

func startTree(cmd *exec.Cmd) (*tree, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := spawn(cmd); err != nil {
		return nil, err
	}
	return &tree{cmd.Process.Pid, tether(cmd.Process.Pid)}, nil
}

func (t *tree) terminate() { _ = syscall.Kill(-t.pgid, syscall.SIGTERM) }
func (t *tree) kill()      { _ = syscall.Kill(-t.pgid, syscall.SIGKILL) }

// empty may be called only once the leader has been waited for.
func (t *tree) empty() bool {
	// As process 1 of a container we inherit the orphans, and nobody else reaps them.
	for {
		if pid, _ := syscall.Wait4(-t.pgid, nil, syscall.WNOHANG, nil); pid <= 0 {
			return syscall.Kill(-t.pgid, 0) != nil
		}
	}
}
