package login

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"mcplug/internal/secret"
)

// flowWait is how long a person has to sign in.
const flowWait = 10 * time.Minute

// A Flow is a sign-in that waits for a person. It ends by itself, whether or
// not anything waits for it: when the browser comes back, or after ten minutes.
type Flow struct {
	// URL is the page to open, and Redirect is where that sends the browser afterwards.
	URL, Redirect string

	source          *Source
	site            *site
	client          grant
	state, verifier string
	callback        *http.Server
	expiry          *time.Timer

	once  sync.Once
	done  chan struct{}
	place secret.Place
	err   error
}

// Start finds the server's issuer, registers with it if the entry names no
// client, and listens on loopback for the browser. ctx bounds only that.
func (s *Source) Start(ctx context.Context) (*Flow, error) {
	f := &Flow{source: s, state: rand.Text(), verifier: oauth2.GenerateVerifier(), done: make(chan struct{})}
	if err := f.start(ctx); err != nil {
		return nil, fmt.Errorf("sign in to %s: %s", s.name, s.redactor.Redact(err.Error()))
	}
	return f, nil
}

func (f *Flow) start(ctx context.Context) (err error) {
	if f.source.launch.URL == "" {
		return errors.New(`it has no "url"; only a hosted server has a sign-in`)
	}
	if f.site, err = discover(ctx, f.source.launch); err != nil {
		return err
	}
	listeners, err := f.listen()
	if err != nil {
		return err
	}
	if err := f.chooseClient(ctx); err != nil {
		for _, l := range listeners {
			l.Close()
		}
		return err
	}
	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(f.verifier), oauth2.SetAuthURLParam("resource", f.site.resource)}
	if slices.Contains(f.site.scopes, offline) {
		options = append(options, oauth2.SetAuthURLParam("prompt", "consent")) // OpenID Connect Core §11
	}
	cfg := oauth2.Config{ClientID: f.client.ClientID, RedirectURL: f.Redirect, Scopes: f.site.scopes}
	cfg.Endpoint.AuthURL = f.site.issuer.AuthorizationEndpoint
	f.URL = cfg.AuthCodeURL(f.state, options...)

	mux := http.NewServeMux()
	mux.HandleFunc("GET /callback", f.serveCallback)
	f.callback = &http.Server{Handler: mux, ReadHeaderTimeout: requestWait}
	f.expiry = time.NewTimer(flowWait)
	for _, l := range listeners {
		go func() { _ = f.callback.Serve(l) }()
	}
	go f.closeWhenDone()
	return nil
}

func (f *Flow) listen() ([]net.Listener, error) {
	port := strconv.Itoa(f.source.launch.OAuth.CallbackPort)
	v4, err := net.Listen("tcp", "127.0.0.1:"+port)
	if err != nil {
		return nil, fmt.Errorf("%w; free that port, or change oauth.callbackPort", err)
	}
	if port == "0" {
		f.Redirect = "http://" + v4.Addr().String() + "/callback"
		return []net.Listener{v4}, nil
	}
	// A client with a fixed port is registered by hand, and vendors' forms take the name.
	f.Redirect = "http://localhost:" + port + "/callback"
	if v6, err := net.Listen("tcp", "[::1]:"+port); err == nil {
		return []net.Listener{v4, v6}, nil
	}
	return []net.Listener{v4}, nil
}

func (f *Flow) chooseClient(ctx context.Context) error {
	issuer, given := f.site.issuer, f.source.launch.OAuth
	f.client = grant{
		Version: version, Server: f.source.server, Resource: f.site.resource, TokenURL: issuer.TokenEndpoint, RevokeURL: issuer.RevocationEndpoint,
		ClientID: given.ClientID, ClientSecret: given.ClientSecret,
	}
	methods := issuer.TokenEndpointAuthMethodsSupported
	switch {
	case given.ClientID != "":
		if old, _ := f.source.slot.record.Read(); old.ClientID == given.ClientID && old.Issuer != issuer.Issuer {
			return fmt.Errorf("its client belongs to %s, but it now names the issuer %s; if that is right, run `plug logout` for it first", brief(old.Issuer), brief(issuer.Issuer))
		}
	case issuer.RegistrationEndpoint == "":
		return errors.New("its issuer registers no clients; make an OAuth app there with the redirect URL http://localhost:PORT/callback, " +
			"and set oauth.clientId, oauth.clientSecret and oauth.callbackPort")
	default:
		method := "none"
		if len(methods) > 0 && !slices.Contains(methods, method) {
			method = "" // the issuer's choice
		}
		client, err := oauthex.RegisterClient(ctx, issuer.RegistrationEndpoint, &oauthex.ClientRegistrationMetadata{
			ClientName: "MCPlug", ApplicationType: "native", RedirectURIs: []string{f.Redirect}, TokenEndpointAuthMethod: method,
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}, directClient())
		if err != nil {
			return fmt.Errorf("its issuer did not register plug: %s; make an OAuth app there, and set oauth.clientId", brief(err.Error()))
		}
		f.client.ClientID, f.client.ClientSecret = client.ClientID, client.ClientSecret
		if client.TokenEndpointAuthMethod != "" {
			methods = []string{client.TokenEndpointAuthMethod}
		}
	}
	// Never the library's guess, which sends a single-use token twice.
	f.client.AuthStyle = oauth2.AuthStyleInParams
	if f.client.ClientSecret != "" && (len(methods) == 0 || slices.Contains(methods, "client_secret_basic")) && !slices.Contains(methods, "client_secret_post") {
		f.client.AuthStyle = oauth2.AuthStyleInHeader
	}
	return nil
}

