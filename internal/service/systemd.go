package service

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// KillMode leaves the children to the gateway, which lets their calls finish first.
const unitText = `[Unit]
Description=MCPlug gateway
StartLimitIntervalSec=0

[Service]
ExecStart=%s
WorkingDirectory=%s/
%sRestart=on-failure
RestartSec=5
KillMode=mixed
TimeoutStopSec=30

[Install]
WantedBy=default.target
`

func systemd(name string) (*Service, error) {
	dir, err := os.UserConfigDir()
	unit := name + ".service"
	reload := []string{"systemctl", "--user", "daemon-reload"}
	return &Service{
		Name: unit, File: filepath.Join(dir, "systemd", "user", unit), Log: "journalctl --user -u " + unit, render: renderUnit,
		start:  []step{must(reload...), must("systemctl", "--user", "enable", unit), must("systemctl", "--user", "restart", unit)},
		stop:   []step{must("systemctl", "--user", "disable", "--now", unit)},
		forget: []step{try(reload...)},
	}, err
}

func renderUnit(spec Spec) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%")
	quote := func(text string) string { return `"` + escape.Replace(text) + `"` }
	// Variables are expanded in the arguments alone (systemd.service, Command lines).
	command := []string{quote(spec.Command[0])}
	for _, arg := range spec.Command[1:] {
		command = append(command, quote(strings.ReplaceAll(arg, "$", "$$")))
	}
	var env strings.Builder
	for _, name := range slices.Sorted(maps.Keys(spec.Env)) {
		env.WriteString("Environment=" + quote(name+"="+spec.Env[name]) + "\n")
	}
	// The directory takes no quotes, and the slash after it keeps a last space or backslash.
	return fmt.Sprintf(unitText, strings.Join(command, " "), strings.ReplaceAll(spec.Dir, "%", "%%"), env.String())
}
