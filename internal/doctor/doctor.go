// Package doctor looks for what is wrong with a setup, and says how to fix it.
// It starts no server, dials no host and repairs nothing.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcplug/internal/config"
	"mcplug/internal/control"
	"mcplug/internal/state"
	"mcplug/internal/supervisor"
)

// A Level is how bad a finding is.
type Level string

// The levels. A problem stops something from working, or lets others in.
const (
	OK      Level = "ok"
	Warning Level = "warning"
	Problem Level = "problem"
)

// A Finding is one outcome of a check. Its texts hold no secrets, but quote other programs' files.
type Finding struct {
	Check   string `json:"check"`
	Level   Level  `json:"level"`
	Message string `json:"message"`
	// Fix is empty only for [OK].
	Fix string `json:"fix,omitempty"`
}

// An exam is one run of the checks.
type exam struct {
	path string
	// cfg and store are nil if they could not be had.
	cfg      *config.Config
	store    *state.Store
	gateways []control.Running
	// launches are the enabled entries whose variables could be expanded.
	launches []launch

	check    string
	findings []Finding
}

type launch struct {
	entry *config.Entry
	*config.Resolved
}

// Run checks the config at an absolute path, and all around it. A check that finds nothing wrong has one [OK] finding.
func Run(ctx context.Context, path string) []Finding {
	e := &exam{path: path}
	e.run("config", e.config)
	e.run("state", func() string { return e.state(ctx) })
	if e.cfg != nil && e.store != nil {
		e.run("variables", e.variables)
		e.run("commands", e.commands)
		e.run("sign-ins", e.signIns)
		e.run("directories", e.directories)
		e.run("ports", e.ports)
	}
	e.run("permissions", e.permissions)
	e.run("clients", e.clients)
	e.run("gateways", e.running)
	return e.findings
}

// run runs a check, which returns what to say if it reports nothing.
func (e *exam) run(name string, check func() (fine string)) {
	before := len(e.findings)
	e.check = name
	if fine := check(); len(e.findings) == before {
		e.report(OK, fine, "")
	}
}

func (e *exam) report(level Level, message, fix string) {
	e.findings = append(e.findings, Finding{e.check, level, message, fix})
}

// relay reports an error's text, which names its next step after a semicolon, or else has the fix that is given.
func (e *exam) relay(level Level, text, otherwise string) {
	message, fix, _ := strings.Cut(text, "; ")
	e.report(level, message, cmp.Or(fix, otherwise))
}

func (e *exam) config() string {
	var err error
	e.cfg, err = config.Load(e.path)
	if problems, ok := errors.AsType[config.Problems](err); ok {
		for _, problem := range problems {
			e.relay(Problem, problem.String(), "correct the file there")
		}
		return ""
	} else if err != nil {
		e.relay(Problem, err.Error(), "make it a file that you can read")
		return ""
	}
	for _, warning := range e.cfg.Warnings {
		e.relay(Warning, warning.String(), "correct the file there")
	}
	if len(e.cfg.Enabled()) == 0 {
		e.report(Warning, "no server is enabled in "+e.path, "run `plug add` or `plug import`")
	}
	return e.path + " is valid"
}

func (e *exam) running() string {
	for _, g := range e.gateways {
		name := fmt.Sprint("gateway ", g.PID)
		if g.Silent {
			e.report(Problem, name+" does not answer", "resume or end that process")
		}
		if g.ConfigError != "" {
			e.report(Warning, name+" runs on an older config, since it could not take the last save", "see `plug status` for the reason")
		}
		if len(g.NeedsRestart) > 0 {
			e.report(Warning, name+" has not applied "+strings.Join(g.NeedsRestart, ", "), "restart it, or the client that runs it")
		}
		if g.LostRows > 0 {
			e.report(Warning, fmt.Sprintf("%s has lost %d rows of the activity log", name, g.LostRows), "free some disk space, and close any program that holds the log in a transaction")
		}
		for _, s := range g.Servers {
			if s.State == supervisor.Failed || s.State == supervisor.Restarting {
				e.report(severity(s.Optional), fmt.Sprintf("%s: server %q is down: %s", name, s.Name, s.Error), "see `plug status` for its last output, and then run `plug restart "+s.Name+"`")
			}
			for _, warning := range s.Warnings {
				if text := fmt.Sprintf("server %q: %s", s.Name, warning); !slices.ContainsFunc(e.findings, func(f Finding) bool { return strings.HasPrefix(text, f.Message) }) {
					e.relay(Warning, text, "correct its policy")
				}
			}
		}
	}
	if len(e.gateways) == 0 {
		return "none is running"
	}
	return fmt.Sprintf("%d running, with no server down", len(e.gateways))
}

// severity is that of a server's failure: a required one stops the gateway.
func severity(optional bool) Level {
	if optional {
		return Warning
	}
	return Problem
}
