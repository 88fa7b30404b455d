//go:build unix

package state_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcplug/internal/state"
)

func TestStateIsInTheHomeAndForItsOwnerAlone(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv(state.DirEnv, "")
	t.Setenv("XDG_STATE_HOME", "relative/and/so/ignored")
	store := open(t, "a.json")
	if !strings.HasPrefix(store.Root, home) || filepath.Base(store.Root) != "mcplug" {
		t.Fatalf("the state is in %s", store.Root)
	}
	_, err := state.File[int]{Path: store.Path("deep", "n.json"), Version: 1}.Update(increment)
	must(t, err)
	must(t, filepath.Walk(store.Root, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestScopeFollowsADirectorysLinkButNotTheFiles(t *testing.T) {
	t.Setenv(state.DirEnv, t.TempDir())
	dir, alias := t.TempDir(), filepath.Join(t.TempDir(), "alias")
	config, target := filepath.Join(dir, "a.json"), filepath.Join(dir, "generation-2.json")
	want := open(t, config).Scope
	must(t, os.Symlink(dir, alias))
	must(t, os.WriteFile(target, nil, 0o600))
	must(t, os.Symlink(target, config))
	if got := open(t, filepath.Join(alias, "a.json")).Scope; got != want {
		t.Errorf("scope %s, want %s", got, want)
	}
}

func TestWriteFileWritesThroughALink(t *testing.T) {
	dir := t.TempDir()
	link, target := filepath.Join(dir, "link"), filepath.Join(dir, "target")
	must(t, os.WriteFile(target, []byte("old"), 0o600))
	must(t, os.Symlink(target, link))
	must(t, state.WriteFile(link, []byte("new"), 0o600))
	if got, _ := os.ReadFile(target); string(got) != "new" {
		t.Errorf("the target holds %q", got)
	}
}
