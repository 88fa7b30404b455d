// Package seal makes values that a client can carry but neither read nor forge.
package seal

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"os"

	"mcplug/internal/state"
)

// SecretEnv names the variable through which replicas share one key.
const SecretEnv = "MCPLUG_SECRET"

const minSecret = 32

// ErrForged reports text that was altered, or sealed by another key or for another purpose.
var ErrForged = errors.New("not sealed by this gateway")

// A Key is the root from which each purpose derives its own sealer.
type Key string

// LoadKey returns the key in the environment, or else the one stored for this
// config, which it makes on first use.
func LoadKey(store *state.Store) (Key, error) {
	if secret := os.Getenv(SecretEnv); secret != "" {
		if len(secret) < minSecret {
			return "", fmt.Errorf("%s has %d characters and needs %d; make one with `openssl rand -hex 32`", SecretEnv, len(secret), minSecret)
		}
		return Key(secret), nil
	}
	file := state.File[Key]{Path: store.Path("key.json"), Version: 1}
	if key, err := file.Read(); key != "" || err != nil {
		return key, err
	}
	return file.Update(func(key *Key) error {
		if *key == "" {
			*key = Key(rand.Text() + rand.Text())
		}
		return nil
	})
}

// A Sealer seals values of one purpose. It is safe for concurrent use.
type Sealer struct{ aead cipher.AEAD }

// Sealer derives the sealer for purpose. What one purpose sealed, no other opens.
func (k Key) Sealer(purpose string) Sealer {
	// These fail only for a key size that is not AES's.
	key, _ := hkdf.Key(sha256.New, []byte(k), nil, purpose, 32)
	block, _ := aes.NewCipher(key)
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return Sealer{aead}
}

// Seal returns value as text that is safe in a URL or a header, and never the same twice.
func (s Sealer) Seal(value []byte) string {
	return base64.RawURLEncoding.EncodeToString(s.aead.Seal(nil, nil, value, nil))
}

// Open returns the value that text was sealed from, or [ErrForged].
func (s Sealer) Open(text string) ([]byte, error) {
	sealed, err := base64.RawURLEncoding.Strict().DecodeString(text)
	if err != nil {
		return nil, ErrForged
	}
	value, err := s.aead.Open(nil, nil, sealed, nil)
	if err != nil {
		return nil, ErrForged
	}
	return value, nil
}
