//go:build unix

package wire

import (
	"io"
	"syscall"
	"time"
)

func nonblockingWriter(w io.Writer) func([]byte) int {
	file, ok := w.(interface {
		syscall.Conn
		SetWriteDeadline(time.Time) error
	})
	// Only a descriptor in the runtime's poller, which never blocks, takes a deadline.
	if !ok || file.SetWriteDeadline(time.Time{}) != nil {
		return nil
	}
	raw, err := file.SyscallConn()
	if err != nil {
		return nil
	}
	var data []byte
	var sent int
	try := func(fd uintptr) bool {
		sent, _ = syscall.Write(int(fd), data) // a lasting error comes again in drain
		return true
	}
	return func(b []byte) int {
		data, sent = b, 0
		_ = raw.Write(try)
		data = nil
		return max(sent, 0)
	}
}
