package preset

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcplug/internal/config"
	"mcplug/internal/secret"
)

// A Request is a server to add, as a person gives it.
type Request struct {
	Name string `json:"name"`
	// Target is a URL, a SQLite file, or a preset's name and its directories.
	// The preset's name may be left out if it is Name.
	Target []string `json:"target,omitempty"`
	// Command is a program and its arguments, in place of Target.
	Command []string          `json:"command,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	// SSH is the host through which to reach a database.
	SSH string `json:"ssh,omitempty"`
	// Adapter is a built-in server, in place of Target, and Settings its form, by each setting's key.
	Adapter  string            `json:"adapter,omitempty"`
	Settings map[string]string `json:"settings,omitempty"`
	// Revision, if given, must still be the file's; see [config.Edit].
	Revision string `json:"revision,omitempty"`
}

// Added is what [Add] did.
type Added struct {
	Name  string      `json:"name"`
	Entry config.Spec `json:"entry"`
	// Stored names the values that went to the vault.
	Stored []string `json:"stored,omitempty"`
	// Notes say what else happened, and what is left to do.
	Notes []string `json:"notes,omitempty"`
}

// Add writes an optional entry into the config at path. A database's password,
// and each variable or header that is or holds a secret, goes to the vault.
func Add(path string, vault *secret.Vault, r Request) (*Added, error) {
	spec, notes, err := r.entry()
	if err != nil {
		return nil, err
	}
	switch {
	case len(r.Env) > 0 && spec.URL != "":
		return nil, errors.New("variables are not sent to a URL; give a header")
	case len(r.Headers) > 0 && spec.URL == "":
		return nil, errors.New("headers go only with a URL; give a variable")
	case r.SSH != "" && spec.DSN == "":
		return nil, errors.New("an SSH tunnel goes only with a database")
	}
	spec.Optional, spec.SSH = true, cmp.Or(spec.SSH, r.SSH)
	spec.Env, spec.Headers = overlay(spec.Env, r.Env), overlay(spec.Headers, r.Headers)
	added := &Added{Name: r.Name, Entry: spec, Notes: notes}
	err = config.Edit(path, r.Revision, func(d *config.Draft) error {
		held := &stash{vault: vault}
		if err := held.take(r.Name, &added.Entry); err != nil {
			return err
		}
		if err := d.Add(r.Name, added.Entry.JSON()); err != nil {
			return err
		}
		if err := r.applySettings(d); err != nil {
			return err
		}
		cfg, err := d.Config()
		if err != nil {
			return err
		}
		if len(cfg.Entry(r.Name).Launch.WrittenSecrets()) > 0 {
			added.Notes = append(added.Notes, "its URL or arguments hold a secret, which is now in the file; store it with `plug secret set NAME` and write ${keyring:NAME} there")
		}
		added.Stored = held.names()
		notice, err := held.save()
		if notice != "" {
			added.Notes = slices.Insert(added.Notes, 0, notice)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return added, nil
}

func overlay(base, top map[string]string) map[string]string {
	if base == nil {
		return maps.Clone(top)
	}
	maps.Copy(base, top)
	return base
}

// A stash moves secrets out of entries and into the vault. It stores nothing
// before save, so an entry that proves invalid leaves nothing behind.
type stash struct {
	vault  *secret.Vault
	values map[string]string
	err    error
}

// take replaces the secrets in the entry with references to the vault.
func (s *stash) take(name string, spec *config.Spec) error {
	stem := cmp.Or(config.Prefix(name), "server")
	if strings.Contains(spec.DSN, "://") {
		var err error
		spec.DSN, err = config.ReplacePasswords(spec.DSN, func(password string) string { return s.hold(stem+"-password", password) })
		if err != nil {
			return err
		}
	} else if len((config.Launch{DSN: spec.DSN}).WrittenSecrets()) > 0 && !strings.Contains(spec.DSN, "${") {
		spec.DSN = s.hold(stem+"-dsn", spec.DSN) // each driver quotes a password in its own way
	}
	for _, table := range []map[string]string{spec.Env, spec.Headers} {
		for _, key := range slices.Sorted(maps.Keys(table)) {
			value := table[key]
			holdsOne := len(config.Launch{Env: map[string]string{key: value}}.WrittenSecrets()) > 0
			if value != "" && (secret.LooksSecret(key) || holdsOne) && !strings.Contains(value, "${") {
				table[key] = s.hold(stem+"-"+config.Prefix(key), value)
			}
		}
	}
	return s.err
}

// hold picks a name that replaces nothing: every config shares the vault.
func (s *stash) hold(stem, value string) (reference string) {
	if s.values == nil {
		s.values = map[string]string{}
	}
	for name, n := stem, 2; ; name, n = fmt.Sprint(stem, "-", n), n+1 {
		stored, held := s.values[name]
		var err error
		if !held {
			stored, err = s.vault.Get(name)
		}
		if err == nil && stored != value {
			continue
		}
		if !errors.Is(err, secret.ErrNotFound) {
			s.err = cmp.Or(s.err, err)
		}
		s.values[name] = value
		return "${keyring:" + name + "}"
	}
}

// names returns the names under which the secrets are stored.
func (s *stash) names() []string { return slices.Sorted(maps.Keys(s.values)) }

// save stores the secrets. The notice is for the user, if there is no OS keyring.
func (s *stash) save() (notice string, err error) {
	for _, name := range s.names() {
		place, err := s.vault.Set(name, s.values[name])
		if err != nil {
			return "", fmt.Errorf("store the secret %s: %w", name, err)
		}
		if place == secret.File {
			notice = s.vault.FileNotice()
		}
	}
	return notice, nil
}
