package daemon

import (
	"bytes"
	"io"
	"os"
	"sync"

	"mcplug/internal/state"
)

// maxLogFile bounds [LogFile], which loses its older half when it is full.
const maxLogFile = 1 << 20

// LogFile is the standard error of a gateway that runs in the background.
func LogFile(store *state.Store) string { return store.Path("gateway.log") }

// stderr returns standard error, bounded if it is the log file.
func stderr(store *state.Store) io.Writer {
	own, _ := os.Stderr.Stat()
	if file, err := os.Stat(LogFile(store)); err != nil || !os.SameFile(own, file) {
		return os.Stderr
	}
	return &boundedFile{file: os.Stderr, path: LogFile(store)}
}

// A boundedFile is open for appending. It is cut in place, so that a crash report still lands in it.
type boundedFile struct {
	mu   sync.Mutex
	file *os.File
	path string
}

func (b *boundedFile) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if info, err := b.file.Stat(); err == nil && info.Size()+int64(len(line)) > maxLogFile {
		old, _ := os.ReadFile(b.path)
		_, kept, _ := bytes.Cut(old[max(len(old)-maxLogFile/2, 0):], []byte("\n"))
		_ = os.WriteFile(b.path, kept, 0o600)
	}
	return b.file.Write(line)
}
