package console

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"mcplug/internal/control"
	"mcplug/internal/search"
	"mcplug/internal/secret"
	"mcplug/internal/wire"
)

// callerName is the console's in the activity log.
const callerName = "plug ui"

type debuggerView struct {
	*visit
	Tools toolList
	// Tool is nil until one is chosen.
	Tool *tool
	Form schemaForm
	// Caution is what to know before calling.
	Caution string
}

// Definition is the chosen tool as clients get it.
func (view debuggerView) Definition() string { return string(view.Tool.Definition) }

func (c *Console) debuggerPage(v *visit) (debuggerView, error) {
	v.Title, v.Section = "Debugger", "debugger"
	listing, err := v.listing("")
	if err != nil {
		return debuggerView{}, err
	}
	view := debuggerView{visit: v, Tools: findTools(listing, v.FormValue("q"), false)}
	server, name, arguments := v.FormValue("server"), v.FormValue("tool"), wire.Empty
	if v.FormValue("replay") != "" {
		r, err := c.record(v, "replay")
		if err != nil {
			return view, err
		}
		server, name = r.Server, r.Tool
		arguments, view.Caution = replayed(r)
	}
	for _, s := range listing.Servers {
		for _, t := range s.Tools {
			if s.Name == server && t.Own == name && t.Hidden == "" {
				view.Tool, view.Form = &tool{t, s.Name}, newSchemaForm(t.Definition, arguments)
			}
		}
	}
	if view.Tool == nil && name != "" {
		view.Caution = fmt.Sprintf("%q of %q is not on offer now: it is switched off, withheld, or its server is down.", name, server)
	}
	return view, nil
}

// replayed returns a logged call's arguments, and how they differ from those that were sent.
func replayed(r row) (arguments []byte, caution string) {
	params := r.params()
	if params.Len() == 0 {
		return wire.Empty, "The log did not keep the whole of this call's arguments, so fill them in again."
	}
	if params.String("name") == search.CallTool && r.Tool != search.CallTool {
		params = params.Child("arguments")
	}
	arguments = params.Child("arguments").Bytes()
	if strings.Contains(string(arguments), secret.Mask) {
		caution = "The log has `" + secret.Mask + "` in place of a secret. Put the value back before you call."
	}
	return arguments, caution
}

func callTool(v *visit) (reply, error) {
	g := v.Lead()
	if g == nil {
		return reply{}, errNoGateway
	}
	arguments := []byte(cmp.Or(v.text("arguments"), "{}"))
	if _, err := wire.ParseObject(arguments); err != nil {
		return reply{}, errors.New("the arguments must be one JSON object: " + err.Error())
	}
	began := time.Now()
	response, err := g.Client.Call(v.Context(), control.Call{Tool: v.FormValue("tool"), Arguments: arguments, Client: callerName})
	if err != nil {
		return reply{}, err
	}
	return output("result", newResult(response, time.Since(began)))
}
