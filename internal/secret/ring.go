package secret

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/zalando/go-keyring"
)

// ringWait leaves a person the time to answer an unlock prompt.
const ringWait = 30 * time.Second

var errNoKeyring = errors.New("the OS keyring is not available")

// ringBusy admits one operation at a time. The library's cannot be cancelled,
// so a keyring that hangs holds one goroutine and shows one prompt, not many.
var ringBusy = make(chan struct{}, 1)

// A ring is one service's items in the OS keyring.
type ring struct{ service string }

func (r ring) get(name string) (string, error) {
	return useRing(func() (string, error) { return keyring.Get(r.service, name) })
}

func (r ring) set(name, value string) error {
	_, err := useRing(func() (string, error) { return "", keyring.Set(r.service, name, value) })
	return err
}

func (r ring) remove(name string) error {
	_, err := useRing(func() (string, error) { return "", keyring.Delete(r.service, name) })
	return err
}

func useRing(op func() (string, error)) (string, error) {
	switch setting := os.Getenv(KeyringEnv); setting {
	case "":
	case string(File):
		return "", fmt.Errorf("%w while %s=file; unset that, or set the value again", errNoKeyring, KeyringEnv)
	default:
		return "", fmt.Errorf("%s is %q; set it to file or leave it unset", KeyringEnv, setting)
	}
	value, err := within(ringWait, ringBusy, func() (string, error) {
		if !ringPresent() {
			return "", errNoKeyring
		}
		return op()
	})
	switch {
	case err == nil:
		return value, nil
	case errors.Is(err, keyring.ErrNotFound):
		return "", ErrNotFound
	case errors.Is(err, errNoKeyring), errors.Is(err, keyring.ErrUnsupportedPlatform), ringAbsent(err):
		return "", fmt.Errorf("%w in this session; run plug in your desktop session, or set the value again here", errNoKeyring)
	}
	return "", fmt.Errorf("the OS keyring failed: %w; unlock it, or set %s=file to keep secrets in a file", err, KeyringEnv)
}

// within runs op while holding busy, and stops waiting for it after limit.
func within(limit time.Duration, busy chan struct{}, op func() (string, error)) (string, error) {
	timeout := time.After(limit)
	select {
	case busy <- struct{}{}:
		var value string
		done := make(chan error, 1)
		go func() {
			var err error
			value, err = op()
			<-busy
			done <- err
		}()
		select {
		case err := <-done:
			return value, err
		case <-timeout:
		}
	case <-timeout:
	}
	return "", fmt.Errorf("no answer in %v", limit)
}
