package clients

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcplug/internal/config"
	"mcplug/internal/jsonc"
	"mcplug/internal/printable"
	"mcplug/internal/secret"
	"mcplug/internal/state"
)

// Options say how to install or uninstall.
type Options struct {
	Target
	// Project is the directory whose file to edit, in place of the user's own.
	Project string
	DryRun  bool
	// Replace removes the client's entries that plug now serves.
	Replace bool
	// NoProbe skips starting the servers first.
	NoProbe bool
}

// Install gives the client an entry that starts plug. It writes nothing if a
// required server would fail there.
func (c Client) Install(ctx context.Context, cfg *config.Config, store *state.Store, o Options) (*Change, error) {
	path, err := c.File(o.Project)
	if err = cmp.Or(c.installable(), err); err != nil {
		return nil, err
	}
	served, err := servedBy(cfg, o.Endpoint)
	switch {
	case err != nil:
		return nil, err
	case sameFile(path, cfg.Path):
		return nil, fmt.Errorf(`%s is plug's config too, so plug would start itself; run "plug import %s" without -config first`, path, c.Name)
	case strings.Contains(o.Executable, string(filepath.Separator)+"go-build"):
		return nil, fmt.Errorf("%s is a temporary build; run `make install` and use that plug", o.Executable)
	}
	if c.Name == codex {
		o.variables = config.VariablesOf(served)
	}
	var probed []Probed
	var notes []string
	if cfg.Embedded && !o.DryRun {
		// The entry names the file, which the client's environment may not make the default.
		if _, err := config.Init(cfg.Path); err != nil {
			return nil, err
		}
	}
	if !o.NoProbe && len(served) > 0 {
		if probed, err = c.probe(ctx, o.Target, o.Project); err != nil {
			return nil, err
		}
		if served, notes, err = c.judge(probed, served); err != nil {
			return nil, err
		}
	}

	e, err := c.open(ctx, store, path)
	if err != nil {
		return nil, err
	}
	defer e.unlock()
	e.Probed, e.Notes = probed, notes
	first := len(installed(e.doc)) == 0 && len(e.record.Removed) == 0
	if err := e.point(o.Target); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if err := e.replace(served, o); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(cfg.Enabled()) == 0 {
		e.Notes = append(e.Notes, "plug has no servers yet; run `plug import "+c.Name+"` or `plug add`")
	}
	data := e.doc.bytes()
	if c.Name != claudeDesktop { // which may wipe its servers on meeting a byte-order mark
		data = e.file.Encode(data)
	}
	return e.finish(data, o.DryRun, func() {
		if first {
			e.record.Original, e.record.Created = e.Backup, !e.file.Exists
		}
	})
}

// servedBy returns the enabled entries that an endpoint, or the whole gateway, serves.
func servedBy(cfg *config.Config, name string) ([]*config.Entry, error) {
	served := cfg.Served(name)
	if name != "" && len(served) == 0 && cfg.Endpoint(name) == nil {
		return nil, fmt.Errorf("no endpoint or enabled server is named %q in %s", name, cfg.Path)
	}
	return served, nil
}

// judge keeps the served entries that work, and fails for a required one that does not.
func (c Client) judge(probed []Probed, served []*config.Entry) (working []*config.Entry, notes []string, err error) {
	var failures []string
	for _, e := range served {
		i := slices.IndexFunc(probed, func(p Probed) bool { return p.Name == e.Name })
		if i < 0 {
			continue
		}
		switch p := probed[i]; {
		case p.Works():
			working = append(working, e)
		case p.State != needsLogin && !e.Optional:
			failures = append(failures, "\n  "+e.Name+": "+printable.Text(p.Error))
		default:
			notes = append(notes, fmt.Sprintf("%s will not work in %s yet: %s", e.Name, c.Title, cmp.Or(p.Error, p.State)))
		}
	}
	if failures != nil {
		return nil, nil, fmt.Errorf("nothing was written, because a required server fails when started as %s would start it:%s\n"+
			`Mend it, mark it "optional", or pass -no-probe`, c.Title, strings.Join(failures, ""))
	}
	return working, notes, nil
}

// point adds plug's entry, or updates it and keeps what the user added to it.
func (e *edit) point(t Target) error {
	name := EntryName(t.Endpoint)
	e.Entries = []string{name}
	if t.variables != nil {
		t.variables = slices.Concat(t.variables, texts(e.doc.servers().Get(name, "env_vars")))
		t.variables = slices.Compact(slices.Sorted(slices.Values(t.variables)))
	}
	entry := e.client.stdioEntry(t)
	others := installed(e.doc)
	if old := e.doc.servers().Get(name); old != nil {
		i := slices.IndexFunc(others, func(in Installed) bool { return in.Entry == name })
		if i < 0 {
			return fmt.Errorf("another server is named %q there; rename it first", name)
		}
		if was := others[i].Config; was != "" && was != t.Config {
			e.Notes = append(e.Notes, fmt.Sprintf("%q ran %s until now", name, was))
		}
		others = slices.Delete(others, i, i+1)
		var err error
		if entry, err = overlay(old, entry); err != nil {
			return err
		}
	}
	for _, other := range others {
		e.Notes = append(e.Notes, fmt.Sprintf("%q starts plug too, so the client has the tools of both", other.Entry))
	}
	return e.doc.put(name, entry)
}

