//go:build e2e

package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"mcplug/internal/mcptest"
)

const stamp = "v9.8.7"

// run returns a program's output. A nil env is the test's own, which has Go's caches.
func run(t *testing.T, dir string, env []string, argv ...string) string {
	t.Helper()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = dir, env
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", argv, err, out)
	}
	return string(out)
}

// useInstalled does what a new user would, in an empty home and with nothing on PATH.
func useInstalled(t *testing.T, plug string) {
	home := t.TempDir()
	env := []string{"HOME=" + home, "MCPLUG_KEYRING=file", "MCPLUG_DIALOG=off"}
	if version := run(t, home, env, plug, "version"); !strings.Contains(version, stamp) {
		t.Errorf("the version is %s", version)
	}
	if err := os.WriteFile(filepath.Join(home, "empty.db"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	run(t, home, env, plug, "add", "db", "empty.db")
	if out := run(t, home, env, plug, "call", "db_query", `{"sql":"SELECT 111111 * 6"}`); !strings.Contains(out, "666666") {
		t.Errorf("the call gave %s", out)
	}
	relayed := mcptest.NewHome(t, object{"mcpServers": object{"a": mcptest.Serve(t, mcptest.ServerSpec{}).Entry()}})
	if out := run(t, home, env, plug, "-config", relayed.ConfigPath, "call", "a_echo", `{"to":"child"}`); !strings.Contains(out, `{"to":"child"}`) {
		t.Errorf("the call gave %s", out)
	}
}

func TestInstallFromTheArchive(t *testing.T) {
	t.Parallel()
	dist, name := t.TempDir(), "mcplug_"+stamp+"_linux_"+runtime.GOARCH
	run(t, "../..", nil, "make", "dist", "RACE=", "VERSION="+stamp, "TARGETS=linux/"+runtime.GOARCH, "DIST="+dist)
	run(t, dist, nil, "sha256sum", "--check", "SHA256SUMS")
	run(t, dist, nil, "tar", "-xf", name+".tar.gz")
	useInstalled(t, filepath.Join(dist, name, "plug"))
}

func TestInstallFromAClone(t *testing.T) {
	t.Parallel()
	checkout, _ := filepath.Abs("../..")
	clone, bin := t.TempDir(), t.TempDir()
	run(t, clone, nil, "git", "clone", "--depth=1", "file://"+checkout, ".")
	run(t, clone, nil, "git", "-c", "tag.gpgSign=false", "tag", stamp)
	run(t, clone, append(os.Environ(), "GOBIN="+bin), "make", "install", "RACE=")
	useInstalled(t, filepath.Join(bin, "plug"))
}
