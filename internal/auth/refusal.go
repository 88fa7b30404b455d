package auth

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
)

// A refusal is an error that the client may read, in OAuth's form.
type refusal struct {
	Status      int    `json:"-"`
	Code        string `json:"error"`
	Description string `json:"error_description"`
}

func (e *refusal) Error() string { return e.Description }

var (
	errNotFound = &refusal{http.StatusNotFound, "not_found", "nothing is served at this URL; if it was a private one, `plug url NAME` prints the current one"}
	errNoToken  = &refusal{http.StatusUnauthorized, "unauthorized", "sign in, or send the header Authorization: Bearer TOKEN"}
	errTooMany  = &refusal{http.StatusTooManyRequests, "too_many_requests", "too many tries from this address; wait a few seconds"}
)

func invalidToken(why string) error { return &refusal{http.StatusUnauthorized, "invalid_token", why} }

func badRequest(code, why string) error { return &refusal{http.StatusBadRequest, code, why} }

// asRefusal returns what the client is told of err. A fault of ours goes to the log instead.
func (s *site) asRefusal(r *http.Request, err error) *refusal {
	if e, ok := errors.AsType[*refusal](err); ok {
		return e
	}
	if r.Context().Err() == nil {
		s.log.Error("cannot check credentials", "error", err)
	}
	return &refusal{http.StatusInternalServerError, "server_error", "the gateway cannot check credentials now; its log says why"}
}

func (s *site) refuse(w http.ResponseWriter, r *http.Request, err error) {
	e := s.asRefusal(r, err)
	switch e.Status {
	case http.StatusUnauthorized:
		metadata := s.origin(r) + resourceMetadataPath
		if _, ok := s.privatePart(r.URL.Path); ok {
			metadata += strings.TrimSuffix(r.URL.EscapedPath(), "/")
		}
		challenge := `Bearer resource_metadata="` + metadata + `"`
		if e != errNoToken { // RFC 6750 section 3.1
			challenge += `, error="` + e.Code + `"`
		}
		w.Header().Set("WWW-Authenticate", challenge)
	case http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "5")
	}
	writeJSON(w, e.Status, e)
}

func writeJSON[T any](w http.ResponseWriter, status int, value T) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // fails only if the client has gone
}

// allow refuses a request whose method is not among methods.
func allow(w http.ResponseWriter, r *http.Request, methods ...string) error {
	if slices.Contains(methods, r.Method) {
		return nil
	}
	w.Header().Set("Allow", strings.Join(methods, ", "))
	return &refusal{http.StatusMethodNotAllowed, "invalid_request", "use " + strings.Join(methods, " or ")}
}
