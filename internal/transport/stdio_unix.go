//go:build unix

package transport

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// Pollable returns a pipe or socket as one that the runtime's poller serves, so
// that a message is read, relayed and written without changing threads.
func Pollable(file *os.File) (polled *os.File, restore func()) {
	info, err := file.Stat()
	if err != nil || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 {
		return file, func() {}
	}
	// The mode belongs to the pipe, and a log line that finds it full would be lost.
	if stderr, err := os.Stderr.Stat(); err == nil && os.SameFile(info, stderr) {
		return file, func() {}
	}
	fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return file, func() {}
	}
	_ = unix.SetNonblock(fd, true)
	return os.NewFile(uintptr(fd), file.Name()), func() { _ = unix.SetNonblock(fd, false) }
}
