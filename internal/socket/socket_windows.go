package socket

import (
	"io/fs"
	"net"
	"os"
)

// On Windows the temporary directory is the user's own, and a socket inherits its directory's access list.

func shortRoot() string { return os.TempDir() }

func private(fs.FileInfo) bool { return true }

func bind(path string) (net.Listener, error) {
	_ = os.Remove(path)
	return net.Listen("unix", path)
}
