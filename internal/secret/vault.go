package secret

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"mcplug/internal/seal"
	"mcplug/internal/state"
)

// KeyringEnv names the variable that, set to "file", keeps plug out of the OS keyring.
const KeyringEnv = "MCPLUG_KEYRING"

// MaxValue is the size of the largest value, in bytes.
const MaxValue = 1 << 20

const (
	maxName = 128
	// maxItem fits every keyring: Windows takes 2,560 bytes and macOS about 2,900.
	maxItem = 2048
	// keySuffix names the item that holds the key of a larger value. No name has a space.
	keySuffix = " (key)"
)

// ErrNotFound reports a name under which nothing is stored.
var ErrNotFound = errors.New("not set")

// A Place is where a value is kept.
type Place string

// The places.
const (
	Keyring Place = "keyring"
	File    Place = "file"
)

// An Item describes a stored value.
type Item struct {
	Name    string    `json:"name"`
	Place   Place     `json:"place"`
	Updated time.Time `json:"updated"`
}

// A record is the index's entry for one name. Keyrings cannot be listed, and a
// value must stay readable where it was put when a keyring appears later.
type record struct {
	Place   Place     `json:"place"`
	Updated time.Time `json:"updated"`
	// Value is the value itself, in a File.
	Value []byte `json:"value,omitempty"`
	// Sealed is a value too large for the keyring, which holds its key instead.
	Sealed string `json:"sealed,omitempty"`
}

// A Vault stores named values in the OS keyring, or where there is none in a
// file that only the owner reads. Several processes may use one at once.
type Vault struct {
	store *state.Store
	index state.File[map[string]record]
	ring  ring
}

// Open returns the user's own secrets, which every config shares. It does no I/O.
func Open(store *state.Store) *Vault { return open(store, store.Shared("secrets.json"), "mcplug") }

// Tokens returns the separate vault that holds this config's sign-ins.
func (v *Vault) Tokens() *Vault {
	return open(v.store, v.store.Path("tokens.json"), "mcplug-tokens-"+v.store.Scope)
}

func open(store *state.Store, path, service string) *Vault {
	return &Vault{store, state.File[map[string]record]{Path: path, Version: 1}, ring{service}}
}

// Path is the file that lists the names, and holds the values whose place is [File].
func (v *Vault) Path() string { return v.index.Path }

// Get returns the value stored under name, or an error that wraps [ErrNotFound].
func (v *Vault) Get(name string) (string, error) {
	value, err := v.get(name)
	if errors.Is(err, ErrNotFound) {
		return "", fmt.Errorf("secret %q is %w; run `plug secret set %s`", name, ErrNotFound, name)
	} else if err != nil {
		return "", fmt.Errorf("read secret %q: %w", name, err)
	}
	return value, nil
}

func (v *Vault) get(name string) (string, error) {
	records, err := v.index.Read()
	if err != nil {
		return "", err
	}
	rec, listed := records[name]
	switch {
	case rec.Place == File:
		return string(rec.Value), nil
	case rec.Sealed != "":
		key, err := v.ring.get(name + keySuffix)
		if err != nil {
			return "", err
		}
		value, err := seal.Key(key).Sealer(name).Open(rec.Sealed)
		if err != nil {
			return "", errors.New("its key in the OS keyring was replaced; set it again")
		}
		return string(value), nil
	}
	// The keyring outlives the state directory, so an unlisted name may be there.
	value, err := v.ring.get(name)
	if !listed && errors.Is(err, errNoKeyring) {
		return "", ErrNotFound
	}
	return value, err
}

// Set stores value under name and says where it went: tell the user if that is
// [File]. A keyring that is there but locked is an error, not a reason to use the file.
func (v *Vault) Set(name, value string) (Place, error) {
	place, err := Keyring, v.put(name, value, Keyring)
	if errors.Is(err, errNoKeyring) {
		place, err = File, v.put(name, value, File)
	}
	return place, err
}

