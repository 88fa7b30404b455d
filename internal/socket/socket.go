// Package socket makes Unix sockets that only their owner can reach.
package socket

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"mcplug/internal/state"
)

const (
	// maxPath is the longest path of a socket on macOS, and maxName the longest that is put in [Dir].
	maxPath = 103
	maxName = 20
)

// ErrLive reports a socket that another process is serving.
var ErrLive = errors.New("another gateway is serving it")

// Dir returns the directory of a config's sockets. That is its state
// directory, unless the path leaves no room for a socket's name.
func Dir(store *state.Store) (string, error) {
	if len(store.Path())+maxName < maxPath {
		return store.Path(), nil
	}
	sum := sha256.Sum256([]byte(store.Path()))
	dir := filepath.Join(shortRoot(), fmt.Sprintf("mcplug-%x", sum[:8]))
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("%w; set %s to a shorter path", err, state.DirEnv)
	}
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() || !private(info) {
		return "", fmt.Errorf("%s is not a directory of yours alone; remove it, or set %s to a shorter path", dir, state.DirEnv)
	}
	return dir, nil
}

// Shared returns the path of the socket on which clients share a gateway: configured, unless that is empty.
func Shared(store *state.Store, configured string) (string, error) {
	if configured != "" {
		return configured, nil
	}
	dir, err := Dir(store)
	return filepath.Join(dir, "mcp.sock"), err
}

// Dial connects to the socket at path.
func Dial(path string) (*net.UnixConn, error) {
	return net.DialUnix("unix", nil, &net.UnixAddr{Name: path, Net: "unix"})
}

// Live reports whether some process listens at path.
func Live(path string) bool {
	conn, err := Dial(path)
	if err == nil {
		conn.Close()
	}
	return err == nil
}

// Claim is [Listen] for a path that other processes may want too. It replaces
// a stale socket, and returns [ErrLive] for a live one.
func Claim(path string) (net.Listener, error) {
	if info, err := os.Lstat(path); err == nil && info.Mode()&(fs.ModeSocket|fs.ModeIrregular) == 0 {
		return nil, fmt.Errorf("%s is there and is not a socket; move it, or change server.socket", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(path + ".lock")
	if locked, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !locked || Live(path) {
		_ = lock.Unlock()
		return nil, fmt.Errorf("%s: %w", path, ErrLive)
	}
	ln, err := Listen(path)
	if err != nil {
		_ = lock.Unlock()
		return nil, err
	}
	return &claimed{ln, lock}, nil
}

type claimed struct {
	net.Listener
	lock *flock.Flock
}

func (c *claimed) Close() error { return errors.Join(c.Listener.Close(), c.lock.Unlock()) }

// Listen listens at path, in the place of whatever is there, and removes it on Close.
func Listen(path string) (net.Listener, error) {
	ln, err := bind(path)
	if err != nil && len(filepath.Dir(path))+maxName >= maxPath {
		return nil, fmt.Errorf("listen at %s, which may be too long for a socket: %w; choose a shorter path", path, err)
	}
	return ln, err
}
