package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcplug/internal/config"
	"mcplug/internal/control"
	"mcplug/internal/daemon"
	"mcplug/internal/printable"
	"mcplug/internal/socket"
	"mcplug/internal/state"
	"mcplug/internal/supervisor"
)

const (
	// IdleExit is how long a gateway that was started here outlasts its last client.
	IdleExit = 5 * time.Minute
	// listenWait is how long it has to open its socket, and bootWait how long
	// [Start] then watches its required servers for a failure.
	listenWait = 30 * time.Second
	bootWait   = 5 * time.Second
	listenPoll = 2 * time.Millisecond
	bootPoll   = 20 * time.Millisecond
)

// Start makes sure that a gateway serves the config's shared socket, and starts
// one in the background if none does. If that one ends at once, as when a
// required server fails, the error is the gateway's own.
func Start(ctx context.Context, cfg *config.Config, store *state.Store) error {
	path, err := socket.Shared(store, cfg.Server.Socket)
	if err != nil {
		return err
	}
	started, err := ensure(ctx, cfg.Path, store, path)
	if started == nil {
		return err
	}
	for deadline := time.Now().Add(bootWait); time.Now().Before(deadline) && !started.booted(ctx, store); {
		select {
		case <-started.ended:
			return started.err
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(bootPoll):
		}
	}
	return nil
}

// A process is a gateway that this program started.
type process struct {
	*os.Process
	// err may be read once ended is closed. It is nil unless the gateway said why it failed.
	ended chan struct{}
	err   error
}

// ensure returns once the socket at path is live, with the gateway that it had to start, if any.
func ensure(ctx context.Context, configPath string, store *state.Store, path string) (*process, error) {
	if socket.Live(path) {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, listenWait)
	defer cancel()
	unlock, err := state.Lock(ctx, store.Path("start.lock"))
	if err != nil {
		return nil, err
	}
	defer unlock()
	if socket.Live(path) {
		return nil, nil
	}
	p, err := spawn(configPath, store)
	if err != nil {
		return nil, fmt.Errorf("start the shared gateway: %w", err)
	}
	for !socket.Live(path) {
		select {
		case <-p.ended:
			if socket.Live(path) { // one that was started by hand got there first
				return nil, nil
			}
			return nil, cmp.Or(p.err, fmt.Errorf("the shared gateway ended as it started; see %s", daemon.LogFile(store)))
		case <-ctx.Done():
			return nil, fmt.Errorf("the shared gateway has not opened %s: %w; see %s", path, ctx.Err(), daemon.LogFile(store))
		case <-time.After(listenPoll):
		}
	}
	return p, nil
}

func spawn(configPath string, store *state.Store) (*process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	// The default config need not exist, nor its directory.
	dir := filepath.Dir(configPath)
	if usual, _ := config.DefaultPath(); usual == configPath {
		_ = os.MkdirAll(dir, 0o700)
	}
	log, err := os.OpenFile(daemon.LogFile(store), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	offset, _ := log.Seek(0, io.SeekEnd)
	cmd, err := detach(func() *exec.Cmd {
		cmd := exec.Command(self, "-config", configPath, "-transport", string(config.Unix), "-idle-exit", IdleExit.String())
		cmd.Dir, cmd.Stderr = dir, log
		cmd.Env = append(cmd.Environ(), state.DirEnv+"="+store.Root) // ours may be a relative path
		return cmd
	})
	if err != nil {
		return nil, err
	}
	p := &process{Process: cmd.Process, ended: make(chan struct{})}
	go func() {
		defer close(p.ended)
		if _ = cmd.Wait(); cmd.ProcessState.ExitCode() == 1 {
			p.err = lastWords(log.Name(), offset)
		}
	}()
	return p, nil
}

// lastWords returns the error with which a gateway ended its log, which began at offset.
func lastWords(path string, offset int64) error {
	data, _ := os.ReadFile(path)
	if int(offset) <= len(data) {
		data = data[offset:]
	}
	_, words, found := strings.Cut("\n"+string(data), "\nplug: ")
	if !found || strings.Contains(words, socket.ErrLive.Error()) { // losing the socket to another is no failure
		return nil
	}
	return errors.New("the shared gateway failed: " + printable.Text(strings.TrimSpace(words)))
}

// booted reports whether the gateway answers, and has no required server that could still end it.
func (p *process) booted(ctx context.Context, store *state.Store) bool {
	gateways, _ := control.Statuses(ctx, store)
	return slices.ContainsFunc(gateways, func(g control.Running) bool {
		return g.PID == p.Pid && g.Socket != "" && !slices.ContainsFunc(g.Servers, func(s control.Server) bool {
			return !s.Optional && (s.State == supervisor.Starting || s.State == supervisor.Failed || s.State == supervisor.Stopped)
		})
	})
}
