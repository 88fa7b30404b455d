package auth

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"mcplug/internal/auth/oauthclient"
)

// maxBody bounds a registration, and a form.
const maxBody = 64 << 10

// register gives a client an id (RFC 7591). Nothing is stored.
func (s *site) register(w http.ResponseWriter, r *http.Request) error {
	if err := allow(w, r, http.MethodPost); err != nil {
		return err
	}
	var client oauthclient.Client
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBody)).Decode(&client); err != nil {
		return badRequest("invalid_client_metadata", fmt.Sprintf("send a JSON object of at most %d bytes: %v", maxBody, err))
	}
	client, err := s.clients.Register(client)
	if err != nil {
		return badRequest("invalid_redirect_uri", err.Error())
	}
	writeJSON(w, http.StatusCreated, &oauthex.ClientRegistrationResponse{
		ClientID:         client.ID,
		ClientIDIssuedAt: time.Now(),
		ClientRegistrationMetadata: oauthex.ClientRegistrationMetadata{
			ClientName:              client.Name,
			RedirectURIs:            client.Callbacks,
			TokenEndpointAuthMethod: "none",
			GrantTypes:              []string{"authorization_code", "refresh_token"},
			ResponseTypes:           []string{"code"},
		},
	})
	return nil
}

// readForm returns the body of a POST, in which no parameter may be repeated.
func readForm(w http.ResponseWriter, r *http.Request) (url.Values, error) {
	if err := allow(w, r, http.MethodPost); err != nil {
		return nil, err
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxBody)
	if err := r.ParseForm(); err != nil {
		return nil, badRequest("invalid_request", fmt.Sprintf("send a URL-encoded form of at most %d bytes", maxBody))
	}
	return r.PostForm, single(r.PostForm)
}

func single(params url.Values) error {
	for name, values := range params {
		if len(values) > 1 {
			return badRequest("invalid_request", fmt.Sprintf("the parameter %.40q is repeated; send it once", name))
		}
	}
	return nil
}

func invalidGrant(why string) error { return badRequest("invalid_grant", why+"; sign in again") }

// errReplayed means that a code or refresh token has two holders, of whom either may be a thief.
var errReplayed = invalidGrant("that code or refresh token was already used, so its sign-in has been ended")

// token trades a code or a refresh token for new tokens.
func (s *site) token(w http.ResponseWriter, r *http.Request) error {
	form, err := readForm(w, r)
	if err != nil {
		return err
	}
	var (
		id         string
		generation int64
		ok         bool
	)
	switch form.Get("grant_type") {
	case "authorization_code":
		id, generation, ok = openTicket(s.codes, form.Get("code"))
	case "refresh_token":
		id, generation, ok = openTicket(s.refresh, form.Get("refresh_token"))
	default:
		return badRequest("unsupported_grant_type", "send a URL-encoded form whose grant_type is authorization_code or refresh_token")
	}
	if !ok {
		return invalidGrant("this gateway did not issue that code or refresh token")
	}

	var spent grant
	var replayed bool
	_, err = s.file.Update(func(l *ledger) error {
		g := l.grant(id)
		if g == nil || g.expired() || g.Owner != s.owner(l) {
			return invalidGrant("this sign-in has expired or was revoked")
		}
		if err := s.checkExchange(r, form, s.index(l), g, generation == 0); err != nil {
			return err
		}
		replayed = generation == 0 && g.Generation > 0 || !g.advance(generation)
		spent = *g
		if replayed {
			l.dropGrant(id)
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case replayed:
		s.log.Warn("ended a grant whose code or refresh token was used twice", "grant", id, "client", spent.Client)
		return errReplayed
	case generation == 0:
		s.log.Info("a client signed in", "grant", id, "client", spent.Client, "endpoint", spent.Endpoint)
	}
	writeJSON(w, http.StatusOK, struct {
		Access    string `json:"access_token"`
		Type      string `json:"token_type"`
		ExpiresIn int    `json:"expires_in"`
		Refresh   string `json:"refresh_token"`
	}{
		sealTicket(s.access, id, time.Now().Add(accessLife).Unix()), "Bearer", int(accessLife.Seconds()),
		sealTicket(s.refresh, id, spent.Generation),
	})
	return nil
}

// checkExchange holds a token request to what the owner agreed to.
func (s *site) checkExchange(r *http.Request, form url.Values, v *view, g *grant, isCode bool) error {
	clientID := form.Get("client_id")
	if user, _, ok := r.BasicAuth(); ok && clientID == "" {
		clientID, _ = url.QueryUnescape(user) // RFC 6749 section 2.3.1
	}
	if s.fingerprint(clientID) != g.ClientID {
		return invalidGrant("client_id is not that of the client that signed in")
	}
	endpoint, ok := g.Endpoint, true
	if resource := form.Get("resource"); resource != "" {
		endpoint, ok = s.endpointAt(r, v, resource)
	}
	if !ok || endpoint != g.Endpoint || g.Origin != s.origin(r) {
		return badRequest("invalid_target", "this sign-in was made for another URL")
	}
	if !isCode {
		return nil
	}
	// OAuth 2.1 lets a client leave redirect_uri out here, since PKCE does its work.
	if callback := form.Get("redirect_uri"); callback != "" && callback != g.Callback {
		return invalidGrant("redirect_uri is not the one that the code was sent to")
	}
	if proof := digestOf(form.Get("code_verifier")); base64.RawURLEncoding.EncodeToString(proof[:]) != g.Challenge {
		return invalidGrant("code_verifier does not match the code_challenge")
	}
	return nil
}

// revoke ends the grant that a token belongs to, when its client disconnects (RFC 7009).
func (s *site) revoke(w http.ResponseWriter, r *http.Request) error {
	form, err := readForm(w, r)
	if err != nil {
		return err
	}
	id, _, ok := openTicket(s.refresh, form.Get("token"))
	if !ok {
		id, _, ok = openTicket(s.access, form.Get("token"))
	}
	if ok {
		_, err = s.file.Update(func(l *ledger) error {
			if l.grant(id) == nil {
				return errNotFound // spares the disk a write
			}
			l.dropGrant(id)
			return nil
		})
	}
	if errors.Is(err, errNotFound) {
		return nil // section 2.2: a token that is already dead is no error
	}
	return err
}
