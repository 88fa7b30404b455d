package auth

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"mcplug/internal/auth/oauthclient"
)

// maxQuery bounds an authorization request, whose state we must send back.
const maxQuery = 16 << 10

var errWrongToken = &refusal{http.StatusForbidden, "access_denied", "that is not the right token"}

// A request is a client's request for a grant, checked.
type request struct {
	client           oauthclient.Client
	callback         oauthclient.Callback
	state, challenge string
	resource         string
	endpoint         string
}

// authorize shows the sign-in page and takes its answer. The page posts to its
// own URL and the token is typed each time, so there is no session to keep or forge.
func (s *site) authorize(w http.ResponseWriter, r *http.Request) error {
	if err := allow(w, r, http.MethodGet, http.MethodPost); err != nil {
		return err
	}
	req, err := s.readRequest(r)
	if err != nil {
		e := s.asRefusal(r, err)
		// Sending a browser on, unasked, to any registered address would be an open redirect.
		if req.callback.Owner == "" {
			return s.showPage(w, nil, e)
		}
		s.sendBack(w, r, req, url.Values{"error": {e.Code}, "error_description": {e.Description}})
		return nil
	}
	if r.Method == http.MethodGet {
		return s.showPage(w, &req, nil)
	}

	form, err := readForm(w, r)
	if err == nil && form.Has("deny") {
		s.sendBack(w, r, req, url.Values{"error": {"access_denied"}})
		return nil
	}
	var code string
	if err == nil {
		code, err = s.consent(r, req, strings.TrimSpace(form.Get("token")))
	}
	if err != nil {
		return s.showPage(w, &req, s.asRefusal(r, err))
	}
	s.sendBack(w, r, req, url.Values{"code": {code}})
	return nil
}

// readRequest checks the query. On an error, the callback is set if it is the client's own.
func (s *site) readRequest(r *http.Request) (req request, err error) {
	if len(r.URL.RawQuery) > maxQuery {
		return req, badRequest("invalid_request", "the sign-in link is longer than 16 KiB")
	}
	query := r.URL.Query()
	if err := single(query); err != nil {
		return req, err
	}
	req.client, err = s.clients.Find(r.Context(), query.Get("client_id"), func() error {
		if _, ok := s.fetches.turn(s.source(r), true, 0); !ok {
			return errTooMany
		}
		return nil
	})
	if errors.Is(err, errTooMany) {
		return req, err
	} else if err != nil {
		return req, badRequest("invalid_client", err.Error())
	}
	if req.callback, err = req.client.Callback(query.Get("redirect_uri")); err != nil {
		return req, badRequest("invalid_request", err.Error())
	}
	req.state, req.challenge = query.Get("state"), query.Get("code_challenge")
	if query.Get("response_type") != "code" {
		return req, badRequest("unsupported_response_type", "response_type must be code")
	}
	if hash, _ := base64.RawURLEncoding.DecodeString(req.challenge); len(hash) != sha256.Size || query.Get("code_challenge_method") != "S256" {
		return req, badRequest("invalid_request", "the client must use PKCE, with code_challenge_method S256")
	}
	v, err := s.view()
	if err != nil {
		return req, err
	}
	req.resource = cmp.Or(query.Get("resource"), s.origin(r))
	var ok bool
	if req.endpoint, ok = s.endpointAt(r, v, req.resource); !ok {
		return req, badRequest("invalid_target", "the client asked for a URL that this gateway does not serve; give it the current one")
	}
	return req, nil
}

// endpointAt returns the endpoint that a resource indicator (RFC 8707) names.
// The bare origin, which some clients send, is the all-in-one URL.
func (s *site) endpointAt(r *http.Request, v *view, resource string) (endpoint string, ok bool) {
	u, err := url.Parse(resource)
	if err != nil || originOf(resource) != s.origin(r) {
		return "", false
	}
	door, ok := s.door(v, u.Path)
	return door.caller.Endpoint, ok || u.Path == "" || u.Path == "/"
}

// consent makes a grant if token is the gateway's or the endpoint's, and returns its code.
func (s *site) consent(r *http.Request, req request, token string) (code string, err error) {
	given := digestOf(token)
	opens := func(v *view) bool {
		endpoint, ok := s.endpointAt(r, v, req.resource)
		return ok && (v.tokens[""].digest.equal(given) || v.tokens[endpoint].digest.equal(given))
	}
	v, err := s.view()
	if err != nil {
		return "", err
	}
	right := opens(v)
	if err := s.guess(r, right); err != nil {
		return "", err
	}
	if !right {
		s.log.Warn("a wrong token was typed on the sign-in page", "client", req.client.Name, "from", s.source(r))
		return "", errWrongToken
	}
	id, now := strings.ToLower(rand.Text()[:12]), time.Now().UTC()
	_, err = s.file.Update(func(l *ledger) error {
		if !opens(s.index(l)) { // it was rotated meanwhile
			return errWrongToken
		}
		l.addGrant(grant{
			Grant: Grant{
				ID: id, Client: req.client.Name, Callback: req.callback.URI,
				Origin: s.origin(r), Endpoint: req.endpoint, Created: now, Refreshed: now,
			},
			ClientID: s.fingerprint(req.client.ID), Owner: s.owner(l), Challenge: req.challenge,
		})
		return nil
	})
	return sealTicket(s.codes, id, 0), err
}

// sendBack redirects to the client with 303, as 307 would post the token to it.
func (s *site) sendBack(w http.ResponseWriter, r *http.Request, req request, answer url.Values) {
	answer.Set("iss", s.origin(r)) // RFC 9207
	if req.state != "" {
		answer.Set("state", req.state)
	}
	separator := "?"
	if strings.Contains(req.callback.URI, "?") {
		separator = "&"
	}
	w.Header().Set("Location", req.callback.URI+separator+answer.Encode())
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(http.StatusSeeOther)
}
