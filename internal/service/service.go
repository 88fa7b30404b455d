// Package service has the operating system start a gateway at login.
package service

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"unicode"

	"mcplug/internal/config"
	"mcplug/internal/daemon"
	"mcplug/internal/state"
)

// A Spec is what a service runs.
type Spec struct {
	// Command is the executable, by its absolute path, and its arguments.
	Command []string
	Dir     string
	Env     map[string]string
}

// A Service is one config's entry with one system.
type Service struct {
	Name string `json:"name"`
	File string `json:"file"`
	// Log says where its output is to be found.
	Log string `json:"log,omitempty"`

	render func(Spec) string
	// encode is nil for UTF-8.
	encode func(string) []byte
	// start follows the writing of the file, stop comes before its removal, and forget after.
	start, stop, forget []step
}

// A step is a command. One that undoes something may fail, since there may be nothing to undo.
type step struct {
	args    []string
	mayFail bool
}

func must(args ...string) step { return step{args, false} }
func try(args ...string) step  { return step{args, true} }

// For returns the service of the config at path, on the system that goos names.
func For(goos, path string, store *state.Store) (*Service, error) {
	name := "mcplug"
	if usual, _ := config.DefaultPath(); path != usual {
		name += "-" + store.Scope
	}
	switch goos {
	case "linux":
		return systemd(name)
	case "darwin":
		return launchd(name, daemon.LogFile(store))
	case "windows":
		return scheduledTask(name, store)
	}
	return nil, fmt.Errorf("plug knows no service manager on %s; have yours run `plug -transport unix`", goos)
}

// Text returns what the service's file would hold.
func (s *Service) Text(spec Spec) (string, error) {
	for _, text := range slices.Concat(spec.Command, []string{spec.Dir}) {
		if strings.ContainsFunc(text, unicode.IsControl) {
			return "", fmt.Errorf("%q has a control character, which a service's file cannot hold; use another path", text)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Env)) {
		if strings.ContainsFunc(name+spec.Env[name], unicode.IsControl) {
			return "", fmt.Errorf("the variable %q has a control character, which a service's file cannot hold; use ${file:PATH} or `plug secret set`", name)
		}
	}
	return s.render(spec), nil
}

// Install writes the service, in the place of any earlier one, and starts it.
func (s *Service) Install(ctx context.Context, spec Spec) error {
	text, err := s.Text(spec)
	if err != nil {
		return err
	}
	if _, err := exec.LookPath(s.start[0].args[0]); err != nil {
		return fmt.Errorf("%w; have your own service manager run %q", err, spec.Command)
	}
	data := []byte(text)
	if s.encode != nil {
		data = s.encode(text)
	}
	if err := state.WriteFile(s.File, data, 0o600); err != nil {
		return err
	}
	if err := run(ctx, s.start); err != nil {
		return fmt.Errorf("%s was written, but %w; fix that and install again, or run `plug service uninstall`", s.File, err)
	}
	return nil
}

// Installed reports whether the service has its file.
func (s *Service) Installed() bool {
	_, err := os.Lstat(s.File)
	return err == nil
}

// Uninstall stops the service and removes it. If it cannot be stopped, it is
// removed all the same, and the error says so.
func (s *Service) Uninstall(ctx context.Context) error {
	stopErr := run(ctx, s.stop)
	if err := os.Remove(s.File); err != nil {
		return err
	}
	if err := errors.Join(stopErr, run(ctx, s.forget)); err != nil {
		return fmt.Errorf("%s was removed, but %w; `plug status` shows if its gateway still runs", s.File, err)
	}
	return nil
}

func run(ctx context.Context, steps []step) error {
	for _, step := range steps {
		out, err := exec.CommandContext(ctx, step.args[0], step.args[1:]...).CombinedOutput()
		if err != nil && !step.mayFail {
			return fmt.Errorf("`%s` failed (%w): %s", strings.Join(step.args, " "), err, strings.TrimSpace(string(out)))
		}
	}
	return nil
}
