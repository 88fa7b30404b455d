//go:build !linux

package child

import (
	"os"
	"os/exec"
)

// Only Linux has a death signal, pipes that grow and a process that can be polled.

func spawn(cmd *exec.Cmd) error { return cmd.Start() }
func growPipe(*os.File)         {}
func awaitExit(int)             {}
