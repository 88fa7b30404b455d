package console

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"mcplug/internal/bridge"
	"mcplug/internal/config"
	"mcplug/internal/control"
)

const (
	// statusWait is how long a page waits for a gateway that does not answer.
	statusWait = time.Second
	// reloadWait is how long an edit waits for the gateways to take it up.
	reloadWait = 3 * time.Second
)

var errNoGateway = errors.New("no gateway is running; start the shared one first")

// lead returns the gateway that stands for them all: the shared one, or else
// the oldest that serves the whole config. It is nil if there is none.
func lead(gateways []control.Running) (found *control.Running) {
	for i, g := range gateways {
		if !g.Silent && g.Command == "" && g.Endpoint == "" && (found == nil || g.Socket != "") {
			found = &gateways[i]
		}
	}
	return found
}

// Lead is the gateway whose servers are shown, and which the debugger calls.
func (v *visit) Lead() *control.Running { return lead(v.Gateways) }

// listing is the lead's, or empty if there is none.
func (v *visit) listing(endpoint string) (control.Listing, error) {
	if g := v.Lead(); g != nil {
		return g.Client.Listing(v.Context(), endpoint)
	}
	return control.Listing{}, nil
}

// Describe names a gateway for a person.
func (v *visit) Describe(g control.Running) string {
	switch {
	case g.Silent:
		return "Not answering"
	case g.Command != "":
		return "plug " + g.Command
	case g.Transport == config.Unix:
		return "Shared gateway"
	case g.Transport != config.Stdio:
		return "HTTP gateway"
	}
	for _, client := range g.Clients {
		if client.Origin == "stdio" && client.Name != "" {
			return "Launched by " + client.Name
		}
	}
	return "Launched by a client"
}

// A starter starts the shared gateway, and remembers how that went.
type starter struct {
	mu       sync.Mutex
	starting int
	err      error
}

func (s *starter) state() (starting bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.starting > 0, s.err
}

func (s *starter) note(change int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.starting, s.err = s.starting+change, err
}

func (c *Console) start(ctx context.Context) error {
	c.starter.note(+1, nil)
	cfg, err := config.Load(c.lastGood.Load().Path)
	if err == nil {
		err = bridge.Start(ctx, cfg, c.store)
	}
	c.starter.note(-1, err)
	return err
}

// keepGateway starts the shared gateway if there is none, and by watching keeps
// it from stopping as idle. One that ends later was perhaps meant to, and stays ended.
func (c *Console) keepGateway(ctx context.Context) {
	first := true
	_ = control.WatchAll(ctx, c.store, false, func(gateways []control.Running) {
		if first && lead(gateways) == nil {
			_ = c.start(ctx) // every page shows why not
		}
		first = false
	})
}

func (c *Console) startGateway(v *visit) (reply, error) {
	if c.start(v.Context()) != nil {
		return reply{}, errors.New("the gateway did not start; the page says why")
	}
	return reply{}, nil
}

// edit changes the config file. A form that holds earlier values sends the
// revision that they came from; a switch changes one thing, and needs none.
func (c *Console) edit(v *visit, change func(*config.Draft) error) error {
	err := config.Edit(v.Config.Path, v.FormValue("revision"), change)
	if err == nil {
		c.apply(v)
	}
	return err
}

// apply puts an edit in force before its page is shown again.
func (c *Console) apply(v *visit) {
	if v.Lead() == nil && v.StartError != nil {
		_ = c.start(v.Context()) // the edit may be the cure
	}
	ctx, cancel := context.WithTimeout(v.Context(), reloadWait)
	defer cancel()
	_ = v.tell(func(g control.Client) error { return g.Reload(ctx) }) // a gateway's status says why it refused
}

// tell asks each gateway. It returns [control.ErrNotThere] if none had the thing in question.
func (v *visit) tell(ask func(control.Client) error) error {
	var failures []error
	found := false
	for _, g := range v.Gateways {
		if g.Silent {
			continue
		}
		err := ask(g.Client)
		if !errors.Is(err, control.ErrNotThere) {
			found, failures = true, append(failures, err)
		}
	}
	if !found {
		return control.ErrNotThere
	}
	return errors.Join(failures...)
}

func restartServer(v *visit) (reply, error) {
	name := v.FormValue("name")
	err := v.tell(func(g control.Client) error { return g.Restart(v.Context(), name) })
	if errors.Is(err, control.ErrNotThere) {
		err = fmt.Errorf("no running gateway has the server %q", name)
	}
	return reply{Notice: "Restarting " + name + "."}, err
}
