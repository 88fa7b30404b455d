package secret

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zalando/go-keyring"

	"mcplug/internal/state"
)

// testVault has the library's in-memory keyring behind it.
func testVault(t *testing.T, root, config string) *Vault {
	t.Helper()
	keyring.MockInit()
	present := ringPresent
	ringPresent = func() bool { return true }
	t.Cleanup(func() { ringPresent = present })
	t.Setenv(KeyringEnv, "")
	store, err := state.OpenAt(root, filepath.Join(root, config))
	if err != nil {
		t.Fatal(err)
	}
	return Open(store)
}

func mustSet(t *testing.T, v *Vault, name, value string, want Place) {
	t.Helper()
	if place, err := v.Set(name, value); err != nil || place != want {
		t.Fatalf("Set = %q, %v; want %q", place, err, want)
	}
	if got, err := v.Get(name); got != value || err != nil {
		t.Fatalf("Get = %.20q, %v", got, err)
	}
}

func TestKeyringHoldsValuesOfAnySize(t *testing.T) {
	v := testVault(t, t.TempDir(), "a")
	for _, size := range []int{1, 5000, 6000, 2, 7000} {
		mustSet(t, v, "A", strings.Repeat("hunter2", size), Keyring)
		direct, _ := keyring.Get("mcplug", "A")
		key, _ := keyring.Get("mcplug", "A"+keySuffix)
		if (direct == "") == (key == "") || len(direct) > maxItem {
			t.Errorf("size %d: the keyring has %d bytes and a key of %d", size, len(direct), len(key))
		}
		if records, _ := v.index.Read(); records["A"].Value != nil {
			t.Error("the value is in the file")
		}
	}
	if err := v.Delete("A"); err != nil {
		t.Fatal(err)
	}
	if _, err := keyring.Get("mcplug", "A"+keySuffix); err == nil {
		t.Error("the key is left")
	}
	if _, err := v.Get("A"); !errors.Is(err, ErrNotFound) || !strings.Contains(err.Error(), "`plug secret set A`") {
		t.Errorf("got %v", err)
	}
}

func TestValueStaysInTheFileWhenAKeyringAppears(t *testing.T) {
	v := testVault(t, t.TempDir(), "a")
	ringPresent = func() bool { return false }
	mustSet(t, v, "A", "not \xff text", File)
	if info, err := os.Stat(v.Path()); err != nil || runtime.GOOS != "windows" && info.Mode() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
	ringPresent = func() bool { return true }
	if err := v.Replace("A", "second"); err != nil {
		t.Fatal(err)
	}
	t.Setenv(KeyringEnv, "file")
	if got, err := v.Get("A"); got != "second" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestLockedKeyringIsNoReasonToUseTheFile(t *testing.T) {
	v := testVault(t, t.TempDir(), "a")
	mustSet(t, v, "A", "value", Keyring)
	keyring.MockInitWithError(errors.New("locked"))
	if _, err := v.Set("B", "value"); err == nil || !strings.Contains(err.Error(), "unlock it") {
		t.Errorf("Set: %v", err)
	}
	if _, err := v.Get("A"); err == nil || errors.Is(err, ErrNotFound) {
		t.Errorf("Get: %v", err)
	}
	if err := v.Delete("A"); err == nil {
		t.Error("Delete claims to have removed it")
	}
	if items, _ := v.List(); len(items) != 1 {
		t.Errorf("listed %v", items)
	}
}

func TestSecretsBelongToTheUserAndTokensToAConfig(t *testing.T) {
	root := t.TempDir()
	a, b := testVault(t, root, "a"), testVault(t, root, "b")
	mustSet(t, a, "shared", "value", Keyring)
	mustSet(t, a.Tokens(), "token", "value", Keyring)
	if items, _ := b.List(); len(items) != 1 || items[0].Name != "shared" {
		t.Errorf("listed %v", items)
	}
	for _, v := range []*Vault{a, b.Tokens()} {
		if _, err := v.Get("token"); !errors.Is(err, ErrNotFound) {
			t.Errorf("got %v", err)
		}
	}
}

func TestHangingKeyringIsLeftBehindOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		busy, hang, started := make(chan struct{}, 1), make(chan struct{}), make(chan struct{}, 3)
		for range 3 {
			_, err := within(time.Minute, busy, func() (string, error) {
				started <- struct{}{}
				<-hang
				return "late", nil
			})
			if err == nil {
				t.Error("no error")
			}
		}
		close(hang)
		if got, err := within(time.Minute, busy, func() (string, error) { return "ok", nil }); got != "ok" || len(started) != 1 {
			t.Errorf("got %q, %v after %d operations", got, err, len(started))
		}
	})
}
