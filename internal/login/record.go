// Package login signs in to hosted servers with OAuth, and keeps their tokens
// fresh for every process that serves the same config.
package login

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"mcplug/internal/secret"
	"mcplug/internal/state"
)

const (
	version = 1
	// lockWait outlasts a holder that waits for both the keyring and the issuer.
	lockWait = 2 * time.Minute
)

// A Record says that an entry is signed in. It holds no credential, so that
// finding none, or noticing a change, takes no keyring.
type Record struct {
	// Server is a hash of the URL that the tokens are for, which may itself hold a key.
	Server string `json:"server"`
	Issuer string `json:"issuer"`
	// ClientID is set for a client that the config names.
	ClientID string    `json:"client_id,omitempty"`
	Since    time.Time `json:"since"`
	// Revision changes whenever the tokens do.
	Revision string `json:"revision"`
}

// A slot is where one entry's sign-in is kept.
type slot struct {
	name   string // in the vault
	record state.File[Record]
	tokens *secret.Vault
}

func newSlot(store *state.Store, vault *secret.Vault, entryName string) slot {
	name := "login-" + digest(entryName)
	return slot{name, state.File[Record]{Path: store.Path("logins", name+".json"), Version: version}, vault.Tokens()}
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

// lock is held to read or change the tokens.
func (s slot) lock(ctx context.Context) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	return state.Lock(ctx, s.record.Path+".lock")
}

// stat returns nil if there is no record.
func (s slot) stat() os.FileInfo {
	info, err := os.Stat(s.record.Path)
	if err != nil {
		return nil
	}
	return info
}

// load returns nil if the tokens are gone.
func (s slot) load() (*grant, error) {
	text, err := s.tokens.Get(s.name)
	if errors.Is(err, secret.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	g := new(grant)
	if err := json.Unmarshal([]byte(text), g); err != nil || g.Version != version {
		return nil, errors.New("the stored sign-in is damaged, or from a newer plug; sign in again")
	}
	return g, nil
}

// revise comes before a change of the tokens, so that no crash leaves another
// process sure of a refresh token that has been used.
func (s slot) revise(rec *Record) error {
	rec.Revision = rand.Text()
	return s.record.Write(*rec)
}

func (s slot) save(ctx context.Context, rec Record, g *grant) (secret.Place, error) {
	unlock, err := s.lock(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	place, err := s.tokens.Set(s.name, g.encode())
	if err != nil {
		return "", err
	}
	return place, s.revise(&rec)
}

// A SignOut says what [Logout] did.
type SignOut struct {
	WasSignedIn bool
	// NotRevoked is why the issuer may still honour the tokens, if it may.
	NotRevoked error
}

// Logout forgets an entry's tokens, at once for running gateways too, and asks
// their issuer to revoke them. The entry need not be in the config any more.
func Logout(ctx context.Context, store *state.Store, vault *secret.Vault, entryName string) (SignOut, error) {
	s := newSlot(store, vault, entryName)
	if s.stat() == nil {
		return SignOut{}, nil
	}
	unlock, err := s.lock(ctx)
	if err != nil {
		return SignOut{}, err
	}
	g, notRevoked := s.load()
	// The record goes first: signing out must work while the keyring is locked.
	if err = os.Remove(s.record.Path); err == nil {
		if err = s.tokens.Delete(s.name); errors.Is(err, secret.ErrNotFound) {
			err = nil
		} else if err != nil {
			err = fmt.Errorf("signed out, but the tokens are still stored: %w", err)
		}
	}
	unlock()
	if g != nil {
		notRevoked = g.revoke(ctx)
	}
	return SignOut{true, notRevoked}, err
}
