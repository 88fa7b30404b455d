package child

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// LookPath returns the file that [Start] would run for command, given that
// environment and working directory.
func LookPath(command string, env []string, dir string) (string, error) {
	path, _, err := resolve(command, env, dir)
	return path, err
}

// resolve returns the absolute path of command, and the environment to run it in.
func resolve(command string, env []string, dir string) (string, []string, error) {
	if env == nil {
		env = os.Environ()
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", nil, err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", nil, fmt.Errorf(`the working directory %s is missing; create it or change "cwd"`, dir)
	}

	if filepath.Base(command) != command {
		file := under(dir, command)
		path, err := exec.LookPath(file)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, exec.ErrNotFound) {
			return "", nil, notFound(command, []string{filepath.Dir(file)})
		} else if err != nil {
			return "", nil, fmt.Errorf("%s is not an executable file; make it one, or run it through its interpreter", file)
		}
		return path, env, nil
	}

	dirs := filepath.SplitList(pathOf(env))
	if path, ok := search(command, dirs, dir); ok {
		return path, env, nil
	}
	// A program started from a desktop gets a bare PATH. The login shell's goes
	// first, so that nvm's npx runs on nvm's node, as it does in a terminal.
	dirs = distinct(append(filepath.SplitList(loginPath()), dirs...))
	if path, ok := search(command, dirs, dir); ok {
		return path, append(slices.Clip(env), "PATH="+strings.Join(dirs, string(filepath.ListSeparator))), nil
	}
	return "", nil, notFound(command, dirs)
}

func search(command string, dirs []string, base string) (string, bool) {
	for _, dir := range dirs {
		if dir == "" {
			continue // a stray separator, not a wish to run files from the working directory
		}
		if path, err := exec.LookPath(filepath.Join(under(base, dir), command)); err == nil {
			return path, true
		}
	}
	return "", false
}

func notFound(command string, dirs []string) error {
	next := "install it, or give its full path"
	if strings.Contains(command, " ") {
		next = `"command" takes the program alone, and "args" its arguments`
	}
	where := strings.Join(dirs, ", ")
	if where == "" {
		where = "an empty PATH"
	}
	return fmt.Errorf("command %q not found in %s; %s", command, where, next)
}

// pathOf returns the last PATH in env, which is the one that a child sees.
func pathOf(env []string) string {
	for _, entry := range slices.Backward(env) {
		name, value, _ := strings.Cut(entry, "=")
		if name == "PATH" || runtime.GOOS == "windows" && strings.EqualFold(name, "PATH") {
			return value
		}
	}
	return ""
}

func under(base, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(base, path)
}

func distinct(dirs []string) []string {
	var kept []string
	for _, dir := range dirs {
		if dir != "" && !slices.Contains(kept, dir) {
			kept = append(kept, dir)
		}
	}
	return kept
}
