package console

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"

	"mcplug/internal/adapter"
	"mcplug/internal/adapter/builtin"
	"mcplug/internal/catalog"
	"mcplug/internal/config"
	"mcplug/internal/control"
	"mcplug/internal/daemon"
	"mcplug/internal/pin"
)

// entry returns the one that the request names.
func (v *visit) entry() (*config.Entry, error) {
	name := v.FormValue("name")
	if entry := v.Config.Entry(name); entry != nil {
		return entry, nil
	}
	return nil, fmt.Errorf("the server %q %w", name, config.ErrNoSuchName)
}

// An instance is a server in one of several gateways.
type instance struct {
	server
	Gateway control.Running
}

type serverView struct {
	*visit
	Server server
	Tab    string
	SignIn signInView
	// Secrets are those that its entry reads from the keyring.
	Secrets []keyringValue
	// Each tab fills in its own.
	Tools     toolList
	Listed    control.ListedServer
	Review    pin.Review
	Instances []instance
	Connect   connectView
	Settings  settingsView
}

func (c *Console) serverPage(v *visit) (view serverView, err error) {
	v.Section = "servers"
	entry, err := v.entry()
	if err != nil {
		return view, err
	}
	v.Title = entry.Name
	view = serverView{visit: v, Server: serverIn(v.Lead(), entry), Tab: cmp.Or(v.FormValue("tab"), "tools")}
	view.SignIn, view.Secrets = c.signInOf(entry), c.keyringValues(entry)
	switch view.Tab {
	case "tools":
		view.Review, _ = pin.Open(c.store).Review(entry.Name) // the gateway's warnings say if it cannot be read
		if view.Server.Live.Name != "" {
			err = view.listTools()
		}
	case "status":
		for _, g := range v.Gateways {
			if s := serverIn(&g, entry); s.Live.Name != "" {
				view.Instances = append(view.Instances, instance{s, g})
			}
		}
	case "connect":
		view.Connect, err = connect(v, entry.Name)
	case "settings":
		view.Settings, err = settingsOf(v, entry.Name)
	}
	return view, err
}

// Rules are the entry's two lists.
func (view serverView) Rules() []ruleList {
	entry := view.Server.Entry
	return []ruleList{{entry.Name, "allow", entry.Policy.Allow}, {entry.Name, "deny", entry.Policy.Deny}}
}

// Modes is an adapter's setting of that name, and empty for any other server.
func (view serverView) Modes() []adapter.Setting {
	kind, _ := builtin.Find(view.Server.Launch.Adapter)
	return slices.DeleteFunc(slices.Clone(kind.Settings), func(s adapter.Setting) bool { return s.Key != "policy.mode" })
}

func (view *serverView) listTools() error {
	listing, err := view.listing(view.Server.Name)
	if len(listing.Servers) > 0 {
		view.Listed = listing.Servers[0]
	}
	view.Tools = findTools(listing, view.FormValue("q"), true)
	return err
}

// On reports whether the entry's filter lets the tool through.
func (t tool) On() bool { return t.Hidden != catalog.Filtered }

// testServer starts a copy of the server, as `plug ls` does, and leaves the running one alone.
func testServer(v *visit) (reply, error) {
	entry, err := v.entry()
	if err != nil {
		return reply{}, err
	}
	d, err := daemon.Probe(v.Config, daemon.Options{Endpoint: entry.Name, LogLevel: slog.LevelError})
	if err != nil {
		return reply{}, err
	}
	defer d.Close()
	if err := d.Supervisor.Booted(v.Context(), true); err != nil {
		return reply{}, err
	}
	listing, err := control.List(d.Gateway, entry.Name)
	if err != nil {
		return reply{}, err
	}
	i := slices.IndexFunc(listing.Servers, func(s control.ListedServer) bool { return s.Name == entry.Name })
	if i < 0 {
		return reply{}, fmt.Errorf("%s is off; switch it on to test it", entry.Name)
	}
	return output("tested", server{Entry: entry, Live: listing.Servers[i].Server})
}

func (c *Console) trustTools(v *visit) (reply, error) {
	return reply{Notice: "The changes are trusted."}, pin.Open(c.store).Trust(v.FormValue("name"), v.FormValue("digest"))
}

func (c *Console) enableServer(v *visit) (reply, error) {
	return reply{}, c.edit(v, func(d *config.Draft) error { return d.SetEnabled(v.FormValue("name"), v.on("on")) })
}

func (c *Console) switchTool(v *visit) (reply, error) {
	return reply{}, c.edit(v, func(d *config.Draft) error { return d.SetTool(v.FormValue("name"), v.FormValue("tool"), v.on("on")) })
}

func (c *Console) removeServer(v *visit) (reply, error) {
	name := v.FormValue("name")
	return reply{Location: "/servers", Notice: "Removed " + name + "."}, c.edit(v, func(d *config.Draft) error { return d.Remove(name) })
}
