//go:build unix

package socket

import (
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"sync"
	"syscall"
)

// shortRoot is not TMPDIR, which differs between a terminal and a desktop client.
func shortRoot() string { return "/tmp" }

func private(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Getuid() && info.Mode().Perm()&0o077 == 0
}

// bind makes the socket where nobody else can reach it, and moves it into place once it is owner-only.
func bind(path string) (net.Listener, error) {
	dir, err := os.MkdirTemp(filepath.Dir(path), ".")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	draft := filepath.Join(dir, "s")
	ln, err := net.ListenUnix("unix", &net.UnixAddr{Name: draft, Net: "unix"})
	if err != nil {
		return nil, err
	}
	ln.SetUnlinkOnClose(false)
	if err = os.Chmod(draft, 0o600); err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		ln.Close()
		return nil, err
	}
	return &moved{ln, sync.OnceFunc(func() { _ = os.Remove(path) })}, nil
}

type moved struct {
	net.Listener
	unlink func()
}

func (m *moved) Close() error {
	m.unlink()
	return m.Listener.Close()
}
