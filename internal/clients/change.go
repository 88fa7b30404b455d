package clients

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/rogpeppe/go-internal/diff"

	"mcplug/internal/secret"
	"mcplug/internal/state"
	"mcplug/internal/textfile"
)

// A Change is what an install or uninstall did to a client's file, or would do.
type Change struct {
	Client string `json:"client"`
	File   string `json:"file"`
	// Changed is false if the file was already as wanted.
	Changed bool `json:"changed"`
	// Entries are plug's own, and Moved the client's that were removed or put back.
	Entries []string `json:"entries"`
	Moved   []string `json:"moved,omitempty"`
	// Diff has secrets masked.
	Diff   string   `json:"diff,omitempty"`
	Backup string   `json:"backup,omitempty"`
	Probed []Probed `json:"probed,omitempty"`
	Notes  []string `json:"notes,omitempty"`
}

// A record is what uninstall needs to know about one client's file.
type record struct {
	// Written is the revision that plug last wrote. While the file still has it,
	// the file from before plug is Original, or no file at all if Created.
	Written  string `json:"written,omitempty"`
	Original string `json:"original,omitempty"`
	Created  bool   `json:"created,omitempty"`

	Removed []removed `json:"removed,omitempty"`
}

// A removed is an entry that -replace took out.
type removed struct {
	Name   string `json:"name"`
	Source string `json:"source"`
	// By is the entry of plug's that serves it.
	By string `json:"by"`
}

// An edit is one client's file, open under the lock that all installs share.
type edit struct {
	Change
	client  Client
	store   *state.Store
	file    *textfile.Snapshot
	doc     document
	records state.File[map[string]record]
	record  record
	secrets secret.Redactor
	unlock  func()
}

func (c Client) open(ctx context.Context, store *state.Store, path string) (_ *edit, err error) {
	e := &edit{
		Change: Change{Client: c.Name, File: path, Entries: []string{}}, client: c, store: store,
		records: state.File[map[string]record]{Path: store.Shared("installs.json"), Version: 1},
	}
	if e.unlock, err = state.Lock(ctx, store.Shared("installs.edit.lock")); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			e.unlock()
		}
	}()
	if e.file, err = textfile.Take(path, maxFileMiB); err != nil {
		return nil, err
	}
	if e.doc, err = c.parse(path, e.file.Data); err != nil {
		return nil, fmt.Errorf("%w; mend the file first, since plug does not overwrite what it cannot read", err)
	}
	e.learnSecrets()
	all, err := e.records.Read()
	if e.record = all[path]; e.record.Written != textfile.Revision(e.file.Data) {
		e.record = record{Removed: e.record.Removed}
	}
	return e, err
}

func (e *edit) learnSecrets() {
	for _, s := range (&reader{client: e.client}).servers(e.doc.servers()) {
		if _, entry, err := s.check(); err == nil {
			e.secrets.Add(entry.Launch.WrittenSecrets()...)
		}
	}
}

// finish makes the file hold data. One that install made goes when it is empty.
// keep may amend the record once the backup is made.
func (e *edit) finish(data []byte, dryRun bool, keep func()) (*Change, error) {
	if e.Changed = !bytes.Equal(data, e.file.Data); !e.Changed {
		return &e.Change, nil
	}
	e.learnSecrets()
	lines := func(data []byte) []byte { return bytes.ReplaceAll(textfile.Decode(data), []byte("\r\n"), []byte("\n")) }
	text := string(diff.Diff(e.File, lines(e.file.Data), e.File, lines(data)))
	e.Diff = e.secrets.RedactBody(text, len(text))
	if dryRun {
		return &e.Change, nil
	}
	if e.file.Exists {
		// Beside the file, a copy of its secrets could end up in a repository.
		name := fmt.Sprintf("%s-%s-%.8s%s", e.client.Name, time.Now().Format("20060102-150405"), textfile.Revision(e.file.Data), filepath.Ext(e.File))
		e.Backup = e.store.Shared("backups", name)
		if err := state.WriteFile(e.Backup, e.file.Data, 0o600); err != nil {
			return nil, fmt.Errorf("back up %s: %w", e.File, err)
		}
	}
	keep()
	e.record.Written = textfile.Revision(data)

	// What was taken out is on record before it leaves the file, and until it is back.
	var old record
	err := e.save(func(r record) record {
		old = r
		r.Removed = slices.Concat(e.record.Removed, r.Removed)
		return r
	})
	if err != nil {
		return nil, err
	}
	if err := e.file.Replace(data); err != nil {
		return nil, errors.Join(err, e.save(func(record) record { return old }))
	}
	if e.record.Created && len(data) == 0 {
		_ = os.Remove(e.File)
	}
	return &e.Change, e.save(func(record) record { return e.record })
}

func (e *edit) save(change func(record) record) error {
	_, err := e.records.Update(func(all *map[string]record) error {
		if *all == nil {
			*all = map[string]record{}
		}
		(*all)[e.File] = change((*all)[e.File])
		return nil
	})
	return err
}
