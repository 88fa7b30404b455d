package daemon

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLogFileKeepsItsNewestLines(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	log := &boundedFile{file: file, path: path}
	for i := range 3000 {
		fmt.Fprintf(log, "line %s %d\n", strings.Repeat("x", 1000), i)
	}
	data, _ := os.ReadFile(path)
	if text := string(data); len(text) > maxLogFile || len(text) < maxLogFile/3 || !strings.HasPrefix(text, "line ") || !strings.HasSuffix(text, " 2999\n") {
		t.Errorf("the log has %d bytes: %.20q", len(text), text)
	}
}
