package console

import (
	"cmp"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcplug/internal/activity"
	"mcplug/internal/adapter/builtin"
	"mcplug/internal/config"
	"mcplug/internal/control"
	"mcplug/internal/supervisor"
)

// A server is an entry, with how it stands in one gateway.
type server struct {
	*config.Entry
	// Live is zero if that gateway does not run it.
	Live control.Server
	// Day sums up its last 24 hours.
	Day activity.ServerStats
}

func serverIn(g *control.Running, entry *config.Entry) server {
	s := server{Entry: entry}
	if g != nil {
		if i := slices.IndexFunc(g.Servers, func(live control.Server) bool { return live.Name == entry.Name }); i >= 0 {
			s.Live = g.Servers[i]
		}
	}
	return s
}

// A badge is a state in words, and its tone: "good", "warn", "bad", "busy" or "".
type badge struct{ Label, Tone string }

func (s server) State() badge {
	if s.Disabled {
		return badge{"Off", ""}
	}
	return cmp.Or(map[supervisor.State]badge{
		supervisor.Running: {"Running", "good"}, supervisor.Idle: {"Idle", ""}, supervisor.Starting: {"Starting", "busy"},
		supervisor.Restarting: {"Restarting", "warn"}, supervisor.Failed: {"Failed", "bad"}, supervisor.NeedsLogin: {"Needs sign-in", "warn"},
	}[s.Live.State], badge{"Not running", ""})
}

func (s server) Down() bool {
	return s.Live.State == supervisor.Failed || s.Live.State == supervisor.Restarting
}

func (s server) NeedsLogin() bool { return s.Live.State == supervisor.NeedsLogin }

// Source says what the server is, and leaves out whatever could be a credential.
func (s server) Source() string {
	launch := s.Launch
	if kind, ok := builtin.Find(launch.Adapter); ok {
		return kind.Title + ", " + string(s.Policy.Mode)
	}
	if launch.URL != "" {
		if parsed, err := url.Parse(launch.URL); err == nil && parsed.Host != "" && !holdsAny(parsed.Host, launch.WrittenSecrets()) {
			return parsed.Host
		}
		return "URL"
	}
	program := filepath.Base(launch.Command)
	// What these run says more than their own name.
	args := slices.DeleteFunc(slices.Clone(launch.Args), func(arg string) bool { return arg == "-y" })
	if slices.Contains([]string{"npx", "uvx", "bunx"}, program) && len(args) > 0 && !strings.ContainsAny(args[0], ":=") {
		return program + " " + args[0]
	}
	return program
}

type serversView struct {
	*visit
	Servers        []server
	Running, Tools int
}

func (c *Console) serversPage(v *visit) (serversView, error) {
	v.Title, v.Section = "Servers", "servers"
	view := serversView{visit: v}
	days := map[string]activity.ServerStats{}
	if log, err := c.log(); err == nil { // the Activity page says what is wrong with it
		stats, _ := log.Servers(activity.Period{Config: v.Config.Path, Since: time.Now().Add(-24 * time.Hour)})
		for _, day := range stats {
			days[day.Server] = day
		}
	}
	for _, entry := range v.Config.Entries {
		s := serverIn(v.Lead(), entry)
		s.Day = days[entry.Name]
		if view.Servers, view.Tools = append(view.Servers, s), view.Tools+s.Live.ToolCount; s.Live.State == supervisor.Running {
			view.Running++
		}
	}
	return view, nil
}
