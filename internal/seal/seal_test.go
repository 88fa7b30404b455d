package seal_test

import (
	"errors"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"

	"mcplug/internal/seal"
	"mcplug/internal/state"
)

func TestSealedValueOpensAndShowsNothing(t *testing.T) {
	sealer := seal.Key("key").Sealer("session")
	for _, value := range []string{"", "principal", strings.Repeat("\x00\xff", 1000)} {
		text := sealer.Seal([]byte(value))
		if got, err := seal.Key("key").Sealer("session").Open(text); string(got) != value || err != nil {
			t.Errorf("opened %q, %v; want %q", got, err, value)
		}
		if url.QueryEscape(text) != text || text == sealer.Seal([]byte(value)) {
			t.Errorf("%q is not safe in a URL, or came out twice", text)
		}
	}
}

func TestForgeriesAreRefused(t *testing.T) {
	sealer := seal.Key("key").Sealer("session")
	value := []byte("principal")
	text := sealer.Seal(value)
	forgeries := []string{text + "A", text + "=", "not base64!", seal.Key("other").Sealer("session").Seal(value), seal.Key("key").Sealer("token").Seal(value)}
	for i := range text {
		other := "A"
		if text[i] == 'A' {
			other = "B"
		}
		forgeries = append(forgeries, text[:i], text[:i]+other+text[i+1:])
	}
	for _, forged := range forgeries {
		if got, err := sealer.Open(forged); !errors.Is(err, seal.ErrForged) {
			t.Errorf("Open(%q) = %q, %v", forged, got, err)
		}
	}
}

func openStore(t *testing.T, root, config string) *state.Store {
	t.Helper()
	store, err := state.OpenAt(root, config)
	if err != nil {
		t.Fatal(err)
	}
	return store
}

func TestEachConfigGetsOneKey(t *testing.T) {
	t.Setenv(seal.SecretEnv, "")
	root := t.TempDir()
	store := openStore(t, root, "a.json")
	keys := make([]seal.Key, 8)
	var loads sync.WaitGroup
	for i := range keys {
		loads.Go(func() { keys[i], _ = seal.LoadKey(store) })
	}
	loads.Wait()
	for _, key := range keys {
		if key != keys[0] || len(key) < 32 {
			t.Fatalf("racing loads got %q", keys)
		}
	}
	if other, err := seal.LoadKey(openStore(t, root, "b.json")); other == keys[0] || err != nil {
		t.Errorf("another config got %q, %v", other, err)
	}
}

func TestDamagedKeyIsNotReplaced(t *testing.T) {
	t.Setenv(seal.SecretEnv, "")
	store := openStore(t, t.TempDir(), "a.json")
	if err := os.WriteFile(store.Path("key.json"), []byte(`{"version":1,"da`), 0o600); err != nil {
		t.Fatal(err)
	}
	if key, err := seal.LoadKey(store); err == nil || !strings.Contains(err.Error(), "key.json") {
		t.Errorf("got %q, %v", key, err)
	}
}

func TestKeyFromTheEnvironment(t *testing.T) {
	store := openStore(t, t.TempDir(), "a.json")
	shared := strings.Repeat("k", 32)
	t.Setenv(seal.SecretEnv, shared)
	if key, err := seal.LoadKey(store); string(key) != shared || err != nil {
		t.Errorf("got %q, %v", key, err)
	}
	t.Setenv(seal.SecretEnv, shared[1:])
	if _, err := seal.LoadKey(store); err == nil || !strings.Contains(err.Error(), seal.SecretEnv) || strings.Contains(err.Error(), shared[1:]) {
		t.Errorf("a short key: got %v, want an error that names the variable and not its value", err)
	}
}
