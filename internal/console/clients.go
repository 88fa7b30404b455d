package console

import (
	"slices"

	"mcplug/internal/auth"
	"mcplug/internal/gateway"
)

type clientsView struct {
	*visit
	Seen    []gateway.Seen
	Grants  []auth.Grant
	Connect connectView
}

func (c *Console) clientsPage(v *visit) (view clientsView, err error) {
	v.Title, v.Section = "Clients", "clients"
	view.visit = v
	for _, g := range v.Gateways {
		view.Seen = append(view.Seen, g.Clients...)
	}
	// By name, so that rows keep their places while clients are busy.
	slices.SortStableFunc(view.Seen, func(a, b gateway.Seen) int {
		return slices.Compare([]string{a.Name, a.Endpoint, a.Origin, a.Principal}, []string{b.Name, b.Endpoint, b.Origin, b.Principal})
	})
	if view.Grants, err = auth.Grants(c.store); err != nil {
		return view, err
	}
	view.Connect, err = connect(v, "")
	return view, err
}

func (c *Console) revoke(v *visit) (reply, error) {
	grant, err := auth.Revoke(c.store, v.FormValue("id"))
	return reply{Notice: "Signed out " + summary(grant.Client) + "."}, err
}
