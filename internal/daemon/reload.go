package daemon

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"time"

	"mcplug/internal/config"
	"mcplug/internal/control"
	"mcplug/internal/state"
	"mcplug/internal/textfile"
)

const (
	// The file is looked at every watchEvery. That follows renames, links and network
	// drives alike. It is read once it has stood still for settle.
	watchEvery = 150 * time.Millisecond
	settle     = 25 * time.Millisecond
)

// watchConfig reloads the config when it is saved, and on SIGHUP, until ctx ends.
func (d *Daemon) watchConfig(ctx context.Context) {
	hangup := make(chan os.Signal, 1)
	signal.Notify(hangup, syscall.SIGHUP)
	defer signal.Stop(hangup)
	tick := time.NewTicker(watchEvery)
	defer tick.Stop()
	for seen := (state.Stamp{}); ; {
		select {
		case <-ctx.Done():
			return
		case <-hangup:
			seen = state.Stamp{}
		case <-tick.C:
		}
		now := state.StampOf(d.launch.Path)
		if seen.Holds(now) {
			continue
		}
		if time.Sleep(settle); now.Resting(state.StampOf(d.launch.Path)) {
			seen = now
			_ = d.Reload() // which has said why
		}
	}
}

// Reload puts the config file in force, if it has changed. If it cannot be
// used, the last good one stays, and the error says why.
func (d *Daemon) Reload() error {
	d.reloading.Lock()
	defer d.reloading.Unlock()
	was := d.Info()
	cfg, err := d.load()
	if err != nil {
		problem := d.redactor.Redact(err.Error())
		if d.note(func(info *control.Info) { info.ConfigError = problem }); problem != was.ConfigError {
			d.logger.Warn("the config was not reloaded, and the last good one stays in force", "problems", strings.Split(problem, "\n"))
		}
		return errors.New(problem)
	}
	changed := changedKeys(d.onDisk, cfg.Server)
	if cfg.Revision != was.ConfigRevision {
		cfg.Server = d.launch.Server
		d.redactor.Add(cfg.Secrets()...)
		d.Supervisor.Reconcile(cfg)
		d.logger.Info("reloaded the config")
		for _, warning := range cfg.Warnings {
			d.logger.Warn(warning.String())
		}
	}
	if len(changed) > 0 && !slices.Equal(changed, was.NeedsRestart) {
		d.logger.Warn("restart plug to apply the change to " + strings.Join(changed, ", "))
	}
	d.note(func(info *control.Info) {
		info.ConfigRevision, info.ConfigError, info.NeedsRestart = cfg.Revision, "", changed
	})
	return nil
}

// load is [config.Load], but takes a missing or empty file for a save that is under way.
func (d *Daemon) load() (*config.Config, error) {
	cfg, err := config.Load(d.launch.Path)
	switch inForce := d.Supervisor.Set().Config; {
	case err != nil || cfg.Revision == inForce.Revision:
		return cfg, err
	case cfg.Embedded:
		return nil, errors.New(cfg.Path + " is gone; put it back")
	case cfg.Revision == textfile.Revision(nil):
		return nil, errors.New(cfg.Path + " is empty; write {} in it to serve nothing")
	}
	return cfg, nil
}

// changedKeys names the server keys whose values differ.
func changedKeys(old, now config.Server) (keys []string) {
	for key, same := range map[string]bool{
		"name": old.Name == now.Name, "version": old.Version == now.Version, "transport": old.Transport == now.Transport,
		"addr": old.Addr == now.Addr, "path": old.Path == now.Path, "socket": old.Socket == now.Socket,
		"ngrok_url": old.NgrokURL == now.NgrokURL, "public_url": old.PublicURL == now.PublicURL,
		"auth": reflect.DeepEqual(old.Auth, now.Auth), "log": old.Log == now.Log, "max_tool_name": old.MaxToolName == now.MaxToolName,
		"max_message_mb": old.MaxMessage == now.MaxMessage && old.MaxStdioResult == now.MaxStdioResult,
	} {
		if !same {
			keys = append(keys, "server."+key)
		}
	}
	slices.Sort(keys)
	return keys
}
