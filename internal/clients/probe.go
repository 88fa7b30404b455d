package clients

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// needsLogin is the state of a server that never stops the gateway, required or not.
const needsLogin = "needs-login"

// probeGrace is how long an interrupted probe has to stop its servers.
const probeGrace = 10 * time.Second

// A Probed is how one server fared when started as the client would start it.
type Probed struct {
	Name     string `json:"name"`
	State    string `json:"state"`
	Optional bool   `json:"optional"`
	Error    string `json:"error,omitempty"`
}

// Works reports whether the server came up.
func (p Probed) Works() bool {
	return p.Error == "" && !slices.Contains([]string{"failed", "starting", "restarting", needsLogin}, p.State)
}

// probe runs `plug ls` with what the client would give it, which also fills the catalog cache.
func (c Client) probe(ctx context.Context, t Target, project string) ([]Probed, error) {
	cmd := exec.CommandContext(ctx, t.Executable, "ls", "-json", "-config", t.Config)
	cmd.Env, cmd.Dir = os.Environ(), project
	if !c.terminal {
		cmd.Env = desktopEnviron(t.variables)
		if project == "" {
			cmd.Dir = filepath.VolumeName(t.Executable) + string(filepath.Separator)
		}
	}
	for name, value := range t.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.WaitDelay = probeGrace
	cmd.Cancel = func() error {
		if err := cmd.Process.Signal(os.Interrupt); err != nil {
			return cmd.Process.Kill()
		}
		return nil
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	var listing struct {
		Servers []Probed `json:"servers"`
	}
	// A failing exit status comes with a listing, which says more.
	if jsonErr := json.Unmarshal(out, &listing); jsonErr != nil {
		return nil, fmt.Errorf("`plug ls` gave no listing (%w): %s", cmp.Or(err, jsonErr), strings.TrimSpace(stderr.String()))
	}
	return listing.Servers, nil
}

// desktopEnviron is the little that a desktop client passes to a server: what
// the official SDKs allow through, with a PATH that no shell has added to.
// more names those that the client is told to pass too.
func desktopEnviron(more []string) []string {
	environ := []string{"PATH=/usr/bin:/bin:/usr/sbin:/sbin"}
	names := []string{"HOME", "LOGNAME", "SHELL", "USER"}
	if runtime.GOOS == "windows" {
		environ = nil // PATH comes from the registry there, for windows and shells alike
		names = []string{"APPDATA", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATH", "PATHEXT", "PROCESSOR_ARCHITECTURE",
			"PROGRAMFILES", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "USERNAME", "USERPROFILE"}
	}
	for _, name := range append(names, more...) {
		if value, set := os.LookupEnv(name); set {
			environ = append(environ, name+"="+value)
		}
	}
	return environ
}
