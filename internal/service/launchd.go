package service

import (
	"fmt"
	"html"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const agentText = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key><string>%s</string>
  <key>ProgramArguments</key>
  <array>
%s  </array>
  <key>EnvironmentVariables</key>
  <dict>
%s  </dict>
  <key>WorkingDirectory</key><string>%s</string>
  <key>StandardErrorPath</key><string>%s</string>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ExitTimeOut</key><integer>30</integer>
  <key>ProcessType</key><string>Interactive</string>
</dict>
</plist>
`

func launchd(name, log string) (*Service, error) {
	home, err := os.UserHomeDir()
	file, domain := filepath.Join(home, "Library", "LaunchAgents", name+".plist"), fmt.Sprint("gui/", os.Getuid())
	unload := try("launchctl", "bootout", domain+"/"+name)
	return &Service{
		Name: name, File: file, Log: log, render: func(spec Spec) string { return renderAgent(name, log, spec) },
		start: []step{unload, must("launchctl", "bootstrap", domain, file)},
		stop:  []step{unload},
	}, err
}

func renderAgent(name, log string, spec Spec) string {
	var args, env strings.Builder
	for _, arg := range spec.Command {
		fmt.Fprintf(&args, "    <string>%s</string>\n", html.EscapeString(arg))
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Env)) {
		fmt.Fprintf(&env, "    <key>%s</key><string>%s</string>\n", html.EscapeString(name), html.EscapeString(spec.Env[name]))
	}
	return fmt.Sprintf(agentText, name, args.String(), env.String(), html.EscapeString(spec.Dir), html.EscapeString(log))
}
