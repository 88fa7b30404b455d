package config

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"slices"

	"mcplug/internal/jsonc"
	"mcplug/internal/textfile"
)

//go:embed starter.jsonc
var starter []byte

// ErrChanged reports that an edit was dropped because the file changed meanwhile.
var ErrChanged = textfile.ErrChanged

// A Draft is a config file as it is written, with its comments and variables.
// Its changes keep every other byte, and reach the disk only through [Edit].
type Draft struct {
	file *textfile.Snapshot
	doc  *jsonc.Doc
	// before is what was wrong with the file when it was read.
	before Problems
}

// ReadDraft reads the file at path, or the default one. A missing file is empty.
func ReadDraft(path string) (*Draft, error) {
	path, err := Locate(path)
	if err != nil {
		return nil, err
	}
	d := &Draft{}
	if d.file, err = textfile.Take(path, maxFileMiB); err != nil {
		return nil, err
	}
	text := textfile.Decode(d.file.Data)
	if len(bytes.TrimSpace(text)) == 0 {
		text = []byte("{}\n")
	}
	if d.doc, err = parseDoc(path, text); err != nil {
		return nil, err
	}
	_, err = d.Config()
	d.before, _ = errors.AsType[Problems](err)
	return d, nil
}

// Revision names the bytes that were read, as [Config.Revision] does.
func (d *Draft) Revision() string { return textfile.Revision(d.file.Data) }

// Config validates the draft as it stands.
func (d *Draft) Config() (*Config, error) { return Parse(d.file.Path, d.doc.Bytes()) }

// Edit changes the file at path, or the default one, in one step and under a
// lock. A missing file is made with mode 0600. Nothing is written if change
// fails, if the result has [Problems], or if revision is given and is no longer
// the file's ([ErrChanged]). An edit that only mends problems need not mend all.
func Edit(path, revision string, change func(*Draft) error) error {
	path, err := Locate(path)
	if err != nil {
		return err
	}
	unlock, err := textfile.Lock(path)
	if err != nil {
		return err
	}
	defer unlock()
	d, err := ReadDraft(path)
	if err != nil {
		return err
	}
	if revision != "" && revision != d.Revision() {
		return fmt.Errorf("%s %w", path, ErrChanged)
	}
	unchanged := d.doc.Bytes()
	if err := change(d); err != nil {
		if _, misshapen := errors.AsType[*jsonc.SyntaxError](err); misshapen && d.before != nil {
			return d.before
		}
		return err
	}
	if bytes.Equal(unchanged, d.doc.Bytes()) {
		return nil
	}
	c, err := d.Config()
	if after, _ := errors.AsType[Problems](err); err != nil && !mends(d.before, after) {
		return err
	}
	if c != nil && c.HoldsSecrets() {
		d.file.Perm &^= 0o007
	}
	return d.file.Replace(d.file.Encode(d.doc.Bytes()))
}

func mends(before, after Problems) bool {
	return len(after) < len(before) && !slices.ContainsFunc(after, func(a Problem) bool {
		return !slices.ContainsFunc(before, func(b Problem) bool { return a.Key == b.Key && a.Message == b.Message })
	})
}

// Init writes the starter config at path, with mode 0600, unless a file is there.
func Init(path string) (created bool, err error) {
	if file, err := textfile.Take(path, maxFileMiB); err != nil || file.Exists {
		return false, err
	}
	unlock, err := textfile.Lock(path)
	if err != nil {
		return false, err
	}
	defer unlock()
	file, err := textfile.Take(path, maxFileMiB)
	if err != nil || file.Exists {
		return false, err
	}
	return true, file.Replace(starter)
}
