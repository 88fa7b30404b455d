package state

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	lockRetry = 5 * time.Millisecond
	lockWait  = 10 * time.Second
)

// A File is one versioned JSON document, safe to use from several processes.
type File[T any] struct {
	Path    string
	Version int
}

type document[T any] struct {
	Version int `json:"version"`
	Data    T   `json:"data"`
}

// Read returns the stored value, or the zero value if there is no file.
func (f File[T]) Read() (T, error) {
	var doc document[T]
	data, err := os.ReadFile(f.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return doc.Data, nil
	} else if err != nil {
		return doc.Data, err
	}
	err = json.Unmarshal(data, &doc)
	if doc.Version > f.Version {
		return *new(T), fmt.Errorf("%s has format %d and this plug reads format %d; upgrade plug", f.Path, doc.Version, f.Version)
	}
	if err != nil {
		return *new(T), fmt.Errorf("%s is damaged: %w; restore it or move it away", f.Path, err)
	}
	return doc.Data, nil
}

// Write replaces the stored value. Use [File.Update] if it depends on the old one.
func (f File[T]) Write(value T) error {
	var data bytes.Buffer
	enc := json.NewEncoder(&data)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(document[T]{f.Version, value}); err != nil {
		return err
	}
	return WriteFile(f.Path, data.Bytes(), 0o600)
}

// Update changes the stored value under a lock that other processes honour,
// and returns the result. If change fails, the file stays as it was.
func (f File[T]) Update(change func(*T) error) (T, error) {
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	unlock, err := Lock(ctx, f.Path+".lock")
	if err != nil {
		return *new(T), err
	}
	defer unlock()
	value, err := f.Read()
	if err == nil {
		err = change(&value)
	}
	if err == nil {
		err = f.Write(value)
	}
	return value, err
}

// Lock waits for the lock file at path. The lock ends with the process.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(path)
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return nil, fmt.Errorf("lock %s, which another plug may hold: %w", path, err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// WriteFile replaces the file at path in one step, so that a reader or a crash
// finds the old bytes or the new. A symbolic link is written through.
func WriteFile(path string, data []byte, perm fs.FileMode) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	tmp, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(tmp.Name())
	_, err = tmp.Write(data)
	if err := errors.Join(err, tmp.Chmod(perm), tmp.Sync(), tmp.Close()); err != nil {
		return err
	}
	return os.Rename(tmp.Name(), path)
}
