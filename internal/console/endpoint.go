package console

import (
	"errors"
	"fmt"
	"net/url"
	"slices"

	"mcplug/internal/config"
	"mcplug/internal/wire"
)

type endpointView struct {
	*visit
	// Endpoint has no name if it is new.
	Endpoint *config.Endpoint
	Connect  connectView
}

func (view endpointView) Holds(server string) bool {
	return slices.Contains(view.Endpoint.Servers, server)
}

// All is false for a new endpoint, which starts with nothing.
func (view endpointView) All() bool { return view.Endpoint.Name != "" && view.Endpoint.Servers == nil }

func endpointPage(v *visit) (view endpointView, err error) {
	v.Title, v.Section = "New endpoint", "servers"
	view = endpointView{visit: v, Endpoint: new(config.Endpoint)}
	if name := v.FormValue("name"); name != "" {
		if view.Endpoint = v.Config.Endpoint(name); view.Endpoint == nil {
			return view, fmt.Errorf("the endpoint %q %w", name, config.ErrNoSuchName)
		}
		v.Title = name
		view.Connect, err = connect(v, name)
	}
	return view, err
}

func (c *Console) saveEndpoint(v *visit) (reply, error) {
	name := v.FormValue("name")
	done := reply{Location: link("/endpoint", url.Values{"name": {name}}), Notice: "Saved " + name + "."}
	return done, c.edit(v, func(d *config.Draft) error {
		endpoint := new(wire.Object)
		if raw, err := d.RawEndpoint(name); err == nil && v.on("new") {
			return fieldError{"name", errors.New("an endpoint has this name; choose another")}
		} else if err == nil {
			endpoint, _ = wire.ParseObject(raw)
		}
		if err := fillEndpoint(v, endpoint); err != nil {
			return err
		}
		return d.SetEndpoint(name, endpoint.Bytes())
	})
}

func fillEndpoint(v *visit, endpoint *wire.Object) error {
	set := func(key string, wanted bool, value []byte) {
		if wanted {
			endpoint.Set(key, value)
		} else {
			endpoint.Delete(key)
		}
	}
	set("servers", !v.on("all"), wire.Strings(v.Form["server"]...))
	for _, key := range []string{"includeTools", "excludeTools"} {
		patterns := v.lines(key)
		for _, text := range patterns {
			if _, err := parsePattern(key, text); err != nil {
				return err
			}
		}
		// An empty includeTools admits nothing, and dropping it would admit everything.
		set(key, len(patterns) > 0 || string(endpoint.Get(key)) == "[]", wire.Strings(patterns...))
	}
	set("readOnly", v.on("readOnly"), wire.True)
	set("search", v.on("search"), wire.True)
	return nil
}

func (c *Console) removeEndpoint(v *visit) (reply, error) {
	name := v.FormValue("name")
	return reply{Location: "/servers", Notice: "Removed " + name + "."}, c.edit(v, func(d *config.Draft) error { return d.RemoveEndpoint(name) })
}
