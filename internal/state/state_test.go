package state_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"mcplug/internal/state"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, config string) *state.Store {
	t.Helper()
	store, err := state.Open(config)
	must(t, err)
	return store
}

func TestEachConfigHasItsOwnScope(t *testing.T) {
	root, dir := t.TempDir(), t.TempDir()
	t.Setenv(state.DirEnv, root)
	t.Chdir(dir)
	a, b := open(t, "a.json"), open(t, "b.json")
	if again := open(t, filepath.Join(dir, "a.json")); again.Path("key") != a.Path("key") || b.Path("key") == a.Path("key") {
		t.Errorf("a.json has %s and %s; b.json has %s", a.Path(), again.Path(), b.Path())
	}
	if want := filepath.Join(root, "log"); a.Shared("log") != want || b.Shared("log") != want {
		t.Errorf("shared files are %s and %s, want %s", a.Shared("log"), b.Shared("log"), want)
	}
}

func TestUnusableDirectoryNamesTheWayOut(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	if _, err := state.OpenAt(file, "a.json"); err == nil || !strings.Contains(err.Error(), state.DirEnv) {
		t.Errorf("got %v", err)
	}
}

func counter(t *testing.T) state.File[int] {
	return state.File[int]{Path: filepath.Join(t.TempDir(), "new", "counter.json"), Version: 2}
}

func increment(n *int) error {
	*n++
	return nil
}

func TestConcurrentUpdatesAreNeitherLostNorTorn(t *testing.T) {
	file := counter(t)
	var updates sync.WaitGroup
	for range 20 {
		updates.Go(func() {
			_, updateErr := file.Update(increment)
			_, readErr := file.Read()
			if err := errors.Join(updateErr, readErr); err != nil {
				t.Error(err)
			}
		})
	}
	updates.Wait()
	if n, err := file.Read(); n != 20 || err != nil {
		t.Errorf("got %d, %v", n, err)
	}
	if entries, _ := os.ReadDir(filepath.Dir(file.Path)); len(entries) != 2 {
		t.Errorf("want the file and its lock, got %v", entries)
	}
}

func TestFailedChangeWritesNothing(t *testing.T) {
	file := counter(t)
	must(t, file.Write(1))
	refusal := errors.New("no")
	_, err := file.Update(func(n *int) error { *n = 9; return refusal })
	if n, _ := file.Read(); n != 1 || !errors.Is(err, refusal) {
		t.Errorf("got %d, %v", n, err)
	}
}

func TestUnreadableFileIsReportedAndKept(t *testing.T) {
	for text, want := range map[string]string{
		`{"version":3,"data":{"new":"shape"}}`: "upgrade plug",
		`{"version":2,"data":`:                 "damaged",
		`{"version":2,"data":"text"}`:          "damaged",
	} {
		file := counter(t)
		must(t, state.WriteFile(file.Path, []byte(text), 0o600))
		if _, err := file.Update(increment); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), file.Path) {
			t.Errorf("%s: got %v, want the path and %q", text, err, want)
		}
		if kept, _ := os.ReadFile(file.Path); string(kept) != text {
			t.Errorf("%s became %s", text, kept)
		}
	}
}

func TestLockExcludesUntilReleased(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	unlock, err := state.Lock(t.Context(), path)
	must(t, err)
	brief, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := state.Lock(brief, path); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a second lock: got %v", err)
	}
	unlock()
	unlock, err = state.Lock(t.Context(), path)
	must(t, err)
	unlock()
}
