package gateway

import (
	"fmt"
	"slices"
	"time"

	"mcplug/internal/catalog"
	"mcplug/internal/config"
	"mcplug/internal/pin"
	"mcplug/internal/policy"
	"mcplug/internal/upstream"
	"mcplug/internal/wire"
)

// trustPoll is how often the gateway looks for its owner's trust while tools are withheld.
const trustPoll = 250 * time.Millisecond

// A pinCheck is how one listing compares with what its owner trusts.
type pinCheck struct {
	listing *upstream.Listing
	stamp   string
	tools   []string
	changes []pin.Change
	err     error
	// reported is the entry under which the owner was last told.
	reported *config.Entry
}

func (p *pinCheck) withholds(tool string) bool {
	return p.err != nil || slices.ContainsFunc(p.changes, func(c pin.Change) bool { return c.Tool == tool })
}

// checkPins compares a listing once, and again whenever trust is given. The caller holds building.
func (g *Gateway) checkPins(source catalog.Source) *pinCheck {
	name := source.Entry.Name
	check := g.pinned[name]
	if check != nil && check.listing == source.Listing && (len(check.changes) == 0 && check.err == nil || check.stamp == g.Pins.Stamp()) {
		return check
	}
	if source.Entry.Policy.Pin {
		g.catalog.Store(nil) // it may withhold other tools now
	}
	check = &pinCheck{listing: source.Listing}
	if g.pinned[name] = check; source.Listing == nil {
		return check
	}
	definitions := map[string][]byte{}
	for _, raw := range source.Listing.Items[wire.Tools] {
		definition, _ := wire.ParseObject(raw)
		// The catalog too takes the first of two with one name.
		if tool := definition.String("name"); definitions[tool] == nil && tool != "" {
			definitions[tool], check.tools = raw, append(check.tools, tool)
		}
	}
	if source.Entry.Launch.Adapter == "" { // an adapter's tools are this program's own
		check.stamp = g.Pins.Stamp()
		check.changes, check.err = g.Pins.Observe(name, definitions)
	}
	return check
}

// reviewPins tells the owner of changed tools and of rules that name none. It
// reports whether any tool is withheld.
func (g *Gateway) reviewPins() (withholding bool) {
	set := g.Supervisor.Set()
	for i, entry := range set.Entries {
		g.building.Lock()
		check := g.checkPins(catalog.Source{Entry: entry, Listing: set.Servers[i].Listing()})
		news := check.reported != entry && check.listing != nil
		check.reported = entry
		g.building.Unlock()

		withholding = withholding || entry.Policy.Pin && (len(check.changes) > 0 || check.err != nil)
		if news {
			for _, warning := range check.warnings(entry) {
				g.Logger.Warn(warning, "server", entry.Name)
			}
		}
	}
	return withholding
}

func (p *pinCheck) warnings(entry *config.Entry) []string {
	warnings := policy.Warnings(&entry.Policy, p.tools, entry.Launch.Adapter != "")
	if p.err != nil {
		warnings = append(warnings, fmt.Sprintf("its pinned tools cannot be checked: %v", p.err))
	}
	if len(p.changes) > 0 {
		first, more := p.changes[0], ""
		if len(p.changes) > 1 {
			more = fmt.Sprintf(", and %d more differ", len(p.changes)-1)
		}
		warnings = append(warnings, fmt.Sprintf("its tool %q was %s%s since its tools were recorded; review with `plug trust %s`", first.Tool, first.Kind, more, entry.Name))
	}
	return warnings
}

// Warnings returns what the owner should know about a server's tools: changes
// since they were recorded, and rules that name none of them.
func (g *Gateway) Warnings(name string) []string {
	server, entry := g.Supervisor.Set().Find(name)
	if server == nil || server.Listing() == nil {
		return nil
	}
	g.building.Lock()
	defer g.building.Unlock()
	return g.checkPins(catalog.Source{Entry: entry, Listing: server.Listing()}).warnings(entry)
}
