package bridge

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// detach starts a command with no console, and outside our job if the job allows that.
func detach(command func() *exec.Cmd) (cmd *exec.Cmd, err error) {
	for _, breakaway := range []uint32{windows.CREATE_BREAKAWAY_FROM_JOB, 0} {
		cmd = command()
		cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP | breakaway}
		if err = cmd.Start(); err == nil {
			break
		}
	}
	return cmd, err
}
