// Package oauthclient establishes who is asking to sign in to the gateway, and
// where its code may be sent. It stores nothing for a client: an id is either
// the client's registration, sealed, or the URL of its metadata document.
package oauthclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"mcplug/internal/printable"
	"mcplug/internal/seal"
)

const (
	maxName = 60
	// maxRegistration keeps an id short enough for a URL.
	maxRegistration = 3 << 10
)

// A Client is the part of a client's metadata that the gateway uses.
type Client struct {
	ID string `json:"client_id,omitempty"`
	// Name is the client's own choice. A [Registry] makes it short and printable.
	Name      string   `json:"client_name"`
	Callbacks []string `json:"redirect_uris"`
	// Publisher is the host that served the metadata document, if there was one.
	Publisher string `json:"-"`
}

// A Registry gives and resolves client ids. It is safe for concurrent use.
type Registry struct {
	sealer    seal.Sealer
	documents documents
}

// NewRegistry returns a registry whose ids last as long as the sealer's key.
func NewRegistry(sealer seal.Sealer) *Registry {
	return &Registry{sealer: sealer, documents: documents{client: systemNetwork().client()}}
}

// Register returns the client with its new id.
func (r *Registry) Register(c Client) (Client, error) {
	if len(c.Callbacks) == 0 {
		return Client{}, errors.New("redirect_uris must list at least one URI")
	}
	for _, uri := range c.Callbacks {
		if _, err := parseCallback(uri); err != nil {
			return Client{}, err
		}
	}
	c = Client{Name: displayName(c.Name), Callbacks: c.Callbacks}
	registration, _ := json.Marshal(c) // strings always encode
	if len(registration) > maxRegistration {
		return Client{}, fmt.Errorf("client_name and redirect_uris take more than %d bytes; register fewer URIs", maxRegistration)
	}
	c.ID = r.sealer.Seal(registration)
	return c, nil
}

// Find returns the client with this id. It calls mayFetch before it goes to the
// network, and returns that error if there is one.
func (r *Registry) Find(ctx context.Context, id string, mayFetch func() error) (Client, error) {
	if strings.Contains(id, ":") {
		return r.documents.find(ctx, id, mayFetch)
	}
	var c Client
	registration, err := r.sealer.Open(id)
	if err != nil || json.Unmarshal(registration, &c) != nil {
		return Client{}, errors.New("this client is not registered with this gateway; remove the connection in the client and add it again")
	}
	c.ID = id
	return c, nil
}

func displayName(name string) string {
	runes := []rune(printable.Line(strings.Join(strings.Fields(name), " ")))
	if len(runes) > maxName {
		runes = append(runes[:maxName-1], '…')
	}
	return cmp.Or(string(runes), "an unnamed client")
}
