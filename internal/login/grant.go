package login

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"mcplug/internal/printable"
	"mcplug/internal/secret"
)

const (
	// requestWait bounds each request to a server or its issuer.
	requestWait = 30 * time.Second
	// maxEarly is the most by which a refresh comes before the token's end.
	maxEarly = 5 * time.Minute
)

// A grant is a sign-in's tokens, with the only server and issuer that may see
// them. The issuer is never discovered again, so a server cannot redirect them.
type grant struct {
	Version      int              `json:"version"`
	Server       string           `json:"server"`
	Resource     string           `json:"resource"`
	TokenURL     string           `json:"token_url"`
	RevokeURL    string           `json:"revoke_url,omitempty"`
	ClientID     string           `json:"client_id"`
	ClientSecret string           `json:"client_secret,omitempty"`
	AuthStyle    oauth2.AuthStyle `json:"auth_style"`

	Access  string `json:"access_token"`
	Refresh string `json:"refresh_token,omitempty"`
	// Expiry and Due, when to refresh, are zero if the issuer named no lifetime.
	Expiry time.Time `json:"expiry,omitzero"`
	Due    time.Time `json:"due,omitzero"`
}

func (g *grant) encode() string {
	data, _ := json.Marshal(g)
	return string(data)
}

func (g *grant) secrets() []string { return []string{g.Access, g.Refresh, g.ClientSecret} }

func passed(t time.Time) bool { return !t.IsZero() && time.Now().After(t) }

// with returns g holding a new token.
func (g grant) with(token *oauth2.Token) *grant {
	g.Access, g.Refresh = token.AccessToken, cmp.Or(token.RefreshToken, g.Refresh)
	// Round drops the monotonic clock, which stands still while a laptop sleeps.
	g.Expiry = token.Expiry.Round(0)
	if g.Due = g.Expiry; !g.Due.IsZero() {
		g.Due = g.Expiry.Add(-min(time.Until(g.Expiry)/5, maxEarly))
	}
	return &g
}

// directClient follows no redirect, which would carry credentials elsewhere.
func directClient() *http.Client {
	return &http.Client{Timeout: requestWait, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// request asks the token endpoint. Of the library's configs only this one takes
// any parameters, and MCP wants the resource in a refresh too (RFC 8707 §2.2).
func (g *grant) request(ctx context.Context, params url.Values) (*grant, error) {
	params.Set("resource", g.Resource)
	cfg := clientcredentials.Config{ClientID: g.ClientID, ClientSecret: g.ClientSecret, TokenURL: g.TokenURL, AuthStyle: g.AuthStyle, EndpointParams: params}
	token, err := cfg.Token(context.WithValue(ctx, oauth2.HTTPClient, directClient()))
	if err == nil {
		return g.with(token), nil
	}
	failure := &issuerError{text: err.Error()}
	if reply, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		status := reply.Response.StatusCode
		failure.text = strings.TrimSpace(cmp.Or(reply.ErrorCode, reply.Response.Status) + " " + reply.ErrorDescription)
		// Some issuers refuse with status 200 and codes of their own.
		failure.refused = (status == http.StatusBadRequest || status == http.StatusUnauthorized || reply.ErrorCode != "") &&
			status < http.StatusTooManyRequests && reply.ErrorCode != "temporarily_unavailable" && reply.ErrorCode != "server_error"
	}
	var known secret.Redactor
	known.Add(g.secrets()...)
	failure.text = brief(known.Redact(failure.text))
	return nil, failure
}

// An issuerError is a failed token request.
type issuerError struct {
	text string
	// refused is set if asking again cannot help.
	refused bool
}

func (e *issuerError) Error() string { return e.text }

// brief makes a peer's words fit for one line of an error.
func brief(text string) string { return printable.Line(fmt.Sprintf("%.300s", text)) }

// revoke follows RFC 7009, by which a refresh token takes its access tokens with it.
func (g *grant) revoke(ctx context.Context) error {
	if g.RevokeURL == "" {
		return errors.New("their issuer offers no way to revoke them")
	}
	form := url.Values{"token": {cmp.Or(g.Refresh, g.Access)}}
	if g.AuthStyle != oauth2.AuthStyleInHeader {
		form.Set("client_id", g.ClientID)
		if g.ClientSecret != "" {
			form.Set("client_secret", g.ClientSecret)
		}
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, g.RevokeURL, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if g.AuthStyle == oauth2.AuthStyleInHeader {
		req.SetBasicAuth(url.QueryEscape(g.ClientID), url.QueryEscape(g.ClientSecret))
	}
	resp, err := directClient().Do(req)
	if err != nil {
		return err
	}
	resp.Body.Close()
	if resp.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("their issuer answered %d", resp.StatusCode)
	}
	return nil
}
