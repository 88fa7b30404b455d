package auth

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"mcplug/internal/config"
)

const (
	// keysFor is how long a key that its provider has withdrawn can go unnoticed.
	// A new key is fetched as soon as a token names it.
	keysFor         = 15 * time.Minute
	providerTimeout = 10 * time.Second
	maxProviderBody = 1 << 20
)

// providerKeys finds a provider's keys at first use, so that the gateway starts
// while the provider is down.
type providerKeys struct {
	auth    config.Auth
	client  *http.Client
	current atomic.Pointer[keySet]
	finding singleflight.Group
}

type keySet struct {
	*oidc.RemoteKeySet
	found time.Time
}

func newProviderKeys(a config.Auth) *providerKeys {
	transport := pacedTransport{rate.NewLimiter(rate.Every(time.Second), 5)}
	return &providerKeys{auth: a, client: &http.Client{Transport: transport, Timeout: providerTimeout}}
}

func (p *providerKeys) get() (*keySet, error) {
	if keys := p.current.Load(); keys != nil && time.Since(keys.found) < keysFor {
		return keys, nil
	}
	_, err, _ := p.finding.Do("", func() (any, error) {
		ctx := oidc.ClientContext(context.Background(), p.client)
		metadata := oidc.ProviderConfig{JWKSURL: p.auth.JWKSURL}
		if metadata.JWKSURL == "" {
			provider, err := oidc.NewProvider(ctx, p.auth.Issuer)
			if err == nil {
				err = provider.Claims(&metadata)
			}
			if err != nil {
				return nil, err
			}
		}
		p.current.Store(&keySet{oidc.NewRemoteKeySet(ctx, metadata.JWKSURL), time.Now()})
		return nil, nil
	})
	return p.current.Load(), err
}

// A keyLookup checks one signature. It keeps the error that the verifier would
// flatten, since keys that cannot be had are our fault and not the client's.
type keyLookup struct {
	keys        *providerKeys
	unreachable error
}

func (k *keyLookup) VerifySignature(ctx context.Context, jwt string) ([]byte, error) {
	keys, err := k.keys.get()
	if err != nil {
		k.unreachable = err
		return nil, err
	}
	payload, err := keys.VerifySignature(ctx, jwt)
	k.unreachable = errors.Unwrap(err) // only a failed fetch has a cause
	return payload, err
}

// A pacedTransport keeps forged tokens, each of which asks for the keys again,
// from becoming a flood at the provider. Those that wait share one fetch.
type pacedTransport struct{ pace *rate.Limiter }

func (t pacedTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if err := t.pace.Wait(r.Context()); err != nil {
		return nil, err
	}
	resp, err := http.DefaultTransport.RoundTrip(r)
	if err == nil {
		resp.Body = http.MaxBytesReader(nil, resp.Body, maxProviderBody)
	}
	return resp, err
}
