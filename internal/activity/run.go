package activity

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"
)

// A run is one process's time of writing to the file. It holds a lock that ends
// with the process, which tells a running row from an interrupted one where a
// process id could not: those are reused, and differ between containers.
type run struct {
	id   int64
	lock *flock.Flock
}

func runsDir(path string) string { return path + "-runs" }

func runPath(path string, id int64) string {
	return filepath.Join(runsDir(path), strconv.FormatInt(id, 10))
}

func startRun(path string) (run, error) {
	if err := os.MkdirAll(runsDir(path), 0o700); err != nil {
		return run{}, err
	}
	files, _ := os.ReadDir(runsDir(path))
	for _, file := range files {
		// A new file may be about to be locked.
		name := filepath.Join(runsDir(path), file.Name())
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > time.Minute && !held(name) {
			os.Remove(name)
		}
	}
	id := 1 + rand.Int64N(1<<46)
	r := run{id, flock.New(runPath(path, id))}
	return r, r.lock.Lock()
}

func (r run) end() {
	_ = r.lock.Unlock()
	os.Remove(r.lock.Path())
}

func held(path string) bool {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return !free && !errors.Is(err, fs.ErrNotExist)
}
