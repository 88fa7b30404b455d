package console

import (
	"cmp"
	"slices"

	"mcplug/internal/auth"
	"mcplug/internal/clients"
)

// A connectView offers the ways to give a client one server or endpoint, or everything.
type connectView struct {
	*visit
	Clients []clients.Client
	Client  clients.Client
	Target  clients.Target
	Snippet string
	// File is the client's own, and Installed says that plug is in it.
	File      string
	Installed bool
}

// chosen reads the client and the way that it is to start plug.
func chosen(v *visit, endpoint string) (view connectView, err error) {
	view.visit, view.Clients = v, slices.DeleteFunc(clients.All(), func(c clients.Client) bool { return c.ImportOnly })
	if view.Client, err = clients.Find(cmp.Or(v.FormValue("client"), view.Clients[0].Name)); err != nil {
		return view, err
	}
	view.Target, err = clients.NewTarget(v.Config.Path)
	view.Target.Endpoint, view.Target.Shared = endpoint, v.on("shared")
	return view, err
}

func connect(v *visit, endpoint string) (connectView, error) {
	view, err := chosen(v, endpoint)
	if err != nil {
		return view, err
	}
	for _, status := range clients.Survey() {
		if status.Name == view.Client.Name {
			view.File = status.File
			view.Installed = slices.ContainsFunc(status.Installed, func(in clients.Installed) bool {
				return in.Endpoint == endpoint && in.Config == v.Config.Path
			})
		}
	}
	view.Snippet, err = view.Client.Snippet(view.Target)
	return view, err
}

// privateURL is an action, so that a URL is on a page only when the owner asks for it.
func (c *Console) privateURL(v *visit) (reply, error) {
	name := v.FormValue("endpoint")
	view, err := chosen(v, name)
	if err = cmp.Or(err, auth.CheckEndpoint(v.Config, name)); err != nil {
		return reply{}, err
	}
	get, settings := auth.PrivateURLs, v.Config.Server
	if v.on("rotate") {
		get = auth.RotateURLs
	}
	for _, g := range v.Gateways {
		if g.LocalURL != "" {
			settings.Transport = g.Transport // a flag may have chosen it
		}
	}
	urls, err := get(c.store, settings, name)
	if err != nil {
		return reply{}, err
	}
	notes := urls.Notes(settings, name)
	snippet, err := view.Client.URLSnippet(name, urls.Best(), "")
	if err != nil {
		notes = append(notes, err.Error()+".")
	}
	return output("private-url", struct {
		URL, Snippet, Client string
		Notes                []string
	}{urls.Best(), snippet, view.Client.Title, notes})
}

// install shows what would change in a client's file, or with "confirmed" changes it.
func (c *Console) install(v *visit) (reply, error) {
	view, err := chosen(v, v.FormValue("endpoint"))
	if err != nil {
		return reply{}, err
	}
	preview := !v.on("confirmed")
	options := clients.Options{Target: view.Target, Replace: v.on("replace"), DryRun: preview, NoProbe: preview}
	var change *clients.Change
	if v.on("remove") {
		change, err = view.Client.Uninstall(v.Context(), c.store, options)
	} else {
		change, err = view.Client.Install(v.Context(), v.Config, c.store, options)
	}
	if err != nil {
		return reply{}, err
	}
	v.Form.Set("confirmed", "true")
	return output("installed", struct {
		*clients.Change
		Preview        bool
		Title, Confirm string
	}{change, preview, view.Client.Title, link(v.URL.Path, v.Form)})
}
