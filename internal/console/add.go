package console

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mcplug/internal/adapter"
	"mcplug/internal/adapter/builtin"
	"mcplug/internal/clients"
	"mcplug/internal/config"
	"mcplug/internal/preset"
)

func serverLink(name string) string { return link("/server", url.Values{"name": {name}}) }

type addView struct {
	*visit
	Presets  []preset.Preset
	Adapters []adapter.Kind
	// Clients are those that have servers to import.
	Clients []clients.Status
	// At most one of these is set, and is the form to show. Kind is "command", "url" or "json".
	Preset  preset.Preset
	Adapter adapter.Kind
	Kind    string
}

func addPage(v *visit) (addView, error) {
	v.Title, v.Section = "Add a server", "servers"
	view := addView{visit: v, Presets: preset.All(), Adapters: builtin.Kinds(), Kind: v.FormValue("kind")}
	view.Preset, _ = preset.Find(v.FormValue("preset"))
	view.Adapter, _ = builtin.Find(v.FormValue("adapter"))
	if v.URL.RawQuery == "" {
		view.Clients = slices.DeleteFunc(clients.Survey(), func(s clients.Status) bool { return len(s.Servers) == 0 })
	}
	return view, nil
}

func (c *Console) addServer(v *visit) (reply, error) {
	request, err := addRequest(v)
	if err != nil {
		return reply{}, err
	}
	added, err := preset.Add(v.Config.Path, c.vault, request)
	if err != nil {
		return reply{}, err
	}
	c.apply(v)
	return reply{Location: serverLink(added.Name), Notice: "Added " + added.Name + ".", Notes: added.Notes}, nil
}

func addRequest(v *visit) (r preset.Request, err error) {
	r = preset.Request{Name: v.text("name"), Adapter: v.FormValue("adapter"), Settings: map[string]string{}}
	if v.Config.Entry(r.Name) != nil {
		return r, fieldError{"name", fmt.Errorf("a server is already named %q; choose another name", r.Name)}
	}
	kind, _ := builtin.Find(r.Adapter)
	for _, setting := range kind.Settings {
		r.Settings[setting.Key] = v.text(setting.Key)
	}
	if name := v.FormValue("preset"); name != "" {
		r.Target = append([]string{name}, v.lines("dirs")...)
		for i, dir := range r.Target[1:] {
			r.Target[i+1], _ = config.Locate(dir) // no shell has expanded its tilde
		}
	} else if address := v.text("url"); address != "" {
		r.Target = []string{address}
	}
	if r.Command, err = splitCommand(v.text("command")); err != nil {
		return r, fieldError{"command", err}
	}
	if r.Env, err = v.pairs("env", "="); err != nil {
		return r, err
	}
	r.Headers, err = v.pairs("headers", ":")
	return r, err
}

func (v *visit) pairs(field, separator string) (map[string]string, error) {
	pairs := map[string]string{}
	for i, line := range v.lines(field) {
		name, value, ok := strings.Cut(line, separator)
		if !ok {
			return nil, fieldError{field, fmt.Errorf("line %d has no %q; write `NAME%[2]sVALUE`", i+1, separator)}
		}
		pairs[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	return pairs, nil
}

var commandPiece = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"[^"]*"|'[^']*'|[^\s"']+|["']`) })

// splitCommand knows spaces and quotes and no more, so that a variable or a Windows path stays as it was typed.
func splitCommand(line string) (words []string, err error) {
	end := -1
	for _, at := range commandPiece().FindAllStringIndex(line, -1) {
		piece := line[at[0]:at[1]]
		if piece == `"` || piece == "'" {
			return nil, fmt.Errorf("a %s is not closed", piece)
		} else if piece[0] == '"' || piece[0] == '\'' {
			piece = piece[1 : len(piece)-1]
		}
		if at[0] != end {
			words = append(words, "")
		}
		words[len(words)-1] += piece
		end = at[1]
	}
	return words, nil
}

func importSource(v *visit) (*clients.Source, error) {
	name := v.FormValue("client")
	if name == "" {
		return clients.ReadText([]byte(v.FormValue("json")))
	}
	client, err := clients.Find(name)
	if err != nil {
		return nil, err
	}
	return clients.ReadClient(client, "")
}

func (c *Console) importServers(v *visit) (reply, error) {
	source, err := importSource(v)
	if err != nil {
		return reply{}, err
	}
	var outcomes []clients.Outcome
	err = c.edit(v, func(d *config.Draft) (err error) {
		outcomes, err = source.Import(d)
		return err
	})
	if err != nil {
		return reply{}, err
	}
	added, notes := 0, source.Notes
	for _, outcome := range outcomes {
		if outcome.Added {
			added++
		}
		if outcome.As != outcome.Name || !outcome.Added || len(outcome.Notes) > 0 {
			notes = append(notes, shown(strings.Join(append([]string{outcome.Describe(false)}, outcome.Notes...), "; ")))
		}
	}
	if added == 0 {
		return reply{}, errors.New(strings.Join(append([]string{"There is no server to add."}, notes...), "\n"))
	}
	return reply{Location: "/servers", Notice: "Added " + count(added, "server") + ".", Notes: notes}, nil
}
