package doctor

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mcplug/internal/activity"
	"mcplug/internal/auth"
	"mcplug/internal/child"
	"mcplug/internal/clients"
	"mcplug/internal/config"
	"mcplug/internal/control"
	"mcplug/internal/state"
)

func (e *exam) state(ctx context.Context) string {
	const elsewhere = "make it writable, or set " + state.DirEnv
	store, err := state.Open(e.path)
	if err != nil {
		e.relay(Problem, err.Error(), elsewhere)
		return ""
	}
	e.store = store
	probe := store.Path("doctor.tmp")
	defer os.Remove(probe)
	if err := state.WriteFile(probe, []byte("\n"), 0o600); err != nil {
		e.report(Problem, err.Error(), "free some disk space, "+elsewhere)
	}
	if e.gateways, err = control.Statuses(ctx, store); err != nil {
		e.relay(Problem, err.Error(), elsewhere)
	}
	if _, err := os.Stat(store.Shared(activity.FileName)); err == nil {
		if log, err := activity.OpenReader(store.Shared(activity.FileName)); err != nil {
			e.relay(Problem, err.Error(), "move the log away, and a new one is made")
		} else {
			log.Close()
		}
	}
	return store.Root + " is writable"
}

func (e *exam) permissions() string {
	if runtime.GOOS == "windows" {
		return "access lists are not checked"
	}
	if mode := modeOf(e.path); mode&0o002 != 0 {
		e.report(Problem, "every user can change "+e.path+", and so run programs as you", fmt.Sprintf("run `chmod 600 %q`", e.path))
	} else if mode&0o020 != 0 {
		e.report(Warning, "your group can change "+e.path+", and so run programs as you", fmt.Sprintf("run `chmod 600 %q`", e.path))
	}
	if dir := filepath.Dir(e.path); modeOf(dir)&(fs.ModeSticky|0o002) == 0o002 {
		e.report(Problem, "every user can replace the config in "+dir, fmt.Sprintf("run `chmod o-w %q`", dir))
	}
	if e.store != nil {
		for _, dir := range []string{e.store.Root, e.store.Path()} {
			if modeOf(dir)&0o077 != 0 {
				e.report(Warning, "other users can enter "+dir+", which holds tokens and the activity log", fmt.Sprintf("run `chmod -R go= %q`", dir))
				break
			}
		}
	}
	return "only you can change the config or read the state"
}

// modeOf is zero for a file that is not there.
func modeOf(path string) fs.FileMode {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Mode()
}

func (e *exam) clients() string {
	var users []string
	for _, c := range clients.Survey() {
		if c.Error != "" {
			e.relay(Warning, c.Title+": "+c.Error, "correct that file")
		}
		for _, installed := range c.Installed {
			if e.entry(c, installed) {
				users = append(users, c.Title)
			}
		}
	}
	if users == nil {
		return "none starts plug on this config; `plug install CLIENT` changes that"
	}
	return "installed in " + strings.Join(slices.Compact(users), ", ")
}

// entry checks a client's entry for plug, and reports whether it is for this config.
func (e *exam) entry(c clients.Status, installed clients.Installed) bool {
	who, again := fmt.Sprintf("%s's entry %q", c.Title, installed.Entry), "run `plug install "+c.Name+"` again"
	if _, err := child.LookPath(installed.Executable, nil, ""); err != nil {
		e.report(Problem, who+" runs "+installed.Executable+", which is not there", again)
	} else if !filepath.IsAbs(installed.Executable) {
		e.report(Warning, who+" relies on PATH, which a desktop client does not get from your shell", again)
	}
	path, _ := config.Locate(installed.Config)
	if installed.Config != "" && !filepath.IsAbs(installed.Config) && !strings.HasPrefix(installed.Config, "~") {
		e.report(Warning, who+" names its config by a relative path, and the client chooses where that starts", again)
	} else if usual, _ := config.DefaultPath(); path != usual && modeOf(path) == 0 {
		e.report(Problem, who+" names the config "+path+", which is not there", again)
	}
	if path != e.path || e.cfg == nil {
		return path == e.path
	}
	if installed.Endpoint != "" {
		if err := auth.CheckEndpoint(e.cfg, installed.Endpoint); err != nil {
			e.relay(Problem, who+": "+err.Error(), again)
		}
	}
	for _, entry := range e.cfg.Served(installed.Endpoint) {
		if slices.Contains(c.Servers, entry.Name) {
			e.report(Warning, fmt.Sprintf("%s also runs %q itself, outside plug's policy and log", c.Title, entry.Name), "run `plug install "+c.Name+" -replace`")
		}
	}
	return true
}
