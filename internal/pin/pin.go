// Package pin records each server's tool definitions at first sight, and says
// how later ones differ from those that the owner trusts.
package pin

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"mcplug/internal/state"
)

const version = 1

var (
	// ErrUnseen is the error for a server whose tools were never observed.
	ErrUnseen = errors.New("its tools have not been recorded yet")
	// ErrStale is the error for a review that is no longer the latest.
	ErrStale = errors.New("its tools changed again after they were shown; look at the new difference")
)

// Pins are the recorded tools of one config's servers. They are safe to use
// from several goroutines and processes.
type Pins struct{ store *state.Store }

// Open does no I/O.
func Open(store *state.Store) *Pins { return &Pins{store} }

// A record maps a server's tool names to their normalized definitions.
type record struct {
	Server  string            `json:"server"`
	Trusted map[string]string `json:"trusted"`
	// Seen is the latest list, or nil if that is the trusted one.
	Seen map[string]string `json:"seen"`
}

func (r record) changes() []Change {
	if r.Seen == nil {
		return nil
	}
	return compare(r.Trusted, r.Seen)
}

// path is named by hash because a server's name is any text, and file systems fold case.
func (p *Pins) path(server, suffix string) string {
	sum := sha256.Sum256([]byte(server))
	return p.store.Path("pins", hex.EncodeToString(sum[:12])+suffix)
}

func (p *Pins) file(server string) state.File[record] {
	return state.File[record]{Path: p.path(server, ".json"), Version: version}
}

// check tells a first sight from a file that has lost its contents, which
// must not pass for one.
func (p *Pins) check(server string, r *record) error {
	if r.Server == server && r.Trusted != nil {
		return nil
	}
	path := p.file(server).Path
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return ErrUnseen
	}
	return fmt.Errorf("%s is damaged: it lists no tools of this server; restore it or move it away", path)
}

// Observe records a server's whole tool list, as raw definitions by name, and
// returns how it differs from the trusted one, in order of name. The first list
// ever seen is trusted. After an error nothing is known to be trusted, so every
// tool of a pinned server must be withheld.
func (p *Pins) Observe(server string, tools map[string][]byte) ([]Change, error) {
	// The usual case costs a hash: a note says that these very bytes were
	// found trusted by the record as it now stands.
	note, listed := state.File[string]{Path: p.path(server, ".same"), Version: version}, digest(tools)
	before := p.fileStamp(server)
	if same, _ := note.Read(); before != "" && same == listed+before {
		return nil, nil
	}

	seen := make(map[string]string, len(tools))
	for name, definition := range tools {
		seen[name] = normalize(definition)
	}
	var changes []Change
	unchanged := errors.New("nothing to write")
	_, err := p.file(server).Update(func(r *record) error {
		if err := p.check(server, r); errors.Is(err, ErrUnseen) {
			*r = record{Server: server, Trusted: seen}
			return nil
		} else if err != nil {
			return err
		}
		if changes = compare(r.Trusted, seen); changes == nil {
			seen = nil
		}
		if (r.Seen == nil) != (seen == nil) || !maps.Equal(r.Seen, seen) {
			r.Seen = seen
			return nil
		}
		if changes == nil {
			// Written under the lock, so that the stamp is of the record just read.
			// Without the note the next look is only slower.
			_ = note.Write(listed + p.fileStamp(server))
		}
		return unchanged
	})
	if err != nil && !errors.Is(err, unchanged) {
		return nil, fmt.Errorf("check the pinned tools of %q: %w", server, err)
	}
	return changes, nil
}

func (p *Pins) fileStamp(server string) string {
	info, err := os.Stat(p.file(server).Path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(" ", info.Size(), " ", info.ModTime().UnixNano())
}

func digest[T string | []byte](tools map[string]T) string {
	h := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(tools)) {
		fmt.Fprintf(h, "%d %d %s", len(name), len(tools[name]), name)
		h.Write([]byte(tools[name]))
	}
	return hex.EncodeToString(h.Sum(nil)[:16])
}

// A Review is what the owner is asked to accept.
type Review struct {
	Server string `json:"server"`
	// Changes is empty if the latest list is the trusted one.
	Changes []Change `json:"changes"`
	// Digest names these changes and no others; give it to [Pins.Trust].
	Digest string `json:"digest"`
}

func (r record) digest() string {
	return digest(map[string]string{"trusted": digest(r.Trusted), "seen": digest(r.Seen)})
}

// Review returns, with their diffs, the changes in the list last observed. It
// needs no running server.
func (p *Pins) Review(server string) (Review, error) {
	r, err := p.file(server).Read()
	if err == nil {
		err = p.check(server, &r)
	}
	if err != nil {
		return Review{}, fmt.Errorf("server %q: %w", server, err)
	}
	review := Review{Server: server, Changes: append([]Change{}, r.changes()...), Digest: r.digest()}
	for i, c := range review.Changes {
		review.Changes[i].Diff = diffDefinitions(r.Trusted[c.Tool], r.Seen[c.Tool])
	}
	return review, nil
}

// Trust accepts the changes of the review with this digest, or fails with [ErrStale].
func (p *Pins) Trust(server, digest string) error {
	_, err := p.file(server).Update(func(r *record) error {
		if err := p.check(server, r); err != nil {
			return err
		}
		if r.digest() != digest {
			return ErrStale
		}
		if r.Seen != nil {
			r.Trusted, r.Seen = r.Seen, nil
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("server %q: %w", server, err)
	}
	return p.stampFile().Write(rand.Text())
}

func (p *Pins) stampFile() state.File[string] {
	return state.File[string]{Path: p.store.Path("pins.stamp"), Version: version}
}

// Stamp changes whenever any process gives trust; a gateway that withholds
// tools then observes them again. It reads one small file.
func (p *Pins) Stamp() string {
	stamp, _ := p.stampFile().Read() // a damaged stamp is replaced by the next trust
	return stamp
}
