package textfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/text/encoding/unicode"

	"mcplug/internal/state"
)

const (
	lockRetry = 5 * time.Millisecond
	lockWait  = 20 * time.Second
)

// ErrChanged reports a file that was saved by something else during an edit.
var ErrChanged = errors.New("changed meanwhile, so nothing was written; look at it and try again")

// A Snapshot is a file as it was read.
type Snapshot struct {
	Path string
	// Data is empty if the file does not exist.
	Data   []byte
	Exists bool
	// Perm is what [Snapshot.Replace] gives the file: its own, or 0600 for a new one.
	Perm fs.FileMode

	maxMiB int
}

// Take reads the file at path, which may be missing.
func Take(path string, maxMiB int) (*Snapshot, error) {
	s := &Snapshot{Path: path, Perm: 0o600, maxMiB: maxMiB}
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	} else if err != nil {
		return nil, err
	}
	s.Exists, s.Perm = true, info.Mode().Perm()
	s.Data, err = Read(path, maxMiB)
	return s, err
}

// Encode returns UTF-8 text in the file's own encoding, with its byte-order mark if it has one.
func (s *Snapshot) Encode(text []byte) []byte {
	for mark, order := range map[string]unicode.Endianness{"\xff\xfe": unicode.LittleEndian, "\xfe\xff": unicode.BigEndian} {
		if bytes.HasPrefix(s.Data, []byte(mark)) {
			text, _ = unicode.UTF16(order, unicode.UseBOM).NewEncoder().Bytes(text)
			return text
		}
	}
	if mark := []byte("\ufeff"); bytes.HasPrefix(s.Data, mark) {
		return slices.Concat(mark, text)
	}
	return text
}

// Replace writes data in one step, unless the file is no longer as it was read.
func (s *Snapshot) Replace(data []byte) error {
	now, err := Take(s.Path, s.maxMiB)
	switch {
	case err != nil:
		return err
	case !bytes.Equal(now.Data, s.Data):
		return fmt.Errorf("%s %w", s.Path, ErrChanged)
	case len(data) > s.maxMiB<<20:
		return fmt.Errorf("%s would be larger than %d MiB, so nothing was written", s.Path, s.maxMiB)
	case now.Perm&0o200 == 0:
		// A rename would get past the mode that its owner chose.
		return fmt.Errorf("%s is read-only; make it writable and try again", s.Path)
	}
	return state.WriteFile(s.Path, data, s.Perm)
}

// Lock keeps other plug processes from editing the file at path. Unlike
// [state.Lock], it leaves no lock file in the user's directory.
func Lock(path string) (unlock func(), err error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	dir, name := filepath.Split(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	for {
		lock := flock.New(filepath.Join(dir, "."+name+".lock"))
		if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
			return nil, fmt.Errorf("lock %s for editing: %w", path, err)
		}
		// The last holder may have removed the file that we were waiting on.
		held, _ := lock.Stat()
		if named, err := os.Stat(lock.Path()); err == nil && os.SameFile(held, named) {
			return func() {
				_ = os.Remove(lock.Path()) // Windows refuses while it is open, which is as safe
				_ = lock.Unlock()
			}, nil
		}
		_ = lock.Unlock()
	}
}