// overlay returns old with the keys of top, and of top's tables, set.
func overlay(old *jsonc.Node, top []byte) ([]byte, error) {
	doc, err := jsonc.Parse(old.JSON())
	if err != nil {
		return nil, err
	}
	ours, err := jsonc.Parse(top)
	if err != nil {
		return nil, err
	}
	for _, m := range ours.Root.Children {
		if m.Kind != jsonc.Object && (m.Kind != jsonc.Number || old.Get(m.Key) == nil) {
			err = cmp.Or(err, doc.Set([]string{m.Key}, m.JSON()))
		}
		for _, variable := range m.Members() {
			err = cmp.Or(err, doc.Set([]string{m.Key, variable.Key}, variable.JSON()))
		}
	}
	return doc.Bytes(), err
}

// replace removes the entries that plug serves, or without -replace names them.
func (e *edit) replace(served []*config.Entry, o Options) error {
	r := &reader{client: e.client, dir: filepath.Dir(e.File)}
	if o.Project != "" {
		r.project, _ = filepath.Abs(o.Project)
	}
	r.root = e.doc.root()
	servers := r.servers(e.doc.servers())
	if err := r.restrict(servers); err != nil {
		return err
	}
	var twice []string
	for _, s := range servers {
		_, entry, err := s.check()
		if err != nil || s.Skip != "" || isPlug(s.Entry.Command) {
			continue
		}
		twin := s.twin(entry, servers, served, secret.Open(e.store))
		if twin != nil && (s.Entry.Disabled || hidesMore(entry.Tools, twin.Tools)) {
			e.Notes = append(e.Notes, fmt.Sprintf("%s hides tools of %s that plug will show it; limit them in plug's config", e.client.Title, s.Name))
		}
		switch {
		case twin == nil:
			if o.Replace && !s.Entry.Disabled {
				e.Notes = append(e.Notes, s.Name+" stays, since plug has no working copy of it")
			}
		case o.Replace:
			source, err := e.doc.cut(s.Name)
			if err != nil {
				return err
			}
			e.Moved = append(e.Moved, s.Name)
			e.record.Removed = slices.DeleteFunc(e.record.Removed, func(old removed) bool { return old.Name == s.Name })
			e.record.Removed = append(e.record.Removed, removed{s.Name, source, e.Entries[0]})
		case !s.Entry.Disabled:
			twice = append(twice, s.Name)
		}
	}
	if twice != nil {
		e.Notes = append(e.Notes, fmt.Sprintf("%s also starts %s itself; -replace removes those entries", e.client.Title, strings.Join(twice, ", ")))
	}
	return nil
}

// Uninstall removes plug's entries from the client, or just the one for
// o.Endpoint, and puts back the entries that they replaced. A file that has
// not changed since becomes what it was before, byte for byte.
func (c Client) Uninstall(ctx context.Context, store *state.Store, o Options) (*Change, error) {
	path, err := c.File(o.Project)
	if err = cmp.Or(c.installable(), err); err != nil {
		return nil, err
	}
	e, err := c.open(ctx, store, path)
	if err != nil {
		return nil, err
	}
	defer e.unlock()
	unchanged := e.doc.bytes()
	if err := e.withdraw(o.Target); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	data := e.file.Encode(e.doc.bytes())
	switch last := len(installed(e.doc)) == 0; {
	case bytes.Equal(unchanged, e.doc.bytes()):
		data = e.file.Data
	case last && e.record.Created:
		data = nil
	case last && e.record.Original != "":
		if original, err := os.ReadFile(e.record.Original); err == nil {
			data = original
		}
	}
	return e.finish(data, o.DryRun, func() {})
}

func (e *edit) withdraw(t Target) error {
	for _, in := range installed(e.doc) {
		if t.Endpoint != "" && in.Endpoint != t.Endpoint {
			continue
		}
		if in.Entry != EntryName(in.Endpoint) && in.Config != t.Config {
			e.Notes = append(e.Notes, fmt.Sprintf("%q stays, since plug did not write it; remove it by hand", in.Entry))
			continue
		}
		if _, err := e.doc.cut(in.Entry); err != nil {
			return err
		}
		e.Entries = append(e.Entries, in.Entry)
	}
	var stillOut []removed
	for _, r := range e.record.Removed {
		switch {
		case e.doc.servers().Get(r.By) != nil:
			stillOut = append(stillOut, r)
		case slices.Contains(e.Moved, r.Name):
		case e.doc.servers().Get(r.Name) != nil:
			e.Notes = append(e.Notes, fmt.Sprintf("%s is not put back, since that name is in use again; the old entry is in %s", r.Name, e.store.Shared("backups")))
		default:
			if err := e.doc.restore(r.Name, r.Source); err != nil {
				return err
			}
			e.Moved = append(e.Moved, r.Name)
		}
	}
	e.record.Removed = stillOut
	return nil
}
