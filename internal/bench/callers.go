package main

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"

	"mcplug/internal/bench/rig"
)

// admit points the client at the door that its route names.
func (s *stage) admit(origin, credential string) (err error) {
	address := origin + "/mcp"
	switch s.caller {
	case "":
		return nil
	case "private":
		address, err = s.Output(s.plug, "-config", s.Config, "url", "s0")
		s.prefix = ""
	case "oauth":
		credential, err = signIn(origin)
	}
	s.dial(address, credential)
	return err
}

// startIssuer publishes an RSA key, and returns the auth block that trusts it and a token that it signed.
func (s *stage) startIssuer() (auth rig.Object, jwt string) {
	private, _ := rsa.GenerateKey(rand.Reader, 2048)
	key := &jose.JSONWebKey{Key: private, KeyID: "bench"}
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{key.Public()}})
	}))
	s.cleanups = append(s.cleanups, issuer.Close)
	signer, _ := jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: key}, nil)
	signed, _ := signer.Sign(fmt.Appendf(nil, `{"iss":%q,"aud":"bench","sub":"alice","exp":%d}`, issuer.URL, time.Now().Add(time.Hour).Unix()))
	jwt, _ = signed.CompactSerialize()
	return rig.Object{"mode": "oidc", "issuer": issuer.URL, "jwks_url": issuer.URL, "audience": "bench", "allowed_subjects": []string{"alice"}}, jwt
}

// signIn goes through the gateway's OAuth flow, and returns the access token.
func signIn(origin string) (string, error) {
	const callback, form = "http://127.0.0.1/callback", "application/x-www-form-urlencoded"
	var answers struct {
		Client string `json:"client_id"`
		Access string `json:"access_token"`
	}
	browser := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	post := func(path, kind, body string) (*url.URL, error) {
		resp, err := browser.Post(origin+path, kind, strings.NewReader(body))
		if err != nil {
			return nil, err
		}
		defer resp.Body.Close()
		switch resp.StatusCode {
		case http.StatusSeeOther:
			return resp.Location()
		case http.StatusOK, http.StatusCreated:
			return new(url.URL), json.NewDecoder(resp.Body).Decode(&answers)
		}
		return nil, fmt.Errorf("%.16s: %s", path, resp.Status)
	}
	if _, err := post("/oauth/register", "application/json", `{"client_name":"bench","redirect_uris":["`+callback+`"]}`); err != nil {
		return "", err
	}
	verifier := rand.Text() + rand.Text()
	challenge := sha256.Sum256([]byte(verifier))
	back, err := post("/oauth/authorize?"+url.Values{
		"client_id": {answers.Client}, "redirect_uri": {callback}, "response_type": {"code"},
		"code_challenge": {base64.RawURLEncoding.EncodeToString(challenge[:])}, "code_challenge_method": {"S256"},
	}.Encode(), form, "token="+token)
	if err != nil {
		return "", err
	}
	_, err = post("/oauth/token", form, url.Values{
		"grant_type": {"authorization_code"}, "code": {back.Query().Get("code")}, "client_id": {answers.Client}, "code_verifier": {verifier},
	}.Encode())
	return answers.Access, err
}
