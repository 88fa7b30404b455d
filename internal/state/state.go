// Package state keeps the files that several plug processes share: where they
// live, who may read them, and how they change without being torn.
package state

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// DirEnv names the variable that moves the state directory.
const DirEnv = "MCPLUG_STATE_DIR"

// A Store is the state directory as one config file sees it.
type Store struct {
	// Root holds what every config shares, such as the activity log.
	Root string
	// Scope names the config file: tokens, pins and sockets made under one
	// scope never apply to another.
	Scope string
}

// Open returns the store of the config file at path, which need not exist.
func Open(configPath string) (*Store, error) {
	root, err := rootDir()
	if err != nil {
		return nil, fmt.Errorf("find the state directory: %w; set %s", err, DirEnv)
	}
	return OpenAt(root, configPath)
}

// OpenAt is [Open] with the state directory given.
func OpenAt(root, configPath string) (*Store, error) {
	abs, err := filepath.Abs(configPath)
	if err != nil {
		return nil, err
	}
	// Only the directory's links are followed. The file itself may be a link
	// that dotfile tools or Kubernetes point somewhere new at each change.
	if dir, err := filepath.EvalSymlinks(filepath.Dir(abs)); err == nil {
		abs = filepath.Join(dir, filepath.Base(abs))
	}
	sum := sha256.Sum256([]byte(abs))
	s := &Store{Root: root, Scope: hex.EncodeToString(sum[:6])}
	if err := os.MkdirAll(s.Path(), 0o700); err != nil {
		return nil, fmt.Errorf("make the state directory: %w; set %s to a writable one", err, DirEnv)
	}
	return s, nil
}

// Path names a file that belongs to this config alone.
func (s *Store) Path(name ...string) string {
	return filepath.Join(append([]string{s.Root, s.Scope}, name...)...)
}

// Shared names a file that every config shares.
func (s *Store) Shared(name ...string) string {
	return filepath.Join(append([]string{s.Root}, name...)...)
}

func rootDir() (string, error) {
	if dir := os.Getenv(DirEnv); dir != "" {
		return filepath.Abs(dir)
	}
	base, err := platformDir()
	return filepath.Join(base, "mcplug"), err
}

func platformDir() (string, error) {
	switch runtime.GOOS {
	case "windows":
		return os.UserCacheDir() // %LOCALAPPDATA%, which does not roam
	case "darwin":
		return os.UserConfigDir()
	}
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state"), err
}
