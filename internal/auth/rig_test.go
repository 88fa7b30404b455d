package auth

import (
	"bytes"
	"cmp"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"

	"mcplug/internal/config"
	"mcplug/internal/state"
)

const (
	localOrigin  = "http://127.0.0.1:8080"
	publicOrigin = "https://plug.test"
	allLocal     = localOrigin + "/mcp"
	allPublic    = publicOrigin + "/mcp"
	chatGPT      = "https://chatgpt.com/connector_platform_oauth_redirect"
	verifier     = "a-verifier-that-is-forty-three-letters-long"
)

// A rig is a guard at a local listener and a tunnel. Requests are handed to it
// directly, so nothing is dialled, whatever their URL.
type rig struct {
	testing.TB
	server config.Server
	store  *state.Store
	guard  *Guard
	log    bytes.Buffer
	// from is the address that requests come from.
	from string
	mcp  func(http.ResponseWriter, *http.Request, Caller)
}

func newRig(t testing.TB, server config.Server) *rig {
	server.Name = "mcplug"
	server.Transport = cmp.Or(server.Transport, config.Ngrok)
	server.Addr, server.Path = cmp.Or(server.Addr, "127.0.0.1:8080"), cmp.Or(server.Path, "/mcp")
	server.NgrokURL = publicOrigin
	r := &rig{TB: t, server: server, store: &state.Store{Root: t.TempDir()}, from: "192.0.2.1:1"}
	r.mcp = func(w http.ResponseWriter, _ *http.Request, c Caller) { writeJSON(w, http.StatusOK, c) }
	r.restart()
	return r
}

func withEnvToken(t testing.TB, token string) config.Server {
	t.Setenv("PLUG_TOKEN", token)
	return config.Server{Auth: config.Auth{Mode: config.AuthBearer, TokenEnv: "PLUG_TOKEN"}}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (r *rig) restart() {
	r.guard = must(New(Options{Server: r.server, Store: r.store, Key: "key", Logger: slog.New(slog.NewTextHandler(&r.log, nil))}))
}

func (r *rig) token(endpoint string) string { return must(Token(r.store, endpoint)) }
func (r *rig) urls(endpoint string) URLs    { return must(PrivateURLs(r.store, r.server, endpoint)) }

type reply struct{ *httptest.ResponseRecorder }

func (r reply) get(path string) string { return gjson.Get(r.Body.String(), path).String() }

// sentBack returns a parameter of the redirect to the client.
func (r reply) sentBack(name string) string {
	return must(url.Parse(r.Header().Get("Location"))).Query().Get(name)
}

func (r *rig) do(method, target, body string, header ...string) reply {
	req := httptest.NewRequest(method, target, strings.NewReader(body))
	req.RemoteAddr = r.from
	for i := 0; i < len(header); i += 2 {
		req.Header.Set(header[i], header[i+1])
	}
	w := httptest.NewRecorder()
	r.guard.Handler(Site{URL: originOf(target), Public: req.TLS != nil}, r.mcp).ServeHTTP(w, req)
	return reply{w}
}

func (r *rig) call(target, token string) reply {
	return r.do(http.MethodPost, target, "", "Authorization", "Bearer "+token)
}

func (r *rig) post(target string, form url.Values) reply {
	return r.do(http.MethodPost, target, form.Encode(), "Content-Type", "application/x-www-form-urlencoded")
}

func (r *rig) want(what string, got reply, status int) reply {
	r.Helper()
	if got.Code != status {
		r.Errorf("%s: status %d, want %d: %.300s", what, got.Code, status, got.Body)
	}
	return got
}

// A flow is one client's way through sign-in.
type flow struct {
	*rig
	query url.Values
}

func (r *rig) begin(name, callback, resource string) flow {
	metadata := must(json.Marshal(map[string]any{"client_name": name, "redirect_uris": []string{callback}}))
	id := r.want("register", r.do(http.MethodPost, publicOrigin+registerPath, string(metadata)), http.StatusCreated).get("client_id")
	return flow{r, url.Values{
		"response_type": {"code"}, "client_id": {id}, "redirect_uri": {callback}, "resource": {resource}, "state": {"a b&c"},
		"code_challenge": {oauth2.S256ChallengeFromVerifier(verifier)}, "code_challenge_method": {"S256"},
	}}
}

func (f flow) link() string             { return publicOrigin + authorizePath + "?" + f.query.Encode() }
func (f flow) page() reply              { return f.do(http.MethodGet, f.link(), "") }
func (f flow) allow(token string) reply { return f.post(f.link(), url.Values{"token": {token}}) }

// exchange posts to the token endpoint, with these names and values changed.
func (f flow) exchange(changes ...string) reply {
	form := url.Values{"client_id": f.query["client_id"], "resource": f.query["resource"]}
	for i := 0; i < len(changes); i += 2 {
		form.Set(changes[i], changes[i+1])
	}
	return f.post(publicOrigin+tokenPath, form)
}

func (f flow) redeem(code string, changes ...string) reply {
	return f.exchange(append([]string{"grant_type", "authorization_code", "code", code, "code_verifier", verifier, "redirect_uri", f.query.Get("redirect_uri")}, changes...)...)
}

func (f flow) refresh(token string, changes ...string) reply {
	return f.exchange(append([]string{"grant_type", "refresh_token", "refresh_token", token}, changes...)...)
}

// A session is a finished flow.
type session struct {
	flow
	code, access, refreshToken string
}

func (r *rig) signIn(resource, token string) session {
	r.Helper()
	f := r.begin("ChatGPT", chatGPT, resource)
	code := r.want("consent", f.allow(token), http.StatusSeeOther).sentBack("code")
	tokens := r.want("redeem", f.redeem(code), http.StatusOK)
	return session{f, code, tokens.get("access_token"), tokens.get("refresh_token")}
}
