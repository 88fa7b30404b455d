package oauthclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	maxDocument = 32 << 10
	// A document is remembered long enough for one sign-in, among at most maxDocuments.
	documentLife = 5 * time.Minute
	maxDocuments = 64
)

// documents fetches client ID metadata documents.
type documents struct {
	client *http.Client

	mu     sync.Mutex
	recent map[string]fetched
}

type fetched struct {
	client Client
	at     time.Time
}

func (d *documents) find(ctx context.Context, id string, mayFetch func() error) (Client, error) {
	u, err := url.Parse(id)
	if err != nil || len(id) > maxCallback || u.Scheme != "https" || u.User != nil || strings.Contains(id, "#") ||
		strings.ContainsFunc(u.Host, func(r rune) bool { return r > '~' }) ||
		len(u.Path) < 2 || path.Clean(u.Path) != strings.TrimSuffix(u.Path, "/") {
		return Client{}, errors.New("a client_id that is a URL must be https, with a plain path and no user name or fragment")
	}
	d.mu.Lock()
	known, ok := d.recent[id]
	d.mu.Unlock()
	if ok && time.Since(known.at) < documentLife {
		return known.client, nil
	}
	if err := mayFetch(); err != nil {
		return Client{}, err
	}
	c, err := d.fetch(ctx, id)
	if err != nil {
		return Client{}, fmt.Errorf("the client's metadata document at %s %w", u.Host, err)
	}
	c.Name, c.Publisher = displayName(cmp.Or(c.Name, u.Host)), u.Host

	d.mu.Lock()
	defer d.mu.Unlock()
	if d.recent == nil || len(d.recent) >= maxDocuments {
		d.recent = map[string]fetched{}
	}
	d.recent[id] = fetched{c, time.Now()}
	return c, nil
}

// fetch returns errors that anyone may read: they tell nothing of the gateway's own network.
func (d *documents) fetch(ctx context.Context, id string) (Client, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, id, nil)
	if err != nil {
		return Client{}, err
	}
	req.Header.Set("Accept", "application/json")
	req.Header.Set("User-Agent", "mcplug")
	resp, err := d.client.Do(req)
	if err != nil {
		return Client{}, errors.New("cannot be fetched; it must be on a public HTTPS address that the gateway can reach")
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return Client{}, fmt.Errorf("answered with status %d and must answer with 200", resp.StatusCode)
	}
	var doc struct {
		Client
		Method  string   `json:"token_endpoint_auth_method"`
		Methods []string `json:"token_endpoint_auth_methods_supported"`
	}
	switch err := json.NewDecoder(http.MaxBytesReader(nil, resp.Body, maxDocument)).Decode(&doc); {
	case err != nil:
		return Client{}, fmt.Errorf("is not client metadata in JSON of at most %d bytes", maxDocument)
	case doc.ID != id:
		return Client{}, errors.New("must give its own URL as client_id")
	// ChatGPT prefers private_key_jwt, and lists none as well.
	case doc.Method != "" && doc.Method != "none" && !slices.Contains(doc.Methods, "none"):
		return Client{}, errors.New(`must allow the token endpoint auth method "none"`)
	}
	return doc.Client, nil
}
