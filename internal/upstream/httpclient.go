package upstream

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"mcplug/internal/build"
)

const (
	dialWait     = 15 * time.Second
	maxRedirects = 5
)

// Credentials are the access tokens of a server that has been signed in to.
type Credentials interface {
	// Token returns "" if nobody has signed in.
	Token(ctx context.Context) (string, error)
	// Rejected returns a token to use in place of one that was refused.
	Rejected(ctx context.Context, token string) (string, error)
}

// A signInError is a failure to get a token. The request was not run.
type signInError struct{ error }

func (e signInError) Unwrap() error { return e.error }

func isSignIn(err error) bool { return errors.As(err, new(signInError)) }

// A sender adds an entry's headers and token to each request, and only for
// the entry's own origin, whatever a redirect or an endpoint event says.
type sender struct {
	origin      *url.URL
	headers     http.Header
	credentials Credentials
	transport   *http.Transport
}

func newSender(opts Options) (*sender, error) {
	origin, err := url.Parse(opts.Launch.URL)
	if err != nil {
		return nil, errors.New("its url cannot be read")
	}
	s := &sender{origin: origin, credentials: opts.Credentials, headers: http.Header{"User-Agent": {"mcplug/" + build.Version}}}
	for name, value := range opts.Launch.Headers {
		s.headers.Set(name, value)
	}
	if s.headers.Get("Authorization") != "" || origin.User != nil {
		s.credentials = nil
	}
	s.transport = &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: dialWait}).DialContext,
		TLSHandshakeTimeout: dialWait,
		ForceAttemptHTTP2:   true,
		HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		MaxIdleConnsPerHost: 64,
		IdleConnTimeout:     90 * time.Second,
		ReadBufferSize:      16 << 10,
	}
	return s, nil
}

func (s *sender) client() *http.Client {
	return &http.Client{Transport: s, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if len(via) > maxRedirects || next.Method != via[0].Method {
			return fmt.Errorf("it redirects to %s in a way that loses the request; correct its url", next.URL.Path)
		}
		return nil
	}}
}

func (s *sender) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme != s.origin.Scheme || !strings.EqualFold(req.URL.Host, s.origin.Host) {
		return nil, fmt.Errorf("it sends requests on to another origin, %s://%s; if you trust that, make it the url", req.URL.Scheme, req.URL.Host)
	}
	if s.credentials == nil {
		return s.send(req, "")
	}
	token, err := s.credentials.Token(req.Context())
	if err != nil {
		return nil, signInError{err}
	}
	resp, err := s.send(req, token)
	if err != nil || resp.StatusCode != http.StatusUnauthorized {
		return resp, err
	}
	resp.Body.Close()
	if token, err = s.credentials.Rejected(req.Context(), token); err != nil {
		return nil, signInError{err}
	}
	again := *req
	if req.GetBody != nil {
		again.Body, _ = req.GetBody() // in memory
	}
	return s.send(&again, token)
}

func (s *sender) send(original *http.Request, token string) (*http.Response, error) {
	req := *original // a RoundTripper may not change what it is given
	req.Header = make(http.Header, len(s.headers)+len(original.Header)+1)
	maps.Copy(req.Header, s.headers)
	maps.Copy(req.Header, original.Header)
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	if host := s.headers["Host"]; host != nil {
		req.Host = host[0]
	}
	return s.transport.RoundTrip(&req)
}

// withoutURL drops the URL, which may hold a key, from an HTTP client's error.
func withoutURL(err error) error {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return urlErr.Err
	}
	return err
}

// A statusError is an HTTP answer that is not a message.
type statusError struct {
	code int
	body string
}

func (e *statusError) Error() string {
	text := fmt.Sprintf("it answered HTTP %d %s", e.code, http.StatusText(e.code))
	if e.body != "" && !strings.HasPrefix(e.body, "<") {
		text += ": " + e.body
	}
	switch {
	case e.code == http.StatusUnauthorized || e.code == http.StatusForbidden:
		text += "; check its headers or sign-in"
	case e.code < http.StatusMultipleChoices:
		text += " with no MCP message; check its url"
	case e.meansWrongTransport():
		text += "; check its url"
	}
	return text
}

// meansWrongTransport reports the answers that an HTTP+SSE server gives to a POST at its URL.
func (e *statusError) meansWrongTransport() bool {
	return e.code == http.StatusBadRequest || e.code == http.StatusNotFound || e.code == http.StatusMethodNotAllowed
}
