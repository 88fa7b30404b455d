//go:build !linux

package child

import (
	"os"
	"os/exec"
)

// Only Linux has a death signal, pipes that grow and a process that can be polled.

func spawn(cmd *exec.Cmd) error { return cmd.Start() }

// GrowPipe enlarges a pipe where the system allows that, and leaves any other file alone.
func GrowPipe(*os.File) {}
func awaitExit(int)     {}