// Replace is [Vault.Set] for a name that is listed, whose value stays in the
// same place, so that every process that could read it still can.
func (v *Vault) Replace(name, value string) error {
	records, err := v.index.Read()
	if err != nil {
		return err
	}
	rec, listed := records[name]
	if !listed {
		return fmt.Errorf("secret %q is %w", name, ErrNotFound)
	}
	return v.put(name, value, rec.Place)
}

func (v *Vault) put(name, value string, place Place) error {
	if err := CheckName(name); err != nil {
		return err
	}
	if value == "" || len(value) > MaxValue {
		return fmt.Errorf("secret %q has %d bytes; give it from 1 byte to 1 MiB", name, len(value))
	}
	rec := record{Place: place, Updated: time.Now().UTC().Truncate(time.Second)}
	var err error
	switch {
	case place == File:
		rec.Value = []byte(value)
	case len(value) <= maxItem:
		err = v.ring.set(name, value)
	default:
		rec.Sealed, err = v.seal(name, value)
	}
	if err != nil {
		return fmt.Errorf("store secret %q: %w", name, err)
	}
	var old record
	_, err = v.index.Update(func(records *map[string]record) error {
		if *records == nil {
			*records = map[string]record{}
		}
		old, (*records)[name] = (*records)[name], rec
		return nil
	})
	if err == nil && old.Place == Keyring && (place == File || old.item(name) != rec.item(name)) {
		_ = v.ring.remove(old.item(name)) // the new value is stored, and is the one that is read
	}
	return err
}

// seal keeps an existing key, so that writing the index is the only step that changes the value.
func (v *Vault) seal(name, value string) (string, error) {
	key, err := v.ring.get(name + keySuffix)
	if errors.Is(err, ErrNotFound) {
		key = rand.Text() + rand.Text()
		err = v.ring.set(name+keySuffix, key)
	}
	return seal.Key(key).Sealer(name).Seal([]byte(value)), err
}

// item is the record's name in the keyring.
func (r record) item(name string) string {
	if r.Sealed != "" {
		return name + keySuffix
	}
	return name
}

// Delete removes name, or returns an error that wraps [ErrNotFound].
func (v *Vault) Delete(name string) error {
	records, err := v.index.Read()
	if err != nil {
		return err
	}
	rec, listed := records[name]
	// Even for a File: an older value left in the keyring would be read next.
	err = v.ring.remove(rec.item(name))
	switch {
	case !listed && (errors.Is(err, ErrNotFound) || errors.Is(err, errNoKeyring)):
		return fmt.Errorf("secret %q is %w; `plug secret ls` lists the names", name, ErrNotFound)
	case err != nil && rec.Place != File && !errors.Is(err, ErrNotFound):
		return fmt.Errorf("remove secret %q: %w", name, err)
	}
	_, err = v.index.Update(func(records *map[string]record) error {
		delete(*records, name)
		return nil
	})
	return err
}

// List describes what is stored, by name. It does not touch the keyring.
func (v *Vault) List() ([]Item, error) {
	records, err := v.index.Read()
	items := make([]Item, 0, len(records))
	for _, name := range slices.Sorted(maps.Keys(records)) {
		items = append(items, Item{name, records[name].Place, records[name].Updated})
	}
	return items, err
}

// FileNotice is what to tell a user whose value went to [File].
func (v *Vault) FileNotice() string {
	why := "There is no OS keyring here"
	if os.Getenv(KeyringEnv) == string(File) {
		why = KeyringEnv + " is set to file"
	}
	return fmt.Sprintf("%s, so it is kept unencrypted in %s, which only you can read.", why, v.Path())
}

// CheckName refuses a name that could not be written in ${keyring:NAME}.
func CheckName(name string) error {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./@"
	if name == "" || len(name) > maxName || strings.Trim(name, allowed) != "" {
		// The name is not repeated: it may be NAME=value.
		return fmt.Errorf("a secret's name is 1 to %d letters, digits and _ - . / @", maxName)
	}
	return nil
}