func (f *Flow) closeWhenDone() {
	select {
	case <-f.done:
	case <-f.expiry.C:
		_ = f.end(func() error { return fmt.Errorf("nobody signed in within %v; start again", flowWait) })
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = f.callback.Shutdown(ctx) // lets the last page out
	f.callback.Close()
}

// end runs the first outcome that it is given, and returns that one's error.
func (f *Flow) end(outcome func() error) error {
	f.once.Do(func() {
		f.err = outcome()
		close(f.done)
	})
	return f.err
}

// Cancel ends a flow that has not ended.
func (f *Flow) Cancel() { _ = f.end(func() error { return errors.New("the sign-in was cancelled") }) }

// Wait returns when the flow has ended, and says where the tokens were stored.
func (f *Flow) Wait(ctx context.Context) (secret.Place, error) {
	select {
	case <-f.done:
		return f.place, f.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// Paste takes the address that a browser on another machine was sent to. An
// error means that it is not that address, and the flow goes on; otherwise
// [Flow.Wait] has the outcome.
func (f *Flow) Paste(address string) error {
	_, query, _ := strings.Cut(strings.Trim(address, " \t\r\n\"'<>"), "?")
	query, _, _ = strings.Cut(query, "#")
	reply, _ := url.ParseQuery(query)
	if !reply.Has("code") && !reply.Has("error") {
		return fmt.Errorf("that is not where the browser ended up; copy the whole address, which starts with %s?", f.Redirect)
	}
	if subtle.ConstantTimeCompare([]byte(reply.Get("state")), []byte(f.state)) == 0 {
		return errors.New("that address is cut short or from another sign-in; open the newest link, and copy the whole address")
	}
	_ = f.end(func() error { return f.redeem(reply) })
	return nil
}

func (f *Flow) serveCallback(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	// http.Error writes plain text that no browser reads as a page.
	if err := f.Paste(r.RequestURI); err != nil {
		http.Error(w, "MCPlug: "+err.Error(), http.StatusBadRequest)
	} else if f.err != nil {
		http.Error(w, "MCPlug: "+f.err.Error(), http.StatusBadRequest)
	} else {
		http.Error(w, "MCPlug is signed in to "+f.source.name+". You can close this tab.", http.StatusOK)
	}
}

func (f *Flow) redeem(reply url.Values) error {
	issuer := f.site.issuer
	// RFC 9207 §2.4: nothing in a reply from another issuer is used, not even its error.
	if (reply.Has("iss") || issuer.AuthorizationResponseIssParameterSupported) && reply.Get("iss") != issuer.Issuer {
		return fmt.Errorf("the reply names the issuer %q and not %q, so it was not used", brief(reply.Get("iss")), brief(issuer.Issuer))
	}
	if reply.Has("error") {
		return fmt.Errorf("the sign-in was refused: %s", brief(strings.TrimSpace(reply.Get("error")+" "+reply.Get("error_description"))))
	}
	ctx := context.Background()
	g, err := f.client.request(ctx, url.Values{
		"grant_type": {"authorization_code"}, "code": {reply.Get("code")}, "code_verifier": {f.verifier}, "redirect_uri": {f.Redirect},
	})
	if err != nil {
		return fmt.Errorf("the issuer gave no token: %w; check the entry's oauth settings, and start again", err)
	}
	rec := Record{Server: g.Server, Issuer: issuer.Issuer, ClientID: f.source.launch.OAuth.ClientID, Since: time.Now().UTC().Truncate(time.Second)}
	f.place, err = f.source.slot.save(ctx, rec, g)
	return err
}
