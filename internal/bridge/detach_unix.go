//go:build unix

package bridge

import (
	"os/exec"
	"syscall"
)

// detach starts a command in a session of its own, so that it outlives our terminal and our process group.
func detach(command func() *exec.Cmd) (*exec.Cmd, error) {
	cmd := command()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd, cmd.Start()
}
